//! What one model is shown of a history.

use helve::model::{Message, Part, Role, ToolCall};
use helve_core::agent::PAGING_TOOL;

use super::history::{History, Logged, result_in};

/// Even one of very many results keeps this much.
const LEAST_RESULT_BYTES: usize = 200;

/// The model, and what it takes.
pub(super) struct Showing<'a> {
    pub(super) model: &'a str,
    /// What reasoning that has no raw form must be bound to.
    pub(super) binding: String,
    pub(super) takes_pictures: bool,
    pub(super) takes_documents: bool,
    /// What the results of one reply may have together, and what the summary may.
    pub(super) result_bytes: usize,
}

impl Showing<'_> {
    /// Everything but reasoning.
    pub(super) fn to_nobody() -> Self {
        Self {
            model: "",
            binding: String::new(),
            takes_pictures: true,
            takes_documents: true,
            result_bytes: usize::MAX,
        }
    }

    /// These messages, one for one.
    pub(super) fn of(&self, logged: &[Logged]) -> Vec<Message> {
        let mut messages: Vec<Message> = logged.iter().map(|logged| self.message(logged)).collect();
        for results in messages.chunk_by_mut(|a, b| a.role() == Role::Tool && b.role() == Role::Tool) {
            cut_to_fit(results, self.result_bytes);
        }
        messages
    }

    fn message(&self, logged: &Logged) -> Message {
        let message = &logged.message;
        let is_stale = match &logged.author {
            // A provider that keeps its raw form knows best which of that outlasts a change.
            Some(author) if message.raw().is_some() => author.model != self.model,
            Some(author) => author.binding != self.binding,
            None => false,
        };
        let is_left_out = |part: &Part| match part {
            Part::Image { .. } => !self.takes_pictures,
            Part::Document { .. } => !self.takes_documents,
            _ => false,
        };
        if !is_stale && !message.parts().iter().any(is_left_out) {
            return message.clone();
        }
        let parts = message.parts().iter().filter_map(|part| match part {
            Part::Reasoning(_) if is_stale => None,
            Part::Call(call) if is_stale => Some(Part::Call(ToolCall::new(call.id(), call.name(), call.arguments()))),
            // A result's text names its pictures.
            _ if is_left_out(part) && message.role() != Role::User => None,
            _ if is_left_out(part) => {
                Some(Part::Text("[An attachment is not shown, as this model can't read it.]".into()))
            }
            other => Some(other.clone()),
        });
        Message::new(message.role(), parts)
    }
}

impl History {
    /// The messages for a request.
    pub(super) fn for_model(&self, showing: &Showing<'_>) -> Vec<Message> {
        let mut messages = self.before_live(showing);
        for message in showing.of(&self.messages[self.covered..]) {
            if message.raw().is_none() && message.parts().iter().all(|part| matches!(part, Part::Reasoning(_))) {
                continue;
            }
            // Some providers refuse a conversation that the model begins.
            if messages.is_empty() && message.role() != Role::User {
                messages.push(Message::user("[The start of this conversation is missing from its log.]"));
            }
            messages.push(message);
        }
        messages
    }

    /// The summary, and the message that is kept beside it.
    pub(super) fn before_live(&self, showing: &Showing<'_>) -> Vec<Message> {
        let summary = self.summary.as_ref().map(|text| &text[..text.floor_char_boundary(showing.result_bytes)]);
        let summary = summary.map(|text| Message::user(format!("[Summary of the conversation so far]\n{text}")));
        summary.into_iter().chain(self.pinned.map(|place| showing.message(&self.messages[place]))).collect()
    }
}

/// Short results stay whole, and the long ones share the rest evenly.
fn cut_to_fit(results: &mut [Message], mut room: usize) {
    let length = |message: &Message| result_in(message).map_or(0, |result| result.text().len());
    if results.iter().map(length).sum::<usize>() <= room {
        return;
    }
    let mut lengths: Vec<usize> = results.iter().map(length).collect();
    lengths.sort_unstable();
    let mut share = room;
    for (done, length) in lengths.iter().enumerate() {
        share = room / (lengths.len() - done);
        if *length > share {
            break;
        }
        room -= length;
    }
    let share = share.max(LEAST_RESULT_BYTES);
    for message in results {
        let Some(result) = result_in(message).filter(|result| result.text().len() > share) else { continue };
        let start = &result.text()[..result.text().floor_char_boundary(share)];
        let (id, offset) = (result.id(), start.len());
        let text = format!(
            "{start}\n[Truncated to fit the model's window. To read on, call {PAGING_TOOL} with id \"{id}\" and offset {offset}.]"
        );
        let parts = std::iter::once(Part::Result(result.clone().with_text(text)));
        *message = Message::new(Role::Tool, parts.chain(message.parts()[1..].iter().cloned()));
    }
}
