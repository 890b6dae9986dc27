//! A tool's output in MCP's terms.

use base64::prelude::{BASE64_STANDARD, Engine};
use helve::{Content, Output};
use rmcp::model::{CallToolResult, ContentBlock, Resource, ResourceContents};

/// An object is always structured content, and another value only if the tool has a schema for it.
pub(crate) fn result(output: &Output, has_schema: impl FnOnce() -> bool) -> CallToolResult {
    // A block is large, and `collect` would make room for four.
    let mut content = Vec::with_capacity(output.content().len());
    content.extend(blocks(output));
    if output.is_error() {
        return CallToolResult::error(content);
    }
    let mut result = CallToolResult::success(content);
    result.structured_content = output.value().filter(|value| value.is_object() || has_schema()).cloned();
    result
}

pub(crate) fn blocks(output: &Output) -> impl Iterator<Item = ContentBlock> {
    output.content().iter().filter_map(|piece| match piece {
        Content::Text(text) => Some(ContentBlock::text(text)),
        Content::Image { mime, data, .. } => Some(ContentBlock::image(BASE64_STANDARD.encode(data), mime)),
        Content::Audio { mime, data, .. } => Some(ContentBlock::audio(BASE64_STANDARD.encode(data), mime)),
        Content::Link { uri, name, .. } => Some(ContentBlock::resource_link(Resource::new(uri, name))),
        document => contents(document, "", "").map(ContentBlock::resource),
    })
}

/// The output as what is read at an address.
pub(crate) fn resource(output: &Output, address: &str) -> Vec<ResourceContents> {
    let text_type = if output.value().is_some() { "application/json" } else { "text/plain" };
    output.content().iter().filter_map(|piece| contents(piece, address, text_type)).collect()
}

fn contents(piece: &Content, address: &str, text_type: &str) -> Option<ResourceContents> {
    let blob =
        |data, uri: &str, mime: &str| ResourceContents::blob(BASE64_STANDARD.encode(data), uri).with_mime_type(mime);
    Some(match piece {
        Content::Text(text) => ResourceContents::text(text, address).with_mime_type(text_type),
        Content::Image { mime, data, .. } | Content::Audio { mime, data, .. } => blob(data, address, mime),
        Content::Resource { uri, mime, text, .. } => ResourceContents::text(text, uri).with_mime_type(mime),
        Content::Blob { uri, mime, data, .. } => blob(data, uri, mime),
        Content::Link { uri, .. } => ResourceContents::text(uri, address).with_mime_type("text/uri-list"),
        _ => return None,
    })
}
