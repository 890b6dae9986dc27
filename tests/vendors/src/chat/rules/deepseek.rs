//! DeepSeek's rules. It ignores fields that it doesn't know. Each rule is reported unless it names a source.

use crate::api::RefusalKind;
use crate::chat::models::output_limit;
use crate::chat::pairing::{self, Unpaired};
use crate::chat::request::Request;
use crate::responses::json::{is_among, text};
use crate::responses::limits;
use crate::responses::problem::{Checked, Harm, Problem};

pub(super) fn check(request: &Request) -> Checked<Harm> {
    check_variants(request)?;
    check_settings(request)?;
    check_messages(request)?;
    Ok(harm(request))
}

fn unknown_variant(rule: &'static str, path: &str, found: &str, expected: &str) -> Problem {
    let message = format!(
        "Failed to deserialize the JSON body into the target type: {path}: unknown variant `{found}`, expected \
         {expected} at line 1 column 1"
    );
    Problem::unsupported(rule, message)
}

fn check_variants(request: &Request) -> Checked {
    if let Some(index) = request.messages().iter().position(|message| message["role"] == "developer") {
        let expected = "one of `system`, `user`, `assistant`, `tool`, `latest_reminder`";
        return Err(unknown_variant("role", &format!("messages[{index}].role"), "developer", expected).status(422));
    }
    if let Some(effort) = request.lacking_effort() {
        let expected = "one of `none`, `minimal`, `low`, `medium`, `high`, `xhigh`, `max`";
        return Err(unknown_variant("effort", "reasoning_effort", effort, expected).status(422));
    }
    // rig: deepseek/wire_shape_matrix.
    match request.parts().find(|part| !is_among(part.kind, "text image_url")) {
        Some(part) => Err(unknown_variant("part-type", &format!("messages[{}]", part.message), part.kind, "`text`")),
        None => Ok(()),
    }
}

fn check_settings(request: &Request) -> Checked {
    limits::count("stop-count", &request.body["stop"], "stop", 16)?;
    for (index, tool) in request.tools().iter().enumerate() {
        limits::name("tool-name", &tool["function"]["name"], &format!("tools[{index}].function.name"), 128)?;
    }
    if request.excessive_output_limit().is_some() {
        let most = output_limit(request.window);
        let message = format!("Invalid max_tokens value, the valid range of max_tokens is [1, {most}]");
        return Err(Problem::unsupported("output-limit", message));
    }
    // pydantic_ai/providers/deepseek.py, for both.
    if request.body["response_format"]["type"] == "json_schema" {
        return Err(Problem::unsupported("format", "This response_format type is unavailable now"));
    }
    if request.thinks() && request.forces_call() {
        return Err(Problem::unsupported("forced-call", "Thinking mode does not support this tool_choice"));
    }
    Ok(())
}

fn check_messages(request: &Request) -> Checked {
    for (index, message) in request.messages().iter().enumerate() {
        limits::not_empty("empty-calls", &message["tool_calls"], &format!("messages[{index}].tool_calls"))?;
        if message["role"] == "assistant" && message["content"].is_null() && message["tool_calls"].is_null() {
            return Err(Problem::fault(
                "empty-content",
                "Invalid assistant message: content or tool_calls must be set",
            ));
        }
    }
    if request.spec.model.takes_images && request.parts().any(|part| part.is_bad_picture()) {
        return Err(Problem::fault("bad-picture", "You have uploaded an unsupported image."));
    }
    if let Some(unpaired) = pairing::find(request.messages()) {
        let message = match unpaired {
            Unpaired::Calls { .. } => {
                "An assistant message with 'tool_calls' must be followed by tool messages responding to each \
                 'tool_call_id'. (insufficient tool messages following tool_calls message)"
            }
            Unpaired::Result { .. } => {
                "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'"
            }
        };
        return Err(Problem::fault(unpaired.rule(), message));
    }
    // pydantic_ai/models/openai/_chat_model.py: only this turn is checked, and an empty string passes.
    for (_, message) in request.steps_of_turn() {
        if request.thinks() && !message["reasoning_content"].is_string() {
            let was_sent = request.original(message).is_some_and(|reply| reply.was_thinking);
            let kind = if was_sent { RefusalKind::Fault } else { RefusalKind::Unsupported };
            let said = "The `reasoning_content` in the thinking mode must be passed back to the API.";
            return Err(Problem::new(kind, "missing-reasoning", said));
        }
    }
    Ok(())
}

fn harm(request: &Request) -> Harm {
    // pydantic_ai/providers/deepseek.py.
    if request.has("max_completion_tokens") && !request.has("max_tokens") {
        return Some("ignored-output-limit");
    }
    if !request.spec.model.takes_images && request.parts().any(|part| part.kind == "image_url") {
        return Some("unseen-picture");
    }
    // api-docs.deepseek.com/guides/thinking_mode.
    let is_lost = request.has_lost_thought(|message| text(&message["reasoning_content"]).into());
    (request.thinks() && is_lost).then_some("dropped-reasoning")
}
