//! Reads the paths in the example extensions' settings. It is no extension itself.
//!
//! ```
//! use std::path::Path;
//!
//! let folder = helve_setting_path::folder("folder", Path::new("memory"), Path::new("project"))?;
//! assert_eq!(folder, Path::new("project/memory"));
//! # Ok::<(), helve_setting_path::PathError>(())
//! ```

use std::path::{Path, PathBuf};

/// A setting whose path can't be used.
#[derive(Debug, thiserror::Error)]
#[error("the setting `{setting}` has `{}`, but {fault}", written.display())]
pub struct PathError {
    setting: &'static str,
    written: PathBuf,
    fault: Fault,
}

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("there is no home folder; write the whole path")]
    NoHome,
    #[error("only `~/` is expanded; write the whole path, or start it with `./` if that is really its name")]
    NotExpanded,
    #[error("{} is not a folder; name a folder", .0.display())]
    NotAFolder(PathBuf),
    #[error("that is a folder; name a file")]
    NotAFile,
}

/// The folder that a setting names. It needn't exist yet, but nothing else may stand in its way.
pub fn folder(setting: &'static str, written: &Path, base: &Path) -> Result<PathBuf, PathError> {
    let folder = base.join(expand(setting, written, base)?);
    let nearest = folder.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok());
    if let Some(obstacle) = nearest.filter(|nearest| !nearest.is_dir()) {
        return Err(PathError { setting, written: written.into(), fault: Fault::NotAFolder(obstacle.into()) });
    }
    Ok(folder)
}

/// The file that a setting names. It needn't exist yet, but it is no folder.
pub fn file(setting: &'static str, written: &Path, base: &Path) -> Result<PathBuf, PathError> {
    let file = base.join(expand(setting, written, base)?);
    if file.is_dir() {
        return Err(PathError { setting, written: written.into(), fault: Fault::NotAFile });
    }
    Ok(file)
}

/// Puts the home folder for a leading `~`. A relative path stays relative.
///
/// What else a shell would expand there, such as `$HOME` or `~ann`, is refused unless `base` has an entry of that name.
pub fn expand(setting: &'static str, written: &Path, base: &Path) -> Result<PathBuf, PathError> {
    let refuse = |fault| PathError { setting, written: written.into(), fault };
    // Rebuilt from its parts, as a path that ends in a slash would hide a file of that name.
    let mut parts = written.components();
    let Some(first) = parts.next() else { return Ok(PathBuf::new()) };
    if first.as_os_str() == "~" {
        let mut path = std::env::home_dir().ok_or_else(|| refuse(Fault::NoHome))?;
        path.extend(parts);
        return Ok(path);
    }
    let is_for_a_shell = first.as_os_str().to_string_lossy().trim_start().starts_with(['~', '$', '%']);
    if is_for_a_shell && !base.join(first).exists() {
        return Err(refuse(Fault::NotExpanded));
    }
    Ok(written.components().collect())
}
