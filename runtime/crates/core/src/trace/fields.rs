//! The fields that several spans fill in alike.

use tracing::Span;

use crate::agent::Linked;

const CONTENT_VARIABLE: &str = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT";

/// Whether the operator has asked for messages, arguments and results in this span.
pub fn shows_content(span: &Span, linked: &Linked) -> bool {
    let asks = |value: String| ["true", "span_only", "span_and_event"].contains(&value.trim().to_lowercase().as_str());
    !span.is_disabled() && linked.env(CONTENT_VARIABLE).is_some_and(asks)
}

/// Marks a span that has these two fields as failed. `kind` is one of a few words, and never a message.
pub fn fail(span: &Span, kind: &str) {
    span.record("error.type", kind);
    span.record("otel.status_code", "error");
}
