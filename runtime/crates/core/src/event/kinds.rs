//! The kinds of event, and which of their fields are text.

use helve::model::Usage;
use helve::{Failure, Progress};
use serde::Serialize;
use serde_json::Value;

use crate::redact::{Redact, Redactor};

/// Something that happened in a session or an agent. `run --json` prints these, one a line.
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
    /// A run has ended.
    #[non_exhaustive]
    RunEnd { reply: String, error: Option<String>, usage: Usage },
}

impl Redact for Event {
    fn redact(&mut self, redactor: &Redactor) {
        match self {
            Self::RunStart | Self::TurnStart { .. } | Self::TurnEnd { .. } => {}
            Self::Text { text }
            | Self::Thinking { text }
            | Self::Retry { reason: text, .. }
            | Self::Partial { text, .. }
            | Self::Message { text, .. }
            | Self::Notice { text } => text.redact(redactor),
            Self::CallStart { label, args, .. } => {
                label.redact(redactor);
                args.redact(redactor);
            }
            Self::Progress { progress, .. } => progress.redact(redactor),
            Self::CallEnd { text, details, .. } => {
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
