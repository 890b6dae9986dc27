//! The conversation, with just those thinking blocks that the API will take.
//!
//! A signature covers the system prompt, the tools and every earlier message. So each reply's payload has a digest of
//! what was sent before it, and its thinking goes back only while the same is sent again.

use helve::model::{Part, Reasoning, ToolCall, ToolResult};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::schemas::Aliases;
use crate::conversation::{Content, Said, Turn, said};
use crate::json::{arguments_object, list, object, set, text};
use crate::media::Medium;
use crate::names::{hex, plain_id, tool_name};
use crate::outgoing::Outgoing;

pub(super) struct Messages {
    pub(super) sent: Vec<Value>,
    /// The digest of all that is sent.
    pub(super) prefix: String,
    pub(super) opening: Opening,
}

/// How the tool loop under way began. With a budget, thinking can't start in the middle of one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Opening {
    AllowsThinking,
    WithoutThinking,
}

impl Messages {
    pub(super) fn of(outgoing: &Outgoing<'_>, tools: &[Value], aliases: &Aliases) -> Self {
        let mut digest = Sha256::new();
        digest.update(outgoing.system().unwrap_or_default());
        for tool in tools {
            digest.update(tool.to_string());
        }
        let (mut sent, mut opening): (Vec<Value>, Option<Opening>) = (Vec::new(), None);
        let mut follows_results = false;
        for (place, turn) in outgoing.turns.iter().enumerate() {
            let (role, blocks) = match turn {
                Turn::User(contents) => {
                    // Text beside results is a part of their turn.
                    opening = opening.filter(|_| follows_results);
                    ("user", contents.iter().map(user_block).collect())
                }
                Turn::Results(results) => ("user", results.iter().copied().map(result_block).collect()),
                Turn::Model(said) => {
                    let is_paused = outgoing.turns.get(place + 1).is_none_or(|next| matches!(next, Turn::Model(_)));
                    let blocks = match said.payload {
                        Some(payload) => {
                            let is_bound = payload["prefix"] == hex(&digest.clone().finalize());
                            let kept = |block: &&Value| is_bound || !is_thinking(block);
                            let blocks = list(&payload["content"]).iter().filter(kept);
                            opening.get_or_insert(opening_if(is_bound && payload["thinks"] == true));
                            replayed(blocks, said, is_paused)
                        }
                        None => {
                            let blocks = rebuilt(said, aliases);
                            opening.get_or_insert(opening_if(blocks.first().is_some_and(is_thinking)));
                            blocks
                        }
                    };
                    ("assistant", if blocks.iter().all(is_thinking) { Vec::new() } else { blocks })
                }
            };
            follows_results = matches!(turn, Turn::Results(_)) || (follows_results && role == "user");
            if !Vec::is_empty(&blocks) {
                let message = object([("role", role.into()), ("content", blocks.into())]);
                digest.update(serde_json::to_vec(&message).unwrap_or_default());
                sent.push(message);
            }
        }
        Self { sent, prefix: hex(&digest.finalize()), opening: opening.unwrap_or(Opening::AllowsThinking) }
    }
}

fn opening_if(thought: bool) -> Opening {
    if thought { Opening::AllowsThinking } else { Opening::WithoutThinking }
}

fn is_thinking(block: &Value) -> bool {
    block["type"] == "thinking" || block["type"] == "redacted_thinking"
}

/// The blocks as they came, but for what the API doesn't take back.
fn replayed<'a>(blocks: impl Iterator<Item = &'a Value> + Clone, said: &Said<'_>, is_paused: bool) -> Vec<Value> {
    let is_answered = |id: &Value| is_paused || blocks.clone().any(|block| block["tool_use_id"] == *id);
    let mut calls = said.message.calls();
    let mut replayed = Vec::new();
    for block in blocks.clone() {
        match text(&block["type"]) {
            "text" if text(&block["text"]).trim().is_empty() => {}
            "server_tool_use" if !is_answered(&block["id"]) => {}
            "tool_use" => {
                let mut block = block.clone();
                set(&mut block, "id", calls.next().map(|call| plain_id(call.id())));
                block["name"] = tool_name(text(&block["name"])).into();
                replayed.push(block);
            }
            _ => replayed.push(block.clone()),
        }
    }
    replayed
}

/// A reply without a payload. Its thinking goes back only if all of it is signed and came first.
fn rebuilt(said: &Said<'_>, aliases: &Aliases) -> Vec<Value> {
    let parts = said.message.parts();
    let leading = parts.iter().take_while(|part| matches!(part, Part::Reasoning(_))).count();
    let thinking: Option<Vec<Value>> = said.reasoning().map(thinking_block).collect();
    let mut blocks = thinking.filter(|blocks| blocks.len() == leading).unwrap_or_default();
    blocks.extend(parts.iter().filter_map(|part| match part {
        Part::Text(text) if !text.trim().is_empty() => Some(json!({"type": "text", "text": text})),
        Part::Call(call) => Some(call_block(call, aliases)),
        _ => None,
    }));
    blocks
}

fn thinking_block(reasoning: &Reasoning) -> Option<Value> {
    match reasoning.signature() {
        Some(signature) => {
            Some(json!({"type": "thinking", "thinking": reasoning.text().unwrap_or_default(), "signature": signature}))
        }
        None => reasoning.opaque().filter(|block| block["type"] == "redacted_thinking").cloned(),
    }
}

fn call_block(call: &ToolCall, aliases: &Aliases) -> Value {
    let mut input = arguments_object(call.arguments());
    aliases.rename_for_the_model(call.name(), &mut input);
    let (id, name) = (plain_id(call.id()), tool_name(call.name()));
    object([("type", "tool_use".into()), ("id", id.into()), ("name", name.into()), ("input", input)])
}

fn result_block(result: &ToolResult) -> Value {
    let id = plain_id(result.id());
    json!({"type": "tool_result", "tool_use_id": id, "content": said(result), "is_error": result.is_error()})
}

fn user_block(content: &Content<'_>) -> Value {
    let media = match content {
        Content::Text(text) => return json!({"type": "text", "text": text}),
        Content::Media(media) => media,
    };
    let source = json!({"type": "base64", "media_type": media.mime, "data": media.base64});
    let kind = if media.medium == Medium::Picture { "image" } else { "document" };
    let mut block = object([("type", kind.into()), ("source", source)]);
    set(&mut block, "title", Some(media.name).filter(|name| !name.is_empty()));
    block
}
