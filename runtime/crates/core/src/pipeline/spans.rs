//! The spans of a call and of its approval.

use helve::{Failure, Output};
use tracing::Span;
use tracing::field::Empty;

use super::arguments::Arguments;
use super::state::CallState;
use crate::redact::Redacted;
use crate::trace;

pub(super) fn of_call(call: &CallState, tool: &str, arguments: &Arguments<'_>) -> Span {
    let span = tracing::info_span!(
        "call",
        tool,
        outcome = Empty,
        otel.name = format!("execute_tool {tool}"),
        otel.status_code = Empty,
        "error.type" = Empty,
        gen_ai.operation.name = "execute_tool",
        gen_ai.tool.name = tool,
        gen_ai.tool.call.id = call.id_text(),
        gen_ai.tool.call.arguments = Empty,
        gen_ai.tool.call.result = Empty,
    );
    if trace::shows_content(&span, &call.agent().linked)
        && let Ok(parsed) = arguments.clone().__parse(&call.agent().limits)
    {
        span.record("gen_ai.tool.call.arguments", call.agent().linked.redactor.redact(parsed).to_string());
    }
    span
}

pub(super) fn end_call(span: &Span, call: &CallState, output: &Redacted<Output>) {
    span.record("outcome", output.failure().map_or("ok", Failure::name));
    // A call that waits for approval hasn't gone wrong.
    if let Some(failure) = output.failure().filter(|failure| *failure != Failure::Pending) {
        trace::fail(span, failure.name());
    }
    if trace::shows_content(span, &call.agent().linked) {
        span.record("gen_ai.tool.call.result", output.to_text());
    }
}

/// The asking and the answering of a pending call are in different requests, and have its id in common.
pub fn approval_span(tool: &str) -> Span {
    tracing::info_span!(
        "approval",
        otel.name = format!("approval {tool}"),
        gen_ai.tool.name = tool,
        helve.approval.id = Empty,
        helve.approval.answer = Empty,
    )
}
