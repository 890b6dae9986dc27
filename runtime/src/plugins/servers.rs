//! The agent's own `mcp.json`, in the forms that other MCP clients write.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use helve::catalog::{McpServer, OAuthClient};
use helve_core::settings::{Document, UnknownKeys};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::error::{EntryError, Note, ServerError};
use super::plugin::Found;
use crate::variables::{expand, substitute};

/// Looks a variable up, also one that the host has taken out of the process's environment.
pub(super) type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Where clients keep their servers. The first that a file has is read.
const LISTS: [&[&str]; 5] = [&["mcpServers"], &["servers"], &["mcp", "servers"], &["mcp", "mcpServers"], &["mcp"]];

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    #[serde(rename = "type")]
    transport: Option<String>,
    /// A program, or a list of it and its arguments.
    command: Option<Value>,
    args: Vec<Value>,
    env: BTreeMap<String, Value>,
    environment: BTreeMap<String, Value>,
    cwd: Option<String>,
    url: Option<String>,
    server_url: Option<String>,
    http_url: Option<String>,
    headers: BTreeMap<String, Value>,
    timeout: Option<Value>,
    call_timeout: Option<Value>,
    /// Other clients also write `false` here.
    oauth: Value,
    defer: bool,
    disabled: bool,
    enabled: Option<bool>,
    trust_hints: bool,
}

/// The servers that a file lists, and what was skipped or ignored in it.
pub(crate) fn servers_in(file: &Document, working_dir: &Path, env: Environment<'_>) -> Found<McpServer> {
    let env = &|name: &str| env(name).or_else(|| editor_variable(name, working_dir));
    let at = |keys: &[&str]| keys.iter().try_fold(file.value(), |value, key| value.get(key));
    let keys = LISTS.into_iter().find(|keys| at(keys).is_some()).unwrap_or(LISTS[0]);
    let list: Vec<String> = keys.iter().map(|&key| key.into()).collect();
    let Some(entries) = at(keys).and_then(Value::as_object) else {
        let is_empty = file.value().as_object().is_some_and(|fields| fields.is_empty());
        return if is_empty { Found::nothing() } else { Found::only(Note::NoServerList { place: file.locate(&list) }) };
    };
    let mut found = Found::nothing();
    for name in entries.keys() {
        let path = [list.as_slice(), std::slice::from_ref(name)].concat();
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

/// The variables that editors offer in this file.
fn editor_variable(name: &str, working_dir: &Path) -> Option<String> {
    let path = match name {
        "workspaceFolder" | "workspaceRoot" => working_dir.to_owned(),
        "workspaceFolderBasename" => working_dir.file_name()?.into(),
        "userHome" => dirs::home_dir()?,
        "pathSeparator" => std::path::MAIN_SEPARATOR_STR.into(),
        _ => return None,
    };
    Some(path.to_string_lossy().into_owned())
}

/// Fills in variables. What an editor would ask the person for, or look up in itself, is an error.
fn filled(text: &str, env: Environment<'_>) -> Result<String, ServerError> {
    substitute(text, |placeholder| match placeholder.split_once(':') {
        Some(("input" | "config" | "command", name)) if !name.starts_with('-') => {
            Err(ServerError::NeedsValue(placeholder.into()))
        }
        _ => Ok(None),
    })?;
    Ok(expand(text, env)?)
}

impl Entry {
    fn server(self, name: &str, env: Environment<'_>) -> Result<McpServer, ServerError> {
        let enabled = self.enabled.unwrap_or(true) && !self.disabled;
        let transport = self.transport.as_ref().map(|transport| transport.trim().to_lowercase());
        let text = |text: &str| match transport.as_deref() {
            // A server that is switched off needn't have its variables set.
            _ if !enabled => Ok(text.to_owned()),
            // The client that has these two types writes `{env:NAME}`.
            Some("local" | "remote") => filled(&text.replace("${env:", "{env:").replace("{env:", "${env:"), env),
            _ => filled(text, env),
        };
        let word = |value: &Value| match value {
            Value::String(word) => text(word),
            Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
            _ => Err(ServerError::NotText),
        };
        let pairs = |map: &BTreeMap<String, Value>| -> Result<Vec<_>, ServerError> {
            map.iter().map(|(key, value)| Ok((key.clone(), word(value)?))).collect()
        };
        let command = match &self.command {
            Some(Value::Array(words)) => words.as_slice(),
            program => program.as_slice(),
        };
        let url = self.url.as_ref().or(self.server_url.as_ref()).or(self.http_url.as_ref());
        let mut server = match (transport.as_deref(), command, url) {
            (Some("sse"), ..) => return Err(ServerError::Sse),
            (None | Some("stdio" | "local"), [Value::String(program), args @ ..], None) if !program.is_empty() => {
                McpServer::stdio(name, text(program)?)
                    .with_args(args.iter().chain(&self.args).map(word).collect::<Result<Vec<_>, _>>()?)
                    .with_env([pairs(&self.environment)?, pairs(&self.env)?].concat())
            }
            (None | Some("http" | "streamable-http" | "streamablehttp" | "remote"), [], Some(url)) => {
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
        if let Some(timeout) = &self.call_timeout {
            server = server.with_call_timeout(duration(timeout).ok_or(ServerError::Timeout)?);
        }
        let server = server.with_oauth(oauth_client(&self.oauth, word)?).with_deferred(self.defer);
        Ok(server.with_enabled(enabled).with_trust_hints(self.trust_hints))
    }
}

/// `word` reads one value, and fills in its variables.
fn oauth_client(
    entry: &Value,
    word: impl Fn(&Value) -> Result<String, ServerError>,
) -> Result<OAuthClient, ServerError> {
    let read = |key: &str| entry.get(key).filter(|value| !value.is_null()).map(&word).transpose();
    let mut client = OAuthClient::default();
    if let Some(id) = read("clientId")? {
        client = client.with_id(id);
    }
    if let Some(secret) = read("clientSecret")? {
        client = client.with_secret(secret);
    }
    if let Some(url) = read("clientMetadataUrl")? {
        client = client.with_metadata_url(url);
    }
    if let Some(port) = read("callbackPort")? {
        client = client.with_callback_port(port.trim().parse().map_err(|_| ServerError::CallbackPort)?);
    }
    let scopes = match entry.get("scopes").or(entry.get("scope")).unwrap_or(&Value::Null) {
        Value::Null => Vec::new(),
        Value::Array(scopes) => scopes.iter().map(&word).collect::<Result<_, _>>()?,
        text => vec![word(text)?],
    };
    Ok(client.with_scopes(scopes.iter().flat_map(|scopes| scopes.split_whitespace())))
}

/// Some clients count a bare number in seconds and others in milliseconds. Its size tells which.
fn duration(value: &Value) -> Option<Duration> {
    let time = match value.as_f64() {
        Some(count) => Duration::try_from_secs_f64(if count < 1000.0 { count } else { count / 1000.0 }).ok()?,
        None => humantime::parse_duration(value.as_str()?).ok()?,
    };
    (!time.is_zero()).then_some(time)
}
