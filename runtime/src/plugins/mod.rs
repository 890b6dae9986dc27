//! Skills in the Agent Skills format, plugins in the Agent Plugins 1.0 format, and `mcp.json`.

mod embedded;
mod manifest;
mod packaged;
mod servers;
mod skills;

use std::path::{Path, PathBuf};

use helve::__private::PluginSource;
use helve_core::agent::FoundPlugin;
pub(crate) use servers::{servers_in, skips_server};
pub(crate) use skills::{parse_skill, skills_in};

use helve_core::Limits;
use helve_core::settings::Document;

/// Reads a plugin. Its servers keep their data in a folder of its name under `data_root`.
pub(crate) fn load(source: &PluginSource, data_root: &Path, limits: &Limits) -> Result<FoundPlugin, String> {
    match source {
        PluginSource::Folder(folder) => load_folder(folder, data_root, limits),
        PluginSource::Embedded(files) => embedded::load(files, data_root, limits),
    }
}

fn load_folder(folder: &Path, data_root: &Path, limits: &Limits) -> Result<FoundPlugin, String> {
    let root = folder.canonicalize().map_err(|error| format!("{}: {error}", folder.display()))?;
    let read = |name: &str| inside(&root, &root.join(name)).and_then(|_| Document::read(&root.join(name), limits));
    let missing = || format!("{}: a plugin needs a plugin.json", folder.display());
    let mut found = manifest::read(&read("plugin.json")?.ok_or_else(missing)?)?;

    let (skills, skipped) = skills::discover(&root.join("skills"), Some(&root), limits);
    found.skills = skills;
    found.skipped.extend(skipped);

    let data = data_root.join(&found.name);
    match read("mcp.json").and_then(|file| file.map(|file| packaged::servers(&file, &root, &data)).transpose()) {
        Ok(Some((servers, skipped))) => {
            found.servers = servers;
            found.skipped.extend(skipped);
        }
        Ok(None) => {}
        Err(why) => found.skipped.push(format!("its MCP servers are skipped: {why}")),
    }
    Ok(found)
}

/// Where a path leads, provided that it stays in a folder that is already resolved.
fn inside(root: &Path, path: &Path) -> Result<PathBuf, String> {
    match helve_core::files::resolve(path) {
        Ok(target) if target.starts_with(root) => Ok(target),
        Ok(_) => Err(format!("{} leads out of {}", path.display(), root.display())),
        Err(error) => Err(format!("{}: {error}", path.display())),
    }
}
