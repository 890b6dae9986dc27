//! Mistral's rules. Its fields are those in mistralai/client/models, and its rules on a conversation are those in
//! mistral_common/protocol/instruct/validator.py.

use serde_json::{Value, json};

use crate::api::RefusalKind;
use crate::chat::models::Family;
use crate::chat::pairing::{self, Unpaired};
use crate::chat::request::{Request, is_empty};
use crate::chat::structure::kind_of_unknown;
use crate::responses::json::{is_among, keys, list, text};
use crate::responses::limits::is_name;
use crate::responses::problem::{Checked, Harm, Problem};

const FIELDS: &str = "model messages temperature top_p max_tokens stream stop random_seed metadata response_format \
                      tools tool_choice presence_penalty frequency_penalty min_tokens repetition_penalty top_k \
                      logprobs top_logprobs prompt_logprobs top_prompt_logprobs n prediction parallel_tool_calls \
                      reasoning_effort prompt_mode guardrails prompt_cache_key service_tier watermarking safe_prompt";

pub(super) fn check(request: &Request) -> Checked<Harm> {
    check_fields(request)?;
    check_parts(request)?;
    check_settings(request)?;
    check_names(request)?;
    check_order(request)?;
    // mistralai/client/models/thinkchunk.py: thinking is meant to be replayed.
    let returned = |message: &Value| {
        let pieces = list(&message["content"]).iter().flat_map(|chunk| list(&chunk["thinking"]));
        pieces.map(|piece| text(&piece["text"])).collect()
    };
    Ok((request.thinks() && request.has_lost_thought(returned)).then_some("dropped-reasoning"))
}

/// github.com/editor-code-assistant/eca/issues/231: the message is an object.
fn unprocessable(kind: RefusalKind, rule: &'static str, detail: &[Value]) -> Problem {
    Problem::new(kind, rule, "").status(422).with(json!({"message": {"detail": detail}}))
}

fn forbidden(place: Value, input: &Value) -> Value {
    json!({"type": "extra_forbidden", "loc": place, "msg": "Extra inputs are not permitted", "input": input})
}

fn wrong_tag(place: Value, tag: &str, field: &str) -> Value {
    let message = format!("Input tag '{tag}' found using '{field}' does not match any of the expected tags");
    json!({"type": "union_tag_invalid", "loc": place, "msg": message})
}

fn invalid_arguments(rule: &'static str, message: impl Into<String>) -> Problem {
    Problem::unsupported(rule, message).class("invalid_request_invalid_args").code("3051")
}

fn check_fields(request: &Request) -> Checked {
    let unknown: Vec<&str> = keys(request.body).filter(|key| !is_among(key, FIELDS)).collect();
    if let Some(first) = unknown.first() {
        let detail: Vec<_> = unknown.iter().map(|key| forbidden(json!(["body", key]), &request.body[key])).collect();
        return Err(unprocessable(kind_of_unknown(first), "unknown-field", &detail));
    }
    // github.com/charmbracelet/crush/issues/1590.
    for (index, message) in request.messages().iter().enumerate() {
        let role = text(&message["role"]);
        let fields = match role {
            "assistant" => "role content tool_calls prefix",
            "tool" => "role content tool_call_id name",
            "developer" => {
                let detail = wrong_tag(json!(["body", "messages", index]), role, "role");
                return Err(unprocessable(RefusalKind::Unsupported, "role", &[detail]));
            }
            _ => "role content",
        };
        if let Some(key) = keys(message).find(|key| !is_among(key, fields)) {
            let detail = forbidden(json!(["body", "messages", index, role, key]), &message[key]);
            return Err(unprocessable(RefusalKind::Fault, "unknown-message-field", &[detail]));
        }
    }
    Ok(())
}

/// rig-core, providers/mistral/completion.rs.
fn check_parts(request: &Request) -> Checked {
    for part in request.parts() {
        let place =
            |key: &str| json!(["body", "messages", part.message, part.role, "content", part.index, part.kind, key]);
        let fields = match part.kind {
            "text" => "type text",
            "image_url" => "type image_url",
            "thinking" => "type thinking signature closed",
            "document_url" => "type document_url document_name",
            "file" if part.value["file"].is_null() => "type file_id",
            "file" => {
                let detail = forbidden(place("file"), &part.value["file"]);
                return Err(unprocessable(RefusalKind::Unsupported, "part-type", &[detail]));
            }
            other => {
                return Err(unprocessable(RefusalKind::Fault, "part-type", &[wrong_tag(place("type"), other, "type")]));
            }
        };
        if let Some(key) = keys(part.value).find(|key| !is_among(key, fields)) {
            let detail = forbidden(place(key), &part.value[key]);
            return Err(unprocessable(RefusalKind::Fault, "unknown-message-field", &[detail]));
        }
        // pydantic_ai/providers/mistral.py.
        if part.kind == "image_url" && !request.spec.model.takes_images {
            return Err(invalid_arguments("picture", "Image input is not enabled for this model"));
        }
        // Reported.
        if part.is_bad_picture() {
            let problem = Problem::fault("bad-picture", "Image could not be loaded as a valid image");
            return Err(problem.class("invalid_request_file"));
        }
        if part.kind == "thinking" && !request.spec.can_reason() {
            let message = "Unexpected content chunk types in assistant message: ['ThinkChunk']";
            return Err(Problem::fault("foreign-reasoning", message));
        }
        // api/mistral-conversations.js of @earendil-works/pi-ai, which doesn't give the wording.
        let before = &list(&request.messages()[part.message]["content"])[..part.index];
        if part.kind == "thinking" && before.iter().any(|chunk| chunk["type"] == "thinking") {
            return Err(Problem::fault("split-reasoning", "Expected at most one ThinkChunk in an assistant message"));
        }
    }
    Ok(())
}

fn check_settings(request: &Request) -> Checked {
    // Reported.
    if let Some(effort) = request.lacking_effort() {
        if !request.spec.can_reason() {
            return Err(invalid_arguments("effort", "reasoning_effort is not enabled for this model"));
        }
        let values: Vec<_> =
            request.spec.efforts.iter().map(|one| format!("<ReasoningEffort.{one}: '{one}'>")).collect();
        let message = format!(
            "reasoning_effort {effort} is not supported for this model, supported values: [{}]",
            values.join(", ")
        );
        return Err(invalid_arguments("effort", message));
    }
    // rig-core, providers/mistral/client.rs.
    if request.wants_json() && request.forces_call() {
        let message = "`json_schema` response type with tools is only compatible with `tool_choice: auto`";
        return Err(invalid_arguments("format-with-tools", message));
    }
    Ok(())
}

fn check_names(request: &Request) -> Checked {
    let mut names = request.tools().iter().chain(request.calls()).map(|either| text(&either["function"]["name"]));
    if let Some(name) = names.find(|name| !is_name(name) || name.len() > 64) {
        let message = format!(
            "Function name was {name} but must be a-z, A-Z, 0-9, or contain underscores and dashes, with a maximum \
             length of 64."
        );
        return Err(Problem::fault("tool-name", message));
    }
    // pydantic_ai/profiles/mistral.py: newer models take any id.
    let is_usual = |id: &str| id.len() == 9 && id.chars().all(|letter| letter.is_ascii_alphanumeric());
    match request.calls().map(|call| text(&call["id"])).find(|id| !is_usual(id)) {
        Some(id) if request.spec.family == Family::OldMistral => {
            let message = format!("Tool call id was {id} but must be a-z, A-Z, 0-9, with a length of 9.");
            Err(Problem::unsupported("call-id", message).class("invalid_function_call"))
        }
        _ => Ok(()),
    }
}

fn check_order(request: &Request) -> Checked {
    let disorder = |kind, rule, message: String| {
        Err(Problem::new(kind, rule, message).class("invalid_request_message_order").code("3230"))
    };
    let messages = request.messages();
    if messages.iter().any(|message| message["role"] == "assistant" && is_empty(message)) {
        let message = "Assistant message must have either content or tool_calls, but not none.";
        return Err(Problem::fault("empty-content", message).class("invalid_request_assistant_message").code("3240"));
    }
    if let Some(unpaired) = pairing::find(messages) {
        let message = match unpaired {
            Unpaired::Calls { .. } => "Not the same number of function calls and responses".into(),
            Unpaired::Result { id, .. } => format!("Unexpected tool call id {id} in tool results"),
        };
        return disorder(RefusalKind::Fault, unpaired.rule(), message);
    }
    for pair in messages.windows(2) {
        let (previous, role) = (text(&pair[0]["role"]), text(&pair[1]["role"]));
        let message = format!("Unexpected role '{role}' after role '{previous}'");
        match (previous, role) {
            ("assistant" | "tool", "system") => return disorder(RefusalKind::Fault, "role-order", message),
            // pydantic_ai/models/mistral.py: the current hosted models allow it.
            ("tool", "user") if request.spec.family == Family::OldMistral => {
                return disorder(RefusalKind::Unsupported, "user-after-tool", message);
            }
            _ => {}
        }
    }
    if messages.last().is_some_and(|last| last["role"] == "assistant" && last["prefix"] != true) {
        let message = "Expected last role User or Tool (or Assistant with prefix True) for serving but got assistant";
        return disorder(RefusalKind::Fault, "last-role", message.into());
    }
    Ok(())
}
