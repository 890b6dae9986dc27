//! The kinds of event, and which of their fields are text.

use helve::model::Usage;
use helve::{Diff, Failure, Progress};
use serde::Serialize;
use serde_json::Value;

use crate::redact::{Redact, Redactor};

/// Something that happened in a session or an agent. `run --json` prints these, one a line.
///
/// `Session::events` gives them, and `Session` has an example of reading them beside a run. Kinds and fields are added over
/// time, so each pattern ends in `..`, and each `match` has a last arm.
///
/// ```
/// # use helve_core::event::Event;
/// fn line(event: &Event) -> Option<String> {
///     match event {
///         Event::CallStart { label, .. } => Some(label.clone()),
///         Event::CallEnd { failure: Some(_), text, .. } => Some(format!("failed: {text}")),
///         Event::ApprovalPending { id, preview, .. } => Some(format!("{preview} waits as {id}")),
///         _ => None,
///     }
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named for what they hold")]
pub enum Event {
    /// A run has started.
    RunStart,
    /// The model is being asked. Turns count from 1.
    #[non_exhaustive]
    TurnStart { turn: u32 },
    /// More of the reply.
    #[non_exhaustive]
    Text { text: String },
    /// More of the model's thinking.
    #[non_exhaustive]
    Thinking { text: String },
    /// An attempt has failed and will be made again. The text of this turn so far is void.
    #[non_exhaustive]
    Retry { attempt: u32, reason: String, wait_ms: u64 },
    /// A call has entered the pipeline.
    #[non_exhaustive]
    CallStart { id: String, tool: String, label: String, args: Value },
    /// A call says how far it is.
    #[non_exhaustive]
    Progress { id: String, progress: Progress },
    /// A call shows a piece of its result.
    #[non_exhaustive]
    Partial { id: String, text: String },
    /// A call has its result.
    #[non_exhaustive]
    CallEnd {
        id: String,
        tool: String,
        text: String,
        failure: Option<Failure>,
        #[serde(skip_serializing_if = "Option::is_none")]
        details: Option<Value>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        diffs: Vec<Diff>,
    },
    /// The model has replied and its calls are answered.
    #[non_exhaustive]
    TurnEnd { usage: Usage },
    /// A message that the person didn't type has entered the session.
    #[non_exhaustive]
    Message { from: String, text: String },
    /// Something that the operator should know.
    #[non_exhaustive]
    Notice { text: String },
    /// A call waits for an answer, which `approve` and `deny` give by this `id`. `call` is the id of that call.
    #[non_exhaustive]
    ApprovalPending {
        id: String,
        call: String,
        tool: String,
        preview: String,
        args: Value,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        diffs: Vec<Diff>,
    },
    /// A pending call has ended, in any process. `approved` is `None` if it isn't known. `text` is what the model is told.
    #[non_exhaustive]
    ApprovalAnswered { id: String, approved: Option<bool>, text: String },
    /// A call of a sub-agent has started or ended. `call` is the id of the call that started the sub-agent.
    #[non_exhaustive]
    SubAgent { call: Option<String>, agent: Option<String>, event: Box<Event> },
    /// Only among numbered events: some are no longer kept, so read the transcript. `count` is `None` if they are from
    /// before the session was last opened, and then there may have been none.
    #[non_exhaustive]
    Missed { count: Option<u64> },
    /// A run has ended.
    #[non_exhaustive]
    RunEnd { reply: String, error: Option<String>, usage: Usage },
}

impl Event {
    /// About the memory that it takes.
    pub(super) fn weight(&self) -> usize {
        let held = match self {
            Self::RunStart | Self::TurnStart { .. } | Self::TurnEnd { .. } | Self::Missed { .. } => 0,
            Self::Text { text }
            | Self::Thinking { text }
            | Self::Retry { reason: text, .. }
            | Self::Partial { text, .. }
            | Self::Message { text, .. }
            | Self::ApprovalAnswered { text, .. }
            | Self::Notice { text } => text.len(),
            Self::CallStart { tool, label, args, .. } => tool.len() + label.len() + weight_of(args),
            Self::ApprovalPending { tool, preview, args, diffs, .. } => {
                tool.len() + preview.len() + weight_of(args) + diffs.iter().map(Diff::__bytes).sum::<usize>()
            }
            Self::Progress { progress, .. } => progress.message().map_or(0, str::len),
            Self::CallEnd { tool, text, details, diffs, .. } => {
                let changes: usize = diffs.iter().map(Diff::__bytes).sum();
                tool.len() + text.len() + changes + details.as_ref().map_or(0, weight_of)
            }
            Self::SubAgent { event, .. } => event.weight(),
            Self::RunEnd { reply, error, .. } => reply.len() + error.as_ref().map_or(0, String::len),
        };
        size_of::<Self>() + held
    }
}

fn weight_of(value: &Value) -> usize {
    let held = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(weight_of).sum(),
        Value::Object(fields) => fields.iter().map(|(name, value)| name.len() + weight_of(value)).sum(),
        _ => 0,
    };
    size_of::<Value>() + held
}

impl Redact for Event {
    fn redact(&mut self, redactor: &Redactor) {
        match self {
            Self::RunStart | Self::TurnStart { .. } | Self::TurnEnd { .. } | Self::Missed { .. } => {}
            Self::SubAgent { event, .. } => event.redact(redactor),
            Self::Text { text }
            | Self::Thinking { text }
            | Self::Retry { reason: text, .. }
            | Self::Partial { text, .. }
            | Self::Message { text, .. }
            | Self::ApprovalAnswered { text, .. }
            | Self::Notice { text } => text.redact(redactor),
            Self::ApprovalPending { preview, args, diffs, .. } => {
                preview.redact(redactor);
                args.redact(redactor);
                diffs.redact(redactor);
            }
            Self::CallStart { label, args, .. } => {
                label.redact(redactor);
                args.redact(redactor);
            }
            Self::Progress { progress, .. } => progress.redact(redactor),
            Self::CallEnd { text, details, diffs, .. } => {
                diffs.redact(redactor);
                text.redact(redactor);
                details.redact(redactor);
            }
            Self::RunEnd { reply, error, .. } => {
                reply.redact(redactor);
                error.redact(redactor);
            }
        }
    }
}
