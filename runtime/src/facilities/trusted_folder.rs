//! Whether an agent's folder is still as it was trusted.

use std::path::{Path, PathBuf};

use serde_json::Value;

use helve_core::agent::{AgentCore, Linked, Options};
use helve_core::ids::sha256_hex;
use helve_core::settings::{Document, SettingsError, file_of, marked};

use crate::dropped_in::{places, sources};

/// Why a folder that was trusted can't be read again.
#[derive(Debug, thiserror::Error)]
pub(super) enum TrustError {
    #[error(transparent)]
    Unreadable(#[from] SettingsError),
    #[error(
        "the programs or providers in {} have changed; look them over and run `trust`",
        folder.display()
    )]
    Changed { folder: PathBuf },
}

/// What trust in a folder has to cover of extensions: those that it holds, and the command lines that it gives any.
///
/// `named` are the folders of `--extension`.
pub(crate) fn configured_commands(linked: &Linked, folder: &Path, named: &[PathBuf]) -> Vec<String> {
    let read = |file: &str| Document::read_whole(&folder.join(file)).ok().flatten();
    let capabilities = read("capabilities.json");
    let mut commands = Vec::new();
    for declared in &linked.declared {
        let (name, schema) = (&*declared.name, declared.config_schema());
        let config = read(&file_of(name, "config"));
        let base = capabilities.as_ref().map(|file| &file.value()["extensions"][name]["config"]);
        for layer in base.into_iter().chain(config.as_ref().map(Document::value)) {
            let found = marked(name, &schema, layer, &|schema: &Value| schema["x-input"] == "command");
            commands.extend(found.iter().map(|command| format!("{} = {}", command.place, command.value)));
        }
    }
    let own = Options { folder: Some(folder.into()), finds_extensions: true, ..Options::default() };
    for place in places::of(&own).places {
        commands.push(format!("the extension in {}, SHA-256 {}", place.folder.display(), sources::digest(&place)));
    }
    // Which of a dropped-in extension's settings are commands isn't known until it has run, so all of them count.
    let all = places::of(&Options { user_plugins: true, extensions: named.into(), ..own }).places;
    for name in all.iter().map(|place| &place.name).filter(|name| linked.find(name).is_err()) {
        let config = read(&file_of(name, "config"));
        let base = capabilities.as_ref().map(|file| &file.value()["extensions"][name]["config"]);
        for layer in base.into_iter().chain(config.as_ref().map(Document::value)).filter(|layer| !layer.is_null()) {
            let mut sorted = layer.clone();
            sorted.sort_all_objects();
            commands.push(format!("settings of `{name}`, SHA-256 {}", sha256_hex(sorted.to_string())));
        }
    }
    commands
}

/// A `git pull` can change the programs of a found folder under a running agent.
pub(super) fn check_trust(agent: &AgentCore) -> Result<(), TrustError> {
    let Some(folder) = agent.options.folder.as_ref().filter(|_| agent.options.needs_trust) else { return Ok(()) };
    if crate::trust::is_trusted(folder, &configured_commands(&agent.linked, folder, &agent.options.extensions))
        .unwrap_or(false)
    {
        return Ok(());
    }
    // A file that doesn't parse also counts as changed, and then its fault is the thing to tell.
    let configs = agent.linked.declared.iter().map(|declared| file_of(&declared.name, "config"));
    for file in ["agent.json", "capabilities.json", "mcp.json"].map(String::from).into_iter().chain(configs) {
        agent.options.document(&file, None, &agent.limits)?;
    }
    Err(TrustError::Changed { folder: folder.clone() })
}
