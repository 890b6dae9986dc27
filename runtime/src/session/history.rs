//! What a log adds up to, and what the model sees of it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use helve::Mode;
use helve::model::{Message, Part, Role, Thinking, ToolCall, Usage};
use serde_json::Value;

use super::log::Entry;

#[derive(Default)]
pub(crate) struct History {
    /// Every message, each reply with what its reasoning is bound to.
    pub(super) messages: Vec<(Message, Option<String>)>,
    pub(super) summary: Option<String>,
    /// How many messages the summary stands for.
    pub(super) covered: usize,
    /// The tokens that the provider counted at the last reply, and how many messages that included.
    counted: (u64, usize),
    pub(super) usage: Usage,
    pub(super) name: Option<String>,
    pub(super) model: Option<String>,
    pub(super) thinking: Option<Thinking>,
    pub(super) mode: Option<Mode>,
    pub(super) profile: Option<String>,
    pub(super) tools: Option<Vec<String>>,
    pub(super) announced: Option<(Mode, Option<String>)>,
    pub(super) grants: HashSet<String>,
    pub(super) pending: Vec<String>,
    pub(super) custom: Vec<(String, Value)>,
    pub(super) metadata: Vec<(String, Value)>,
    pub(super) wholes: HashMap<String, Arc<str>>,
    call_ids: HashSet<String>,
    /// The calls that have no result yet, in order.
    pub(super) open_calls: Vec<ToolCall>,
    pub(super) entries: usize,
}

impl History {
    pub(super) fn apply(&mut self, entry: Entry) {
        self.entries += 1;
        match entry {
            Entry::Said { message, settles } => {
                self.pending.retain(|id| Some(id) != settles.as_ref());
                self.messages.push((message, None));
            }
            Entry::Reply { message, usage, binding, .. } => {
                self.call_ids.extend(message.calls().map(|call| call.id().to_owned()));
                self.open_calls = message.calls().cloned().collect();
                self.usage += usage;
                self.messages.push((message, Some(binding)));
                if usage.input() > 0 {
                    self.counted = (usage.input().saturating_add(usage.output()), self.messages.len());
                }
            }
            Entry::Result { message, whole, metadata, .. } => {
                if let Some(Part::Result(result)) = message.parts().first() {
                    self.open_calls.retain(|call| call.id() != result.id());
                    self.wholes.extend(whole.map(|whole| (result.id().to_owned(), whole.into())));
                }
                self.metadata.extend(metadata);
                self.messages.push((message, None));
            }
            Entry::Summary { text, covers } => {
                (self.summary, self.covered) = (Some(text), covers.min(self.messages.len()));
                (self.counted, self.announced) = ((0, self.covered), None);
            }
            Entry::Whole { id, text } => drop(self.wholes.insert(id, text.into())),
            Entry::Spent(usage) => self.usage += usage,
            Entry::Name(name) => self.name = Some(name),
            Entry::Model(model) => self.model = Some(model),
            Entry::Thinking(level) => self.thinking = Some(level),
            Entry::Mode(mode) => self.mode = Some(mode),
            Entry::Profile(profile) => self.profile = Some(profile),
            Entry::Tools(patterns) => self.tools = Some(patterns),
            Entry::Announced { mode, profile } => self.announced = Some((mode, profile)),
            Entry::Grant(tool) => drop(self.grants.insert(tool)),
            Entry::Pending(id) => self.pending.push(id),
            Entry::Custom { kind, data } => self.custom.push((kind, data)),
        }
    }

    /// The messages for a request. Reasoning that is bound to anything else is left out.
    pub(super) fn for_model(&self, binding: &str, with_images: bool) -> Vec<Message> {
        let summary =
            self.summary.iter().map(|text| Message::user(format!("[Summary of the conversation so far]\n{text}")));
        let kept = self.messages[self.covered..].iter().filter_map(|(message, bound_to)| {
            let is_stale = bound_to.as_ref().is_some_and(|bound_to| bound_to != binding);
            let message =
                if is_stale || !with_images { stripped(message, is_stale, with_images) } else { message.clone() };
            message.parts().iter().any(|part| !matches!(part, Part::Reasoning(_))).then_some(message)
        });
        summary.chain(kept).collect()
    }

    /// A reply's parts as they can be logged and sent back: no empty text, and an id for each call that
    /// every provider takes and no other call has.
    pub(super) fn normalised(&self, parts: &[Part]) -> Message {
        let mut taken: HashSet<String> = HashSet::new();
        let mut number = self.call_ids.len();
        let parts = parts.iter().filter_map(|part| match part {
            Part::Text(text) if text.trim().is_empty() => None,
            Part::Call(call) => {
                let mut id = call.id().to_owned();
                while !is_usable(&id) || self.call_ids.contains(&id) || !taken.insert(id.clone()) {
                    number += 1;
                    id = format!("helve_{number}");
                }
                Some(Part::Call(call.clone().with_id(id)))
            }
            other => Some(other.clone()),
        });
        Message::new(Role::Assistant, parts)
    }

    /// About how many tokens the model sees: the provider's last count, and an estimate for the rest.
    pub(super) fn tokens(&self) -> u64 {
        let (counted, included) = self.counted;
        let summary = self.summary.as_ref().filter(|_| counted == 0).map_or(0, |text| text.len() as u64 / 4);
        let later: u64 = self.messages[included..].iter().map(|(message, _)| estimate(message)).sum();
        counted.saturating_add(summary + later)
    }
}

fn is_usable(id: &str) -> bool {
    (1..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

fn stripped(message: &Message, is_stale: bool, with_images: bool) -> Message {
    let parts = message.parts().iter().filter_map(|part| match part {
        Part::Reasoning(_) if is_stale => None,
        Part::Call(call) if is_stale => Some(Part::Call(ToolCall::new(call.id(), call.name(), call.arguments()))),
        Part::Image { .. } if !with_images => None,
        other => Some(other.clone()),
    });
    Message::new(message.role(), parts)
}

/// A message's tokens, at four bytes each.
pub(super) fn estimate(message: &Message) -> u64 {
    const PICTURE: usize = 6000;
    let bytes = message.parts().iter().map(|part| match part {
        Part::Text(text) => text.len(),
        Part::Call(call) => call.name().len() + call.arguments().len(),
        Part::Result(result) => result.text().len(),
        Part::Reasoning(reasoning) => reasoning.text().map_or(0, str::len),
        _ => PICTURE,
    });
    bytes.sum::<usize>() as u64 / 4 + 4
}
