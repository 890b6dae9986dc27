//! The names of extensions, and of their folders.

use std::path::{Path, PathBuf};

use helve::Result;
use helve_core::text::printable;

/// The folder of folders, in the agent's and in the user's.
pub(crate) const PARENT: &str = "extensions";

/// The name that a folder gives its extension.
pub(crate) fn name_of(folder: &Path) -> String {
    let real = folder.file_name().map_or_else(|| folder.canonicalize().unwrap_or_default(), PathBuf::from);
    let name = real.file_name().unwrap_or_default().to_string_lossy();
    name.strip_prefix("helve-ext-").unwrap_or(&name).to_owned()
}

/// It becomes a part of paths, and of the names of variables.
pub(crate) fn check_name(name: &str) -> Result<()> {
    let is_plain = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'));
    if is_plain && name.len() <= 64 && name.starts_with(|first: char| first.is_ascii_lowercase()) {
        return Ok(());
    }
    Err(format!(
        "`{}` can't be an extension's name: use up to 64 of a-z, 0-9, `-` and `_`, and start with a letter",
        printable(name)
    )
    .into())
}
