//! What a log adds up to, and what the model sees of it.

use std::collections::{HashMap, HashSet};

use helve::model::{Message, Part, Reply, Role, Thinking, ToolCall, ToolResult, Usage};
use helve::{Diff, Mode};
use helve_core::schema::nests_beyond;
use serde_json::Value;

use super::consents::Consents;
use super::kept::KeptResults;
use super::log::Entry;
use super::showing::Showing;
use super::tokens::estimate_all;

/// The result of a call of which the log has none.
pub(super) const INTERRUPTED: &str = "interrupted, effects unknown";

/// A log's line can be read only up to 128 levels, and some of those are the entry's own.
const DEEPEST_RAW: usize = 100;

/// One message of a history.
pub(super) struct Logged {
    pub(super) message: Message,
    /// Set for a reply.
    pub(super) author: Option<Author>,
}

pub(super) struct Author {
    pub(super) model: String,
    /// What its reasoning is bound to.
    pub(super) binding: String,
}

/// The size of a request, in two parts.
pub(super) struct Size {
    /// What the provider counted at the last reply.
    pub(super) counted: u64,
    /// Our estimate of the rest.
    pub(super) estimated: u64,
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
    /// The place of one of those that is shown all the same, as the run that made the summary was answering it.
    pub(super) pinned: Option<usize>,
    /// Why runs failed, each with the number of messages before it.
    pub(super) failures: Vec<(usize, String)>,
    counted: Counted,
    pub(super) usage: Usage,
    pub(super) name: Option<String>,
    pub(super) model: Option<String>,
    pub(super) thinking: Option<Thinking>,
    pub(super) mode: Option<Mode>,
    pub(super) profile: Option<String>,
    pub(super) tools: Option<Vec<String>>,
    pub(super) announced: Option<(Mode, Option<String>)>,
    pub(super) consents: Consents,
    /// What each call changed, by its id.
    pub(super) diffs: HashMap<String, Vec<Diff>>,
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
    pub(super) fn of(entries: &[Entry]) -> Self {
        let mut history = Self::default();
        for entry in entries {
            history.apply(entry.clone());
        }
        history
    }

    pub(super) fn apply(&mut self, entry: Entry) {
        self.entries += 1;
        match entry {
            Entry::Said { message, settles, .. } => {
                self.pending.retain(|id| Some(id) != settles.as_ref());
                self.interrupt_open_calls();
                self.messages.push(Logged { message, author: None });
            }
            Entry::Reply { message, model, usage, binding, .. } => {
                self.add_reply(message, usage, Author { model, binding })
            }
            Entry::Result { message, whole, metadata, diffs, .. } => {
                if let Some(result) = result_in(&message).filter(|_| !diffs.is_empty()) {
                    self.diffs.insert(result.id().to_owned(), diffs);
                }
                if let (Some(result), Some(whole)) = (result_in(&message), whole) {
                    self.kept.keep(result.id().to_owned(), whole.into());
                }
                self.metadata.extend(metadata);
                self.add_result(message);
            }
            Entry::Summary { text, covers, of, keeps } => self.add_summary(text, covers, of, keeps),
            Entry::Failed { error } => self.failures.push((self.messages.len(), error)),
            Entry::Whole { id, text } => self.kept.keep(id, text.into()),
            Entry::Spent(usage) => self.usage += usage,
            Entry::Name(name) => self.name = Some(name),
            Entry::Model(model) => self.model = Some(model),
            Entry::Thinking(level) => self.thinking = Some(level),
            Entry::Mode(mode) => self.mode = Some(mode),
            Entry::Profile(profile) => self.profile = Some(profile),
            Entry::Tools(patterns) => self.tools = Some(patterns),
            Entry::Announced { mode, profile } => self.announced = Some((mode, profile)),
            Entry::Grant(tool) => self.consents.add_whole_tool(tool),
            Entry::Approved(yes) => self.consents.add(yes),
            Entry::Pending(id) => self.pending.push(id),
            Entry::Custom { kind, data } => self.custom.push((kind, data)),
        }
    }

    fn add_reply(&mut self, message: Message, usage: Usage, author: Author) {
        self.interrupt_open_calls();
        self.open_calls = message.calls().cloned().collect();
        self.last_calls = message.calls().map(|call| call.id().to_owned()).collect();
        self.call_ids.extend(self.last_calls.iter().cloned());
        self.usage += usage;
        self.messages.push(Logged { message, author: Some(author) });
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
            self.messages.push(Logged { message: without_call(&message), author: None });
            return;
        };
        let call = self.open_calls.remove(open);
        let later_calls = self.last_calls.iter().rev().take_while(|id| *id != call.id()).count();
        let later_open = self.open_calls.len() - open;
        let place = self.messages.len() - later_calls.saturating_sub(later_open);
        self.messages.insert(place, Logged { message, author: None });
    }

    /// For when the log goes on without their results, as it does once a damaged line has been removed.
    fn interrupt_open_calls(&mut self) {
        while let Some(call) = self.open_calls.first() {
            self.add_result(Message::new(Role::Tool, [Part::Result(ToolResult::new(call, INTERRUPTED, true))]));
        }
    }

    fn add_summary(&mut self, text: String, covers: usize, of: Option<usize>, keeps: Option<usize>) {
        self.interrupt_open_calls();
        // Which messages were lost is not known, so one too many may be shown, but never one too few.
        let lost = of.map_or(0, |of| of.saturating_sub(self.messages.len()));
        let mut covered = covers.saturating_sub(lost).min(self.messages.len());
        while covered > 0 && self.messages.get(covered).is_some_and(|first| first.message.role() == Role::Tool) {
            covered -= 1;
        }
        self.summary = Some(text);
        self.covered = covered;
        let is_persons = |place: &usize| self.messages[*place].message.role() == Role::User;
        self.pinned = keeps.and_then(|keeps| (keeps.saturating_sub(lost)..covered.min(keeps + 1)).rfind(is_persons));
        self.counted = Counted { tokens: 0, messages: covered };
        self.announced = None;
    }

    /// The entry by which this text takes the place of the first `covers` messages, but for the one that it keeps.
    pub(super) fn summary_entry(&self, text: String, covers: usize, keeps: Option<usize>) -> Entry {
        Entry::Summary { text, covers, of: Some(self.messages.len()), keeps }
    }

    pub(super) fn last_place(&self) -> Option<usize> {
        self.messages.len().checked_sub(1)
    }

    /// A reply as it can be logged and sent back: no empty text, and an id for each call that no other call has.
    pub(super) fn normalised(&self, reply: &Reply) -> Message {
        let mut taken: HashSet<String> = HashSet::new();
        let mut number = self.call_ids.len();
        let parts = reply.parts().iter().filter_map(|part| match part {
            Part::Text(text) if text.trim().is_empty() => None,
            Part::Reasoning(reasoning) if reasoning.opaque().is_some_and(|it| nests_beyond(it, DEEPEST_RAW)) => None,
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
            .__with_raw(reply.__shared_raw().filter(|it| !nests_beyond(it, DEEPEST_RAW)))
    }

    /// The text of a call's result, as it was logged.
    pub(super) fn result_text(&self, id: &str) -> Option<&str> {
        let mut results = self.messages.iter().rev().filter_map(|logged| result_in(&logged.message));
        results.find(|result| result.id() == id).map(ToolResult::text)
    }

    /// About how much the model sees. `overhead` is the system prompt and the tools.
    pub(super) fn size(&self, showing: &Showing<'_>, overhead: u64) -> Size {
        let Counted { tokens: counted, messages: included } = self.counted;
        let start = if counted == 0 { overhead + estimate_all(&self.before_live(showing)) } else { 0 };
        Size { counted, estimated: start + estimate_all(&showing.of(&self.messages[included..])) }
    }
}

/// An id is quoted to the model and printed, so it must be one plain word. An API that takes less is sent another.
fn is_usable(id: &str) -> bool {
    !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte))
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
