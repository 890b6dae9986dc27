//! Messages as the API joins them, and the rules for their roles, texts, calls and results.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::errors::{Checked, fault, unsupported};
use super::models::Profile;
use super::tools::is_identifier;

pub(super) struct Conversation {
    pub(super) system: Vec<Block>,
    pub(super) messages: Vec<Message>,
}

/// Neighbours of one role are one message (sdk/types/message_create_params.py).
pub(super) struct Message {
    pub(super) role: String,
    /// Where the first of them is in the request.
    index: usize,
    has_empty_member: bool,
    pub(super) blocks: Vec<Block>,
}

#[derive(Clone)]
pub(super) struct Block {
    /// As errors name it, such as `messages.1.content.0`.
    pub(super) path: String,
    pub(super) value: Value,
}

impl Block {
    pub(super) fn kind(&self) -> &str {
        self.text_at("type")
    }

    pub(super) fn text_at(&self, field: &str) -> &str {
        self.value[field].as_str().unwrap_or_default()
    }

    /// The blocks inside a result.
    pub(super) fn parts(&self) -> Vec<Self> {
        match self.kind() {
            "tool_result" => blocks_of(&self.value["content"], &format!("{}.content", self.path)),
            _ => Vec::new(),
        }
    }
}

/// A string is short for one text block, and an empty one for none.
fn blocks_of(content: &Value, path: &str) -> Vec<Block> {
    let values = match content {
        Value::String(text) if !text.is_empty() => vec![json!({"type": "text", "text": text})],
        Value::Array(values) => values.clone(),
        _ => Vec::new(),
    };
    values.into_iter().enumerate().map(|(index, value)| Block { path: format!("{path}.{index}"), value }).collect()
}

impl Message {
    pub(super) fn of_kind(&self, kind: &'static str) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(move |block| block.kind() == kind)
    }

    fn ends_in_server_tool(&self) -> bool {
        self.blocks.last().is_some_and(|block| matches!(block.kind(), "server_tool_use" | "web_search_tool_result"))
    }
}

impl Conversation {
    pub(super) fn read(body: &Value) -> Self {
        let mut messages: Vec<Message> = Vec::new();
        for (index, message) in body["messages"].as_array().into_iter().flatten().enumerate() {
            let role = message["role"].as_str().unwrap_or_default().to_owned();
            let blocks = blocks_of(&message["content"], &format!("messages.{index}.content"));
            match messages.last_mut() {
                Some(last) if last.role == role => {
                    last.has_empty_member |= blocks.is_empty();
                    last.blocks.extend(blocks);
                }
                _ => messages.push(Message { role, index, has_empty_member: blocks.is_empty(), blocks }),
            }
        }
        // Probed: an empty prefill is ignored, even by a model that takes no prefill.
        messages.pop_if(|last| last.role == "assistant" && last.blocks.is_empty());
        Self { system: blocks_of(&body["system"], "system"), messages }
    }

    pub(super) fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.messages.iter().flat_map(|message| &message.blocks)
    }

    pub(super) fn system_text(&self) -> String {
        self.system.iter().map(|block| block.text_at("text")).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn texts(&self) -> Vec<String> {
        self.blocks().flat_map(texts_of).collect()
    }

    /// A paused turn also ends the list, but is no prefill (docs/build-with-claude/handling-stop-reasons).
    pub(super) fn is_prefilled(&self) -> bool {
        self.messages.last().is_some_and(|last| last.role == "assistant" && !last.ends_in_server_tool())
    }

    pub(super) fn check(&self, profile: &Profile) -> Checked {
        // Probed, as is that the first message may be the assistant's.
        if self.messages.is_empty() {
            return fault("no-messages", "messages: at least one message is required");
        }
        for block in &self.system {
            check_text(block, "system")?;
        }
        let mut ids = HashSet::new();
        for (position, message) in self.messages.iter().enumerate() {
            let (before, after) = (self.messages[..position].last(), self.messages.get(position + 1));
            check_content(message)?;
            check_calls(message, after, &mut ids)?;
            check_results(message, before)?;
            if message.role == "system" {
                check_system_message(message, before, after, profile)?;
            }
        }
        for pair in self.messages.windows(2) {
            check_answered(&pair[0], &pair[1].blocks)?;
        }
        self.check_end(profile)
    }

    fn check_end(&self, profile: &Profile) -> Checked {
        let Some(last) = self.messages.last().filter(|_| self.is_prefilled()) else { return Ok(()) };
        check_answered(last, &[])?;
        let Some(end) = last.blocks.last() else { return Ok(()) };
        // Reported, with a probe that found it only in the last message.
        if end.kind() == "thinking" {
            let message =
                format!("messages.{}: The final block in an assistant message cannot be `thinking`.", last.index);
            return fault("trailing-thinking", &message);
        }
        // docs/api/errors
        if !profile.takes_prefill() {
            let message = "This model does not support assistant message prefill. The conversation must end with a \
                           user message.";
            return unsupported("prefill", message);
        }
        // Probed.
        if end.text_at("text").ends_with(char::is_whitespace) {
            let message = "messages: final assistant content cannot end with trailing whitespace";
            return fault("trailing-whitespace", message);
        }
        Ok(())
    }
}

fn texts_of(block: &Block) -> Vec<String> {
    let source = &block.value["source"];
    match block.kind() {
        "text" => vec![block.text_at("text").to_owned()],
        "tool_use" => vec![format!("{} {}", block.text_at("name"), block.value["input"])],
        "tool_result" => block.parts().iter().flat_map(texts_of).collect(),
        "document" if source["type"] == "text" => vec![source["data"].as_str().unwrap_or_default().to_owned()],
        _ => Vec::new(),
    }
}

/// Probed.
fn check_text(block: &Block, owner: &str) -> Checked {
    match block.value["text"].as_str() {
        Some("") => fault("empty-text", &format!("{owner}: text content blocks must be non-empty")),
        Some(text) if text.trim().is_empty() => {
            fault("empty-text", &format!("{owner}: text content blocks must contain non-whitespace text"))
        }
        _ => Ok(()),
    }
}

/// Probed. A block of calls or results in the wrong role is left to the rules that pair them.
fn check_content(message: &Message) -> Checked {
    let index = message.index;
    if message.role == "user" && message.has_empty_member {
        return fault("empty-message", &format!("messages.{index}: user messages must have non-empty content"));
    }
    for block in &message.blocks {
        check_text(block, "messages")?;
        let problem = match (message.role.as_str(), block.kind()) {
            ("user", "thinking" | "redacted_thinking") => "thinking blocks may only be in `assistant` messages",
            ("assistant", "image") => "'image' blocks are not permitted within assistant turns.",
            ("system", kind) if kind != "text" => {
                "role 'system' supports text, tool_addition, and tool_removal blocks only"
            }
            _ => continue,
        };
        return fault("misplaced-block", &format!("messages.{index}.content: {problem}"));
    }
    Ok(())
}

fn check_calls<'a>(message: &'a Message, after: Option<&Message>, ids: &mut HashSet<&'a str>) -> Checked {
    for call in message.of_kind("tool_use") {
        let (path, id) = (&call.path, call.text_at("id"));
        // Probed.
        if !is_identifier(id) {
            return fault("call-id", &format!("{path}.tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'"));
        }
        // Reported.
        if !ids.insert(id) {
            return fault("duplicate-call-id", &format!("{path}: `tool_use` ids must be unique"));
        }
    }
    // Reported. In the last message it is a paused turn.
    for search in message.of_kind("server_tool_use").filter(|_| after.is_some()) {
        let (index, id) = (message.index, search.text_at("id"));
        if message.of_kind("web_search_tool_result").all(|result| result.text_at("tool_use_id") != id) {
            let message = format!(
                "messages.{index}: `web_search` tool use with id `{id}` was found without a corresponding \
                 `web_search_tool_result` block"
            );
            return fault("unpaired-search", &message);
        }
    }
    Ok(())
}

/// Probed: results may come in any order, but before any other block.
fn check_answered(message: &Message, next: &[Block]) -> Checked {
    let results = next.iter().take_while(|block| block.kind() == "tool_result");
    let answered: Vec<&str> = results.map(|result| result.text_at("tool_use_id")).collect();
    let calls = message.of_kind("tool_use").map(|call| call.text_at("id"));
    let unanswered: Vec<&str> = calls.filter(|id| !answered.contains(id)).collect();
    if unanswered.is_empty() {
        return Ok(());
    }
    let message = format!(
        "messages.{}: `tool_use` ids were found without `tool_result` blocks immediately after: {}. Each `tool_use` \
         block must have a corresponding `tool_result` block in the next message.",
        message.index + 1,
        unanswered.join(", ")
    );
    fault("unpaired-call", &message)
}

fn check_results(message: &Message, before: Option<&Message>) -> Checked {
    let mut answered = HashSet::new();
    for result in message.of_kind("tool_result") {
        let (path, id) = (&result.path, result.text_at("tool_use_id"));
        // Probed.
        if !before.is_some_and(|before| before.of_kind("tool_use").any(|call| call.text_at("id") == id)) {
            let message = format!(
                "{path}: unexpected `tool_use_id` found in `tool_result` blocks: {id}. Each `tool_result` block must \
                 have a corresponding `tool_use` block in the previous message."
            );
            return fault("unpaired-result", &message);
        }
        // Probed.
        if !answered.insert(id) {
            let message = format!(
                "{path}: each tool_use must have a single result. Found multiple `tool_result` blocks with id: {id}"
            );
            return fault("duplicate-result", &message);
        }
        check_result_content(result)?;
    }
    Ok(())
}

fn check_result_content(result: &Block) -> Checked {
    let (path, parts) = (&result.path, result.parts());
    // Nothing says that the rule for text blocks spares those in a result, but a plain string may be empty (probed).
    if parts.iter().any(|part| part.value["text"] == "") {
        return fault("empty-text", "messages: text content blocks must be non-empty");
    }
    if result.value["is_error"] != true {
        return Ok(());
    }
    // Both reported.
    if parts.is_empty() {
        return fault("error-result", &format!("{path}.tool_result: content cannot be empty if `is_error` is true"));
    }
    if parts.iter().any(|part| part.kind() != "text") {
        let message = format!("{path}.tool_result: all content must be type `text` if `is_error` is true");
        return fault("error-result", &message);
    }
    Ok(())
}

/// docs/build-with-claude/mid-conversation-system-messages; the texts were probed.
fn check_system_message(
    message: &Message,
    before: Option<&Message>,
    after: Option<&Message>,
    profile: &Profile,
) -> Checked {
    let refuse = |problem: &str| fault("system-message", &format!("messages.{}: {problem}", message.index));
    match before {
        None => refuse("use the top-level 'system' parameter for the initial system prompt"),
        Some(before) if before.role != "user" && !before.ends_in_server_tool() => refuse(
            "role 'system' must follow a 'user' message or an 'assistant' message ending in a server tool result",
        ),
        _ if after.is_some_and(|after| after.role != "assistant") => {
            refuse("role 'system' must precede an 'assistant' message or end the array")
        }
        _ if message.has_empty_member => refuse("system content must contain at least one block"),
        _ if profile.takes_system_messages() => Ok(()),
        _ => unsupported("system-message", "role 'system' is not supported on this model"),
    }
}
