//! A server's tools and results, as ours.

use std::collections::HashSet;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use helve::catalog::McpServer;
use helve::{Args, BoxFuture, Call, Failure, Output, ToolDefinition};
use helve_core::agent::{ImportedTool, imported_names};
use helve_core::schema::{Checker, SchemaError};
use helve_core::text::{printable, shortened};
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::Value;

use super::error::ServerError;

/// Calls the server's tool that has this name there.
pub(super) type Forward = Arc<dyn Fn(Arc<str>, Args, Call) -> BoxFuture<'static, helve::Result<Output>> + Send + Sync>;

/// Why a listed tool is skipped.
#[derive(Debug, thiserror::Error)]
enum Unusable {
    #[error("it has no name")]
    NoName,
    #[error("it is listed twice")]
    ListedTwice,
    #[error("it has no `inputSchema`")]
    NoSchema,
    #[error("its `inputSchema` doesn't describe an object")]
    NotAnObject,
    #[error("its `inputSchema` can't be used: {0}")]
    WrongSchema(#[source] SchemaError),
}

/// The usable tools of a list.
pub(super) fn tools(server: &McpServer, listed: Vec<Value>, forward: &Forward) -> Vec<ImportedTool> {
    let server_name: Arc<str> = server.name().into();
    let (mut tools, mut taken) = (Vec::new(), HashSet::new());
    for entry in listed {
        let reason = match tool(server, &entry, forward.clone()) {
            Ok(tool) if taken.insert(tool.name().to_owned()) => {
                let says_read_only = entry["annotations"]["readOnlyHint"] == true;
                tools.push(ImportedTool { server: server_name.clone(), tool, says_read_only });
                continue;
            }
            Ok(_) => Unusable::ListedTwice,
            Err(reason) => reason,
        };
        let what = format!("{} of the MCP server `{server_name}`: {reason}", entry["name"]);
        tracing::warn!("skipped the tool {}", printable(&shortened(&what, 400)));
    }
    tools
}

fn tool(server: &McpServer, entry: &Value, forward: Forward) -> Result<ToolDefinition, Unusable> {
    let own_name: Arc<str> = entry["name"].as_str().filter(|name| !name.is_empty()).ok_or(Unusable::NoName)?.into();
    let mut schema = entry["inputSchema"].as_object().cloned().ok_or(Unusable::NoSchema)?;
    if *schema.entry("type").or_insert("object".into()) != "object" {
        return Err(Unusable::NotAnObject);
    }
    let title = entry["title"].as_str().or(entry["annotations"]["title"].as_str());
    let description = entry["description"].as_str().or(title).unwrap_or(&own_name).to_owned();
    let name = imported_names::imported(server.name(), &own_name);
    let run = move |args, call| forward(own_name.clone(), args, call);
    let mut tool = ToolDefinition::raw(name, description, schema.into(), run);
    if let Some(title) = title {
        tool = tool.with_title(title);
    }
    if let Some(timeout) = server.timeout() {
        tool = tool.with_timeout(timeout);
    }
    if entry["outputSchema"].is_object() {
        tool = tool.with_output_schema(entry["outputSchema"].clone());
    }
    Checker::of(&tool).map_err(|reason| Unusable::WrongSchema(reason.clone()))?;
    Ok(tool)
}

pub(super) fn output(result: CallToolResult) -> Result<Output, ServerError> {
    let bytes = |data: String| BASE64_STANDARD.decode(data.replace(['\r', '\n'], ""));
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
