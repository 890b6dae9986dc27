//! What an agent finds on disk, beside extensions.

use std::collections::HashSet;
use std::path::PathBuf;

use helve::__private::PluginSource;
use helve::catalog::Origin;
use helve_core::agent::{AgentCore, AgentFiles, Discovered, Options, items_of};
use helve_core::settings::SettingsError;

use super::instruction_files;
use crate::dropped_in::places;
use crate::plugins::{self, Found, Note, Plain, Plugin, PluginError, Surroundings};

/// Where skills are kept for every agent to find, in a project and in the home folder.
pub(crate) const SHARED_SKILLS: &str = ".agents/skills";

/// Fails only on an `mcp.json` that can't be read, so that the servers in use can be kept.
pub(super) fn discover(agent: &AgentCore, files: &AgentFiles) -> Result<Discovered, SettingsError> {
    let mut found = Discovered::default();
    found.items.extend(items_of(Origin::Host, Vec::new(), agent.options.servers.clone()));
    note_extensions(agent, &mut found);
    add_plugins(agent, &mut found);
    add_shared_skills(agent, &mut found);
    instruction_files::add(agent, &files.agent.instruction_files, &mut found);
    let Some(folder) = &agent.options.folder else { return Ok(found) };
    let skills = plugins::skills_in(&folder.join("skills"), &agent.limits);
    let listed = agent.options.document("mcp.json", None, &agent.limits)?;
    let env = |name: &str| variable(agent, name);
    let servers =
        listed.map_or_else(Found::nothing, |file| plugins::servers_in(&file, &agent.options.working_dir, &env));
    let plain = Plain::of_agent(folder, &agent.limits);
    for notes in [&skills.notes, &servers.notes, &plain.notes] {
        warn(&mut found, "", notes);
    }
    found.items.extend(items_of(Origin::Settings, skills.items, servers.items));
    found.items.extend(plain.into_items(|_, own| own.to_owned()).into_iter().map(|item| (Origin::Settings, item)));
    Ok(found)
}

fn variable(agent: &AgentCore, name: &str) -> Option<String> {
    agent.linked.env(name).or_else(|| std::env::var(name).ok())
}

fn note_extensions(agent: &AgentCore, found: &mut Discovered) {
    let places::Found { places, warnings, fault, .. } = places::of(&agent.options);
    found.may_drop_in = !places.is_empty() || fault.is_some();
    found.warnings.extend(warnings);
    for place in places.iter().filter(|place| agent.linked.find(&place.name).is_ok()) {
        found
            .warnings
            .push(format!("the extension in {} is left out: a linked one has its name", place.folder.display()));
    }
}

fn add_plugins(agent: &AgentCore, found: &mut Discovered) {
    let mut taken: HashSet<(&str, String)> = HashSet::new();
    for folder in plugin_folders(&agent.options) {
        match load_plugin(agent, &PluginSource::Folder(folder.clone())) {
            Ok(plugin) if !taken.insert(("plugin", plugin.name.clone())) => {}
            Ok(Plugin { name, skills, servers, plain, notes }) => {
                warn(found, &format!("plugin `{name}`: "), &notes);
                let origin = Origin::Plugin(name.as_str().into());
                found.items.extend(items_of(origin.clone(), skills, servers));
                // Many plugins have a `review`.
                let name_for = |kind, own: &str| {
                    if taken.insert((kind, own.into())) { own.into() } else { format!("{name}:{own}") }
                };
                found.items.extend(plain.into_items(name_for).into_iter().map(|item| (origin.clone(), item)));
            }
            Err(why) => found.warnings.push(format!("the plugin in {} was skipped: {why}", folder.display())),
        }
    }
}

/// The user's, and then the project's, which may have come with a cloned repository.
fn add_shared_skills(agent: &AgentCore, found: &mut Discovered) {
    if !agent.options.user_plugins {
        return;
    }
    let mut folders = Vec::from_iter(dirs::home_dir().map(|home| home.join(SHARED_SKILLS)));
    let projects = agent.options.working_dir.join(SHARED_SKILLS);
    if projects.is_dir() && folders.iter().all(|users| users.canonicalize().ok() != projects.canonicalize().ok()) {
        if crate::trust::is_trusted(&projects, &[]).unwrap_or(false) {
            folders.push(projects);
        } else {
            found.warnings.push(format!(
                "the skills in {} are skipped, as it is not trusted; look them over and run `trust`",
                projects.display()
            ));
        }
    }
    for folder in folders {
        let skills = plugins::skills_in(&folder, &agent.limits);
        warn(found, "", &skills.notes);
        found.items.extend(items_of(Origin::Settings, skills.items, Vec::new()));
    }
}

/// What was passed over takes one line in all.
fn warn(found: &mut Discovered, prefix: &str, notes: &[Note]) {
    let mut passed_over: Vec<&str> = Vec::new();
    for note in notes {
        let warning = format!("{prefix}{note}");
        match note {
            Note::PassedOver(part) => passed_over.push(part),
            Note::SkippedServer { .. } => {
                found.skipped_servers.push(warning.clone());
                found.warnings.push(warning);
            }
            _ => found.warnings.push(warning),
        }
    }
    if !passed_over.is_empty() {
        found.warnings.push(format!("{prefix}{}", Note::PassedOver(passed_over.join("; "))));
    }
}

pub(super) fn load_plugin(agent: &AgentCore, source: &PluginSource) -> Result<Plugin, PluginError> {
    let data_root = &agent.folder.place("data/plugins").map_err(PluginError::NoDataFolder)?;
    let env = &|name: &str| variable(agent, name);
    let around = Surroundings { data_root, working_dir: &agent.options.working_dir, env, limits: &agent.limits };
    match source {
        PluginSource::Folder(folder) => plugins::load_folder(folder, &around),
        PluginSource::Embedded(files) => plugins::load_embedded(files, &around),
    }
}

/// The agent's, the user's, then those named by the host. The first of a name wins.
pub(crate) fn plugin_folders(options: &Options) -> Vec<PathBuf> {
    let users = dirs::config_dir().filter(|_| options.user_plugins).map(|config| config.join("helve"));
    let found = options.folder.iter().chain(&users).flat_map(|parent| plugins::folders_in(&parent.join("plugins")));
    found.chain(options.plugins.iter().cloned()).collect()
}
