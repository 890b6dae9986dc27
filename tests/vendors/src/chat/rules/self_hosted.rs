//! The rules of llama.cpp and vLLM. They ignore fields that they don't know, and don't pair calls with results.

use serde_json::Value;

use crate::chat::models::ALL_EFFORTS;
use crate::chat::request::{Request, is_system};
use crate::responses::json::{is_among, text};
use crate::responses::problem::{Checked, Harm, Problem};
use crate::script::ToolChoice;

/// github.com/ggml-org/llama.cpp, tools/server/server-common.cpp.
pub(super) fn check_llama_cpp(request: &Request) -> Checked<Harm> {
    for message in request.messages().iter().filter(|message| message.get("content").is_none()) {
        if message["role"] != "assistant" {
            return Err(Problem::fault("empty-content", "All non-assistant messages must contain 'content'"));
        }
        if message.get("tool_calls").is_none() {
            let said = "Assistant message must contain either 'content' or 'tool_calls'!";
            return Err(Problem::fault("empty-content", said));
        }
    }
    match request.parts().map(|part| part.kind).find(|kind| *kind != "text") {
        // rig: llamacpp/multimodal_matrix/image_without_mmproj.
        Some("image_url") => {
            let message =
                "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj";
            return Err(Problem::unsupported("picture", message).status(500));
        }
        Some(_) => return Err(Problem::unsupported("part-type", "unsupported content[].type")),
        None => {}
    }
    match request.messages() {
        [.., before, last] if before["role"] == "assistant" && last["role"] == "assistant" => {
            return Err(Problem::fault(
                "last-role",
                "Cannot have 2 or more assistant messages at the end of the list.",
            ));
        }
        [.., last] if last["tool_calls"][0].is_object() => {
            return Err(Problem::fault("last-role", "Cannot continue an assistant message that contains tool calls."));
        }
        _ => {}
    }
    check_template(request).map_err(|problem| problem.status(500))?;
    Ok(llama_cpp_harm(request))
}

/// github.com/0xPlaygrounds/rig, the tool and structured output matrices in tests/providers/llamacpp.
fn llama_cpp_harm(request: &Request) -> Harm {
    if request.body["tool_choice"].is_object() {
        return Some("ignored-tool-choice");
    }
    // The schema's grammar leaves the model no way to write a call.
    let may_call = !request.tools().is_empty() && request.tool_choice() != ToolChoice::None;
    if request.body["response_format"]["type"] == "json_schema" && may_call {
        return Some("format-with-tools");
    }
    // Qwen's template shows the model its reasoning since the last user message.
    let is_lost = request.has_lost_thought(|message| text(&message["reasoning_content"]).into());
    (request.thinks() && is_lost).then_some("dropped-reasoning")
}

/// github.com/vllm-project/vllm, vllm/entrypoints/openai/chat_completion/protocol.py.
pub(super) fn check_vllm(request: &Request) -> Checked<Harm> {
    check_vllm_settings(request)?;
    // All reported.
    for part in request.parts() {
        if !is_among(part.kind, "text image_url refusal thinking") {
            let message = format!("Unsupported chat content part type: '{}'.", part.kind);
            return Err(Problem::unsupported("part-type", message).at("type"));
        }
        if part.kind == "image_url" && !request.spec.model.takes_images {
            let message = "At most 0 image(s) may be provided in one prompt. (parameter=image)";
            return Err(Problem::unsupported("picture", message).at("image"));
        }
        if part.is_bad_picture() {
            return Err(Problem::fault("bad-picture", "Failed to load image: cannot identify image file"));
        }
    }
    check_template(request)?;
    // It takes reasoning back under either name.
    let returned = |message: &Value| text(message.get("reasoning").unwrap_or(&message["reasoning_content"])).into();
    Ok((request.thinks() && request.has_lost_thought(returned)).then_some("dropped-reasoning"))
}

fn check_vllm_settings(request: &Request) -> Checked {
    let refuse = |rule, param: &str, message: &str| Err(Problem::fault(rule, message).at(param));
    if request.has("stream_options") && request.body["stream"] != true {
        return refuse("stream-options", "stream_options", "Stream options can only be defined when `stream=True`.");
    }
    if request.has("tools") && request.tools().is_empty() {
        let message =
            "`tools` must not be an empty array. Either provide at least one tool or omit the field entirely.";
        return refuse("empty-tools", "tools", message);
    }
    if request.has("tool_choice") && request.tool_choice() != ToolChoice::None && !request.has("tools") {
        return refuse("tool-choice", "tool_choice", "When using `tool_choice`, `tools` must be set.");
    }
    if request.forces_missing_tool() {
        let message = "The tool specified in `tool_choice` does not match any of the specified `tools`";
        return refuse("tool-choice", "tool_choice", message);
    }
    // vllm/renderers/params.py, for both. A limit that only lacks room beside the input is lowered.
    if request.effort().is_some_and(|effort| !ALL_EFFORTS.contains(&effort)) {
        let message = "Input should be 'none', 'minimal', 'low', 'medium', 'high', 'xhigh' or 'max'";
        return refuse("field-value", "reasoning_effort", message);
    }
    if let Some((key, limit)) = request.output_limit().filter(|(_, limit)| *limit > request.window) {
        let window = request.window;
        let message =
            format!("{key}={limit} cannot be greater than max_model_len={window}. Please request fewer output tokens.");
        return Err(Problem::unsupported("output-limit", message).at(key));
    }
    Ok(())
}

/// What fails when a conversation is put into Qwen's chat template.
fn check_template(request: &Request) -> Checked {
    // pydantic_ai/models/openai/_chat_model.py.
    if request.messages().iter().skip(1).any(is_system) {
        return Err(Problem::fault("role-order", "System message must be at the beginning."));
    }
    // Reported, in llama.cpp's words.
    for call in request.calls() {
        if let Err(error) = serde_json::from_str::<Value>(text(&call["function"]["arguments"])) {
            let message = format!("Failed to parse tool call arguments as JSON: {error}");
            return Err(Problem::fault("call-arguments", message));
        }
    }
    Ok(())
}
