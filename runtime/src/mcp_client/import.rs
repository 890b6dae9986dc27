//! A server's tools, as ours.

use std::collections::HashSet;
use std::sync::Arc;

use helve::catalog::McpServer;
use helve::{BoxFuture, Call, Output, ToolDefinition};
use helve_core::agent::{ImportedTool, imported_names};
use helve_core::schema::{Checker, SchemaError};
use helve_core::text::{printable, shortened};
use serde_json::Value;

use super::asked::Asked;
use super::patterns;

/// Asks the server, connecting first if need be.
pub(super) type Forward = Arc<dyn Fn(Asked, Call) -> BoxFuture<'static, helve::Result<Output>> + Send + Sync>;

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
    for pattern in patterns::remove_unusable(&mut schema) {
        let what = format!("`{own_name}` of the MCP server `{}`: {pattern}", server.name());
        tracing::warn!("a pattern can't be checked here, in the tool {}", printable(&shortened(&what, 400)));
    }
    let title = entry["title"].as_str().or(entry["annotations"]["title"].as_str());
    let description = entry["description"].as_str().or(title).unwrap_or(&own_name).to_owned();
    let name = imported_names::imported(server.name(), &own_name);
    let run = move |args, call| forward(Asked::Tool { name: own_name.to_string(), args }, call);
    let mut tool = ToolDefinition::raw(name, description, schema.into(), run).with_deferred(server.is_deferred());
    if let Some(title) = title {
        tool = tool.with_title(title);
    }
    if let Some(timeout) = server.call_timeout().or(server.timeout()) {
        tool = tool.with_timeout(timeout);
    }
    if entry["outputSchema"].is_object() {
        tool = tool.with_output_schema(entry["outputSchema"].clone());
    }
    Checker::of(&tool).map_err(|reason| Unusable::WrongSchema(reason.clone()))?;
    Ok(tool)
}
