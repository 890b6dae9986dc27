//! A plugin's `mcp.json`, which the format defines more strictly than clients do their own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use helve::catalog::McpServer;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use super::inside;
use super::servers::{NO_SSE, skipped, substitute};
use helve_core::disk::create_private_dir;
use helve_core::settings::Document;

const SCHEMA: &str = "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json";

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

/// The servers and those that were skipped, or why none can be used.
pub(super) fn servers(file: &Document, root: &Path, data: &Path) -> Result<(Vec<McpServer>, Vec<String>), String> {
    let top = file.value();
    let is_exact = top["$schema"] == SCHEMA && top.as_object().is_some_and(|fields| fields.len() == 2);
    let entries = top["mcpServers"].as_object().filter(|_| is_exact).ok_or_else(|| {
        format!("{}: expected `\"$schema\": \"{SCHEMA}\"`, `mcpServers` and no other key", file.locate(&[]))
    })?;
    let (mut servers, mut left_out) = (Vec::new(), Vec::new());
    for (name, entry) in entries {
        let path = ["mcpServers".into(), name.clone()];
        let placed = |why: String| format!("{}: {why}", file.locate(&path));
        let server = match entry["type"].as_str() {
            Some("stdio") => closed::<Local>(file, &path).and_then(|it| it.server(name, root, data).map_err(placed)),
            Some("streamable-http") => closed::<Remote>(file, &path).and_then(|it| it.server(name).map_err(placed)),
            Some("sse") => Err(placed(NO_SSE.into())),
            _ => Err(placed("`type`: expected \"stdio\" or \"streamable-http\"".into())),
        };
        match server {
            Ok(server) => servers.push(server),
            Err(why) => left_out.push(skipped(name, &why)),
        }
    }
    Ok((servers, left_out))
}

/// In this file an unknown key makes its entry invalid.
fn closed<T: DeserializeOwned + JsonSchema>(file: &Document, path: &[String]) -> Result<T, String> {
    let (entry, unknown) = file.decode_closed(path)?;
    unknown.into_iter().next().map_or(Ok(entry), Err)
}

impl Local {
    fn server(self, name: &str, root: &Path, data: &Path) -> Result<McpServer, String> {
        let data = helve_core::files::resolve(data).map_err(|error| format!("{}: {error}", data.display()))?;
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let own = [("PLUGIN_ROOT".to_owned(), text(root)), ("PLUGIN_DATA".to_owned(), text(&data))];
        let expand =
            |word: &str| substitute(word, |name| Ok(own.iter().find(|it| it.0 == name).map(|it| it.1.clone())));
        if own.iter().any(|(name, _)| self.env.contains_key(name)) {
            return Err("`env` may not set PLUGIN_ROOT or PLUGIN_DATA".into());
        }
        let command = match self.command.as_str() {
            bundled if bundled.starts_with("./") => text(&inside(root, &root.join(bundled))?),
            bare if !bare.is_empty() && !bare.contains(['/', '\\', ' ']) => bare.into(),
            _ => return Err("`command`: expected one program, by its bare name or a path that starts with ./".into()),
        };
        let cwd = self.cwd.as_deref().unwrap_or("./");
        let base = match cwd.split('/').next() {
            Some("${PLUGIN_ROOT}") => root,
            Some("${PLUGIN_DATA}") => &data,
            _ if cwd.starts_with("./") => root,
            _ => return Err("`cwd`: expected a path that starts with ./, ${PLUGIN_ROOT} or ${PLUGIN_DATA}".into()),
        };
        let cwd: PathBuf = inside(base, &base.join(expand(cwd)?))?;
        let needed = if base == data { &cwd } else { &data };
        create_private_dir(needed).map_err(|error| format!("{}: {error}", needed.display()))?;

        let args = self.args.iter().map(|arg| expand(arg)).collect::<Result<Vec<_>, _>>()?;
        let env = self.env.iter().map(|(key, value)| Ok((key.clone(), expand(value)?)));
        let env = env.chain(own.iter().cloned().map(Ok)).collect::<Result<Vec<_>, String>>()?;
        Ok(McpServer::stdio(name, command).with_args(args).with_env(env).with_cwd(cwd))
    }
}

impl Remote {
    fn server(self, name: &str) -> Result<McpServer, String> {
        let url = Url::parse(&self.url).map_err(|error| format!("`url`: {error}"))?;

        if url.scheme() != "https" && !(url.scheme() == "http" && crate::address::is_local(&url)) {
            return Err("`url`: expected https, or http to this machine".into());
        }
        if !url.username().is_empty() || url.password().is_some() || url.fragment().is_some() {
            return Err("`url`: expected no user, password or fragment".into());
        }
        let mut seen = BTreeSet::new();
        for (header, value) in &self.headers {
            let is_token = header.bytes().all(|it| it.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&it));
            let is_text = !value.contains(|c: char| c.is_control() && c != '\t');
            if header.is_empty() || !is_token || !is_text || !seen.insert(header.to_lowercase()) {
                return Err("`headers`: expected valid HTTP headers, each of them once".into());
            }
        }
        Ok(McpServer::http(name, self.url).with_headers(self.headers))
    }
}
