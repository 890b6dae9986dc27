//! Adds up the pieces in which a message's fields are streamed, also those of fields that we don't know.

use serde_json::{Map, Value};

use crate::json::text;

/// The fields whose pieces follow one another, even if two in a row are the same.
const RUNNING_TEXTS: [&str; 6] = ["content", "text", "summary", "reasoning", "reasoning_content", "reasoning_text"];

pub(super) fn merge(fields: &mut Map<String, Value>, pieces: Map<String, Value>) {
    for (name, piece) in pieces {
        match (fields.get_mut(&name), piece) {
            (_, Value::Null) => {}
            // Any other text that comes again as it was is a label, and not a piece.
            (Some(Value::String(so_far)), Value::String(more)) => {
                if RUNNING_TEXTS.contains(&name.as_str()) || *so_far != more {
                    so_far.push_str(&more);
                }
            }
            (Some(Value::Object(so_far)), Value::Object(more)) => merge(so_far, more),
            (Some(Value::Array(so_far)), Value::Array(more)) => extend(so_far, more),
            (_, Value::Array(items)) => {
                let mut merged = Vec::new();
                extend(&mut merged, items);
                fields.insert(name, merged.into());
            }
            (_, piece) => drop(fields.insert(name, piece)),
        }
    }
}

/// OpenRouter's `reasoning_details` and Mistral's chunks are streamed as many items, and are taken back as few.
pub(super) fn extend(items: &mut Vec<Value>, more: Vec<Value>) {
    for item in more {
        match (items.last_mut().filter(|last| continues(last, &item)), item) {
            (Some(Value::Object(last)), Value::Object(mut item)) => {
                // These describe the whole item.
                item.retain(|name, _| !(["id", "format"].contains(&name.as_str()) && last.contains_key(name)));
                merge(last, item);
            }
            (_, item) => items.push(item),
        }
    }
}

fn continues(last: &Value, next: &Value) -> bool {
    let is_running = matches!(text(&next["type"]), "text" | "thinking" | "reasoning.text" | "reasoning.summary");
    // A signature ends its block.
    let is_closed = !text(&last["signature"]).is_empty() && !text(&next["text"]).is_empty();
    is_running && last["type"] == next["type"] && last["index"] == next["index"] && !is_closed
}
