//! The agent's own `mcp.json`, in the forms that other MCP clients write.

use std::collections::BTreeMap;
use std::time::Duration;

use helve::catalog::McpServer;
use helve_core::settings::{Document, UnknownKeys};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::error::{EntryError, Note, ServerError};
use super::plugin::Found;
use crate::variables::expand;

/// Looks a variable up, also one that the host has taken out of the process's environment.
type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    #[serde(rename = "type")]
    transport: Option<String>,
    command: Option<String>,
    args: Vec<Value>,
    env: BTreeMap<String, Value>,
    cwd: Option<String>,
    url: Option<String>,
    headers: BTreeMap<String, Value>,
    timeout: Option<Value>,
    disabled: bool,
    enabled: Option<bool>,
    trust_hints: bool,
}

/// The servers that a file lists, and what was skipped or ignored in it.
pub(crate) fn servers_in(file: &Document, env: Environment<'_>) -> Found<McpServer> {
    let list = if file.value().get("mcpServers").is_none() && file.value().get("servers").is_some() {
        "servers"
    } else {
        "mcpServers"
    };
    let Some(entries) = file.value()[list].as_object() else {
        let is_empty = file.value().as_object().is_some_and(|fields| fields.is_empty());
        return if is_empty {
            Found::nothing()
        } else {
            Found::only(Note::NoServerList { place: file.locate(&[list.into()]) })
        };
    };
    let mut found = Found::nothing();
    for name in entries.keys() {
        let path = [list.into(), name.clone()];
        let read = match file.decode_at::<Entry>(&path, UnknownKeys::Ignored) {
            Ok(entry) => {
                found.notes.extend(entry.unknown_keys.into_iter().map(Note::UnknownKey));
                entry.value.server(name, env).map_err(|source| EntryError::Server { place: file.locate(&path), source })
            }
            Err(error) => Err(error.into()),
        };
        match read {
            Ok(server) => found.items.push(server),
            Err(reason) => found.notes.push(Note::SkippedServer { name: name.clone(), reason }),
        }
    }
    found
}

impl Entry {
    fn server(self, name: &str, env: Environment<'_>) -> Result<McpServer, ServerError> {
        let enabled = self.enabled.unwrap_or(true) && !self.disabled;
        // A server that is switched off needn't have its variables set.
        let text =
            |text: &str| if enabled { expand(text, env).map_err(ServerError::from) } else { Ok(text.to_owned()) };
        let word = |value: &Value| match value {
            Value::String(word) => text(word),
            Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
            _ => Err(ServerError::NotText),
        };
        let pairs = |map: &BTreeMap<String, Value>| -> Result<Vec<_>, ServerError> {
            map.iter().map(|(key, value)| Ok((key.clone(), word(value)?))).collect()
        };
        let transport = self.transport.as_ref().map(|transport| transport.trim().to_lowercase());
        let mut server = match (transport.as_deref(), &self.command, &self.url) {
            (Some("sse"), ..) => return Err(ServerError::Sse),
            (None | Some("stdio"), Some(command), None) if !command.is_empty() => {
                McpServer::stdio(name, text(command)?)
                    .with_args(self.args.iter().map(word).collect::<Result<Vec<_>, _>>()?)
                    .with_env(pairs(&self.env)?)
            }
            (None | Some("http" | "streamable-http" | "streamablehttp"), None, Some(url)) => {
                McpServer::http(name, text(url)?).with_headers(pairs(&self.headers)?)
            }
            _ => return Err(ServerError::CommandOrUrl),
        };
        if let Some(cwd) = &self.cwd {
            server = server.with_cwd(text(cwd)?);
        }
        if let Some(timeout) = &self.timeout {
            server = server.with_timeout(duration(timeout).ok_or(ServerError::Timeout)?);
        }
        Ok(server.with_enabled(enabled).with_trust_hints(self.trust_hints))
    }
}

/// Some clients count a bare number in seconds and others in milliseconds. Its size tells which.
fn duration(value: &Value) -> Option<Duration> {
    let time = match value.as_f64() {
        Some(count) => Duration::try_from_secs_f64(if count < 1000.0 { count } else { count / 1000.0 }).ok()?,
        None => humantime::parse_duration(value.as_str()?).ok()?,
    };
    (!time.is_zero()).then_some(time)
}
