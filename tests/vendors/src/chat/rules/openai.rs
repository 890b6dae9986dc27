//! OpenAI's own rules. Each is reported unless it names a source.

use serde_json::Value;

use crate::chat::models::{Family, output_limit};
use crate::chat::pairing::{self, Unpaired};
use crate::chat::request::{Part, Request};
use crate::chat::structure::REQUEST;
use crate::responses::json::list;
use crate::responses::problem::{Checked, Harm, Problem, listed};
use crate::responses::{limits, schema, shape};

pub(super) fn check(request: &Request) -> Checked<Harm> {
    if let Some(key) = REQUEST.unknown(request.body).next() {
        return Err(shape::unknown(key));
    }
    check_model_settings(request)?;
    check_settings(request)?;
    check_tools(request)?;
    for (index, message) in request.messages().iter().enumerate() {
        check_message(message, &format!("messages[{index}]"))?;
    }
    for part in request.parts() {
        check_part(request, &part)?;
    }
    check_pairing(request)?;
    // rig-core, providers/openai/completion/mod.rs: reasoning models discard it.
    Ok(request.parts().any(|part| part.role == "tool" && part.kind == "image_url").then_some("unseen-picture"))
}

fn check_model_settings(request: &Request) -> Checked {
    let (body, spec) = (request.body, request.spec);
    if let Some(effort) = request.lacking_effort() {
        if !spec.can_reason() {
            return Err(Problem::unsupported("effort", "Unrecognized request argument supplied: reasoning_effort"));
        }
        let message = format!(
            "Unsupported value: 'reasoning_effort' does not support '{effort}' with this model. Supported values \
             are: {}.",
            listed(spec.efforts)
        );
        return Err(Problem::unsupported("effort", message).at("reasoning_effort").code("unsupported_value"));
    }
    // rig-core, providers/openai/completion/mod.rs.
    if spec.can_reason() && request.has("max_tokens") {
        let mut problem = Problem::unsupported_parameter("max-tokens-field", "max_tokens");
        problem.message += " Use 'max_completion_tokens' instead.";
        return Err(problem);
    }
    if spec.can_reason() && request.has("stop") {
        return Err(Problem::unsupported_parameter("stop", "stop"));
    }
    let is_changed = |key: &str| request.thinks() && body[key].as_f64().is_some_and(|value| value != 1.0);
    if is_changed("temperature") {
        let message = format!(
            "Unsupported value: 'temperature' does not support {} with this model. Only the default (1) value is \
             supported.",
            body["temperature"]
        );
        return Err(Problem::unsupported("sampling", message).at("temperature").code("unsupported_value"));
    }
    if is_changed("top_p") {
        return Err(Problem::unsupported_parameter("sampling", "top_p"));
    }
    // pydantic_ai/providers/openai.py.
    if spec.family == Family::ToolsOrReasoning && request.thinks() && !request.tools().is_empty() {
        let message = format!(
            "Function tools with reasoning_effort are not supported for {} in /v1/chat/completions. To use function \
             tools, use /v1/responses or set reasoning_effort to 'none'.",
            spec.model.name
        );
        return Err(Problem::unsupported("tools-with-reasoning", message).at("reasoning_effort"));
    }
    Ok(())
}

fn check_settings(request: &Request) -> Checked {
    let body = request.body;
    limits::not_empty("empty-content", &body["messages"], "messages")?;
    limits::temperature(body)?;
    limits::count("stop-count", &body["stop"], "stop", 4)?;
    limits::length("cache-key", &body["prompt_cache_key"], "prompt_cache_key", 64)?;
    if let Some((key, limit)) = request.excessive_output_limit() {
        let message = format!(
            "max_tokens is too large: {limit}. This model supports at most {} completion tokens, whereas you \
             provided {limit}.",
            output_limit(request.window)
        );
        return Err(Problem::unsupported("output-limit", message).at(key).code("invalid_value"));
    }
    if request.has("stream_options") && body["stream"] != true {
        let message = "The 'stream_options' parameter is only allowed when 'stream' is enabled.";
        return Err(Problem::fault("stream-options", message).at("stream_options"));
    }
    let format = &body["response_format"];
    if format["type"] == "json_schema" {
        schema::check_format(&format["json_schema"], "response_format.json_schema")?;
    }
    if format["type"] == "json_object" && !body["messages"].to_string().to_lowercase().contains("json") {
        let message = "'messages' must contain the word 'json' in some form, to use 'response_format' of type \
                       'json_object'.";
        return Err(Problem::fault("json-word", message).at("messages"));
    }
    Ok(())
}

fn check_tools(request: &Request) -> Checked {
    limits::count("tool-count", &request.body["tools"], "tools", 128)?;
    for (index, tool) in request.tools().iter().enumerate() {
        schema::check_function(&tool["function"], &format!("tools[{index}].function"))?;
    }
    for key in ["tool_choice", "parallel_tool_calls"] {
        if request.has(key) && request.tools().is_empty() {
            let message = format!("Invalid value for '{key}': '{key}' is only allowed when 'tools' are specified.");
            return Err(Problem::fault("tool-choice", message).at(key));
        }
    }
    Ok(())
}

fn check_message(message: &Value, path: &str) -> Checked {
    limits::not_empty("empty-calls", &message["tool_calls"], &format!("{path}.tool_calls"))?;
    if message["content"].is_null() && message["tool_calls"].is_null() {
        let said = "Invalid value for 'content': expected a string, got null.";
        return Err(Problem::fault("empty-content", said).at(format!("{path}.content")));
    }
    for (index, call) in list(&message["tool_calls"]).iter().enumerate() {
        let path = format!("{path}.tool_calls[{index}]");
        limits::length("call-id", &call["id"], &format!("{path}.id"), 40)?;
        limits::name("tool-name", &call["function"]["name"], &format!("{path}.function.name"), 128)?;
    }
    Ok(())
}

fn check_part(request: &Request, part: &Part) -> Checked {
    let path = part.path();
    shape::one_of(&part.value["type"], &path, &["text", "image_url", "input_audio", "refusal", "audio", "file"])?;
    // Parts in other roles may have fields that OpenAI doesn't know.
    if part.role == "developer" && !part.value["cache_control"].is_null() {
        return Err(shape::unknown(&format!("{path}.cache_control")));
    }
    if part.kind == "file" {
        return limits::pdf(&part.value["file"], &format!("{path}.file"));
    }
    if part.kind != "image_url" {
        return Ok(());
    }
    if !part.value["image_url"].is_object() {
        return Err(shape::mistyped(&format!("{path}.image_url"), "an object", &part.value["image_url"]));
    }
    // rig-core, providers/openai/completion/mod.rs.
    if part.role != "user" && !(part.role == "tool" && request.spec.can_reason()) {
        let message = format!(
            "Invalid 'messages[{}]'. Image URLs are only allowed for messages with role 'user', but this message \
             with role '{}' contains an image URL.",
            part.message, part.role
        );
        return Err(Problem::fault("picture-role", message).code("invalid_value"));
    }
    if part.is_bad_picture() {
        let message = "You uploaded an unsupported image. Please make sure your image is valid.";
        return Err(Problem::fault("bad-picture", message).code("image_parse_error"));
    }
    Ok(())
}

/// pydantic_ai/providers/openai.py.
fn check_pairing(request: &Request) -> Checked {
    let Some(unpaired) = pairing::find(request.messages()) else { return Ok(()) };
    let (index, message) = match &unpaired {
        Unpaired::Calls { index, ids } => {
            let message = format!(
                "An assistant message with 'tool_calls' must be followed by tool messages responding to each \
                 'tool_call_id'. The following tool_call_ids did not have response messages: {}",
                ids.join(", ")
            );
            (index, message)
        }
        Unpaired::Result { index, .. } => {
            let message = "Invalid parameter: messages with role 'tool' must be a response to a preceeding message \
                           with 'tool_calls'.";
            (index, message.to_owned())
        }
    };
    Err(Problem::fault(unpaired.rule(), message).at(format!("messages.[{index}].role")))
}
