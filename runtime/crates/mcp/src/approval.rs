//! Approval as an elicitation. A client of 2026-07-28 can't be asked in mid-call: it gets the
//! question as a result, and calls again with the answer and a sealed note of what was asked.

use std::time::Duration;

use helve_core::pipeline::{Answer, ApprovalRequest};
use helve_core::{ids, text};
use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction, ElicitationSchema,
    InputRequest, InputRequiredResult, RequestStateCodec, SealOptions,
};
use serde_json::{Value, json};

const QUESTION: &str = "approval";
/// Sealed along with the note, so that a note of another layout doesn't open.
const LAYOUT: &[u8] = b"helve approval 1";

/// A form of one required field.
pub(crate) fn form(message: String, name: &str, field: Value) -> Option<ElicitRequestParams> {
    let schema = json!({ "type": "object", "properties": { name: field }, "required": [name] });
    let requested_schema: ElicitationSchema = serde_json::from_value(schema).ok()?;
    Some(ElicitRequestParams::FormElicitationParams { meta: None, message, requested_schema })
}

pub(crate) fn confirmation(message: String) -> Option<ElicitRequestParams> {
    form(message, "ok", json!({ "type": "boolean", "title": "Go ahead" }))
}

/// Accepting the form is not enough, as some clients do that by themselves.
pub(crate) fn is_yes(answer: &ElicitResult) -> bool {
    answer.action == ElicitationAction::Accept && answer.content.as_ref().is_some_and(|form| form["ok"] == true)
}

pub(crate) fn answer_in(form: &ElicitResult) -> Answer {
    if is_yes(form) { Answer::Once } else { Answer::No }
}

/// What the person is shown, and a digest of the call that it stands for.
pub(crate) struct ApprovalQuestion {
    pub(crate) message: String,
    digest: String,
}

impl ApprovalQuestion {
    pub(crate) fn about(request: &ApprovalRequest, seal: &RequestStateCodec) -> Self {
        let message = format!("{}\n\nRun `{}` with {:#}?", request.preview(), request.tool(), request.args());
        // Keyed, because the client can read the note, and a hook may have put a secret in the arguments.
        let call = format!("{} {} {}", request.tool(), request.args_hash, request.preview());
        let digest = ids::sha256_hex(seal.seal(call.as_bytes()));
        Self { message: text::printable(&message).into(), digest }
    }

    pub(crate) fn sealed(self, seal: &RequestStateCodec, lifetime: Duration) -> InputRequiredResult {
        let note = seal.seal_with(self.digest.as_bytes(), &SealOptions::new().associated_data(LAYOUT).ttl(lifetime));
        let form = confirmation(self.message).map(|form| InputRequest::Elicitation(ElicitRequest::new(form)));
        InputRequiredResult::new(form.map(|form| [(QUESTION.to_owned(), form)].into()), Some(note))
    }
}

/// The answer that a repeated call brings, with the digest of the call that was asked about.
pub(crate) struct SealedAnswer {
    digest: Vec<u8>,
    answer: Answer,
}

impl SealedAnswer {
    pub(crate) fn in_call(call: &CallToolRequestParams, seal: &RequestStateCodec) -> Result<Option<Self>, ErrorData> {
        let Some(note) = &call.request_state else { return Ok(None) };
        let digest = seal.open_with(note, LAYOUT).map_err(|_| {
            let reason = "this `requestState` has expired, was altered, or was sealed with another key (replicas \
                          must share one); call again without it";
            ErrorData::invalid_params(reason, None)
        })?;
        let form = call.input_responses.as_ref().and_then(|answers| answers.get(QUESTION)).cloned();
        let form = form.and_then(|form| serde_json::from_value(form).ok());
        Ok(form.map(|form| Self { digest, answer: answer_in(&form) }))
    }

    /// The answer, unless it was given to another question.
    pub(crate) fn to(&self, question: &ApprovalQuestion) -> Option<Answer> {
        (self.digest == question.digest.as_bytes()).then_some(self.answer)
    }
}
