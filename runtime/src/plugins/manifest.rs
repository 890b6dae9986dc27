//! `plugin.json`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::FoundPlugin;
use helve_core::settings::Document;

const SCHEMA: &str = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json";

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
pub(super) fn read(file: &Document) -> Result<FoundPlugin, String> {
    let at = |key: &str| file.locate(&[key.into()]);
    if file.value()["$schema"] != SCHEMA {
        return Err(format!("{}: `$schema`: expected \"{SCHEMA}\", the only version that is supported", at("$schema")));
    }
    let (manifest, mut skipped) = file.decode::<Manifest>()?;
    if !is_name(&manifest.name) {
        let rule = "1 to 64 of a-z, 0-9, `-` and `.`, with a letter or digit at each end and no `--` or `..`";
        return Err(format!("{}: `name`: expected {rule}", at("name")));
    }
    if manifest.author.iter().flatten().any(|(key, _)| !["name", "email", "url"].contains(&key.as_str())) {
        return Err(format!("{}: `author`: expected only `name`, `email` and `url`", at("author")));
    }
    if manifest.extensions.is_some_and(|extensions| !extensions.is_object()) {
        skipped.push(format!("{}: `extensions` is not an object, and is ignored", at("extensions")));
    }
    Ok(FoundPlugin { name: manifest.name, skills: Vec::new(), servers: Vec::new(), skipped })
}

fn is_name(name: &str) -> bool {
    let is_plain = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'));
    let ends_well = name.trim_matches(['-', '.']) == name;
    is_plain && ends_well && (1..=64).contains(&name.len()) && !name.contains("--") && !name.contains("..")
}
