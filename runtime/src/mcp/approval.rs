//! Approval as an elicitation. A client of 2026-07-28 can't be asked in mid-call: it gets the
//! question as a result, and calls again with the answer and a sealed note of what was asked.

use std::time::Duration;

use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction, ElicitationSchema,
    InputRequest, InputRequiredResult, RequestStateCodec, SealOptions,
};
use serde_json::{Value, json};

use crate::ApprovalRequest;
use helve_core::{ids, text};

const QUESTION: &str = "approval";
/// Sealed along with the note, so that a note of another layout doesn't open.
const LAYOUT: &[u8] = b"helve approval 1";

/// A form of one required field.
pub(super) fn form(message: String, name: &str, field: Value) -> Option<ElicitRequestParams> {
    let schema = json!({ "type": "object", "properties": { name: field }, "required": [name] });
    let requested_schema: ElicitationSchema = serde_json::from_value(schema).ok()?;
    Some(ElicitRequestParams::FormElicitationParams { meta: None, message, requested_schema })
}

pub(super) fn confirmation(message: String) -> Option<ElicitRequestParams> {
    form(message, "ok", json!({ "type": "boolean", "title": "Go ahead" }))
}

/// Accepting the form is not enough, as some clients do that by themselves.
pub(super) fn is_yes(answer: &ElicitResult) -> bool {
    answer.action == ElicitationAction::Accept && answer.content.as_ref().is_some_and(|form| form["ok"] == true)
}

/// What the person is shown, and a digest of the call that it stands for.
pub(super) struct Question {
    pub(super) message: String,
    pub(super) digest: String,
}

impl Question {
    pub(super) fn about(request: &ApprovalRequest, seal: &RequestStateCodec) -> Self {
        let message = format!("{}\n\nRun `{}` with {:#}?", request.preview(), request.tool(), request.args());
        // Keyed, because the client can read the note, and a hook may have put a secret in the arguments.
        let call = format!("{} {} {}", request.tool(), request.args_hash, request.preview());
        let digest = ids::sha256_hex(seal.seal(call.as_bytes()));
        Self { message: text::printable(&message).into(), digest }
    }

    pub(super) fn sealed(self, seal: &RequestStateCodec, lifetime: Duration) -> InputRequiredResult {
        let note = seal.seal_with(self.digest.as_bytes(), &SealOptions::new().associated_data(LAYOUT).ttl(lifetime));
        let form = confirmation(self.message).map(|form| InputRequest::Elicitation(ElicitRequest::new(form)));
        InputRequiredResult::new(form.map(|form| [(QUESTION.to_owned(), form)].into()), Some(note))
    }
}

/// The answer that a repeated call brings.
pub(super) struct Answered {
    pub(super) digest: Vec<u8>,
    pub(super) yes: bool,
}

impl Answered {
    pub(super) fn in_call(call: &CallToolRequestParams, seal: &RequestStateCodec) -> Result<Option<Self>, ErrorData> {
        let Some(note) = &call.request_state else { return Ok(None) };
        let digest = seal.open_with(note, LAYOUT).map_err(|_| {
            let reason = "this `requestState` has expired, was altered, or was sealed with another key (replicas \
                          must share one); call again without it";
            ErrorData::invalid_params(reason, None)
        })?;
        let answer = call.input_responses.as_ref().and_then(|answers| answers.get(QUESTION)).cloned();
        let answer = answer.and_then(|answer| serde_json::from_value(answer).ok());
        Ok(answer.map(|answer| Self { digest, yes: is_yes(&answer) }))
    }
}
