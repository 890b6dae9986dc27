//! A message as events (sdk/types/raw_message_stream_event.py; those of thinking were probed).

use serde_json::{Value, json};

pub(super) fn events(message: &Value) -> Vec<Value> {
    let mut opening = message.clone();
    opening["content"] = json!([]);
    opening["stop_reason"] = Value::Null;
    opening["usage"]["output_tokens"] = json!(1);
    opening["usage"]["output_tokens_details"] = Value::Null;
    let mut events = vec![json!({"type": "message_start", "message": opening})];

    let blocks = message["content"].as_array().map_or(&[][..], Vec::as_slice);
    for (index, block) in blocks.iter().enumerate() {
        let (start, mut deltas) = split(block);
        let is_cut = message["stop_reason"] == "max_tokens" && index + 1 == blocks.len();
        if is_cut && block["type"] == "tool_use" {
            deltas.pop();
        }
        events.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
        events.push(json!({"type": "ping"}));
        events
            .extend(deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }

    // The counts are totals, so those of the input come a second time.
    let mut usage = message["usage"].clone();
    if let Some(fields) = usage.as_object_mut() {
        fields.retain(|name, _| name.contains("put_tokens"));
    }
    let delta =
        json!({"stop_reason": message["stop_reason"], "stop_sequence": null, "stop_details": null, "container": null});
    events.push(json!({"type": "message_delta", "delta": delta, "usage": usage}));
    events.push(json!({"type": "message_stop"}));
    events
}

/// The block as it starts, and the deltas that fill it.
fn split(block: &Value) -> (Value, Vec<Value>) {
    let mut start = block.clone();
    let deltas = match block["type"].as_str() {
        Some("text") => {
            start["text"] = json!("");
            pieces(block["text"].as_str().unwrap_or_default(), "text_delta", "text")
        }
        Some("thinking") => {
            start["thinking"] = json!("");
            start["signature"] = json!("");
            let mut deltas = pieces(block["thinking"].as_str().unwrap_or_default(), "thinking_delta", "thinking");
            deltas.push(json!({"type": "signature_delta", "signature": block["signature"]}));
            deltas
        }
        Some("tool_use" | "server_tool_use") => {
            start["input"] = json!({});
            // The first piece is always empty, and a call without arguments has no other.
            let mut deltas = pieces("", "input_json_delta", "partial_json");
            if block["input"] != start["input"] {
                deltas.extend(pieces(&block["input"].to_string(), "input_json_delta", "partial_json"));
            }
            deltas
        }
        _ => Vec::new(),
    };
    (start, deltas)
}

fn pieces(text: &str, kind: &str, field: &str) -> Vec<Value> {
    let (first, second) = text.split_at(text.floor_char_boundary(text.len() / 2));
    let piece = |text: &str| json!({"type": kind, field: text});
    if first.is_empty() { vec![piece(second)] } else { vec![piece(first), piece(second)] }
}
