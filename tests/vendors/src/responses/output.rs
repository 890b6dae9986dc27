//! A script's turn as a finished response (openai/types/responses/response.py).

use serde_json::{Value, json};

use super::CREATED;
use super::cache::InputTokens;
use super::json::halves;
use super::memory::Memory;
use super::models::Generation;
use super::request::{Request, readable};
use crate::api::tokens_of;
use crate::script::{Step, Turn};

pub(super) struct Output {
    items: Vec<Value>,
    reasoning_tokens: u64,
    is_cut: bool,
}

pub(super) fn items(request: &Request, turn: &Turn, memory: &mut Memory) -> Output {
    let mut output = Output { items: Vec::new(), reasoning_tokens: 0, is_cut: turn.is_cut };
    for step in &turn.steps {
        let item = match step {
            Step::Think(_) if !request.thinks() => continue,
            Step::Think(thought) => {
                output.reasoning_tokens += tokens_of(thought);
                reasoning(request, thought, &memory.new_id("rs"))
            }
            Step::Comment(words) => message(request, words, "commentary", &memory.new_id("msg")),
            Step::Say(words) => message(request, words, "final_answer", &memory.new_id("msg")),
            Step::Call { name, arguments } => json!({
                "id": memory.new_id("fc"), "type": "function_call", "status": "completed",
                "arguments": arguments.to_string(), "call_id": memory.new_id("call"), "name": name,
            }),
            Step::Search => json!({
                "id": memory.new_id("ws"), "type": "web_search_call", "status": "completed",
                "action": {"type": "search", "query": "news", "queries": ["news"]},
            }),
        };
        output.items.push(item);
    }
    // rig-core, providers/openai/responses_api/mod.rs: a cut call is incomplete, and its arguments break off.
    if let Some(last) = output.items.last_mut().filter(|last| turn.is_cut && last["type"] != "reasoning") {
        last["status"] = json!("incomplete");
        if let Some(arguments) = last["arguments"].as_str() {
            last["arguments"] = json!(halves(arguments)[0]);
        }
    }
    output
}

/// It is encrypted whether or not `include` asks (openai/types/responses/response_reasoning_item_param.py).
fn reasoning(request: &Request, thought: &str, id: &str) -> Value {
    let is_summarised = request.body["reasoning"]["summary"].is_string() && !thought.is_empty();
    let summary = if is_summarised { json!([{"type": "summary_text", "text": thought}]) } else { json!([]) };
    json!({"id": id, "type": "reasoning", "encrypted_content": format!("gAAAAAB{id}=="), "summary": summary})
}

fn message(request: &Request, words: &str, phase: &str, id: &str) -> Value {
    let part = json!({"type": "output_text", "annotations": [], "logprobs": [], "text": words});
    let mut item = json!({"id": id, "type": "message", "status": "completed", "content": [part], "role": "assistant"});
    if request.spec.generation >= Generation::Phased {
        item["phase"] = json!(phase);
    }
    item
}

pub(super) fn response(
    request: &Request,
    output: Output,
    removals: &[Value],
    input: InputTokens,
    memory: &mut Memory,
) -> Value {
    let visible: u64 = output.items.iter().filter_map(readable).map(|words| tokens_of(&words)).sum();
    let produced = visible + output.reasoning_tokens;
    let written = if request.spec.generation >= Generation::Phased { input.all - input.cached } else { 0 };
    json!({
        "id": memory.new_id("resp"),
        "object": "response",
        "created_at": CREATED,
        "status": if output.is_cut { "incomplete" } else { "completed" },
        "error": null,
        "incomplete_details": output.is_cut.then(|| json!({"reason": "max_output_tokens"})),
        "instructions": request.body["instructions"],
        "model": request.spec.model.name,
        "output": output.items,
        "input_transformations": removals,
        "store": request.is_stored(),
        "tools": request.tools(),
        "usage": {
            "input_tokens": input.all,
            "input_tokens_details": {"cached_tokens": input.cached, "cache_write_tokens": written},
            "output_tokens": produced,
            "output_tokens_details": {"reasoning_tokens": output.reasoning_tokens},
            "total_tokens": input.all + produced,
        },
    })
}
