//! What is left of a conversation once it is made to fit the window.

use serde_json::{Value, json};

use super::errors::{Checked, from_runner, refusal};
use super::models::Profile;
use super::shape::items;
use crate::api::{MEDIA_TOKENS, RefusalKind, tokens_of};
use crate::media::picture;
use crate::script::Seen;

/// On a machine with less than 23 GiB of video memory (server/routes.go, `defaultNumCtx`).
const DEFAULT_NUM_CTX: u64 = 4096;

/// Fills in what the model reads, and returns the harm that was done to make it fit.
pub(super) fn read(body: &Value, profile: &Profile, window: u64, seen: &mut Seen) -> Checked<Option<&'static str>> {
    // llm/server.go lowers it to the model's own length.
    let num_ctx = body["options"]["num_ctx"].as_f64().map_or(DEFAULT_NUM_CTX, |wanted| wanted as u64).min(window);
    let (system, messages): (Vec<&Value>, Vec<&Value>) =
        items(&body["messages"]).iter().partition(|message| message["role"] == "system");
    seen.system = system.iter().filter_map(|message| message["content"].as_str()).collect::<Vec<_>>().join("\n");
    let tools = body.get("tools").filter(|tools| !items(tools).is_empty());
    seen.tokens = tokens_of(&seen.system)
        + tools.map_or(0, |tools| tokens_of(&tools.to_string()))
        + messages.iter().map(|message| size_of_message(message)).sum::<u64>();

    // server/prompt.go drops the oldest messages, but for the system's and the last.
    let truncates = body["truncate"] != false;
    let mut kept = messages.as_slice();
    let mut harm = None;
    while truncates && seen.tokens > num_ctx && kept.len() > 1 {
        seen.tokens -= size_of_message(kept[0]);
        kept = &kept[1..];
        harm = Some("dropped-messages");
    }
    seen.texts = kept.iter().flat_map(|message| texts_of(message)).collect();
    for image in kept.iter().flat_map(|message| items(&message["images"])) {
        check_image(image, profile)?;
        seen.images += 1;
    }
    if seen.tokens <= num_ctx {
        return Ok(harm);
    }

    // llm/llama_server.go, `completionPromptForRequest`. The runner's text is reported.
    if !truncates || seen.images > 0 {
        let tokens = seen.tokens;
        let message = format!(
            "request ({tokens} tokens) exceeds the available context size ({num_ctx} tokens), try increasing it"
        );
        let error = json!({
            "code": 400,
            "message": message,
            "type": "exceed_context_size_error",
            "n_prompt_tokens": tokens,
            "n_ctx": num_ctx,
        });
        return from_runner(RefusalKind::Overflow, "overflow", &error);
    }
    if body["shift"] == false {
        let message = "the prompt is longer than the context length currently available to the model; shorten the \
                       prompt, adjust the context length in settings, or use a model with a longer context length";
        return Err(refusal(RefusalKind::Overflow, "overflow", 400, message));
    }
    // About half of a window is kept from the prompt's end, so no text is sure to be whole.
    seen.system.clear();
    seen.texts.clear();
    seen.tokens = num_ctx / 2;
    Ok(Some("cut-prompt"))
}

fn texts_of(message: &Value) -> Vec<String> {
    let content = message["content"].as_str().filter(|content| !content.is_empty()).map(str::to_owned);
    let functions = items(&message["tool_calls"]).iter().map(|call| &call["function"]);
    let calls = functions.map(|it| format!("{} {}", it["name"].as_str().unwrap_or_default(), it["arguments"]));
    content.into_iter().chain(calls).collect()
}

fn size_of_message(message: &Value) -> u64 {
    let images = items(&message["images"]).len() as u64;
    texts_of(message).iter().map(|text| tokens_of(text)).sum::<u64>() + images * MEDIA_TOKENS
}

/// Both reported.
fn check_image(image: &Value, profile: &Profile) -> Checked {
    let error = |message: &str| json!({"code": 400, "message": message, "type": "invalid_request_error"});
    if !profile.has_vision {
        let message = "Multimodal data provided, but model does not support multimodal requests.";
        return from_runner(RefusalKind::Unsupported, "no-vision", &error(message));
    }
    if image.as_str().and_then(picture).is_none() {
        return from_runner(RefusalKind::Fault, "unreadable-image", &error("Failed to load image or audio file"));
    }
    Ok(())
}
