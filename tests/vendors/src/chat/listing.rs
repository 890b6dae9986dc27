//! What each vendor tells of its models.

use serde_json::{Value, json};

use super::Flavour;
use super::models::{self, Family, Spec, output_limit};
use super::usage::{CACHE_READ_PRICE, CACHE_WRITE_PRICE, INPUT_PRICE, OUTPUT_PRICE};
use crate::http::HttpRequest;
use crate::responses::json::merged;
use crate::responses::problem::{Checked, Problem};
use crate::responses::{CREATED, description};

pub(super) fn answer(flavour: Flavour, window: u64, http: &HttpRequest) -> Checked<Value> {
    let specs = models::of(flavour);
    let one = |name: &str| match Spec::named(flavour, name) {
        Ok(spec) => Ok(describe(flavour, spec, window)),
        Err(problem) => Err(problem.status(404)),
    };
    let all: Vec<Value> = specs.iter().map(|spec| describe(flavour, spec, window)).collect();
    let steps: Vec<&str> = http.path.splitn(4, '/').skip(1).collect();
    match (flavour, steps.as_slice()) {
        (Flavour::OpenRouter, ["v1", "models"]) => Ok(json!({"data": all})),
        // openrouter/models_.py.
        (Flavour::OpenRouter, ["v1", "model", name]) => Ok(json!({"data": one(name)?})),
        (Flavour::LlamaCpp, ["v1", "models"] | ["models"]) => {
            let name = specs[0].model.name;
            let entry = json!({"name": name, "model": name, "type": "model", "capabilities": ["completion"]});
            Ok(json!({"models": [entry], "object": "list", "data": all}))
        }
        (Flavour::LlamaCpp, ["props"]) => Ok(props(&specs[0], window)),
        (_, ["v1", "models"]) => Ok(json!({"object": "list", "data": all})),
        (
            Flavour::OpenAi | Flavour::Gemini | Flavour::Groq | Flavour::Mistral | Flavour::Xai,
            ["v1", "models", name],
        ) => one(name),
        _ => Err(Problem::no_route(http)),
    }
}

fn describe(flavour: Flavour, spec: &Spec, window: u64) -> Value {
    let name = spec.model.name;
    let own = match flavour {
        Flavour::OpenAi => return description(name),
        Flavour::OpenRouter => return openrouter(spec, window),
        Flavour::Gemini => json!({"id": format!("models/{name}"), "owned_by": "google", "display_name": name}),
        Flavour::Groq => groq(spec, window),
        // Reported.
        Flavour::DeepSeek => json!({
            "owned_by": "deepseek", "name": name, "context_window": window, "max_output_tokens": output_limit(window),
            "input_modalities": modalities(spec), "output_modalities": ["text"],
            "effort": {"supported_levels": ["low", "high", "max"], "default_level": "high"},
        }),
        // mistralai/client/models/basemodelcard.py.
        Flavour::Mistral => json!({
            "created": CREATED, "owned_by": "mistralai", "name": name, "type": "base", "aliases": [],
            "max_context_length": window, "reasoning_efforts": spec.can_reason().then_some(spec.efforts),
            "capabilities": {
                "completion_chat": true, "function_calling": true,
                "reasoning": spec.can_reason(), "vision": spec.model.takes_images,
            },
        }),
        // Reported. Prices are in ten-billionths of a dollar.
        Flavour::Xai => json!({
            "created": CREATED, "owned_by": "xai", "aliases": [], "context_length": window,
            "prompt_text_token_price": INPUT_PRICE, "cached_prompt_text_token_price": CACHE_READ_PRICE,
            "completion_text_token_price": OUTPUT_PRICE, "capabilities": {"reasoning_effort": spec.efforts},
        }),
        // rig: llamacpp/error_matrix/model_listing_is_public. A server usually has less room than its model could use.
        Flavour::LlamaCpp => json!({
            "created": CREATED, "owned_by": "llamacpp", "aliases": [name],
            "meta": {"n_ctx": window, "n_ctx_train": window.saturating_mul(8), "n_vocab": 151_936},
        }),
        // Reported.
        Flavour::Vllm => {
            json!({"created": CREATED, "owned_by": "vllm", "root": name, "parent": null, "max_model_len": window})
        }
    };
    merged(&json!({"id": name, "object": "model"}), &own)
}

fn modalities(spec: &Spec) -> Vec<&'static str> {
    let taken = [("text", true), ("image", spec.model.takes_images), ("file", spec.model.takes_documents)];
    taken.into_iter().filter(|(_, is_taken)| *is_taken).map(|(name, _)| name).collect()
}

fn pricing() -> Value {
    json!({
        "prompt": dollars(INPUT_PRICE), "completion": dollars(OUTPUT_PRICE),
        "input_cache_read": dollars(CACHE_READ_PRICE),
    })
}

fn dollars(ticks: u64) -> String {
    format!("0.{ticks:010}").trim_end_matches('0').to_owned()
}

/// rig: groq/models.
fn groq(spec: &Spec, window: u64) -> Value {
    let mut features = vec!["tools", "json_mode", "structured_outputs"];
    features.extend(spec.can_reason().then_some("reasoning"));
    json!({
        "created": CREATED, "owned_by": "Maker", "active": true, "context_window": window, "context_length": window,
        "max_completion_tokens": output_limit(window), "max_output_length": output_limit(window),
        "input_modalities": modalities(spec), "output_modalities": ["text"],
        "supported_features": features, "pricing": pricing(),
    })
}

/// openrouter/components/model.py.
fn openrouter(spec: &Spec, window: u64) -> Value {
    let (name, inputs) = (spec.model.name, modalities(spec));
    let mut parameters = vec![
        "max_tokens",
        "temperature",
        "top_p",
        "stop",
        "tools",
        "tool_choice",
        "response_format",
        "structured_outputs",
    ];
    if spec.can_reason() {
        parameters.extend(["reasoning", "include_reasoning", "reasoning_effort"]);
    }
    let mut model = json!({
        "id": name, "canonical_slug": name, "name": name, "created": CREATED, "context_length": window,
        "architecture": {
            "modality": format!("{}->text", inputs.join("+")),
            "input_modalities": inputs, "output_modalities": ["text"],
        },
        "pricing": pricing(),
        "top_provider": {
            "context_length": window, "max_completion_tokens": output_limit(window), "is_moderated": false,
        },
        "per_request_limits": null,
        "supported_parameters": parameters,
    });
    if spec.can_reason() {
        let efforts: Vec<_> = spec.efforts.iter().rev().collect();
        model["reasoning"] = json!({
            "mandatory": !spec.efforts.contains(&"none"), "default_enabled": spec.default_effort != "none",
            "supported_efforts": efforts,
        });
    }
    if spec.family == Family::Claude {
        model["pricing"]["input_cache_write"] = json!(dollars(CACHE_WRITE_PRICE));
    }
    model
}

/// rig: llamacpp/error_matrix/verify_accepts_the_key.
fn props(spec: &Spec, window: u64) -> Value {
    json!({
        "default_generation_settings": {"n_ctx": window, "params": {"n_predict": -1, "max_tokens": -1}},
        "total_slots": 1,
        "model_alias": spec.model.name,
        "modalities": {"vision": spec.model.takes_images, "audio": false, "video": false},
        "chat_template_caps": {
            "supports_tools": true, "supports_tool_calls": true, "supports_parallel_tool_calls": true,
            "supports_system_role": true, "supports_reasoning_effort": false,
        },
        "build_info": "b10499-6d05498",
    })
}
