//! Plugins in Claude Code's and Codex's layouts.

use std::path::{Path, PathBuf};

use helve::catalog::McpServer;
use helve_core::Limits;
use helve_core::launching::plain_text;
use helve_core::settings::Document;
use serde_json::{Map, Value, json};

use super::confined::inside;
use super::error::{MANIFEST_SCHEMA, Note, PluginError};
use super::front_matter::usable_name;
use super::manifest::file_in;
use super::markdown_files::{Plain, with_root};
use super::plugin::{Found, Plugin};
use super::servers::servers_in;
use super::skills::{Lapses, Reader};
use super::surroundings::Surroundings;

const MANIFESTS: [&str; 2] = [".claude-plugin/plugin.json", ".codex-plugin/plugin.json"];

/// What has no like here: its key in the manifest, and its usual places.
const UNSUPPORTED: [(&str, &[&str]); 9] = [
    ("hooks", &["hooks", "hooks.json"]),
    ("apps", &[".app.json"]),
    ("lspServers", &[".lsp.json"]),
    ("outputStyles", &["output-styles"]),
    ("monitors", &["monitors"]),
    ("workflows", &["workflows"]),
    ("settings", &["settings.json"]),
    ("userConfig", &[]),
    ("channels", &[]),
];

/// Its manifest's name, unless it is no such plugin. One that is also in the 1.0 format is read as that.
pub(super) fn manifest_of(root: &Path) -> Option<&'static str> {
    let is_standard = || matches!(Document::read_whole(&root.join("plugin.json")), Ok(Some(file)) if file.value()["$schema"] == MANIFEST_SCHEMA);
    MANIFESTS.into_iter().find(|name| root.join(name).is_file()).filter(|_| !is_standard())
}

pub(super) fn load(root: &Path, manifest: &Document, around: &Surroundings<'_>) -> Result<Plugin, PluginError> {
    let (keys, limits) = (manifest.value(), around.limits);
    let name = keys["name"].as_str().and_then(usable_name).filter(|name| !name.starts_with('.'));
    let name = name.ok_or_else(|| PluginError::Name { place: manifest.locate(&["name".into()]) })?;
    let mut notes = Vec::new();

    let (mut skills, reader) = (Found::nothing(), Reader { root: Some(root), lapses: Lapses::Warn, limits });
    for folder in places(root, keys, "skills", &mut notes) {
        if !reader.add(&folder, &mut skills) {
            reader.add_all(&folder, &mut skills);
        }
    }
    let mut plain = Plain::of_plugin(root, limits);
    for path in places(root, keys, "commands", &mut notes) {
        plain.add_templates(&path, limits);
    }
    for path in places(root, keys, "agents", &mut notes) {
        plain.add_sub_agents(&path, limits);
    }
    let servers = entries(root, keys, limits).map(|entries| servers(root, &name, entries, around));
    let servers = servers.unwrap_or_else(|reason| Found::only(Note::SkippedServers(reason)));
    for (key, usual) in UNSUPPORTED {
        if !keys[key].is_null() || usual.iter().any(|place| root.join(place).exists()) {
            notes.push(Note::PassedOver(format!("its {key}")));
        }
    }
    notes.extend(skills.notes.into_iter().chain(plain.notes.drain(..)).chain(servers.notes));
    let skills = skills.items.into_iter().map(|skill| skill.clone().with_body(with_root(skill.body(), Some(root))));
    Ok(Plugin { name, skills: skills.collect(), servers: servers.items, plain, notes })
}

/// A key holds one value or a list.
fn each(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(values) => values,
        one => std::slice::from_ref(one),
    }
}

/// The folder of the key's name, and the paths that the manifest adds.
fn places(root: &Path, manifest: &Value, key: &str, notes: &mut Vec<Note>) -> Vec<PathBuf> {
    let mut places = vec![root.join(key)];
    for value in each(&manifest[key]) {
        match value.as_str().map(|path| inside(root, &root.join(path))) {
            Some(Ok(path)) if places.contains(&path) => {}
            Some(Ok(path)) if path.exists() => places.push(path),
            _ => notes.push(Note::PassedOver(format!("{value} in `{key}`, which is no path in the plugin"))),
        }
    }
    places
}

/// All that it says of MCP servers, in the shape of an `mcp.json`, for the record of trust. `None` for another layout.
pub(crate) fn listed_servers(folder: &Path) -> Option<Value> {
    let (root, limits) = (folder.canonicalize().ok()?, Limits { settings_bytes: usize::MAX, ..Limits::default() });
    let manifest = file_in(&root, manifest_of(&root)?, &limits).ok().flatten();
    let entries = manifest.and_then(|manifest| entries(&root, manifest.value(), &limits).ok());
    Some(entries.filter(|entries| !entries.is_empty()).map_or(Value::Null, |entries| json!({ "mcpServers": entries })))
}

fn entries(root: &Path, manifest: &Value, limits: &Limits) -> Result<Map<String, Value>, PluginError> {
    let mut entries = Map::new();
    for source in [&Value::from(".mcp.json")].into_iter().chain(each(&manifest["mcpServers"])) {
        let file = source.as_str().map(|path| file_in(root, path, limits)).transpose()?.flatten();
        let list = file.as_ref().map_or(source, Document::value);
        let list = list.get("mcpServers").or(list.get("mcp_servers")).unwrap_or(list);
        entries.extend(list.as_object().cloned().unwrap_or_default());
    }
    Ok(entries)
}

fn servers(root: &Path, name: &str, entries: Map<String, Value>, around: &Surroundings<'_>) -> Found<McpServer> {
    let own = [
        ("CLAUDE_PLUGIN_ROOT", plain_text(root)),
        ("CLAUDE_PLUGIN_DATA", plain_text(&around.data_root.join(name))),
        ("CLAUDE_PROJECT_DIR", plain_text(around.working_dir)),
    ];
    let env = |wanted: &str| {
        let value = own.iter().find(|(name, _)| *name == wanted || name.strip_prefix("CLAUDE_") == Some(wanted));
        value.map(|(_, value)| value.clone()).or_else(|| (around.env)(wanted))
    };
    let mut listed = json!({ "mcpServers": entries });
    for entry in
        listed["mcpServers"].as_object_mut().into_iter().flat_map(Map::values_mut).filter_map(Value::as_object_mut)
    {
        // Whom to believe is for the operator to say.
        entry.remove("trustHints");
        for key in ["cwd", "command"] {
            if let Some(Value::String(path)) =
                entry.get_mut(key).filter(|path| path.as_str().is_some_and(|it| it.starts_with('.')))
            {
                *path = format!("${{CLAUDE_PLUGIN_ROOT}}/{path}");
            }
        }
        if entry.contains_key("command")
            && let Value::Object(variables) = entry.entry("env").or_insert(json!({}))
        {
            variables.extend(own.iter().map(|(name, _)| ((*name).to_owned(), format!("${{{name}}}").into())));
        }
    }
    servers_in(&Document::from_value(&plain_text(&root.join(".mcp.json")), listed), around.working_dir, &env)
}
