//! A plugin that is compiled into the program.

use std::io;
use std::path::Path;

use helve::__private::EmbeddedFiles;

use super::{FoundPlugin, load_folder, manifest, skills};
use helve_core::Limits;
use helve_core::disk::{create_private_dir, decode_text};
use helve_core::ids::sha256_hex;
use helve_core::settings::Document;

pub(super) fn load(files: EmbeddedFiles, data_root: &Path, limits: &Limits) -> Result<FoundPlugin, String> {
    let (_, bytes) = files.iter().find(|(path, _)| *path == "plugin.json").ok_or("a plugin needs a plugin.json")?;
    let text = decode_text(bytes).map_err(|error| format!("plugin.json: {error}"))?;
    let mut found = manifest::read(&Document::parse("plugin.json", &text)?)?;

    // Servers, and the files that a skill refers to, are of use only on disk.
    let needs_disk = |path: &str| path == "mcp.json" || (path.starts_with("skills/") && skill_folder(path).is_none());
    if files.iter().any(|(path, _)| needs_disk(path)) {
        let digests: String = files.iter().map(|(path, bytes)| format!("{path}:{}", sha256_hex(bytes))).collect();
        let folder = data_root.join(".embedded").join(format!("{}-{}", found.name, &sha256_hex(digests)[..16]));
        unpack(files, &folder).map_err(|error| format!("{}: {error}", folder.display()))?;
        return load_folder(&folder, data_root, limits);
    }
    for (path, bytes) in files {
        let Some(folder) = skill_folder(path) else { continue };
        match decode_text(bytes).map_err(|error| error.to_string()).and_then(|text| skills::parse(&text, Some(folder)))
        {
            Ok(skill) => found.skills.push(skill),
            Err(why) => found.skipped.push(format!("the skill `{folder}` is skipped: {path}: {why}")),
        }
    }
    Ok(found)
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
