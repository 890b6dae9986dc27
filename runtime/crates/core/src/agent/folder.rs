//! Where things are in an agent's folder.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use tempfile::TempDir;

use super::options::Purpose;
use crate::disk::{create_private_dir, lock_file};
use crate::drafts::{self, Writers};

/// Where, inside the folder, a session's files pass to and from the agent.
pub fn staging_of(session: &str) -> PathBuf {
    Path::new("staging").join(session)
}

pub struct Folder {
    root: Option<PathBuf>,
    purpose: Purpose,
    /// Stands in for an agent that has no folder, and for folders that a listing must not create.
    scratch: OnceLock<io::Result<TempDir>>,
    /// The locks that this agent holds. An instance and its successor share one.
    locks: Mutex<HashMap<PathBuf, Weak<File>>>,
}

impl Folder {
    pub(super) fn new(root: Option<PathBuf>, purpose: Purpose) -> Self {
        Self { root, purpose, scratch: OnceLock::new(), locks: Mutex::default() }
    }

    /// A path inside the folder, which need not exist.
    pub fn path(&self, inside: impl AsRef<Path>) -> io::Result<PathBuf> {
        Ok(self.root.as_deref().map_or_else(|| self.scratch(), Ok)?.join(inside))
    }

    fn scratch(&self) -> io::Result<&Path> {
        match self.scratch.get_or_init(|| tempfile::Builder::new().prefix("helve-").tempdir()) {
            Ok(scratch) => Ok(scratch.path()),
            Err(error) => Err(io::Error::new(error.kind(), format!("can't make a temporary folder: {error}"))),
        }
    }

    /// The folder in use, without making one.
    pub fn existing_root(&self) -> Option<&Path> {
        self.root.as_deref().or_else(|| Some(self.scratch.get()?.as_ref().ok()?.path()))
    }

    /// Where a folder inside is, or may be made.
    pub fn place(&self, inside: impl AsRef<Path>) -> io::Result<PathBuf> {
        let path = self.path(&inside)?;
        if self.purpose == Purpose::Listing && !path.is_dir() { Ok(self.scratch()?.join(inside)) } else { Ok(path) }
    }

    /// A folder inside, made if it is missing.
    pub fn make(&self, inside: impl AsRef<Path>) -> io::Result<PathBuf> {
        let path = self.place(inside)?;
        create_private_dir(&path)
            .map_err(|error| io::Error::new(error.kind(), format!("can't create {}: {error}", path.display())))?;
        Ok(path)
    }

    /// Removes the drafts that killed processes left, wherever Helve writes in the folder.
    pub(super) fn sweep(&self) {
        let Some(root) = self.root.as_deref().filter(|_| self.purpose != Purpose::Listing) else { return };
        for store in folders_in(&root.join("namespaces")).chain([root.to_owned()]) {
            for records in ["approvals", "grants", "grants/namesake", "listings"] {
                drafts::sweep(&store.join(records), Writers::Helve);
            }
        }
        drafts::sweep(&root.join("data/plugins/.embedded"), Writers::Helve);
        for settings in folders_in(&root.join("config/ext")).chain([root.to_owned()]) {
            drafts::sweep(&settings, Writers::HelveAndPerson);
        }
    }

    /// Takes the lock of this name, unless another process has it. It is held while a clone lives.
    pub(super) fn lock(&self, name: &str) -> io::Result<Option<Arc<File>>> {
        let path = self.make("locks")?.join(name);
        let mut locks = self.locks.lock();
        if let Some(held) = locks.get(&path).and_then(Weak::upgrade) {
            return Ok(Some(held));
        }
        let file = Arc::new(lock_file(&path)?);
        match file.try_lock() {
            Ok(()) => {
                locks.insert(path, Arc::downgrade(&file));
                Ok(Some(file))
            }
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

/// Nothing for a folder that can't be listed.
fn folders_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| path.is_dir())
}
