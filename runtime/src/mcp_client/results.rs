//! A server's result, as ours. It is read block by block, as the call has run whatever is wrong with one of them.

use base64::prelude::{BASE64_STANDARD, Engine};
use helve::model::Role;
use helve::{Failure, Output};
use rmcp::model::{ContentBlock, ResourceContents};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::ServerError;

pub(crate) fn output(result: &Value) -> Result<Output, ServerError> {
    let is_complete = result["resultType"].as_str().is_none_or(|kind| kind == "complete");
    if !is_complete || ["content", "structuredContent", "isError"].iter().all(|key| result.get(key).is_none()) {
        return Err(ServerError::NoResult);
    }
    let blocks = match &result["content"] {
        Value::Array(blocks) => blocks.as_slice(),
        Value::Null => &[],
        single => std::slice::from_ref(single),
    };
    let mut output = blocks.iter().fold(Output::new(), with_block);
    if let Some(value) = result.get("structuredContent") {
        if blocks.is_empty() || adds_to(value, blocks) {
            output = output.with_text(value.to_string());
        }
        output = output.with_value(value.clone());
    }
    Ok(if result["isError"] == true { output.with_failure(Failure::Failed) } else { output })
}

/// What was read at an address.
pub(crate) fn contents(result: &Value) -> Result<Output, ServerError> {
    let documents = result["contents"].as_array().ok_or(ServerError::Lacking("contents"))?;
    let as_block = |document: &Value| json!({ "type": "resource", "resource": document });
    Ok(documents.iter().fold(Output::new(), |output, document| with_block(output, &as_block(document))))
}

/// A prompt's messages, each of which is one piece of the output.
pub(super) fn messages(result: &Value) -> Result<Output, ServerError> {
    let messages = result["messages"].as_array().ok_or(ServerError::Lacking("messages"))?;
    let output = messages.iter().map(|message| &message["content"]).fold(Output::new(), with_block);
    let role = |message: &Value| if message["role"] == "assistant" { Role::Assistant } else { Role::User };
    Ok(helve::__private::with_roles(output, &messages.iter().map(role).collect::<Vec<_>>()))
}

fn with_block(output: Output, block: &Value) -> Output {
    if let Some(text) = text_of(block) {
        return output.with_text(text);
    }
    let bytes = |data: &str| BASE64_STANDARD.decode(data.replace(['\r', '\n'], ""));
    let left_out = |output: Output| output.with_text("[media that aren't valid base64]");
    match ContentBlock::deserialize(block) {
        Ok(ContentBlock::Image(image)) => match bytes(&image.data) {
            Ok(data) => output.with_image(image.mime_type, data),
            Err(_) => left_out(output),
        },
        Ok(ContentBlock::Audio(audio)) => match bytes(&audio.data) {
            Ok(data) => output.with_audio(audio.mime_type, data),
            Err(_) => left_out(output),
        },
        Ok(ContentBlock::ResourceLink(link)) => output.with_link(link.uri, link.name),
        Ok(ContentBlock::Resource(embedded)) => match embedded.resource {
            ResourceContents::TextResourceContents { uri, mime_type, text, .. } => {
                output.with_resource(uri, mime_type.as_deref().unwrap_or("text/plain"), text)
            }
            ResourceContents::BlobResourceContents { uri, mime_type, blob, .. } => match bytes(&blob) {
                Ok(data) => output.with_blob(uri, mime_type.as_deref().unwrap_or("application/octet-stream"), data),
                Err(_) => left_out(output),
            },
            _ => output.with_text("[a resource of an unknown kind]"),
        },
        _ => output.with_text("[content of an unknown kind]"),
    }
}

fn text_of(block: &Value) -> Option<&str> {
    if block["type"] == "text" { block["text"].as_str() } else { block.as_str() }
}

/// Whether structured content has anything that the blocks lack. Servers wrap what is no object in one of a single key.
fn adds_to(value: &Value, blocks: &[Value]) -> bool {
    match value {
        Value::Null => false,
        Value::Object(fields) if fields.len() <= 1 => {
            !is_in(value, blocks) && fields.values().any(|wrapped| !is_in(wrapped, blocks))
        }
        _ => !is_in(value, blocks),
    }
}

/// A list may have a block for each of its items.
fn is_in(value: &Value, blocks: &[Value]) -> bool {
    let is_itemised = |items: &Vec<Value>| {
        items.len() == blocks.len() && items.iter().zip(blocks).all(|(item, block)| is_same(item, block))
    };
    blocks.iter().any(|block| is_same(value, block)) || value.as_array().is_some_and(is_itemised)
}

fn is_same(value: &Value, block: &Value) -> bool {
    let spells = |text: &str| value == text || serde_json::from_str::<Value>(text).is_ok_and(|read| read == *value);
    value == block || text_of(block).is_some_and(spells)
}
