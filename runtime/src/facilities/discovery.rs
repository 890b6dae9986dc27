//! The skills, MCP servers and plugins that an agent finds on disk.

use std::path::PathBuf;

use helve::__private::PluginSource;
use helve::catalog::Origin;
use helve_core::agent::{AgentCore, Discovered, items_of};
use helve_core::settings::SettingsError;

use crate::plugins::{self, Found, Note, Plugin, PluginError};

/// Fails only on an `mcp.json` that can't be read, so that the servers in use can be kept.
pub(super) fn discover(agent: &AgentCore) -> Result<Discovered, SettingsError> {
    let mut found = Discovered::default();
    found.items.extend(items_of(Origin::Host, Vec::new(), agent.options.servers.clone()));
    let mut names: Vec<String> = Vec::new();
    for folder in plugin_folders(agent) {
        match load_plugin(agent, &PluginSource::Folder(folder.clone())) {
            Ok(plugin) if names.contains(&plugin.name) => {}
            Ok(plugin) => {
                warn(&mut found, &format!("plugin `{}`: ", plugin.name), &plugin.notes);
                found.items.extend(items_of(
                    Origin::Plugin(plugin.name.as_str().into()),
                    plugin.skills,
                    plugin.servers,
                ));
                names.push(plugin.name);
            }
            Err(why) => found.warnings.push(format!("the plugin in {} was skipped: {why}", folder.display())),
        }
    }
    let Some(folder) = &agent.options.folder else { return Ok(found) };
    let skills = plugins::skills_in(&folder.join("skills"), &agent.limits);
    let listed = agent.options.document("mcp.json", None, &agent.limits)?;
    let env = |name: &str| agent.linked.env(name).or_else(|| std::env::var(name).ok());
    let servers =
        listed.map_or_else(Found::nothing, |file| plugins::servers_in(&file, &agent.options.working_dir, &env));
    found.items.extend(items_of(Origin::Settings, skills.items, servers.items));
    warn(&mut found, "", &skills.notes);
    warn(&mut found, "", &servers.notes);
    Ok(found)
}

fn warn(found: &mut Discovered, prefix: &str, notes: &[Note]) {
    for note in notes {
        let warning = format!("{prefix}{note}");
        if matches!(note, Note::SkippedServer { .. }) {
            found.skipped_servers.push(warning.clone());
        }
        found.warnings.push(warning);
    }
}

pub(super) fn load_plugin(agent: &AgentCore, source: &PluginSource) -> Result<Plugin, PluginError> {
    let data_root = agent.folder.place("data/plugins").map_err(PluginError::NoDataFolder)?;
    match source {
        PluginSource::Folder(folder) => plugins::load_folder(folder, &data_root, &agent.limits),
        PluginSource::Embedded(files) => plugins::load_embedded(files, &data_root, &agent.limits),
    }
}

/// The agent's, the user's, then those named by the host. The first of a name wins.
fn plugin_folders(agent: &AgentCore) -> Vec<PathBuf> {
    let users = dirs::config_dir().filter(|_| agent.options.user_plugins).map(|config| config.join("helve"));
    let mut folders = Vec::new();
    for parent in agent.options.folder.iter().chain(&users) {
        let entries = std::fs::read_dir(parent.join("plugins")).into_iter().flatten().flatten();
        let visible = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
        let mut inside: Vec<PathBuf> = visible.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
        inside.sort();
        folders.append(&mut inside);
    }
    folders.extend(agent.options.plugins.iter().cloned());
    folders
}
