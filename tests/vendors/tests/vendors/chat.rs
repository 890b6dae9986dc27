//! Chat Completions: what every vendor serves. What each refuses is in `rules`.

mod rules;

use helve_vendors::{KEY, Mock, RefusalKind, Step, Turn, Vendor};
use serde_json::{Value, json};

use crate::client::{frames, send};

const VENDORS: [Vendor; 9] = [
    Vendor::OpenAiChat,
    Vendor::GeminiChat,
    Vendor::OpenRouter,
    Vendor::Groq,
    Vendor::DeepSeek,
    Vendor::Mistral,
    Vendor::Xai,
    Vendor::LlamaCpp,
    Vendor::Vllm,
];
const WINDOW: u64 = 4_000;

fn start(vendor: Vendor) -> Mock {
    Mock::start(vendor, WINDOW, |_| {
        let call = |at| Step::Call { name: "look".into(), arguments: json!({"at": at}) };
        Turn::of([Step::Think("Hm, where?".into()), Step::Comment("Looking.".into()), call("sky"), call("sea")])
    })
}

fn ask(mock: &Mock, method: &str, target: &str, body: &Value) -> (u16, String) {
    send(mock, method, target, &[("authorization", &format!("Bearer {KEY}"))], body)
}

fn post(mock: &Mock, body: &Value) -> String {
    ask(mock, "POST", "/v1/chat/completions", body).1
}

/// A first request that makes the model think if it can do so beside tools.
fn opening(vendor: Vendor, model: &str) -> Value {
    let mut body = json!({
        "model": model,
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "What is blue?"}],
        "tools": [{"type": "function", "function": {"name": "look", "parameters": {"type": "object"}}}],
    });
    match (vendor, model) {
        (Vendor::OpenAiChat, "cedar") => body["reasoning_effort"] = json!("none"),
        (Vendor::OpenRouter, _) | (Vendor::Mistral, "alder") => body["reasoning_effort"] = json!("high"),
        _ => {}
    }
    body
}

fn messages(body: &mut Value) -> &mut Vec<Value> {
    body["messages"].as_array_mut().unwrap()
}

/// The request that follows one: the reply as it came, and the results of its calls.
fn follow(mock: &Mock, mut body: Value) -> Value {
    let completion: Value = serde_json::from_str(&post(mock, &body)).unwrap();
    let message = &completion["choices"][0]["message"];
    messages(&mut body).push(message.clone());
    for call in message["tool_calls"].as_array().unwrap_or_else(|| panic!("{completion}")) {
        messages(&mut body).push(json!({"role": "tool", "tool_call_id": call["id"], "content": "Blue."}));
    }
    body
}

/// The chunks of the first model's first reply.
fn streamed(vendor: Vendor, options: Option<Value>) -> Vec<Value> {
    let mock = start(vendor);
    let mut body = opening(vendor, mock.models()[0].name);
    body["stream"] = json!(true);
    if let Some(options) = options {
        body["stream_options"] = options;
    }
    let stream = post(&mock, &body);
    assert!(stream.ends_with("data: [DONE]\n\n"), "{vendor:?}: {stream}");
    frames(&stream)
}

/// The strings at one place in each chunk's delta, joined.
fn joined(chunks: &[Value], pointer: &str) -> String {
    chunks.iter().filter_map(|chunk| chunk["choices"][0]["delta"].pointer(pointer)?.as_str()).collect()
}

#[test]
fn every_model_serves_a_conversation_that_returns_its_messages() {
    for vendor in VENDORS {
        let mock = start(vendor);
        for model in mock.models() {
            post(&mock, &follow(&mock, follow(&mock, opening(vendor, model.name))));
        }
        assert!(mock.refusals().is_empty(), "{vendor:?}: {:?}", mock.refusals());
    }
}

#[test]
fn text_and_arguments_stream_in_order() {
    for vendor in VENDORS {
        let chunks = streamed(vendor, None);
        assert_eq!(joined(&chunks, "/content"), "Looking.", "{vendor:?}");
        let arguments = ["0", "1"].map(|index| joined(&chunks, &format!("/tool_calls/{index}/function/arguments")));
        assert_eq!(arguments.concat(), r#"{"at":"sky"}{"at":"sea"}"#, "{vendor:?}");
    }
}

#[test]
fn reasoning_streams_in_each_vendors_field() {
    let places = [
        (Vendor::OpenRouter, "/reasoning_details/0/text"),
        (Vendor::Groq, "/reasoning"),
        (Vendor::DeepSeek, "/reasoning_content"),
        (Vendor::Mistral, "/content/0/thinking/0/text"),
        (Vendor::Xai, "/reasoning_content"),
        (Vendor::LlamaCpp, "/reasoning_content"),
        (Vendor::Vllm, "/reasoning"),
    ];
    for (vendor, pointer) in places {
        assert_eq!(joined(&streamed(vendor, None), pointer), "Hm, where?", "{vendor:?}");
    }
}

#[test]
fn some_vendors_stream_usage_only_when_asked() {
    let has_usage = |chunks: Vec<Value>| chunks.iter().any(|chunk| chunk["usage"]["prompt_tokens"].is_u64());
    for vendor in VENDORS {
        let is_unasked = matches!(vendor, Vendor::OpenRouter | Vendor::Groq | Vendor::DeepSeek | Vendor::Mistral);
        assert_eq!(has_usage(streamed(vendor, None)), is_unasked, "{vendor:?}");
        assert!(is_unasked || has_usage(streamed(vendor, Some(json!({"include_usage": true})))), "{vendor:?}");
    }
}

#[test]
fn claude_caches_only_when_asked_and_reports_its_cost() {
    let mock = start(Vendor::OpenRouter);
    let usage = |body: &Value| serde_json::from_str::<Value>(&post(&mock, body)).unwrap()["usage"].take();
    let mut body = opening(Vendor::OpenRouter, "maker/alder");
    assert_eq!(usage(&follow(&mock, body.clone()))["prompt_tokens_details"]["cached_tokens"], 0);
    body["cache_control"] = json!({"type": "ephemeral"});
    let marked = usage(&follow(&mock, body));
    assert!(marked["prompt_tokens_details"]["cached_tokens"].as_u64() > Some(0));
    assert!(marked["cost"].as_f64() > Some(0.0));
}

#[test]
fn groq_turns_a_call_of_an_unknown_tool_into_an_error() {
    let mock = Mock::start(Vendor::Groq, WINDOW, |_| Turn::call("leap", json!({})));
    let mut body = opening(Vendor::Groq, "alder");
    body["stream"] = json!(true);
    assert_eq!(frames(&post(&mock, &body)).last().unwrap()["error"]["code"], "tool_use_failed");
}

#[test]
fn listings_tell_the_window() {
    let places = [
        (Vendor::OpenRouter, "/v1/models", "/data/0/context_length"),
        (Vendor::OpenRouter, "/v1/model/maker/alder", "/data/top_provider/context_length"),
        (Vendor::Groq, "/v1/models/alder", "/context_window"),
        (Vendor::DeepSeek, "/v1/models", "/data/0/context_window"),
        (Vendor::Mistral, "/v1/models/alder", "/max_context_length"),
        (Vendor::Xai, "/v1/models", "/data/0/context_length"),
        (Vendor::LlamaCpp, "/v1/models", "/data/0/meta/n_ctx"),
        (Vendor::LlamaCpp, "/props", "/default_generation_settings/n_ctx"),
        (Vendor::Vllm, "/v1/models", "/data/0/max_model_len"),
    ];
    for (vendor, target, pointer) in places {
        let listing: Value = serde_json::from_str(&ask(&start(vendor), "GET", target, &Value::Null).1).unwrap();
        assert_eq!(listing.pointer(pointer), Some(&json!(WINDOW)), "{vendor:?}: {listing}");
    }
}

#[test]
fn other_routes_are_refused() {
    for vendor in VENDORS {
        let mock = start(vendor);
        ask(&mock, "GET", "/api/tags", &Value::Null);
        assert_eq!(mock.refusals()[0].kind, RefusalKind::NoRoute, "{vendor:?}");
    }
}

#[test]
fn only_hosted_vendors_need_the_key() {
    for vendor in VENDORS {
        let mock = start(vendor);
        send(&mock, "POST", "/v1/chat/completions", &[], &opening(vendor, mock.models()[0].name));
        let expected = (!matches!(vendor, Vendor::LlamaCpp | Vendor::Vllm)).then_some("key");
        assert_eq!(mock.refusals().first().map(|refusal| refusal.rule), expected, "{vendor:?}");
    }
}
