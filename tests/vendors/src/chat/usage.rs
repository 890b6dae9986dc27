//! How each vendor reports tokens and their cost, as in the recordings of rig and pydantic-ai.

use serde_json::{Value, json};

use super::Flavour;
use super::models::Family;
use super::reply::Reply;
use super::request::Request;
use crate::api::tokens_of;
use crate::responses::cache::InputTokens;
use crate::responses::json::merged;

// Prices of one token, in ticks.
pub(super) const INPUT_PRICE: u64 = 30_000;
pub(super) const OUTPUT_PRICE: u64 = 150_000;
pub(super) const CACHE_READ_PRICE: u64 = 3_000;
pub(super) const CACHE_WRITE_PRICE: u64 = 37_500;
const TICKS_PER_DOLLAR: f64 = 1e10;

/// Claude caches only what is marked (openrouter/components/chatrequest.py: cache_control).
pub(super) fn is_cached(request: &Request) -> bool {
    let is_marked = request.has("cache_control") || request.parts().any(|part| part.value["cache_control"].is_object());
    request.spec.family != Family::Claude || is_marked
}

pub(super) fn of(request: &Request, reply: &Reply, input: InputTokens) -> Value {
    let calls: u64 = reply.calls.iter().map(|call| tokens_of(&call.name) + tokens_of(&call.arguments)).sum();
    let (visible, reasoning) = (tokens_of(&reply.text) + calls, tokens_of(&reply.thought()));
    let (output, fresh) = (visible + reasoning, input.all - input.cached);
    let is_written = request.spec.family == Family::Claude && is_cached(request);
    let fresh_price = if is_written { CACHE_WRITE_PRICE } else { INPUT_PRICE };
    let ticks = fresh * fresh_price + input.cached * CACHE_READ_PRICE + output * OUTPUT_PRICE;
    let counts = json!({"prompt_tokens": input.all, "completion_tokens": output, "total_tokens": input.all + output});
    let cached = merged(&counts, &json!({"prompt_tokens_details": {"cached_tokens": input.cached}}));
    let detailed = merged(&cached, &json!({"completion_tokens_details": {"reasoning_tokens": reasoning}}));
    match request.flavour {
        Flavour::Vllm => counts,
        Flavour::Mistral | Flavour::LlamaCpp => cached,
        Flavour::OpenAi | Flavour::Groq => detailed,
        // pydantic_ai/providers/openai.py: thinking is only in the total.
        Flavour::Gemini => merged(&counts, &json!({"completion_tokens": visible})),
        // litellm/llms/xai/chat/transformation.py: reasoning is counted beside the completion.
        Flavour::Xai => merged(&detailed, &json!({"completion_tokens": visible, "cost_in_usd_ticks": ticks})),
        Flavour::DeepSeek => {
            merged(&detailed, &json!({"prompt_cache_hit_tokens": input.cached, "prompt_cache_miss_tokens": fresh}))
        }
        Flavour::OpenRouter => {
            let details =
                json!({"cached_tokens": input.cached, "cache_write_tokens": if is_written { fresh } else { 0 }});
            let cost = ticks as f64 / TICKS_PER_DOLLAR;
            merged(&detailed, &json!({"prompt_tokens_details": details, "cost": cost, "is_byok": false}))
        }
    }
}
