//! A script's turn as parts, whole or in chunks (sdk, `GenerateContentResponse`).

use serde_json::{Value, json};

use super::ledger::Ledger;
use super::models::Profile;
use crate::api::tokens_of;
use crate::script::{Seen, Step, Turn};

pub(super) struct Reply {
    id: String,
    profile: &'static Profile,
    parts: Vec<Value>,
    finish_reason: &'static str,
    prompt_tokens: u64,
    thought_tokens: u64,
    visible_tokens: u64,
}

impl Reply {
    pub(super) fn write(
        turn: &Turn,
        seen: &Seen,
        body: &Value,
        profile: &'static Profile,
        ledger: &mut Ledger,
    ) -> Self {
        let mut reply = Self {
            id: ledger.new_id(),
            profile,
            parts: Vec::new(),
            finish_reason: if turn.is_cut { "MAX_TOKENS" } else { "STOP" },
            prompt_tokens: seen.tokens,
            thought_tokens: 0,
            visible_tokens: 0,
        };
        let shows_thoughts = body["generationConfig"]["thinkingConfig"]["includeThoughts"] == true;
        for (index, step) in turn.steps.iter().enumerate() {
            match step {
                Step::Think(text) if seen.thinks => {
                    reply.thought_tokens += tokens_of(text);
                    if shows_thoughts {
                        reply.parts.extend(pieces(text).map(|text| json!({"text": text, "thought": true})));
                    }
                }
                Step::Comment(text) | Step::Say(text) => {
                    reply.visible_tokens += tokens_of(text);
                    reply.parts.extend(pieces(text).map(|text| json!({"text": text})));
                }
                // Calls come whole, so one that is cut short doesn't come.
                Step::Call { .. } if turn.is_cut && index + 1 == turn.steps.len() => {}
                Step::Call { name, arguments } => reply.call(name, arguments, ledger),
                Step::Search if profile.has_levels() => reply.search(ledger),
                Step::Think(_) | Step::Search => {}
            }
        }
        reply.sign(seen, ledger);
        reply
    }

    fn call(&mut self, name: &str, arguments: &Value, ledger: &mut Ledger) {
        self.visible_tokens += tokens_of(&arguments.to_string());
        let mut call = json!({"name": name, "args": arguments});
        if self.profile.has_levels() {
            call["id"] = json!(ledger.new_id());
        }
        self.parts.push(json!({"functionCall": call}));
    }

    /// As recorded in pydantic/pydantic-ai, tests/models/cassettes.
    fn search(&mut self, ledger: &mut Ledger) {
        let (id, kind) = (ledger.new_id(), "GOOGLE_SEARCH_WEB");
        let call = json!({"toolCall": {"toolType": kind, "args": {"queries": ["trees of the north"]}, "id": id}});
        let result = json!({"toolResponse": {"toolType": kind, "response": {"search_suggestions": "trees"}, "id": id}});
        for mut part in [call, result] {
            ledger.sign(&mut part, self.profile);
            self.parts.push(part);
        }
    }

    /// docs/generate-content/thought-signatures
    fn sign(&mut self, seen: &Seen, ledger: &mut Ledger) {
        let first_call = self.parts.iter().position(|part| part.get("functionCall").is_some());
        let position = match first_call {
            Some(position) if self.profile.has_levels() => Some(position),
            Some(_) if seen.thinks => self.parts.iter().position(|part| part["thought"] != true),
            None if self.profile.has_levels() => {
                self.parts.push(json!({"text": ""}));
                Some(self.parts.len() - 1)
            }
            _ => None,
        };
        if let Some(position) = position {
            ledger.sign(&mut self.parts[position], self.profile);
        }
    }

    /// One part to a chunk. Only the last has the reason and the whole usage.
    pub(super) fn chunks(&self) -> Vec<Value> {
        let mut parts = self.parts.clone();
        // The newer models end a reply with calls in an empty text of its own.
        if self.profile.has_levels() && parts.last().is_some_and(|part| part.get("text").is_none()) {
            parts.push(json!({"text": ""}));
        }
        let last = parts.pop();
        let mut chunks: Vec<Value> = parts.chunks(1).map(|part| self.chunk(part)).collect();
        chunks.push(self.last_chunk(last.as_slice()));
        chunks
    }

    pub(super) fn whole(&self) -> Value {
        self.last_chunk(&self.parts)
    }

    fn chunk(&self, parts: &[Value]) -> Value {
        // Protobuf leaves out an empty list.
        let content =
            if parts.is_empty() { json!({"role": "model"}) } else { json!({"parts": parts, "role": "model"}) };
        json!({
            "candidates": [{"content": content, "index": 0}],
            "usageMetadata": {"promptTokenCount": self.prompt_tokens, "totalTokenCount": self.prompt_tokens},
            "modelVersion": self.profile.name,
            "responseId": self.id,
        })
    }

    fn last_chunk(&self, parts: &[Value]) -> Value {
        let mut chunk = self.chunk(parts);
        chunk["candidates"][0]["finishReason"] = json!(self.finish_reason);
        let usage = &mut chunk["usageMetadata"];
        usage["totalTokenCount"] = json!(self.prompt_tokens + self.thought_tokens + self.visible_tokens);
        usage["promptTokensDetails"] = json!([{"modality": "TEXT", "tokenCount": self.prompt_tokens}]);
        for (name, count) in
            [("candidatesTokenCount", self.visible_tokens), ("thoughtsTokenCount", self.thought_tokens)]
        {
            if count > 0 {
                usage[name] = json!(count);
            }
        }
        chunk
    }
}

fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let (first, second) = text.split_at(text.floor_char_boundary(text.len() / 2));
    [first, second].into_iter().filter(|piece| !piece.is_empty())
}
