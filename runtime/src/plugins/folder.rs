//! A plugin on disk.

use std::path::Path;

use helve::catalog::McpServer;
use helve_core::Limits;
use helve_core::settings::Document;

use super::confined::{PathError, inside};
use super::error::{Note, PluginError};
use super::plugin::{Found, Plugin};
use super::{manifest, packaged, skills};

/// Reads a plugin. Its servers keep their data in a folder of its name under `data_root`.
pub(crate) fn load_folder(folder: &Path, data_root: &Path, limits: &Limits) -> Result<Plugin, PluginError> {
    let root = folder.canonicalize().map_err(PathError::at(folder))?;
    let file = read(&root, "plugin.json", limits)?.ok_or_else(|| PluginError::NoManifest { folder: folder.into() })?;
    let mut plugin = manifest::read(&file)?;

    let skills = skills::discover(&root.join("skills"), Some(&root), limits);
    plugin.skills = skills.items;
    plugin.notes.extend(skills.notes);

    let servers = servers(&root, &data_root.join(&plugin.name), limits);
    let servers = servers.unwrap_or_else(|reason| Found::only(Note::SkippedServers(reason)));
    plugin.servers = servers.items;
    plugin.notes.extend(servers.notes);
    Ok(plugin)
}

fn servers(root: &Path, data: &Path, limits: &Limits) -> Result<Found<McpServer>, PluginError> {
    match read(root, "mcp.json", limits)? {
        Some(file) => packaged::servers(&file, root, data),
        None => Ok(Found::nothing()),
    }
}

fn read(root: &Path, name: &str, limits: &Limits) -> Result<Option<Document>, PluginError> {
    let path = root.join(name);
    inside(root, &path)?;
    Ok(Document::read(&path, limits)?)
}
