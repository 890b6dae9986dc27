//! A plugin on disk.

use std::path::{Path, PathBuf};

use helve::catalog::McpServer;
use helve_core::Limits;

use super::confined::PathError;
use super::error::{Note, PluginError};
use super::manifest::file_in;
use super::markdown_files::Plain;
use super::plugin::{Found, Plugin};
use super::skills::{Lapses, Reader};
use super::surroundings::Surroundings;
use super::{foreign, manifest, packaged};

/// The folders in a folder, by name, but for hidden ones.
pub(crate) fn folders_in(parent: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(parent).into_iter().flatten().flatten();
    let visible = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let mut folders: Vec<PathBuf> = visible.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    folders.sort();
    folders
}

pub(crate) fn load_folder(folder: &Path, around: &Surroundings<'_>) -> Result<Plugin, PluginError> {
    let (root, limits) = (folder.canonicalize().map_err(PathError::at(folder))?, around.limits);
    let other_layout = foreign::manifest_of(&root);
    let file = file_in(&root, other_layout.unwrap_or("plugin.json"), limits)?;
    let file = file.ok_or_else(|| PluginError::NoManifest { folder: folder.into() })?;
    if other_layout.is_some() {
        return foreign::load(&root, &file, around);
    }
    let mut plugin = manifest::read(&file)?;

    let mut skills = Found::nothing();
    Reader { root: Some(&root), lapses: Lapses::Skip, limits }.add_all(&root.join("skills"), &mut skills);
    plugin.skills = skills.items;
    plugin.notes.extend(skills.notes);

    plugin.plain = Plain::of_plugin(&root, limits);
    plugin.notes.append(&mut plugin.plain.notes);

    let servers = servers(&root, &around.data_root.join(&plugin.name), limits);
    let servers = servers.unwrap_or_else(|reason| Found::only(Note::SkippedServers(reason)));
    plugin.servers = servers.items;
    plugin.notes.extend(servers.notes);
    Ok(plugin)
}

fn servers(root: &Path, data: &Path, limits: &Limits) -> Result<Found<McpServer>, PluginError> {
    match file_in(root, "mcp.json", limits)? {
        Some(file) => packaged::servers(&file, root, data),
        None => Ok(Found::nothing()),
    }
}
