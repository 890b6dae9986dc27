//! A plugin's `mcp.json`, which the format defines more strictly than clients do their own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use helve::catalog::McpServer;
use helve_core::disk::create_private_dir;
use helve_core::launching::plain_text;
use helve_core::settings::{Decoded, Document, UnknownKeys};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use super::confined::{PathError, inside};
use super::error::{EntryError, Note, PluginError, SERVERS_SCHEMA, ServerError};
use super::plugin::Found;
use crate::variables::substitute;

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "`type` is read before the entry is decoded")]
struct Local {
    r#type: String,
    command: String,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    cwd: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "`type` is read before the entry is decoded")]
struct Remote {
    r#type: String,
    url: String,
    #[serde(default)]
    headers: BTreeMap<String, String>,
}

/// Fails if none of the servers can be used.
pub(super) fn servers(file: &Document, root: &Path, data: &Path) -> Result<Found<McpServer>, PluginError> {
    let top = file.value();
    let is_exact = top["$schema"] == SERVERS_SCHEMA && top.as_object().is_some_and(|fields| fields.len() == 2);
    let Some(entries) = top["mcpServers"].as_object().filter(|_| is_exact) else {
        return Err(PluginError::ServerList { place: file.locate(&[]) });
    };
    let mut found = Found::nothing();
    for name in entries.keys() {
        match server(file, name, root, data) {
            Ok(server) => found.items.push(server),
            Err(reason) => found.notes.push(Note::SkippedServer { name: name.clone(), reason }),
        }
    }
    Ok(found)
}

fn server(file: &Document, name: &str, root: &Path, data: &Path) -> Result<McpServer, EntryError> {
    let path = ["mcpServers".into(), name.into()];
    let server = match file.value()["mcpServers"][name]["type"].as_str() {
        Some("stdio") => closed::<Local>(file, &path)?.server(name, root, data),
        Some("streamable-http") => closed::<Remote>(file, &path)?.server(name),
        Some("sse") => Err(ServerError::Sse),
        _ => Err(ServerError::Transport),
    };
    server.map_err(|source| EntryError::Server { place: file.locate(&path), source })
}

/// In this file an unknown key makes its entry invalid.
fn closed<T: DeserializeOwned + JsonSchema>(file: &Document, path: &[String]) -> Result<T, EntryError> {
    let Decoded { value, unknown_keys } = file.decode_at(path, UnknownKeys::NotAllowed)?;
    match unknown_keys.into_iter().next() {
        Some(key) => Err(EntryError::UnknownKey(key)),
        None => Ok(value),
    }
}

impl Local {
    fn server(self, name: &str, root: &Path, data: &Path) -> Result<McpServer, ServerError> {
        let data = helve_core::files::resolve(data).map_err(PathError::at(data))?;
        let own = [("PLUGIN_ROOT".to_owned(), plain_text(root)), ("PLUGIN_DATA".to_owned(), plain_text(&data))];
        let value_of = |wanted: &str| own.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.clone());
        let expand = |word: &str| substitute::<ServerError>(word, |name| Ok(value_of(name)));
        if own.iter().any(|(name, _)| self.env.contains_key(name)) {
            return Err(ServerError::ReservedVariable);
        }
        let command = match self.command.as_str() {
            bundled if bundled.starts_with("./") => plain_text(&inside(root, &root.join(bundled))?),
            bare if !bare.is_empty() && !bare.contains(['/', '\\', ' ']) => bare.into(),
            _ => return Err(ServerError::Command),
        };
        let cwd = self.cwd.as_deref().unwrap_or("./");
        let base = match cwd.split('/').next() {
            Some("${PLUGIN_ROOT}") => root,
            Some("${PLUGIN_DATA}") => &data,
            _ if cwd.starts_with("./") => root,
            _ => return Err(ServerError::WorkingFolder),
        };
        let cwd: PathBuf = inside(base, &base.join(expand(cwd)?))?;
        let needed = if base == data { &cwd } else { &data };
        create_private_dir(needed).map_err(PathError::at(needed))?;

        let args = self.args.iter().map(|arg| expand(arg)).collect::<Result<Vec<_>, _>>()?;
        let env = self.env.iter().map(|(key, value)| Ok((key.clone(), expand(value)?)));
        let env = env.chain(own.iter().cloned().map(Ok)).collect::<Result<Vec<_>, ServerError>>()?;
        Ok(McpServer::stdio(name, command).with_args(args).with_env(env).with_cwd(cwd))
    }
}

impl Remote {
    fn server(self, name: &str) -> Result<McpServer, ServerError> {
        let url = Url::parse(&self.url)?;
        if url.scheme() != "https" && !(url.scheme() == "http" && crate::address::is_local(&url)) {
            return Err(ServerError::InsecureUrl);
        }
        if !url.username().is_empty() || url.password().is_some() || url.fragment().is_some() {
            return Err(ServerError::UrlParts);
        }
        let mut seen = BTreeSet::new();
        for (header, value) in &self.headers {
            let is_token = header.bytes().all(|it| it.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&it));
            let is_text = !value.contains(|c: char| c.is_control() && c != '\t');
            if header.is_empty() || !is_token || !is_text || !seen.insert(header.to_lowercase()) {
                return Err(ServerError::Headers);
            }
        }
        Ok(McpServer::http(name, self.url).with_headers(self.headers))
    }
}
