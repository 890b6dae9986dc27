//! An output in MCP's terms.

use base64::prelude::{BASE64_STANDARD, Engine};
use helve::__private::{inline_media, spoken};
use helve::{Content, Output, ToolDefinition};
use rmcp::model::{CallToolResult, ContentBlock, PromptMessage, Resource, ResourceContents, Role};
use serde_json::json;

use crate::listed::{self, Era, WRAPPER};

/// An object is always structured content, and another value only if the tool has a schema for it.
pub(crate) fn result(output: &Output, tool: Option<&ToolDefinition>, era: Era) -> CallToolResult {
    // A block is large, and `collect` would make room for four.
    let mut content = Vec::with_capacity(output.content().len());
    content.extend(output.content().iter().filter_map(block));
    content.extend(diffs_block(output));
    if output.is_error() {
        return CallToolResult::error(content);
    }
    let mut result = CallToolResult::success(content);
    result.structured_content = output.value().and_then(|value| {
        if value.is_object() {
            return Some(value.clone());
        }
        let is_wrapped = listed::is_wrapped(tool?.output_schema()?, era);
        Some(if is_wrapped { json!({ WRAPPER: value }) } else { value.clone() })
    });
    result
}

/// MCP has no block for a diff, so it is text that is marked as being for the person.
fn diffs_block(output: &Output) -> Option<ContentBlock> {
    if output.diffs().is_empty() {
        return None;
    }
    let text = helve_core::diffs::unified(output.diffs());
    serde_json::from_value(json!({ "type": "text", "text": text, "annotations": { "audience": ["user"] } })).ok()
}

/// A template's output.
pub(crate) fn messages(output: &Output) -> Vec<PromptMessage> {
    let message = |(role, piece): (helve::model::Role, &Content)| {
        let role = if role == helve::model::Role::Assistant { Role::Assistant } else { Role::User };
        Some(PromptMessage::new(role, inline_block(piece).or_else(|| block(piece))?))
    };
    spoken(output).filter_map(message).collect()
}

fn inline_block(piece: &Content) -> Option<ContentBlock> {
    let Content::Link { uri, name, .. } = piece else { return None };
    let (mime, base64) = inline_media(uri)?;
    if mime.starts_with("image/") {
        return Some(ContentBlock::image(base64, mime));
    }
    let name = percent_encoding::utf8_percent_encode(name, percent_encoding::NON_ALPHANUMERIC);
    Some(ContentBlock::resource(ResourceContents::blob(base64, format!("attachment:{name}")).with_mime_type(mime)))
}

fn block(piece: &Content) -> Option<ContentBlock> {
    match piece {
        Content::Text(text) => Some(ContentBlock::text(text)),
        Content::Image { mime, data, .. } => Some(ContentBlock::image(BASE64_STANDARD.encode(data), mime)),
        Content::Audio { mime, data, .. } => Some(ContentBlock::audio(BASE64_STANDARD.encode(data), mime)),
        Content::Link { uri, name, .. } => Some(ContentBlock::resource_link(Resource::new(uri, name))),
        other => document(other).map(ContentBlock::resource),
    }
}

pub(crate) fn document(piece: &Content) -> Option<ResourceContents> {
    match piece {
        Content::Resource { uri, mime, text, .. } => Some(ResourceContents::text(text, uri).with_mime_type(mime)),
        Content::Blob { uri, mime, data, .. } => {
            Some(ResourceContents::blob(BASE64_STANDARD.encode(data), uri).with_mime_type(mime))
        }
        _ => None,
    }
}
