//! What the readers of the five APIs' replies have in common.

use std::collections::HashSet;

use helve::model::{Part, ProviderError, Reasoning, StopReason, ToolCall, Usage};
use serde_json::Value;

use crate::json::arguments_object;
use crate::shown::Shown;

/// More than any model writes, and few enough that looking through them costs nothing.
const MOST_PIECES: usize = 4096;

/// Puts one reply together.
pub(crate) trait Reader: Send {
    fn frame(&mut self, frame: Value, shown: &mut Shown<'_>) -> Result<Flow, ProviderError>;

    /// The frames in which a reply that came whole would have been streamed.
    fn frames_of_whole(&self, reply: Value) -> Vec<Value> {
        vec![reply]
    }

    fn finish(self: Box<Self>, shown: &mut Shown<'_>) -> Read;
}

#[derive(PartialEq)]
pub(crate) enum Flow {
    GoesOn,
    Over,
}

/// A reply as it was read.
#[derive(Default)]
pub(crate) struct Read {
    pub(crate) parts: Vec<Part>,
    /// What goes back to the model, in its API's own form.
    pub(crate) payload: Value,
    /// The reason that the provider gave for stopping.
    pub(crate) reason: Option<String>,
    /// What it said beside that.
    pub(crate) detail: Option<String>,
    pub(crate) usage: Usage,
}

impl Read {
    pub(crate) fn add_text(&mut self, text: &str) {
        match self.parts.last_mut() {
            _ if text.is_empty() => {}
            Some(Part::Text(before)) => before.push_str(text),
            _ => self.parts.push(Part::Text(text.to_owned())),
        }
    }

    pub(crate) fn add_thinking(&mut self, text: &str) {
        if !text.is_empty() {
            self.parts.push(Part::Reasoning(Reasoning::default().with_text(text)));
        }
    }
}

/// Some servers send a call in pieces, and then once more whole.
#[derive(Default)]
pub(crate) struct SeenCalls(HashSet<[String; 3]>);

impl SeenCalls {
    /// Calls without ids are all new, as a model may well make the same one twice.
    pub(crate) fn is_new(&mut self, call: &ToolCall) -> bool {
        let mut arguments = arguments_object(call.arguments());
        arguments.sort_all_objects();
        call.id().is_empty() || self.0.insert([call.id().to_owned(), call.name().to_owned(), arguments.to_string()])
    }
}

/// Fails if a reply that has this many blocks or calls can't have another.
pub(crate) fn require_room(pieces: usize) -> Result<(), ProviderError> {
    if pieces >= MOST_PIECES {
        return Err(ProviderError::fatal(format!("the reply has over {MOST_PIECES} blocks or calls")));
    }
    Ok(())
}

/// What any API's reason for stopping means. An error is one after which the reply is not to be used.
pub(crate) fn stop_of(reason: &str, detail: Option<&str>) -> Result<StopReason, ProviderError> {
    let stopped = || match detail {
        Some(detail) => format!("the model stopped with `{reason}`: {detail}"),
        None => format!("the model stopped with `{reason}`"),
    };
    match reason.to_ascii_lowercase().as_str() {
        "length"
        | "max_tokens"
        | "max_output_tokens"
        | "model_length"
        | "model_context_window_exceeded"
        | "continuation"
        | "incomplete" => Ok(StopReason::Length),
        "content_filter"
        | "refusal"
        | "safety"
        | "recitation"
        | "language"
        | "blocklist"
        | "prohibited_content"
        | "spii"
        | "escalation"
        | "model_armor"
        | "image_safety"
        | "image_prohibited_content"
        | "image_recitation" => Ok(StopReason::Filtered),
        "pause_turn" => Ok(StopReason::Paused),
        "error"
        | "failed"
        | "other"
        | "malformed_response"
        | "malformed_function_call"
        | "unexpected_tool_call"
        | "too_many_tool_calls"
        | "insufficient_system_resource"
        | "schema_enforcement_failed" => Err(ProviderError::transient(stopped())),
        "missing_thought_signature" | "pup_limited_disabled" => Err(ProviderError::fatal(stopped())),
        _ => Ok(StopReason::Done),
    }
}
