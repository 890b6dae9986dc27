//! Whether the results of each message's calls follow it directly, in any order.

use serde_json::Value;

use crate::responses::json::{list, text};

pub(super) enum Unpaired<'a> {
    /// The message at this index has calls with no results.
    Calls { index: usize, ids: Vec<&'a str> },
    /// The result at this index answers no open call.
    Result { index: usize, id: &'a str },
}

impl Unpaired<'_> {
    pub(super) fn rule(&self) -> &'static str {
        match self {
            Self::Calls { .. } => "unpaired-call",
            Self::Result { .. } => "unpaired-result",
        }
    }
}

pub(super) fn find(messages: &[Value]) -> Option<Unpaired<'_>> {
    let (mut caller, mut open) = (0, Vec::new());
    for (index, message) in messages.iter().enumerate() {
        if message["role"] == "tool" {
            let id = text(&message["tool_call_id"]);
            let Some(place) = open.iter().position(|other| *other == id) else {
                return Some(Unpaired::Result { index, id });
            };
            open.remove(place);
        } else if open.is_empty() {
            caller = index;
            open = list(&message["tool_calls"]).iter().map(|call| text(&call["id"])).collect();
        } else {
            break;
        }
    }
    (!open.is_empty()).then_some(Unpaired::Calls { index: caller, ids: open })
}
