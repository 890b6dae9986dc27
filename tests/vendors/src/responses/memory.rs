//! What the mock has issued, and what it has stored.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::json::{list, text};
use super::models::Generation;
use super::problem::{Checked, Problem};
use super::request::Request;

/// An item of an earlier reply.
pub(super) struct Issued {
    pub(super) item: Value,
    pub(super) model: &'static str,
    pub(super) is_stored: bool,
    /// See [`Request::prefix`].
    pub(super) prefix: u64,
    /// The id of the reasoning directly before it.
    pub(super) reasoning: Option<String>,
    /// The id of the next item of its reply.
    pub(super) follower: Option<String>,
}

#[derive(Default)]
pub(super) struct Memory {
    serial: u64,
    issued: Vec<Issued>,
    /// The input and the output of each stored response.
    stored: HashMap<String, Vec<Value>>,
    last_instructions: String,
}

impl Memory {
    pub(super) fn new_id(&mut self, prefix: &str) -> String {
        self.serial += 1;
        let digits = if prefix == "call" { 24 } else { 50 };
        format!("{prefix}_{:0digits$x}", self.serial)
    }

    pub(super) fn issued(&self) -> impl Iterator<Item = &Issued> {
        self.issued.iter()
    }

    /// The item that was issued with the same value in one field.
    pub(super) fn with_same(&self, key: &str, item: &Value) -> Option<&Issued> {
        self.issued.iter().find(|issued| item[key].is_string() && issued.item[key] == item[key])
    }

    pub(super) fn original_of_reasoning(&self, item: &Value) -> Option<&Issued> {
        self.with_same("encrypted_content", item).or_else(|| self.with_same("id", item))
    }

    pub(super) fn were_last_instructions(&self, instructions: &str) -> bool {
        !instructions.is_empty() && self.last_instructions == instructions
    }

    /// The request's items, after those of the response that it continues and with references replaced.
    pub(super) fn resolve(&self, body: &Value) -> Checked<Vec<Value>> {
        let mut items = Vec::new();
        if let Some(id) = body["previous_response_id"].as_str() {
            // rig: openai/error_identity_edge.
            let Some(earlier) = self.stored.get(id) else {
                let problem = Problem::fault("unstored-item", format!("Previous response with id '{id}' not found."));
                return Err(problem.at("previous_response_id").code("previous_response_not_found"));
            };
            items.clone_from(earlier);
        }
        if let Some(prompt) = body["input"].as_str() {
            items.push(json!({"role": "user", "content": prompt}));
        }
        for item in list(&body["input"]) {
            let is_bare = item["type"] == "reasoning" && item["id"].is_string() && item["encrypted_content"].is_null();
            let is_reference = is_bare || item["type"] == "item_reference";
            items.push(if is_reference { self.look_up(item, body)?.clone() } else { item.clone() });
        }
        Ok(items)
    }

    /// github.com/vercel/ai/issues/7543.
    fn look_up(&self, reference: &Value, body: &Value) -> Checked<&Value> {
        if let Some(issued) = self.with_same("id", reference).filter(|issued| issued.is_stored) {
            return Ok(&issued.item);
        }
        let mut message = format!("Item with id '{}' not found.", text(&reference["id"]));
        if body["store"] == false {
            message += " Items are not persisted when `store` is set to false. Try again with `store` set to true, \
                        or remove this item from your input.";
        }
        Err(Problem::fault("unstored-item", message).status(404).at("input"))
    }

    /// The reasoning that the model doesn't get to read (openai/types/responses/response.py: InputTransformation).
    pub(super) fn removals(&self, request: &Request) -> Vec<Value> {
        let mut removals = Vec::new();
        for (index, item) in request.items.iter().enumerate().filter(|(_, item)| item["type"] == "reasoning") {
            let Some(issued) = self.original_of_reasoning(item) else { continue };
            let reason = match request.spec.generation {
                _ if issued.model != request.spec.model.name => "model_mismatch",
                Generation::Early if index < request.turn_start() => "turn_boundary",
                Generation::PrefixBound if issued.prefix != request.prefix(&request.items[..index]) => {
                    "prefix_mismatch"
                }
                _ => continue,
            };
            removals.push(json!({"type": "reasoning", "id": issued.item["id"], "action": "removed", "reason": reason}));
        }
        removals
    }

    pub(super) fn remember(&mut self, request: &Request, response: &Value) {
        let output = list(&response["output"]);
        let id_of = |item: &Value| text(&item["id"]).to_owned();
        let mut history = request.items.clone();
        for (index, item) in output.iter().enumerate() {
            self.issued.push(Issued {
                item: item.clone(),
                model: request.spec.model.name,
                is_stored: request.is_stored(),
                prefix: request.prefix(&history),
                reasoning: output[..index].last().filter(|before| before["type"] == "reasoning").map(id_of),
                follower: output.get(index + 1).map(id_of),
            });
            history.push(item.clone());
        }
        if request.is_stored() {
            self.stored.insert(id_of(response), history);
        }
        self.last_instructions = text(&request.body["instructions"]).into();
    }
}
