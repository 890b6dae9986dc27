//! Each vendor's envelope for errors, and its words for the errors that all of them have.

use serde_json::{Value, json};

use super::Flavour;
use super::models::{self, Family};
use super::request::Request;
use crate::api::{RefusalKind, tokens_of};
use crate::responses::json::{list, merged};
use crate::responses::problem::{Checked, Problem};

/// As in rig's recordings of each vendor. Gemini's array is in github.com/leookun/cursor-byok/issues/112.
pub(super) fn body(flavour: Flavour, problem: &Problem) -> Value {
    let Problem { status, message, param, code, .. } = problem;
    let class = problem.class.unwrap_or("invalid_request_error");
    let error = |fields: Value| merged(&fields, problem.extra.as_deref().unwrap_or(&Value::Null));
    match flavour {
        Flavour::OpenAi => problem.as_openai_writes_it(),
        Flavour::Gemini => {
            let name = if *status == 404 { "NOT_FOUND" } else { "INVALID_ARGUMENT" };
            json!([{"error": {"code": status, "message": message, "status": name}}])
        }
        Flavour::OpenRouter => {
            json!({"error": error(json!({"message": message, "code": status})), "user_id": "user_1"})
        }
        Flavour::Groq => {
            let mut fields = json!({"message": message, "type": class, "param": param, "code": code});
            if let Some(fields) = fields.as_object_mut() {
                fields.retain(|_, value| !value.is_null());
            }
            json!({"error": fields})
        }
        Flavour::DeepSeek => {
            json!({"error": {"message": message, "type": class, "param": null, "code": "invalid_request_error"}})
        }
        Flavour::Mistral if *status == 401 => json!({"detail": message}),
        Flavour::Mistral => error(json!({
            "object": "error", "message": message, "type": class, "param": null, "code": code,
            "raw_status_code": status,
        })),
        Flavour::Xai => {
            json!({"code": if *status == 404 { "not-found" } else { "invalid-argument" }, "error": message})
        }
        Flavour::LlamaCpp => {
            let class = if *status == 500 { "server_error" } else { class };
            json!({"error": error(json!({"code": status, "message": message, "type": class}))})
        }
        Flavour::Vllm => {
            let class = if *status == 404 { "NotFoundError" } else { "BadRequestError" };
            json!({"error": {"message": message, "type": class, "param": param, "code": status}})
        }
    }
}

/// rig: the recordings of rejected keys. Gemini's and OpenRouter's are reported.
pub(super) fn wrong_key(flavour: Flavour) -> Problem {
    let refused = |status, message| Problem::fault("key", message).status(status);
    match flavour {
        Flavour::OpenAi => Problem::wrong_key(),
        Flavour::Gemini => refused(400, "API key not valid. Please pass a valid API key."),
        Flavour::OpenRouter => refused(401, "No auth credentials found"),
        Flavour::DeepSeek => {
            refused(401, "Authentication Fails, Your api key: **** is invalid").class("authentication_error")
        }
        Flavour::Xai => {
            refused(400, "Incorrect API key provided. You can obtain an API key from https://console.x.ai.")
        }
        _ => refused(401, "Invalid API Key").code("invalid_api_key"),
    }
}

/// rig: the recordings of models that don't exist; pydantic-ai: test_model_name_suggestions.
pub(super) fn unknown_model(flavour: Flavour, name: &str) -> Problem {
    let refused = |message: String| Problem::fault("unknown-model", message);
    match flavour {
        Flavour::OpenAi | Flavour::Groq => Problem::unknown_model(name),
        Flavour::Gemini => refused(format!("models/{name} is not found for API version v1beta.")).status(404),
        Flavour::OpenRouter => refused(format!("{name} is not a valid model ID")),
        Flavour::DeepSeek => {
            let names: Vec<_> = models::of(flavour).iter().map(|spec| spec.model.name).collect();
            refused(format!("The supported API model names are {}, but you passed {name}.", names.join(" or ")))
        }
        Flavour::Mistral => refused(format!("Invalid model: {name}")).class("invalid_model").code("1500"),
        Flavour::Xai => refused(format!("Model not found: {name}")),
        Flavour::LlamaCpp | Flavour::Vllm => refused(format!("The model `{name}` does not exist.")).status(404),
    }
}

/// The messages are among those that utils/overflow.js of @earendil-works/pi-ai knows, and reported in full.
pub(super) fn check_window(request: &Request, input: u64) -> Checked {
    let counts_output = match request.flavour {
        Flavour::OpenAi => request.spec.family != Family::ToolsOrReasoning,
        Flavour::OpenRouter | Flavour::Groq | Flavour::DeepSeek => true,
        _ => false,
    };
    let output = request.output_limit().filter(|_| counts_output).map_or(0, |(_, limit)| limit);
    if input.saturating_add(output) <= request.window {
        return Ok(());
    }
    let problem = Problem::new(RefusalKind::Overflow, "overflow", overflow_message(request, input, output));
    Err(match request.flavour {
        Flavour::OpenAi | Flavour::Groq => problem.at("messages").code("context_length_exceeded"),
        Flavour::Mistral => problem.class("invalid_request_prompt_too_long").code("3059"),
        Flavour::LlamaCpp => {
            problem.class("exceed_context_size_error").with(json!({"n_prompt_tokens": input, "n_ctx": request.window}))
        }
        Flavour::Vllm => problem.at("input_tokens"),
        _ => problem,
    })
}

fn overflow_message(request: &Request, input: u64, output: u64) -> String {
    let (window, total) = (request.window, input.saturating_add(output));
    let maximum = format!("This model's maximum context length is {window} tokens. However,");
    let resulted = format!("messages resulted in {input} tokens. Please reduce the length of the messages.");
    match request.flavour {
        Flavour::OpenAi if request.spec.family == Family::ToolsOrReasoning => {
            format!("Input tokens exceed the configured limit of {window} tokens. Your {resulted}")
        }
        Flavour::OpenAi if input > window => format!("{maximum} your {resulted}"),
        Flavour::OpenAi | Flavour::DeepSeek => format!(
            "{maximum} you requested {total} tokens ({input} in the messages, {output} in the completion). Please \
             reduce the length of the messages or completion."
        ),
        Flavour::Gemini => {
            format!("The input token count ({input}) exceeds the maximum number of tokens allowed ({window}).")
        }
        Flavour::OpenRouter => {
            let tools: u64 = list(&request.body["tools"]).iter().map(|tool| tokens_of(&tool.to_string())).sum();
            format!(
                "This endpoint's maximum context length is {window} tokens. However, you requested about {total} \
                 tokens ({} of text input, {tools} of tool input, {output} in the output). Please reduce the length \
                 of either one, or use the context-compression plugin to compress your prompt automatically.",
                input - tools
            )
        }
        Flavour::Groq => "Please reduce the length of the messages or completion.".into(),
        Flavour::Mistral => format!(
            "Prompt contains {input} tokens and 0 draft tokens, too large for model with {window} maximum \
             context length"
        ),
        Flavour::Xai => {
            format!("This model's maximum prompt length is {window} but the request contains {input} tokens.")
        }
        // rig: llamacpp/error_matrix/context_overflow_blocking.
        Flavour::LlamaCpp => {
            format!("request ({input} tokens) exceeds the available context size ({window} tokens), try increasing it")
        }
        // vllm/renderers/params.py, whose tokenizer stops one token past the window.
        Flavour::Vllm => format!(
            "{maximum} your prompt contains at least {} input tokens, which exceeds this limit even without any \
             output tokens. Please reduce the length of the input prompt.",
            window + 1
        ),
    }
}
