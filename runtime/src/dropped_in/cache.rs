//! What is kept of an extension between runs, in the user's cache folder. All of it can be made again.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use helve::Result;
use helve_bridge::Manifest;
use helve_core::disk::{create_private_dir, lock_file, write_private};
use helve_core::ids::sha256_hex;
use serde::{Deserialize, Serialize};

use super::failure::at;
use super::sources::Stamps;

const VERSION: u32 = 1;
const RECORD: &str = "record.json";
/// The folder of the programs that were built.
const PROGRAMS: &str = "programs";

/// The last good build.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    version: u32,
    pub(super) stamps: Stamps,
    /// Its own, and those of the packages that it depends on by path.
    pub(super) folders: Vec<PathBuf>,
    pub(super) program: Option<PathBuf>,
    /// What the build depended on, beside files.
    pub(super) recipe: String,
    pub(super) manifest: Manifest,
}

impl Record {
    pub(super) fn new(stamps: Stamps, folders: Vec<PathBuf>) -> Self {
        Self { version: VERSION, stamps, folders, program: None, recipe: String::new(), manifest: Manifest::default() }
    }
}

/// One extension's folder in the cache, which this process has to itself.
pub(super) struct Cache {
    pub(super) folder: PathBuf,
    _lock: File,
}

pub(crate) fn root() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("helve").join("extensions"))
}

/// What tells one extension's folder from all others.
pub(super) fn key(source: &Path) -> String {
    sha256_hex(source.as_os_str().as_encoded_bytes())[..16].to_owned()
}

pub(super) fn read(source: &Path) -> Option<Record> {
    read_in(&root()?.join(key(source)))
}

fn read_in(folder: &Path) -> Option<Record> {
    let record: Record = serde_json::from_slice(&fs::read(folder.join(RECORD)).ok()?).ok()?;
    (record.version == VERSION).then_some(record)
}

/// For a folder that is about to be removed.
#[cfg(feature = "cli")]
pub(crate) fn forget(source: &Path) {
    if let Some(root) = root() {
        // What stays only takes room.
        let _ = fs::remove_dir_all(root.join(key(source)));
    }
}

impl Cache {
    /// Waits for another process that builds the same extension.
    pub(super) fn lock(source: &Path, gives_up: impl Fn() -> bool) -> Result<Self> {
        let folder = root().ok_or("there is no cache folder to build it in; set HOME")?.join(key(source));
        create_private_dir(&folder.join(PROGRAMS)).map_err(at(&folder))?;
        let lock = lock_file(&folder.join("lock")).map_err(at(&folder))?;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(Self { folder, _lock: lock }),
                Err(TryLockError::WouldBlock) if gives_up() => return Err("the agent is closing".into()),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
                Err(TryLockError::Error(error)) => return Err(at(&folder)(error)),
            }
        }
    }

    /// Takes a program out of cargo's hands, so that neither the next build nor `cargo clean` disturbs it.
    pub(super) fn adopt(&self, built: &Path) -> Result<PathBuf> {
        let name = sha256_hex(super::sources::stamp(built))[..16].to_owned() + std::env::consts::EXE_SUFFIX;
        let program = self.folder.join(PROGRAMS).join(name);
        // Windows lets no name of a running program be replaced.
        if !program.is_file() && (cfg!(windows) || fs::hard_link(built, &program).is_err()) {
            let draft = program.with_extension("draft");
            fs::copy(built, &draft).and_then(|_| fs::rename(&draft, &program)).map_err(at(&program))?;
        }
        Ok(program)
    }

    /// The program before this one stays too, for an agent that hasn't followed yet.
    pub(super) fn keep(self, record: &Record) -> Result<()> {
        let wanted = [read_in(&self.folder).and_then(|earlier| earlier.program), record.program.clone()];
        write_private(&self.folder.join(RECORD), &serde_json::to_vec(record)?).map_err(at(&self.folder))?;
        for entry in fs::read_dir(self.folder.join(PROGRAMS)).into_iter().flatten().flatten() {
            if !wanted.contains(&Some(entry.path())) {
                // One that still runs on Windows goes the next time.
                let _ = fs::remove_file(entry.path());
            }
        }
        Ok(())
    }
}
