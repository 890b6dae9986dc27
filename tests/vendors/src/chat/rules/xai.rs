//! xAI's rules. It ignores fields that it doesn't know. Each rule is reported unless it names a source.

use crate::chat::request::{Request, is_empty};
use crate::responses::json::is_among;
use crate::responses::problem::{Checked, Harm, Problem};

pub(super) fn check(request: &Request) -> Checked<Harm> {
    check_settings(request)?;
    if request.messages().iter().any(|message| message["role"] != "tool" && is_empty(message)) {
        let message = "Invalid request content: Each message must have at least one content element.";
        return Err(Problem::fault("empty-content", message));
    }
    for part in request.parts() {
        // convert-to-xai-chat-messages.ts of @ai-sdk/xai sends no other parts. The wording isn't on record.
        if !is_among(part.kind, "text image_url") {
            let message = format!("Invalid request content: unsupported content type `{}`", part.kind);
            return Err(Problem::unsupported("part-type", message));
        }
        // pydantic_ai/profiles/grok.py.
        let message = "Downloaded response does not contain a valid JPG, PNG, WebP, or ICO image.";
        if part.is_bad_picture() {
            return Err(Problem::fault("bad-picture", message));
        }
        if part.url().starts_with("data:image/gif") {
            return Err(Problem::unsupported("picture", message));
        }
    }
    Ok(None)
}

fn check_settings(request: &Request) -> Checked {
    let spec = request.spec;
    // github.com/neavo/LinguaGacha/issues/771.
    if let Some(effort) = request.lacking_effort() {
        let message = if spec.can_reason() {
            format!("This model does not support `reasoning_effort` value `{effort}`.")
        } else {
            format!("Model {} does not support parameter reasoningEffort.", spec.model.name)
        };
        return Err(Problem::unsupported("effort", message));
    }
    // pydantic_ai/profiles/grok.py.
    if spec.can_reason() && request.has("stop") {
        return Err(Problem::unsupported("stop", "Argument not supported on this model: stop"));
    }
    if request.has("tool_choice") && request.tools().is_empty() {
        let message = "Invalid request content: A tool_choice was set on the request but no tools were specified.";
        return Err(Problem::fault("tool-choice", message));
    }
    Ok(())
}
