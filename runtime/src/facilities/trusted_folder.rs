//! Whether an agent's folder is still as it was trusted.

use std::path::{Path, PathBuf};

use serde_json::Value;

use helve_core::agent::{AgentCore, Linked};
use helve_core::settings::{Document, SettingsError, file_of, marked};

/// Why a folder that was trusted can't be read again.
#[derive(Debug, thiserror::Error)]
pub(super) enum TrustError {
    #[error(transparent)]
    Unreadable(#[from] SettingsError),
    #[error(
        "the programs or providers in {} have changed; look them over, run `trust` and start the agent again",
        folder.display()
    )]
    Changed { folder: PathBuf },
}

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
            commands.extend(found.iter().map(|command| format!("{} = {}", command.place, command.value)));
        }
    }
    commands
}

/// A `git pull` can change the programs of a found folder under a running agent.
pub(super) fn check_trust(agent: &AgentCore) -> Result<(), TrustError> {
    let Some(folder) = agent.options.folder.as_ref().filter(|_| agent.options.needs_trust) else { return Ok(()) };
    if crate::trust::is_trusted(folder, &configured_commands(&agent.linked, folder)).unwrap_or(false) {
        return Ok(());
    }
    // A file that doesn't parse also counts as changed, and then its fault is the thing to tell.
    let configs = agent.linked.declared.iter().map(|declared| file_of(&declared.name, "config"));
    for file in ["agent.json", "capabilities.json", "mcp.json"].map(String::from).into_iter().chain(configs) {
        agent.options.document(&file, None, &agent.limits)?;
    }
    Err(TrustError::Changed { folder: folder.clone() })
}
