//! The spans of a run and of a request to a model.

use helve::catalog::SubAgent;
use helve::model::{Message, Part, ProviderError, Reply, Request, Role, Usage};
use helve_core::trace;
use serde_json::{Value, json};
use tracing::Span;
use tracing::field::Empty;

use super::core::SessionCore;
use super::plan::Plan;
use crate::Error;

impl SessionCore {
    pub(super) fn run_span(&self) -> Span {
        let agent = self.delegated.as_ref().and_then(|delegated| delegated.agent.as_ref()).map(SubAgent::name);
        tracing::info_span!(
            "run",
            session = %self.header.id,
            otel.name = agent.map_or("invoke_agent".to_owned(), |name| format!("invoke_agent {name}")),
            otel.status_code = Empty,
            "error.type" = Empty,
            gen_ai.operation.name = "invoke_agent",
            gen_ai.agent.name = agent,
            gen_ai.conversation.id = self.header.id,
            gen_ai.usage.input_tokens = Empty,
            gen_ai.usage.output_tokens = Empty,
        )
    }

    /// One for each attempt.
    pub(super) fn request_span(&self, plan: &Plan, request: &Request) -> Span {
        let span = tracing::info_span!(
            "model",
            otel.name = format!("chat {}", plan.model.name()),
            otel.kind = "client",
            otel.status_code = Empty,
            "error.type" = Empty,
            gen_ai.operation.name = "chat",
            gen_ai.provider.name = plan.model.definition().key(),
            gen_ai.request.model = plan.model.name(),
            gen_ai.request.max_tokens = request.max_tokens().map(i64::from),
            gen_ai.conversation.id = self.header.id,
            gen_ai.usage.input_tokens = Empty,
            gen_ai.usage.output_tokens = Empty,
            gen_ai.input.messages = Empty,
            gen_ai.output.messages = Empty,
        );
        if trace::shows_content(&span, &self.agent().linked) {
            span.record("gen_ai.input.messages", self.shown_messages(request.messages()));
        }
        span
    }

    pub(super) fn end_request(&self, span: &Span, result: &Result<Reply, ProviderError>) {
        match result {
            Ok(reply) => {
                record_usage(span, reply.usage());
                if trace::shows_content(span, &self.agent().linked) {
                    let message = Message::new(Role::Assistant, reply.parts().iter().cloned());
                    span.record("gen_ai.output.messages", self.shown_messages(&[message]));
                }
            }
            Err(error) => trace::fail(span, &format!("{:?}", error.kind())),
        }
    }

    fn shown_messages(&self, messages: &[Message]) -> String {
        let shown = |message: &Message| {
            let role = match message.role() {
                Role::Assistant => "assistant",
                Role::Tool => "tool",
                _ => "user",
            };
            json!({ "role": role, "parts": message.parts().iter().filter_map(shown_part).collect::<Value>() })
        };
        self.agent().linked.redactor.redact(messages.iter().map(shown).collect::<Value>()).to_string()
    }
}

/// Media and reasoning are left out.
fn shown_part(part: &Part) -> Option<Value> {
    Some(match part {
        Part::Text(text) => json!({ "type": "text", "content": text }),
        Part::Call(call) => {
            json!({ "type": "tool_call", "id": call.id(), "name": call.name(), "arguments": call.arguments() })
        }
        Part::Result(result) => json!({ "type": "tool_call_response", "id": result.id(), "response": result.text() }),
        _ => return None,
    })
}

pub(super) fn end_run(span: &Span, usage: Usage, result: &Result<(), Error>) {
    record_usage(span, usage);
    if let Err(error) = result {
        trace::fail(span, &format!("{:?}", error.kind()));
    }
}

/// Signed, as OpenTelemetry would make text of an unsigned number.
fn record_usage(span: &Span, usage: Usage) {
    span.record("gen_ai.usage.input_tokens", i64::try_from(usage.input()).unwrap_or(i64::MAX));
    span.record("gen_ai.usage.output_tokens", i64::try_from(usage.output()).unwrap_or(i64::MAX));
}
