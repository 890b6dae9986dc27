//! A script's turn as lines or as one object (api/types.go, `ChatResponse`).

use std::collections::HashMap;

use serde_json::{Value, json};

use super::models::Profile;
use super::shape::items;
use crate::api::tokens_of;
use crate::script::{Seen, Step, Turn};

/// The calls that the mock has issued.
#[derive(Default)]
pub(super) struct Ledger {
    serial: u64,
    /// The model that thought before a call, by the call's id.
    thinkers: HashMap<String, String>,
}

impl Ledger {
    pub(super) fn had_thinking(&self, message: &Value, profile: &Profile) -> bool {
        let mut ids = items(&message["tool_calls"]).iter().filter_map(|call| call["id"].as_str());
        ids.any(|id| self.thinkers.get(id).is_some_and(|thinker| thinker == profile.name))
    }
}

/// A message has one text of thinking, one of content and then its calls, whatever their order in the turn.
#[derive(Default)]
pub(super) struct Reply {
    model: Value,
    thinking: String,
    content: String,
    calls: Vec<Value>,
    done_reason: &'static str,
    prompt_tokens: u64,
}

impl Reply {
    pub(super) fn write(turn: &Turn, seen: &Seen, model: &Value, ledger: &mut Ledger) -> Self {
        let done_reason = if turn.is_cut { "length" } else { "stop" };
        let mut reply = Self { model: model.clone(), done_reason, prompt_tokens: seen.tokens, ..Self::default() };
        for (position, step) in turn.steps.iter().enumerate() {
            match step {
                Step::Think(text) if seen.thinks => reply.thinking.push_str(text),
                Step::Comment(text) | Step::Say(text) => reply.content.push_str(text),
                // Calls come whole, so one that is cut short doesn't come.
                Step::Call { .. } if turn.is_cut && position + 1 == turn.steps.len() => {}
                Step::Call { name, arguments } => {
                    ledger.serial += 1;
                    let id = format!("call_{:08}", ledger.serial);
                    let function = json!({"index": reply.calls.len(), "name": name, "arguments": arguments});
                    reply.calls.push(json!({"id": id, "function": function}));
                    if !reply.thinking.is_empty() {
                        ledger.thinkers.insert(id, seen.model.clone());
                    }
                }
                Step::Think(_) | Step::Search => {}
            }
        }
        reply
    }

    pub(super) fn lines(&self) -> Vec<Value> {
        let thinking = pieces(&self.thinking).map(|piece| ("thinking", json!(piece)));
        let content = pieces(&self.content).map(|piece| ("content", json!(piece)));
        let calls = self.calls.iter().map(|call| ("tool_calls", json!([call])));
        let mut lines = Vec::new();
        for (field, value) in thinking.chain(content).chain(calls) {
            let mut line = empty_line(&self.model);
            line["message"][field] = value;
            lines.push(line);
        }
        lines.push(self.last_line());
        lines
    }

    pub(super) fn whole(&self) -> Value {
        let mut whole = self.last_line();
        whole["message"]["content"] = json!(self.content);
        if !self.thinking.is_empty() {
            whole["message"]["thinking"] = json!(self.thinking);
        }
        if !self.calls.is_empty() {
            whole["message"]["tool_calls"] = json!(self.calls);
        }
        whole
    }

    fn last_line(&self) -> Value {
        let calls: u64 = self.calls.iter().map(|call| tokens_of(&call["function"]["arguments"].to_string())).sum();
        let mut line = empty_line(&self.model);
        line["done"] = json!(true);
        line["done_reason"] = json!(self.done_reason);
        line["total_duration"] = json!(1_000_000);
        line["prompt_eval_count"] = json!(self.prompt_tokens);
        line["eval_count"] = json!((tokens_of(&self.thinking) + tokens_of(&self.content) + calls).max(1));
        line
    }
}

/// The answer to a request without messages, which only loads the model.
pub(super) fn loaded(model: &Value) -> Value {
    let mut line = empty_line(model);
    line["done"] = json!(true);
    line["done_reason"] = json!("load");
    line
}

fn empty_line(model: &Value) -> Value {
    let message = json!({"role": "assistant", "content": ""});
    json!({"model": model, "created_at": "2026-01-01T00:00:00Z", "message": message, "done": false})
}

fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let (first, second) = text.split_at(text.floor_char_boundary(text.len() / 2));
    [first, second].into_iter().filter(|piece| !piece.is_empty())
}
