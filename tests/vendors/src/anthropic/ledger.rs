//! What the mock has signed, and the rules for sending it back.
//!
//! A seal is the `signature` of a thinking block or the `data` of a redacted one. The binding of a block to its prefix
//! follows docs/build-with-claude/preserved-thinking/prefix-checks.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::conversation::{Block, Conversation, Message};
use super::errors::{Checked, fault};
use super::models::Profile;

#[derive(Default)]
pub(super) struct Ledger {
    serial: u64,
    thoughts_written: u64,
    /// By seal.
    thoughts: HashMap<String, Thought>,
    /// By id.
    calls: HashMap<String, Call>,
    encrypted_pages: HashSet<String>,
}

struct Thought {
    author: &'static Profile,
    text: String,
    prefix: u64,
    previous_seal: Option<String>,
    /// The seals of the thinking blocks that it stood among with nothing between, its own too.
    run: Vec<String>,
}

struct Call {
    author: &'static Profile,
    /// That of its whole reply.
    prefix: u64,
    /// Those of its whole reply.
    seals: Vec<String>,
}

/// What was found in a request's thinking.
#[derive(Default)]
pub(super) struct Review {
    prefix: Prefix,
    last_seal: Option<String>,
    /// As `input_transformations` lists them.
    pub(super) dropped: Vec<Value>,
    /// The calls being answered came with thinking that is still valid, and it was left out.
    pub(super) lost_thinking: bool,
    /// The turn in progress doesn't begin with thinking, which silently turns a budget off (probed).
    pub(super) turn_lacks_thinking: bool,
}

/// A fingerprint of everything so far but thinking.
#[derive(Clone, Default)]
struct Prefix(DefaultHasher);

impl Prefix {
    /// The order of keys doesn't count, and `Value` hashes objects without it.
    fn add(&mut self, owner: &str, value: &Value) {
        let mut value = value.clone();
        if let Some(fields) = value.as_object_mut() {
            // Probed: `caller` may be left out.
            fields.retain(|name, value| !value.is_null() && name != "cache_control" && name != "caller");
        }
        (owner, value).hash(&mut self.0);
    }

    fn fingerprint(&self) -> u64 {
        self.0.finish()
    }
}

fn seal_of(block: &Value) -> Option<&str> {
    match block["type"].as_str() {
        Some("thinking") => block["signature"].as_str(),
        Some("redacted_thinking") => block["data"].as_str(),
        _ => None,
    }
}

impl Ledger {
    pub(super) fn new_id(&mut self, kind: &str) -> String {
        self.serial += 1;
        format!("{kind}_01{:022}", self.serial)
    }

    pub(super) fn new_seal(&mut self) -> String {
        STANDARD.encode(self.new_id("sealed by anthropic"))
    }

    /// Counts a thought, and says whether a redacted block follows it, as one does every third.
    pub(super) fn redacts_next_thought(&mut self) -> bool {
        self.thoughts_written += 1;
        self.thoughts_written % 3 == 2
    }

    pub(super) fn record(&mut self, blocks: &[Value], author: &'static Profile, review: &Review) {
        let seals_in = |blocks: &[Value]| blocks.iter().filter_map(seal_of).map(str::to_owned).collect::<Vec<_>>();
        let (mut prefix, mut last_seal) = (review.prefix.clone(), review.last_seal.clone());
        for run in blocks.chunk_by(|left, right| seal_of(left).is_some() && seal_of(right).is_some()) {
            for block in run {
                let Some(seal) = seal_of(block) else {
                    prefix.add("assistant", block);
                    continue;
                };
                let thought = Thought {
                    author,
                    text: block["thinking"].as_str().unwrap_or_default().to_owned(),
                    prefix: prefix.fingerprint(),
                    previous_seal: last_seal.replace(seal.to_owned()),
                    run: seals_in(run),
                };
                self.thoughts.insert(seal.to_owned(), thought);
            }
        }
        for block in blocks {
            if let Some(id) = block["id"].as_str() {
                let call = Call { author, prefix: review.prefix.fingerprint(), seals: seals_in(blocks) };
                self.calls.insert(id.to_owned(), call);
            }
            let pages = block["content"].as_array().into_iter().flatten();
            self.encrypted_pages.extend(pages.filter_map(|page| page["encrypted_content"].as_str()).map(str::to_owned));
        }
    }

    pub(super) fn review(&self, body: &Value, conversation: &Conversation, reader: &Profile) -> Checked<Review> {
        let mut review = Review::default();
        for tool in body["tools"].as_array().into_iter().flatten().filter(|tool| tool["defer_loading"] != true) {
            review.prefix.add("tools", tool);
        }
        for block in &conversation.system {
            review.prefix.add("instructions", &block.value);
        }
        let latest = conversation.messages.iter().rposition(|message| message.role == "assistant");
        let mut is_new_turn = true;
        for (position, message) in conversation.messages.iter().enumerate() {
            self.check_seals(message)?;
            if Some(position) == latest {
                self.check_unmodified(message)?;
                review.lost_thinking = self.has_lost_thinking(message, reader, &review.prefix);
            }
            if message.role == "assistant" && is_new_turn {
                review.turn_lacks_thinking = self.lacks_thinking(message);
            }
            if message.role == "user" {
                is_new_turn = message.of_kind("tool_result").next().is_none();
                review.turn_lacks_thinking &= !is_new_turn;
            }
            for block in &message.blocks {
                match seal_of(&block.value) {
                    Some(seal) => self.check_binding(block, seal, reader, &body["thinking"], &mut review)?,
                    None => review.prefix.add(&message.role, &block.value),
                }
            }
        }
        Ok(review)
    }

    /// Probed: these hold in every message, on every model, and with thinking off.
    fn check_seals(&self, message: &Message) -> Checked {
        let mut neighbour: Option<&str> = None;
        for block in &message.blocks {
            let Some(seal) = seal_of(&block.value) else {
                neighbour = None;
                continue;
            };
            let Some(thought) = self.thoughts.get(seal) else {
                return fault("invalid-signature", &invalid_seal(block));
            };
            let mut earlier_in_run = thought.run.iter().take_while(|other| *other != seal);
            if neighbour.is_some_and(|neighbour| earlier_in_run.all(|other| other != neighbour)) {
                return modified(block);
            }
            neighbour = Some(seal);
        }
        for result in message.of_kind("web_search_tool_result") {
            let mut pages = result.value["content"].as_array().into_iter().flatten();
            if pages.any(|page| !self.encrypted_pages.contains(page["encrypted_content"].as_str().unwrap_or_default()))
            {
                let message = format!("{}: Invalid `encrypted_content` in `search_result` block", result.path);
                return fault("invalid-search-result", &message);
            }
        }
        Ok(())
    }

    /// docs/api/errors and sdk/types/thinking_block_param.py. The probe saw an edited text pass; the docs are stricter.
    fn check_unmodified(&self, message: &Message) -> Checked {
        let sent: Vec<&str> = message.blocks.iter().filter_map(|block| seal_of(&block.value)).collect();
        for block in &message.blocks {
            let Some(thought) = seal_of(&block.value).and_then(|seal| self.thoughts.get(seal)) else { continue };
            let is_edited = !thought.text.is_empty() && thought.text != block.text_at("thinking");
            if is_edited || !sent.windows(thought.run.len()).any(|window| window == thought.run) {
                return modified(block);
            }
        }
        Ok(())
    }

    /// docs/build-with-claude/thinking requires it within a turn. Probed: the request is served without it.
    fn has_lost_thinking(&self, message: &Message, reader: &Profile, prefix: &Prefix) -> bool {
        let is_sent = |seal: &String| message.blocks.iter().any(|block| seal_of(&block.value) == Some(seal));
        let mut calls = message.of_kind("tool_use").filter_map(|call| self.calls.get(call.text_at("id")));
        calls.any(|call| {
            call.author.name == reader.name && call.prefix == prefix.fingerprint() && !call.seals.iter().all(is_sent)
        })
    }

    /// A real model with a budget always thinks first, so a script's reply that doesn't is excused.
    fn lacks_thinking(&self, message: &Message) -> bool {
        let has_thinking = message.blocks.iter().any(|block| seal_of(&block.value).is_some());
        let mut calls = message.of_kind("tool_use").filter_map(|call| self.calls.get(call.text_at("id")));
        !has_thinking && !calls.any(|call| call.seals.is_empty())
    }

    fn check_binding(
        &self,
        block: &Block,
        seal: &str,
        reader: &Profile,
        config: &Value,
        review: &mut Review,
    ) -> Checked {
        let thought = &self.thoughts[seal];
        let dropped = |reason: &str| json!({"type": "thinking_dropped", "path": block.path, "reason": reason});
        // The oldest blocks may be left out, so the first that is sent may have had any before it.
        let is_in_line = review.last_seal.is_none() || review.last_seal == thought.previous_seal;
        let is_in_place = is_in_line && thought.prefix == review.prefix.fingerprint();
        if thought.author.generation > reader.generation {
            review.dropped.push(dropped("model_binding_mismatch"));
        } else if thought.author.binds_thinking() && !is_in_place {
            if config["block_binding"]["prefix_mismatch_behavior"] == "drop_block" {
                review.dropped.push(dropped("prefix_binding_mismatch"));
                return Ok(());
            }
            let message = format!(
                "{}. The block is bound to a different conversation. Remove the block, or set \
                 `thinking.block_binding.prefix_mismatch_behavior` to \"drop_block\".",
                invalid_seal(block)
            );
            return fault("changed-prefix", &message);
        }
        review.last_seal = Some(seal.to_owned());
        Ok(())
    }
}

fn invalid_seal(block: &Block) -> String {
    let field = if block.kind() == "thinking" { "signature" } else { "data" };
    format!("{}: Invalid `{field}` in `{}` block", block.path, block.kind())
}

fn modified(block: &Block) -> Checked {
    let message = format!(
        "{}: `thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified. These blocks \
         must remain as they were in the original response.",
        block.path
    );
    fault("modified-thinking", &message)
}
