//! Keeps a plugin's paths, and the links in them, inside its folder.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub(crate) enum PathError {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{} leads out of {}", path.display(), root.display())]
    Outside { path: PathBuf, root: PathBuf },
}

impl PathError {
    pub(super) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.into(), source }
    }
}

/// Where a path leads, provided that it stays in a folder that is already resolved.
pub(crate) fn inside(root: &Path, path: &Path) -> Result<PathBuf, PathError> {
    let target = helve_core::files::resolve(path).map_err(PathError::at(path))?;
    if target.starts_with(root) { Ok(target) } else { Err(PathError::Outside { path: path.into(), root: root.into() }) }
}
