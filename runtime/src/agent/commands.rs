use std::path::Path;

use serde_json::Value;

use super::Linked;
use crate::settings::{Document, file_of, marked};

/// The command lines that a folder's settings give to extensions, which trust in it has to cover.
pub(crate) fn configured_commands(linked: &Linked, folder: &Path) -> Vec<String> {
    let read = |file: &str| crate::trust::read_whole(&folder.join(file)).ok().flatten();
    let capabilities = read("capabilities.json");
    let mut commands = Vec::new();
    for declared in &linked.declared {
        let (name, schema) = (&*declared.name, declared.config_schema());
        let config = read(&file_of(name, "config"));
        let base = capabilities.as_ref().map(|file| &file.value()["extensions"][name]["config"]);
        for layer in base.into_iter().chain(config.as_ref().map(Document::value)) {
            let found = marked(name, &schema, layer, &|schema: &Value| schema["x-input"] == "command");
            commands.extend(found.iter().map(|(place, command)| format!("{place} = {command}")));
        }
    }
    commands
}
