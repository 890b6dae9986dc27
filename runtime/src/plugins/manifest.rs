//! `plugin.json`.

use std::path::Path;

use helve_core::Limits;
use helve_core::settings::{Decoded, Document};
use schemars::JsonSchema;
use serde::Deserialize;

use super::confined::inside;
use super::error::{MANIFEST_SCHEMA, Note, PluginError};
use super::markdown_files::Plain;
use super::plugin::Plugin;

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the format has us check the types of fields that we don't use")]
struct Manifest {
    name: String,
    version: Option<String>,
    description: Option<String>,
    author: Option<std::collections::BTreeMap<String, String>>,
    homepage: Option<String>,
    repository: Option<String>,
    license: Option<String>,
    keywords: Option<Vec<String>>,
    extensions: Option<serde_json::Value>,
}

/// The plugin with nothing in it yet, or why the whole of it is refused.
pub(super) fn read(file: &Document) -> Result<Plugin, PluginError> {
    let at = |key: &str| file.locate(&[key.into()]);
    if file.value()["$schema"] != MANIFEST_SCHEMA {
        return Err(PluginError::Version { place: at("$schema") });
    }
    let Decoded { value: manifest, unknown_keys } = file.decode::<Manifest>()?;
    if !is_name(&manifest.name) {
        return Err(PluginError::Name { place: at("name") });
    }
    if manifest.author.iter().flatten().any(|(key, _)| !["name", "email", "url"].contains(&key.as_str())) {
        return Err(PluginError::Author { place: at("author") });
    }
    let mut notes: Vec<Note> = unknown_keys.into_iter().map(Note::UnknownKey).collect();
    if manifest.extensions.is_some_and(|extensions| !extensions.is_object()) {
        notes.push(Note::ExtensionsIgnored { place: at("extensions") });
    }
    Ok(Plugin { name: manifest.name, skills: Vec::new(), servers: Vec::new(), plain: Plain::default(), notes })
}

fn is_name(name: &str) -> bool {
    let is_plain = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'));
    let ends_well = name.trim_matches(['-', '.']) == name;
    is_plain && ends_well && (1..=64).contains(&name.len()) && !name.contains("--") && !name.contains("..")
}

/// Reads a JSON file of a plugin, unless it leads out of that.
pub(super) fn file_in(root: &Path, name: &str, limits: &Limits) -> Result<Option<Document>, PluginError> {
    let path = root.join(name);
    inside(root, &path)?;
    Ok(Document::read(&path, limits)?)
}
