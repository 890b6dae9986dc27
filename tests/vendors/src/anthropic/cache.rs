//! Cache marks, and how they split the usage. Every rule and text here was probed.

use serde_json::{Value, json};

use super::conversation::{Block, Conversation};
use super::errors::{Checked, fault};

struct Mark {
    path: String,
    lasts_an_hour: bool,
}

/// In the order in which the API reads them. The request's own mark stands for one on its last block.
fn marks(body: &Value, conversation: &Conversation) -> Vec<Mark> {
    let tools = body["tools"].as_array().into_iter().flatten().enumerate();
    let tools = tools.map(|(index, tool)| (format!("tools.{index}."), tool));
    let blocks = conversation.system.iter().chain(conversation.blocks());
    let blocks = blocks.map(|block| (format!("{}.", block.path), &block.value));
    let last_mark = conversation.blocks().last().map(|block| &block.value["cache_control"]);
    let automatic = (last_mark != Some(&body["cache_control"])).then(|| (String::new(), body));
    let marked = tools.chain(blocks).chain(automatic).filter(|(_, owner)| is_marked(owner));
    marked.map(|(path, owner)| Mark { path, lasts_an_hour: owner["cache_control"]["ttl"] == "1h" }).collect()
}

fn is_marked(owner: &Value) -> bool {
    owner["cache_control"].is_object()
}

pub(super) fn check(body: &Value, conversation: &Conversation) -> Checked {
    for block in conversation.system.iter().chain(conversation.blocks()) {
        check_placement(block)?;
    }
    let marks = marks(body, conversation);
    if marks.len() > 4 {
        let message = format!("A maximum of 4 blocks with cache_control may be provided. Found {}.", marks.len());
        return fault("cache-count", &message);
    }
    if let Some([_, late]) = marks.windows(2).find(|pair| !pair[0].lasts_an_hour && pair[1].lasts_an_hour) {
        let message = format!(
            "{}cache_control.ttl: a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block. \
             Note that blocks are processed in the following order: `tools`, `system`, `messages`.",
            late.path
        );
        return fault("cache-order", &message);
    }
    Ok(())
}

fn check_placement(block: &Block) -> Checked {
    let path = &block.path;
    if is_marked(&block.value) && block.value["text"] == "" {
        return fault("cache-placement", &format!("{path}.text: cache_control cannot be set for empty text blocks"));
    }
    // Reported. One report has a single inner mark accepted.
    if let Some(index) = block.parts().iter().position(|part| is_marked(&part.value)) {
        let message = format!(
            "{path}.tool_result.content.{index}.cache_control: cache_control may not be specified within \
             `tool_result.content`. Instead, place it directly on `tool_result`"
        );
        return fault("cache-placement", &message);
    }
    Ok(())
}

/// The input is the sum of three counts (sdk/types/usage.py). Fixed shares stand in for a real cache.
pub(super) fn usage(body: &Value, conversation: &Conversation, tokens: u64) -> Value {
    let (read, written) = if marks(body, conversation).is_empty() { (0, 0) } else { (tokens / 2, tokens / 4) };
    json!({
        "input_tokens": tokens - read - written,
        "cache_creation_input_tokens": written,
        "cache_read_input_tokens": read,
        "cache_creation": {"ephemeral_5m_input_tokens": written, "ephemeral_1h_input_tokens": 0},
        "service_tier": "standard",
        "inference_geo": "global",
    })
}
