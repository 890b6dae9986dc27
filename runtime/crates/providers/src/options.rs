//! The part of a request that isn't the conversation.

use genai::chat::{ChatOptions, ReasoningEffort};
use helve::catalog::Wire;
use helve::model::{Request, Thinking};
use serde_json::Map;
use sha2::{Digest, Sha256};

use super::names::Names;
use super::responses;

pub(super) fn of(wire: Wire, request: &Request, names: &Names) -> ChatOptions {
    let thinks = request.thinking().is_some_and(|level| level != Thinking::Off);
    let mut body = Map::new();
    if wire == Wire::OpenAi {
        body.insert("input".into(), responses::input(request.messages(), names).into());
    }
    body.extend(request.extra_body().clone());
    if wire == Wire::Ollama && !body.is_empty() {
        tracing::warn!("extra body fields aren't sent to Ollama's own API; use its `openai-compatible` one for them");
    }
    // For OpenAI's newer models, genai switches caching off unless the request has a key.
    let is_openai = wire == Wire::OpenAi || (wire == Wire::OpenAiCompatible && request.model().starts_with("gpt-"));
    ChatOptions {
        temperature: request.temperature(),
        max_tokens: request.max_tokens(),
        reasoning_effort: effort(wire, request.thinking()),
        capture_usage: Some(true),
        // Elsewhere this also asks for thinking, which a model that has none refuses.
        capture_reasoning_content: Some(thinks || wire == Wire::Anthropic),
        prompt_cache_key: is_openai.then(|| cache_key(request.system())),
        extra_headers: Some(headers(wire, request).into()),
        extra_body: Some(body.into()),
        ..ChatOptions::default()
    }
}

fn cache_key(system_prompt: &str) -> String {
    Sha256::digest(system_prompt)[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

fn effort(wire: Wire, level: Option<Thinking>) -> Option<ReasoningEffort> {
    Some(match (level, wire) {
        // A budget sends nothing to these, and keeps genai from taking the end of `qwen3-max` for a level.
        (None, Wire::OpenAi | Wire::OpenAiCompatible) | (Some(Thinking::Off), Wire::Gemini) => {
            ReasoningEffort::Budget(0)
        }
        (None, _) => return None,
        (Some(Thinking::Off), _) => ReasoningEffort::Zero,
        (Some(Thinking::Minimal), _) => ReasoningEffort::Minimal,
        (Some(Thinking::Low), _) => ReasoningEffort::Low,
        (Some(Thinking::Medium), _) => ReasoningEffort::Medium,
        (Some(_), _) => ReasoningEffort::High,
    })
}

/// Names are spelled as genai spells its own, so that a header replaces its namesake.
fn headers(wire: Wire, request: &Request) -> Vec<(String, String)> {
    let key = request.api_key().filter(|_| wire == Wire::Ollama);
    let key = key.map(|key| ("Authorization".to_owned(), format!("Bearer {}", key.expose().trim())));
    let given = request.headers().iter().map(|(name, value)| match name.to_ascii_lowercase() {
        name if name == "authorization" => ("Authorization".to_owned(), value.clone()),
        name => (name, value.clone()),
    });
    key.into_iter().chain(given).collect()
}
