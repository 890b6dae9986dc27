//! A server's tools and results, as ours.

use std::collections::HashSet;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use helve::{Failure, Output, ToolDefinition};
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::Value;

use super::link::Link;
use helve_core::agent::imported_names;
use helve_core::text::{printable, shortened};

/// The usable tools of a list, each with its `readOnlyHint`.
pub(super) fn tools(link: &Arc<Link>, listed: Vec<Value>) -> Vec<(ToolDefinition, bool)> {
    let (mut tools, mut taken) = (Vec::new(), HashSet::new());
    for entry in listed {
        let is_new = |tool: ToolDefinition| taken.insert(tool.name().to_owned()).then_some(tool);
        match tool(link, &entry).map(is_new).and_then(|new| new.ok_or_else(|| "it is listed twice".into())) {
            Ok(tool) => tools.push((tool, entry["annotations"]["readOnlyHint"] == true)),
            Err(reason) => {
                let what = format!("{} of the MCP server `{}`: {reason}", entry["name"], link.server().name());
                tracing::warn!("skipped the tool {}", printable(&shortened(&what, 400)));
            }
        }
    }
    tools
}

fn tool(link: &Arc<Link>, entry: &Value) -> Result<ToolDefinition, String> {
    let own_name: Arc<str> = entry["name"].as_str().filter(|name| !name.is_empty()).ok_or("it has no name")?.into();
    let mut schema = entry["inputSchema"].as_object().cloned().ok_or("it has no `inputSchema`")?;
    if *schema.entry("type").or_insert("object".into()) != "object" {
        return Err("its `inputSchema` doesn't describe an object".into());
    }
    let title = entry["title"].as_str().or(entry["annotations"]["title"].as_str());
    let description = entry["description"].as_str().or(title).unwrap_or(&own_name).to_owned();
    let name = imported_names::imported(link.server().name(), &own_name);
    let weak = Arc::downgrade(link);
    let mut tool = ToolDefinition::raw(name, description, schema.into(), move |args, call| {
        let (link, own_name) = (weak.upgrade(), own_name.clone());
        async move { Ok(link.ok_or("this tool's MCP server has been removed")?.call(&own_name, args, call).await) }
    });
    if let Some(title) = title {
        tool = tool.with_title(title);
    }
    if let Some(timeout) = link.server().timeout() {
        tool = tool.with_timeout(timeout);
    }
    if entry["outputSchema"].is_object() {
        tool = tool.with_output_schema(entry["outputSchema"].clone());
    }
    helve_core::schema::Checker::of(&tool).map_err(|reason| format!("its `inputSchema` can't be used: {reason}"))?;
    Ok(tool)
}

pub(super) fn output(result: CallToolResult) -> Result<Output, String> {
    let bytes = |data: String| {
        BASE64_STANDARD.decode(data.replace(['\r', '\n'], "")).map_err(|_| "sent media that aren't valid base64")
    };
    let mut output = Output::new();
    for block in result.content {
        output = match block {
            ContentBlock::Text(text) => output.with_text(text.text),
            ContentBlock::Image(image) => output.with_image(image.mime_type, bytes(image.data)?),
            ContentBlock::Audio(audio) => output.with_audio(audio.mime_type, bytes(audio.data)?),
            ContentBlock::ResourceLink(link) => output.with_link(link.uri, link.name),
            ContentBlock::Resource(embedded) => match embedded.resource {
                ResourceContents::TextResourceContents { uri, mime_type, text, .. } => {
                    output.with_resource(uri, mime_type.as_deref().unwrap_or("text/plain"), text)
                }
                ResourceContents::BlobResourceContents { uri, mime_type, blob, .. } => {
                    output.with_blob(uri, mime_type.as_deref().unwrap_or("application/octet-stream"), bytes(blob)?)
                }
                _ => output.with_text("[a resource of an unknown kind]"),
            },
            _ => output.with_text("[content of an unknown kind]"),
        };
    }
    if let Some(value) = result.structured_content {
        if output.content().is_empty() {
            output = output.with_text(value.to_string());
        }
        output = output.with_value(value);
    }
    Ok(if result.is_error == Some(true) { output.with_failure(Failure::Failed) } else { output })
}
