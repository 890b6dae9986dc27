//! What a log adds up to, and what the model sees of it.

use std::collections::HashSet;

use helve::Mode;
use helve::model::{Message, Part, Role, Thinking, ToolCall, ToolResult, Usage};
use serde_json::Value;

use super::kept::KeptResults;
use super::log::Entry;

/// The result of a call of which the log has none.
pub(super) const INTERRUPTED: &str = "interrupted, effects unknown";

/// One message of a history.
pub(super) struct Logged {
    pub(super) message: Message,
    /// For a reply, what its reasoning is bound to.
    binding: Option<String>,
}

/// What the provider counted at the last reply.
#[derive(Clone, Copy, Default)]
struct Counted {
    tokens: u64,
    /// How many messages that included.
    messages: usize,
}

/// Whatever lines a log has lost, each call here is followed by its one result, as providers demand. Only the calls
/// of the last reply can be [open](Self::open_calls).
#[derive(Default)]
pub(crate) struct History {
    pub(super) messages: Vec<Logged>,
    pub(super) summary: Option<String>,
    /// How many messages the summary stands for.
    pub(super) covered: usize,
    counted: Counted,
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
    pub(super) kept: KeptResults,
    call_ids: HashSet<String>,
    /// The calls that have no result yet, in order.
    pub(super) open_calls: Vec<ToolCall>,
    /// The ids of the last reply's calls, in order.
    last_calls: Vec<String>,
    pub(super) entries: usize,
}

impl History {
    pub(super) fn apply(&mut self, entry: Entry) {
        self.entries += 1;
        match entry {
            Entry::Said { message, settles } => {
                self.pending.retain(|id| Some(id) != settles.as_ref());
                self.interrupt_open_calls();
                self.messages.push(Logged { message, binding: None });
            }
            Entry::Reply { message, usage, binding, .. } => self.add_reply(message, usage, binding),
            Entry::Result { message, whole, metadata, .. } => {
                if let (Some(result), Some(whole)) = (result_in(&message), whole) {
                    self.kept.keep(result.id().to_owned(), whole.into());
                }
                self.metadata.extend(metadata);
                self.add_result(message);
            }
            Entry::Summary { text, covers, of } => self.add_summary(text, covers, of),
            Entry::Whole { id, text } => self.kept.keep(id, text.into()),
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

    fn add_reply(&mut self, message: Message, usage: Usage, binding: String) {
        self.interrupt_open_calls();
        self.open_calls = message.calls().cloned().collect();
        self.last_calls = message.calls().map(|call| call.id().to_owned()).collect();
        self.call_ids.extend(self.last_calls.iter().cloned());
        self.usage += usage;
        self.messages.push(Logged { message, binding: Some(binding) });
        if usage.input() > 0 {
            let tokens = usage.input().saturating_add(usage.output());
            self.counted = Counted { tokens, messages: self.messages.len() };
        }
    }

    /// Puts a result among its neighbours in the order of their calls, by which some providers pair them.
    fn add_result(&mut self, message: Message) {
        let id = result_in(&message).map(ToolResult::id);
        let Some(open) = self.open_calls.iter().position(|call| Some(call.id()) == id) else {
            self.interrupt_open_calls();
            self.messages.push(Logged { message: without_call(&message), binding: None });
            return;
        };
        let call = self.open_calls.remove(open);
        let later_calls = self.last_calls.iter().rev().take_while(|id| *id != call.id()).count();
        let later_open = self.open_calls.len() - open;
        let place = self.messages.len() - later_calls.saturating_sub(later_open);
        self.messages.insert(place, Logged { message, binding: None });
    }

    /// For when the log goes on without their results, as it does once a damaged line has been removed.
    fn interrupt_open_calls(&mut self) {
        while let Some(call) = self.open_calls.first() {
            self.add_result(Message::new(Role::Tool, [Part::Result(ToolResult::new(call, INTERRUPTED, true))]));
        }
    }

    fn add_summary(&mut self, text: String, covers: usize, of: Option<usize>) {
        self.interrupt_open_calls();
        // Which messages were lost is not known, so one too many may be shown, but never one too few.
        let lost = of.map_or(0, |of| of.saturating_sub(self.messages.len()));
        let mut covered = covers.saturating_sub(lost).min(self.messages.len());
        while covered > 0 && self.messages.get(covered).is_some_and(|first| first.message.role() == Role::Tool) {
            covered -= 1;
        }
        self.summary = Some(text);
        self.covered = covered;
        self.counted = Counted { tokens: 0, messages: covered };
        self.announced = None;
    }

    /// The entry by which this text takes the place of the first `covers` messages.
    pub(super) fn summary_entry(&self, text: String, covers: usize) -> Entry {
        Entry::Summary { text, covers, of: Some(self.messages.len()) }
    }

    /// The messages that no summary stands for.
    pub(super) fn live(&self) -> impl Iterator<Item = &Message> {
        self.messages[self.covered..].iter().map(|logged| &logged.message)
    }

    /// The messages for a request. Reasoning that is bound to anything else is left out.
    pub(super) fn for_model(&self, binding: &str, images: Images) -> Vec<Message> {
        let mut messages: Vec<Message> = Vec::new();
        if let Some(text) = &self.summary {
            messages.push(Message::user(format!("[Summary of the conversation so far]\n{text}")));
        }
        for logged in &self.messages[self.covered..] {
            let message = logged.for_model(binding, images);
            if message.parts().iter().all(|part| matches!(part, Part::Reasoning(_))) {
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
        let Counted { tokens: counted, messages: included } = self.counted;
        let summary = self.summary.as_ref().filter(|_| counted == 0).map_or(0, |text| text.len() as u64 / 4);
        let later: u64 = self.messages[included..].iter().map(|logged| estimate(&logged.message)).sum();
        counted.saturating_add(summary + later)
    }
}

fn is_usable(id: &str) -> bool {
    (1..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

/// Whether a request may hold pictures.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Images {
    Sent,
    LeftOut,
}

impl Logged {
    fn for_model(&self, binding: &str, images: Images) -> Message {
        let is_stale = self.binding.as_ref().is_some_and(|own| own != binding);
        if !is_stale && images == Images::Sent {
            return self.message.clone();
        }
        let parts = self.message.parts().iter().filter_map(|part| match part {
            Part::Reasoning(_) if is_stale => None,
            Part::Call(call) if is_stale => Some(Part::Call(ToolCall::new(call.id(), call.name(), call.arguments()))),
            Part::Image { .. } if images == Images::LeftOut => None,
            other => Some(other.clone()),
        });
        Message::new(self.message.role(), parts)
    }
}

pub(super) fn result_in(message: &Message) -> Option<&ToolResult> {
    match message.parts().first() {
        Some(Part::Result(result)) => Some(result),
        _ => None,
    }
}

/// A result whose call the log has lost, as a note. The model should still know what was done.
fn without_call(result: &Message) -> Message {
    let parts = result.parts().iter().map(|part| match part {
        Part::Result(result) => Part::Text(format!(
            "[Result of a call of `{}` that is missing from the log, not from the user]\n{}",
            result.name(),
            result.text()
        )),
        other => other.clone(),
    });
    Message::new(Role::User, parts)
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
