//! Groq's rules. Its fields are those in groq/types/chat. Each other rule is reported unless it names a source.

use serde_json::{Value, json};

use crate::chat::Flavour;
use crate::chat::models::output_limit;
use crate::chat::reply::Reply;
use crate::chat::request::Request;
use crate::chat::structure::kind_of_unknown;
use crate::responses::json::{is_among, keys, list, text};
use crate::responses::problem::{Checked, Harm, Problem};
use crate::responses::schema;

const FIELDS: &str = "messages model citation_options compound_custom disable_tool_validation documents \
                      exclude_domains frequency_penalty function_call functions include_domains include_reasoning \
                      logit_bias logprobs max_completion_tokens max_tokens metadata n parallel_tool_calls \
                      presence_penalty reasoning_effort reasoning_format response_format search_settings seed \
                      service_tier stop store stream stream_options temperature tool_choice tools top_logprobs top_p \
                      user";

pub(super) fn check(request: &Request) -> Checked<Harm> {
    // github.com/musistudio/llms/pull/64.
    if let Some(key) = keys(request.body).find(|key| !is_among(key, FIELDS)) {
        return Err(Problem::new(kind_of_unknown(key), "unknown-field", format!("property '{key}' is unsupported")));
    }
    for (index, message) in request.messages().iter().enumerate() {
        check_message(request, message, index)?;
    }
    check_parts(request)?;
    check_settings(request)?;
    check_format(request)?;
    Ok(None)
}

fn unsatisfied(index: usize, role: &str, condition: &str) -> String {
    format!("'messages.{index}' : for 'role:{role}' the following must be satisfied[({condition})]")
}

fn check_message(request: &Request, message: &Value, index: usize) -> Checked {
    let role = text(&message["role"]);
    let fields = match role {
        "assistant" => "role content name reasoning tool_calls function_call",
        "tool" => "role content name tool_call_id",
        _ => "role content name",
    };
    // github.com/janhq/jan/issues/8136.
    if let Some(key) = keys(message).find(|key| !is_among(key, fields)) {
        let condition = format!("'messages.{index}' : property '{key}' is unsupported");
        return Err(Problem::fault("unknown-message-field", unsatisfied(index, role, &condition)));
    }
    if !message["reasoning"].is_null() && !request.spec.can_reason() {
        let said = format!("messages[{index}].reasoning: reasoning is not supported with this model");
        return Err(Problem::fault("foreign-reasoning", said));
    }
    if role == "user" && message["content"].as_array().is_some_and(Vec::is_empty) {
        let condition = format!("'messages.{index}.content' : minimum number of items is 1");
        return Err(Problem::fault("empty-content", unsatisfied(index, role, &condition)));
    }
    Ok(())
}

fn check_parts(request: &Request) -> Checked {
    for part in request.parts() {
        let place = format!("messages.{}.content.{}", part.message, part.index);
        if part.kind != "text" && !(part.kind == "image_url" && is_among(part.role, "user tool")) {
            let condition = format!("'{place}.type' : value is not one of the allowed values ['text']");
            return Err(Problem::unsupported("part-type", unsatisfied(part.message, part.role, &condition)));
        }
        if let Some(key) = keys(part.value).find(|key| *key != "type" && *key != part.kind) {
            let condition = format!("'{place}' : property '{key}' is unsupported");
            return Err(Problem::fault("unknown-message-field", unsatisfied(part.message, part.role, &condition)));
        }
        if part.kind == "image_url" && !request.spec.model.takes_images {
            let path = format!("messages[{}].content", part.message);
            return Err(Problem::unsupported("picture", format!("{path} must be a string")).at(path));
        }
        // pydantic_ai/providers/groq.py.
        if part.is_bad_picture() {
            return Err(Problem::fault(
                "bad-picture",
                "invalid image data: supported formats are jpeg, png, webp, gif",
            ));
        }
    }
    Ok(())
}

fn check_settings(request: &Request) -> Checked {
    if request.lacking_effort().is_some() {
        let message = if request.spec.can_reason() {
            "`reasoning_effort` must be one of `low`, `medium`, or `high`"
        } else {
            "`reasoning_effort` is not supported with this model"
        };
        return Err(Problem::unsupported("effort", message));
    }
    for (rule, key, most) in [("tool-count", "tools", 128), ("stop-count", "stop", 4)] {
        if list(&request.body[key]).len() > most {
            return Err(Problem::fault(rule, format!("'{key}' : maximum number of items is {most}")));
        }
    }
    if let Some((key, _)) = request.excessive_output_limit() {
        let message = format!(
            "`{key}` must be less than or equal to `{}`, the maximum value for `{key}` is less than the \
             `context_window` for this model",
            output_limit(request.window)
        );
        return Err(Problem::unsupported("output-limit", message).at(key));
    }
    Ok(())
}

fn check_format(request: &Request) -> Checked {
    // pydantic_ai/models/groq.py.
    if request.wants_json() && !request.tools().is_empty() {
        let message = "json mode cannot be combined with tool/function calling";
        return Err(Problem::unsupported("format-with-tools", message).at("response_format"));
    }
    // pydantic_ai/providers/groq.py.
    let format = &request.body["response_format"]["json_schema"];
    match strict_flaw(&format["schema"], "").filter(|_| format["strict"] == true) {
        Some(flaw) => {
            let message = format!("invalid JSON schema for response_format: '{}': {flaw}", text(&format["name"]));
            Err(Problem::fault("strict-schema", message).at("response_format"))
        }
        None => Ok(()),
    }
}

fn strict_flaw(node: &Value, pointer: &str) -> Option<String> {
    if schema::is_open_object(node) {
        return Some(format!("{pointer}: `additionalProperties:false` must be set on every object"));
    }
    // The wording of this one isn't on record.
    if let Some(key) = schema::optional_property(node) {
        return Some(format!("{pointer}/required: `required` must include every key in properties: {key}"));
    }
    let mut children = schema::children(node).into_iter();
    children.find_map(|(steps, child)| strict_flaw(child, &format!("{pointer}/{}", steps.join("/"))))
}

/// Groq turns the model's own mistakes into errors (pydantic-ai: test_groq/test_tool_use_failed_error*).
pub(in crate::chat) fn failed_tool_use(request: &Request, reply: &Reply) -> Option<Value> {
    if request.flavour != Flavour::Groq {
        return None;
    }
    let is_validated = request.body["disable_tool_validation"] != true;
    let (message, generation) = match reply.calls.iter().find(|call| is_validated && !request.offers(&call.name)) {
        Some(call) => (
            format!(
                "Tool call validation failed: tool call validation failed: attempted to call tool '{}' which was not \
                 in request.tools",
                call.name
            ),
            format!("{{\"name\": {}, \"arguments\": {}}}", json!(call.name), call.arguments),
        ),
        None if request.forces_call() && reply.calls.is_empty() => {
            ("Tool choice is required, but model did not call a tool".to_owned(), reply.text.clone())
        }
        None => return None,
    };
    Some(json!({"error": {
        "message": message, "type": "invalid_request_error", "code": "tool_use_failed",
        "failed_generation": generation, "status_code": 400,
    }}))
}
