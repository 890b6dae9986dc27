//! The `input` of OpenAI's Responses API.
//!
//! genai replays a reasoning item without its id and summary, and the model's text in a shape that OpenAI's
//! types refuse, so this one field is written here.

use helve::model::{Message, Part, Role};
use serde_json::{Value, json};

use super::conversation::{IMAGES, arguments, marked, turns};
use super::names::Names;

pub(super) fn input(messages: &[Message], names: &Names) -> Vec<Value> {
    let mut items = Vec::new();
    for (role, parts) in turns(messages) {
        if role == Role::Assistant {
            // A reasoning item is refused without the item that it led to.
            let said = parts.iter().rposition(|part| matches!(part, Part::Text(_) | Part::Call(_)));
            items.extend(parts.iter().take(said.map_or(0, |last| last + 1)).filter_map(|part| from_model(part, names)));
            continue;
        }
        let mut content = Vec::new();
        for part in parts {
            match part {
                Part::Result(result) => {
                    items.push(
                        json!({"type": "function_call_output", "call_id": result.id(), "output": marked(result)}),
                    );
                }
                Part::Text(text) => content.push(json!({"type": "input_text", "text": text})),
                Part::Image { mime, base64, .. } => {
                    let url = format!("data:{mime};base64,{base64}");
                    content.push(json!({"type": "input_image", "detail": "auto", "image_url": url}));
                }
                _ => {}
            }
        }
        if !content.is_empty() {
            content.splice(..0, (role == Role::Tool).then(|| json!({"type": "input_text", "text": IMAGES})));
            items.push(json!({"role": "user", "content": content}));
        }
    }
    items
}

fn from_model(part: &Part, names: &Names) -> Option<Value> {
    match part {
        Part::Text(text) => Some(json!({"role": "assistant", "content": text})),
        Part::Reasoning(reasoning) => reasoning.opaque().filter(|item| item["type"] == "reasoning").cloned(),
        Part::Call(call) => Some(json!({
            "type": "function_call",
            "call_id": call.id(),
            "name": names.outward(call.name()),
            "arguments": arguments(call).to_string(),
        })),
        _ => None,
    }
}
