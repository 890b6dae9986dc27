//! A plugin that is compiled into the program.

use std::io;
use std::path::Path;

use helve::__private::EmbeddedFiles;
use helve::catalog::Skill;
use helve_core::disk::{create_private_dir, decode_text};
use helve_core::ids::sha256_hex;
use helve_core::settings::Document;

use super::confined::PathError;
use super::error::{EntryError, Note, PluginError, SkillError};
use super::folder::load_folder;
use super::plugin::Plugin;
use super::surroundings::Surroundings;
use super::{manifest, skills};

const MANIFEST: &str = "plugin.json";

pub(crate) fn load_embedded(files: EmbeddedFiles, around: &Surroundings<'_>) -> Result<Plugin, PluginError> {
    let (_, bytes) = files.iter().find(|(path, _)| *path == MANIFEST).ok_or(PluginError::NoEmbeddedManifest)?;
    let text = decode_text(bytes).map_err(PathError::at(Path::new(MANIFEST)))?;
    let mut found = manifest::read(&Document::parse(MANIFEST, &text)?)?;

    // Only skills that refer to no other file are read from memory.
    let needs_disk = |path: &str| {
        path == "mcp.json"
            || path.starts_with("prompts/")
            || path.starts_with("agents/")
            || (path.starts_with("skills/") && skill_folder(path).is_none())
    };
    if files.iter().any(|(path, _)| needs_disk(path)) {
        let digests: String = files.iter().map(|(path, bytes)| format!("{path}:{}", sha256_hex(bytes))).collect();
        let folder = around.data_root.join(".embedded").join(format!("{}-{}", found.name, &sha256_hex(digests)[..16]));
        unpack(files, &folder).map_err(PathError::at(&folder))?;
        return load_folder(&folder, around);
    }
    for (path, bytes) in files {
        let Some(folder) = skill_folder(path) else { continue };
        match read_skill(bytes, folder) {
            Ok(skill) => found.skills.push(skill),
            Err(source) => {
                let reason = EntryError::Skill { file: path.into(), source };
                found.notes.push(Note::SkippedSkill { name: folder.into(), reason });
            }
        }
    }
    Ok(found)
}

fn read_skill(bytes: &[u8], folder: &str) -> Result<Skill, SkillError> {
    skills::parse(&decode_text(bytes)?, Some(folder))
}

fn skill_folder(path: &str) -> Option<&str> {
    path.strip_prefix("skills/")?.strip_suffix("/SKILL.md").filter(|folder| !folder.contains('/'))
}

/// Writes the files elsewhere and moves them into place, so that no process sees some of them.
fn unpack(files: EmbeddedFiles, folder: &Path) -> io::Result<()> {
    if folder.is_dir() {
        return Ok(());
    }
    let parent = folder.parent().unwrap_or(folder);
    create_private_dir(parent)?;
    let draft = tempfile::tempdir_in(parent)?;
    for (name, bytes) in files {
        let path = draft.path().join(name);
        create_private_dir(path.parent().unwrap_or(&path))?;
        std::fs::write(&path, bytes)?;
        // Embedding keeps no permissions.
        #[cfg(unix)]
        if bytes.starts_with(b"#!") || name.starts_with("bin/") {
            std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        }
    }
    std::fs::rename(draft.path(), folder).or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error) })
}
