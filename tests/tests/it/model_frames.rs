//! A scripted turn as each API streams it. Every reply uses 100 input tokens, 40 of them cached, and 7 of output.

use helve::catalog::Wire;
use serde_json::{Value, json};

use crate::model_server::Turn;

/// The frames of the content, and those that end the reply.
pub fn of(wire: Wire, turn: &Turn) -> (Vec<Value>, Vec<Value>) {
    match wire {
        Wire::OpenAi => responses(turn),
        Wire::Anthropic => anthropic(turn),
        Wire::Gemini => gemini(turn),
        Wire::Ollama => ollama(turn),
        _ => chat(turn),
    }
}

pub fn overload(wire: Wire) -> Value {
    match wire {
        Wire::OpenAi => json!({"type": "error", "code": "server_is_overloaded", "message": "Overloaded"}),
        Wire::Anthropic => json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
        Wire::Gemini => json!({"error": {"code": 503, "status": "UNAVAILABLE", "message": "Overloaded"}}),
        Wire::Ollama => json!({"error": "Overloaded"}),
        _ => json!({"error": {"type": "server_error", "message": "Overloaded"}}),
    }
}

/// A Chat Completions chunk.
pub fn delta(delta: Value) -> Value {
    json!({"choices": [{"index": 0, "delta": delta, "finish_reason": null}]})
}

/// The Chat Completions chunk that says why the model stopped.
pub fn finish(reason: &str) -> Value {
    json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})
}

fn halves(text: &str) -> impl Iterator<Item = &str> {
    let (first, second) = text.split_at(text.floor_char_boundary(text.len() / 2));
    [first, second].into_iter().filter(|half| !half.is_empty())
}

fn chat(turn: &Turn) -> (Vec<Value>, Vec<Value>) {
    let mut frames = vec![delta(json!({"role": "assistant", "content": ""}))];
    frames.extend(turn.thinking.iter().map(|(text, _)| delta(json!({"reasoning_content": text}))));
    frames.extend(halves(&turn.text).map(|text| delta(json!({"content": text}))));
    for (index, (id, name, arguments)) in turn.calls.iter().enumerate() {
        let opening =
            json!({"index": index, "id": id, "type": "function", "function": {"name": name, "arguments": ""}});
        let pieces = halves(arguments).map(|piece| json!({"index": index, "function": {"arguments": piece}}));
        frames.extend([opening].into_iter().chain(pieces).map(|piece| delta(json!({"tool_calls": [piece]}))));
    }
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 40}});
    let reason = if turn.calls.is_empty() { "stop" } else { "tool_calls" };
    (frames, vec![finish(reason), json!({"choices": [], "usage": usage})])
}

fn responses(turn: &Turn) -> (Vec<Value>, Vec<Value>) {
    let event = |kind: &str, index: usize, key: &str, value: Value| json!({"type": format!("response.{kind}"), "output_index": index, key: value});
    let mut frames = vec![json!({"type": "response.created", "response": {}})];
    if let Some((text, signature)) = &turn.thinking {
        let summary = [json!({"type": "summary_text", "text": text})];
        let item = json!({"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": signature});
        frames.push(event("reasoning_summary_text.delta", 0, "delta", json!(text)));
        frames.push(event("output_item.done", 0, "item", item));
    }
    frames.extend(halves(&turn.text).map(|text| event("output_text.delta", 1, "delta", json!(text))));
    for (index, (id, name, arguments)) in (2..).zip(&turn.calls) {
        let item =
            |arguments: &str| json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments});
        frames.push(event("output_item.added", index, "item", item("")));
        frames.extend(
            halves(arguments).map(|piece| event("function_call_arguments.delta", index, "delta", json!(piece))),
        );
        frames.push(event("output_item.done", index, "item", item(arguments)));
    }
    let usage = json!({"input_tokens": 100, "output_tokens": 7, "input_tokens_details": {"cached_tokens": 40}});
    let response = json!({"id": "resp_1", "status": "completed", "model": "mock", "output": [], "usage": usage});
    (frames, vec![json!({"type": "response.completed", "response": response})])
}

fn anthropic(turn: &Turn) -> (Vec<Value>, Vec<Value>) {
    let mut blocks: Vec<(Value, Vec<Value>)> = Vec::new();
    if let Some((text, signature)) = &turn.thinking {
        let thoughts = halves(text).map(|text| json!({"type": "thinking_delta", "thinking": text}));
        let signed = thoughts.chain([json!({"type": "signature_delta", "signature": signature})]);
        blocks.push((json!({"type": "thinking", "thinking": ""}), signed.collect()));
        blocks.push((json!({"type": "redacted_thinking", "data": format!("hidden-{signature}")}), Vec::new()));
    }
    let texts = halves(&turn.text).map(|text| json!({"type": "text_delta", "text": text}));
    blocks.push((json!({"type": "text", "text": ""}), texts.collect()));
    for (id, name, arguments) in &turn.calls {
        let pieces = halves(arguments).map(|piece| json!({"type": "input_json_delta", "partial_json": piece}));
        blocks.push((json!({"type": "tool_use", "id": id, "name": name, "input": {}}), pieces.collect()));
    }
    let usage = json!({"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 1});
    let mut frames = vec![json!({"type": "message_start", "message": {"usage": usage}}), json!({"type": "ping"})];
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        frames.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        frames
            .extend(deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})));
        frames.push(json!({"type": "content_block_stop", "index": index}));
    }
    let reason = if turn.calls.is_empty() { "end_turn" } else { "tool_use" };
    let last = json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 7}});
    (frames, vec![last, json!({"type": "message_stop"})])
}

/// As Gemini does, it gives calls no ids, and signs the first call or else a last, empty text.
fn gemini(turn: &Turn) -> (Vec<Value>, Vec<Value>) {
    let mut signature = turn.thinking.as_ref().map(|(_, signature)| signature);
    let mut sign = |mut part: Value| {
        signature.take().inspect(|signature| part["thoughtSignature"] = json!(signature));
        part
    };
    let mut parts: Vec<Value> = turn.thinking.iter().map(|(text, _)| json!({"text": text, "thought": true})).collect();
    parts.extend(halves(&turn.text).map(|text| json!({"text": text})));
    parts.extend(
        turn.calls.iter().map(|(_, name, args)| sign(json!({"functionCall": {"name": name, "args": parsed(args)}}))),
    );
    let chunk = |part: Value| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]});
    let mut last = chunk(sign(json!({"text": ""})));
    last["candidates"][0]["finishReason"] = json!("STOP");
    last["usageMetadata"] = json!({"promptTokenCount": 100, "cachedContentTokenCount": 40, "candidatesTokenCount": 7});
    (parts.into_iter().map(chunk).collect(), vec![last])
}

fn ollama(turn: &Turn) -> (Vec<Value>, Vec<Value>) {
    let mut messages: Vec<Value> = turn.thinking.iter().map(|(text, _)| json!({"thinking": text})).collect();
    messages.extend(halves(&turn.text).map(|text| json!({"content": text})));
    let calls = turn.calls.iter().map(|(_, name, args)| json!({"function": {"name": name, "arguments": parsed(args)}}));
    messages.extend(calls.map(|call| json!({"content": "", "tool_calls": [call]})));
    let last = json!({"done": true, "done_reason": "stop", "prompt_eval_count": 100, "prompt_eval_cached_count": 40, "eval_count": 7});
    (messages.iter().map(|message| json!({"message": message, "done": false})).collect(), vec![last])
}

fn parsed(arguments: &str) -> Value {
    serde_json::from_str(arguments).expect("this API sends arguments as JSON")
}
