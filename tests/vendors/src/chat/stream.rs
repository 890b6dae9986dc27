//! A reply as each vendor sends it. The chunks are those in the recordings of rig and pydantic-ai, and Gemini's are
//! those in github.com/open-webui/computer/issues/224.

use serde_json::{Value, json};

use super::Flavour;
use super::reply::Reply;
use super::request::Request;
use super::rules::groq;
use crate::http::HttpResponse;
use crate::responses::CREATED;
use crate::responses::json::{halves, merged, text};

pub(super) fn respond(request: &Request, reply: &Reply, usage: &Value) -> HttpResponse {
    let head = json!({
        "id": format!("chatcmpl-{:024}", reply.number), "object": "chat.completion.chunk",
        "created": CREATED, "model": reply.model,
    });
    let failure = groq::failed_tool_use(request, reply);
    if request.body["stream"] != true {
        return match failure {
            Some(error) => HttpResponse::json(400, &error),
            None => HttpResponse::json(200, &merged(&head, &completion(request, reply, usage))),
        };
    }
    let chunks = chunks(request, reply, usage);
    let mut frames: Vec<Value> = chunks.iter().map(|chunk| merged(&head, chunk)).collect();
    // A frame that is a string is sent as it is, so it can carry further lines.
    if let Some(error) = failure {
        return HttpResponse::events(&[json!(format!("{}\n\nevent: error\ndata: {error}", frames[0]))]);
    }
    match request.flavour {
        Flavour::OpenRouter => frames[0] = json!(format!("{}\n\n: OPENROUTER PROCESSING", frames[0])),
        Flavour::DeepSeek => frames[0] = json!(format!("{}\n\n: keep-alive", frames[0])),
        _ => {}
    }
    frames.push(json!("[DONE]"));
    HttpResponse::events(&frames)
}

fn completion(request: &Request, reply: &Reply, usage: &Value) -> Value {
    let mut message = json!({"role": "assistant", "content": (!reply.text.is_empty()).then_some(&reply.text)});
    if !reply.calls.is_empty() {
        message["tool_calls"] = json!(whole_calls(request, reply));
    }
    if request.thinks() {
        if let Some(field) = reasoning_field(request.flavour) {
            message[field] = json!(reply.thought());
        }
        match request.flavour {
            Flavour::OpenRouter => message["reasoning_details"] = json!(reply.details(request.spec.family)),
            Flavour::Mistral => {
                message["content"] = json!([thinking_chunk(&reply.thought()), {"type": "text", "text": reply.text}]);
            }
            _ => {}
        }
    }
    let choice = json!({"index": 0, "message": message, "finish_reason": finish_reason(reply)});
    json!({"object": "chat.completion", "choices": [choice], "usage": usage})
}

fn finish_reason(reply: &Reply) -> &'static str {
    if reply.is_cut {
        "length"
    } else if reply.calls.is_empty() {
        "stop"
    } else {
        "tool_calls"
    }
}

fn chunks(request: &Request, reply: &Reply, usage: &Value) -> Vec<Value> {
    let flavour = request.flavour;
    let chunk = |delta: Value| json!({"choices": [{"index": 0, "delta": delta, "finish_reason": null}]});
    let mut deltas = deltas(request, reply);
    // Gemini and Mistral finish in the chunk that has the last of the reply.
    let joins_finish = flavour == Flavour::Gemini || (flavour == Flavour::Mistral && !reply.calls.is_empty());
    let last_delta = if joins_finish { deltas.pop() } else { None };
    let mut last = chunk(last_delta.unwrap_or_else(|| json!({})));
    // github.com/googleapis/python-genai/issues/2868.
    let reason = if flavour == Flavour::Gemini && !reply.is_cut { "stop" } else { finish_reason(reply) };
    last["choices"][0]["finish_reason"] = json!(reason);
    let mut chunks: Vec<Value> = deltas.into_iter().map(chunk).collect();
    let with_usage = |chunk: &Value| merged(chunk, &json!({"usage": usage}));
    let is_asked = request.body["stream_options"]["include_usage"] == true;
    match flavour {
        Flavour::DeepSeek | Flavour::Mistral => chunks.push(with_usage(&last)),
        Flavour::Groq => {
            let extra = json!({"x_groq": {"id": format!("req_{:026}", reply.number), "usage": usage}});
            chunks.push(merged(&with_usage(&last), &extra));
            chunks.extend(is_asked.then(|| json!({"choices": [], "usage": usage})));
        }
        Flavour::OpenRouter => chunks.extend([last, with_usage(&chunk(json!({"role": "assistant", "content": ""})))]),
        _ if !is_asked => chunks.push(last),
        // pydantic_ai/providers/openai.py: every chunk has the totals.
        Flavour::Gemini => chunks = chunks.iter().chain([&last]).map(with_usage).collect(),
        _ => {
            chunks = chunks.iter().chain([&last]).map(|chunk| merged(chunk, &json!({"usage": null}))).collect();
            chunks.push(json!({"choices": [], "usage": usage}));
        }
    }
    chunks
}

fn deltas(request: &Request, reply: &Reply) -> Vec<Value> {
    let flavour = request.flavour;
    let mut deltas = vec![match flavour {
        Flavour::DeepSeek if request.thinks() => json!({"role": "assistant", "content": null, "reasoning_content": ""}),
        Flavour::OpenAi => json!({"role": "assistant", "content": "", "refusal": null}),
        Flavour::LlamaCpp => json!({"role": "assistant", "content": null}),
        _ => json!({"role": "assistant", "content": ""}),
    }];
    deltas.extend(reasoning_deltas(request, reply));
    if !reply.text.is_empty() {
        deltas.extend(halves(&reply.text).map(|piece| json!({"content": piece})));
    }
    deltas.extend(call_deltas(request, reply));
    // pydantic-ai: test_compatible_api_with_tool_calls_without_id. Only the signatures of calls have to return.
    if flavour == Flavour::Gemini && reply.calls.is_empty() {
        deltas.push(json!({"extra_content": {"google": {"thought_signature": reply.signature(0)}}}));
    }
    let constant = match flavour {
        Flavour::OpenRouter => json!({"role": "assistant", "content": ""}),
        Flavour::Gemini => json!({"role": "assistant"}),
        Flavour::DeepSeek if request.thinks() => json!({"content": null, "reasoning_content": null}),
        _ => json!({}),
    };
    deltas.iter().map(|delta| merged(&constant, delta)).collect()
}

fn reasoning_field(flavour: Flavour) -> Option<&'static str> {
    match flavour {
        Flavour::OpenRouter | Flavour::Groq | Flavour::Vllm => Some("reasoning"),
        Flavour::DeepSeek | Flavour::Xai | Flavour::LlamaCpp => Some("reasoning_content"),
        Flavour::OpenAi | Flavour::Gemini | Flavour::Mistral => None,
    }
}

fn thinking_chunk(thought: &str) -> Value {
    json!({"type": "thinking", "thinking": [{"type": "text", "text": thought}]})
}

fn reasoning_deltas(request: &Request, reply: &Reply) -> Vec<Value> {
    let thought = reply.thought();
    let [first, second] = halves(&thought);
    match (request.flavour, reasoning_field(request.flavour)) {
        (Flavour::OpenRouter, _) => reply.details(request.spec.family).iter().flat_map(detail_deltas).collect(),
        _ if thought.is_empty() => Vec::new(),
        // The empty text within a thought is in api/mistral-conversations.js of @earendil-works/pi-ai.
        (Flavour::Mistral, _) => vec![
            json!({"content": [thinking_chunk(first)]}),
            json!({"content": ""}),
            json!({"content": [thinking_chunk(second)]}),
            json!({"content": [{"type": "thinking", "thinking": []}]}),
        ],
        (Flavour::Groq, _) => [first, second].map(|piece| json!({"reasoning": piece, "channel": "analysis"})).into(),
        (_, Some(field)) => vec![json!({field: first}), json!({field: second})],
        (_, None) => Vec::new(),
    }
}

fn detail_deltas(detail: &Value) -> Vec<Value> {
    if detail["type"] != "reasoning.text" {
        return vec![json!({"reasoning": null, "reasoning_details": [detail]})];
    }
    let shared = json!({"type": detail["type"], "format": detail["format"], "index": detail["index"]});
    let delta = |piece: Value| json!({"reasoning": piece["text"], "reasoning_details": [merged(&shared, &piece)]});
    let mut deltas: Vec<Value> = halves(text(&detail["text"])).map(|piece| delta(json!({"text": piece}))).into();
    if let Some(signature) = detail.get("signature") {
        deltas.insert(0, delta(json!({"text": "", "signature": ""})));
        deltas.push(delta(json!({"signature": signature})));
    }
    deltas
}

fn whole_calls(request: &Request, reply: &Reply) -> Vec<Value> {
    let mut calls = Vec::new();
    for (index, call) in reply.calls.iter().enumerate() {
        let function = json!({"name": call.name, "arguments": call.arguments});
        let mut whole = json!({"id": call.id, "type": "function", "function": function});
        if request.flavour != Flavour::Gemini {
            whole["index"] = json!(index);
        } else if index == 0 {
            whole["extra_content"] = json!({"google": {"thought_signature": reply.signature(0)}});
        }
        calls.push(whole);
    }
    calls
}

fn call_deltas(request: &Request, reply: &Reply) -> Vec<Value> {
    let calls = whole_calls(request, reply);
    let pieces = match request.flavour {
        Flavour::Mistral if !calls.is_empty() => return vec![json!({"tool_calls": calls})],
        Flavour::Gemini | Flavour::Groq | Flavour::Xai => calls,
        _ => calls.iter().flat_map(pieces_of_call).collect(),
    };
    pieces.iter().map(|piece| json!({"tool_calls": [piece]})).collect()
}

fn pieces_of_call(call: &Value) -> [Value; 3] {
    let opening = merged(call, &json!({"function": {"name": call["function"]["name"], "arguments": ""}}));
    let [first, second] = halves(text(&call["function"]["arguments"]))
        .map(|piece| json!({"index": call["index"], "function": {"arguments": piece}}));
    [opening, first, second]
}
