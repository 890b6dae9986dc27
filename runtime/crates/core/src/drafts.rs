//! The temporary files through which others are replaced, and removing those whose writer has died.
//!
//! A writer locks its draft before the first byte, and the system lets go of the lock however the process ends. So a
//! draft that holds something and can be locked has no writer.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

const PREFIX: &str = ".helve-draft-";
const DIGITS: usize = 16;

/// After this time, a draft that no lock can speak for counts as abandoned.
const LONGEST_WRITE: Duration = Duration::from_secs(3600);

/// A folder with more entries than this is swept at most once in [`PAUSE`], as listing it would outweigh a write.
const CROWDED: usize = 500;
const PAUSE: Duration = Duration::from_secs(60);

/// Who writes in a folder, which decides what can be taken for a draft there.
#[derive(Clone, Copy, PartialEq)]
pub enum Writers {
    /// Helve alone, so whatever has the name of any program's temporary file is Helve's.
    Helve,
    /// Helve, which writes only JSON there, and the person who edits the settings.
    HelveAndPerson,
    /// Any program. Only the name that Helve alone gives marks a draft.
    Anyone,
}

pub fn new_name() -> io::Result<String> {
    let number = getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?;
    Ok(format!("{PREFIX}{number:0DIGITS$x}"))
}

pub fn is_draft(name: &OsStr) -> bool {
    let digits = name.to_str().and_then(|name| name.strip_prefix(PREFIX));
    digits.is_some_and(|digits| digits.len() == DIGITS && digits.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

/// Marks a new, empty draft as in use until it is closed.
pub fn hold(draft: &File) {
    // On Windows the lock would keep readers out of the finished file. Where there are no locks, a sweep gets none too.
    if cfg!(unix) {
        let _ = draft.try_lock();
    }
}

/// Removes the abandoned drafts in a folder. What can't be removed is left for the next time.
pub fn sweep(folder: &Path, writers: Writers) {
    static CROWDED_SWEEPS: Mutex<BTreeMap<PathBuf, Instant>> = Mutex::new(BTreeMap::new());

    if CROWDED_SWEEPS.lock().get(folder).is_some_and(|swept| swept.elapsed() < PAUSE) {
        return;
    }
    let Ok(entries) = fs::read_dir(folder) else { return };
    let mut count: usize = 0;
    for entry in entries.flatten() {
        count += 1;
        let name = entry.file_name();
        if is_draft(&name) {
            let _ = remove_if_abandoned(&entry.path());
        } else if writers != Writers::Anyone && has_generic_name(&name) {
            let _ = remove_if_old(&entry.path(), writers);
        }
    }
    if count > CROWDED {
        let mut sweeps = CROWDED_SWEEPS.lock();
        sweeps.retain(|_, swept| swept.elapsed() < PAUSE);
        sweeps.insert(folder.to_owned(), Instant::now());
    }
}

fn remove_if_abandoned(path: &Path) -> io::Result<()> {
    let found = fs::symlink_metadata(path)?;
    // An empty one may be just about to be locked.
    let has_been_locked = cfg!(unix) && found.len() > 0;
    if !found.is_file() || !(has_been_locked || is_old(&found)) {
        return Ok(());
    }
    if cfg!(unix) {
        File::open(path)?.try_lock()?;
    }
    fs::remove_file(path)
}

/// Whether it is `.tmp` and six random characters, as the drafts of Helve 0.1 and of unpacked plugins are named.
fn has_generic_name(name: &OsStr) -> bool {
    let Some(random) = name.as_encoded_bytes().strip_prefix(b".tmp") else { return false };
    // A word, as in `.tmpbackup`, is far more likely a person's choice than chance.
    random.len() == 6 && random.iter().all(u8::is_ascii_alphanumeric) && !random.iter().all(u8::is_ascii_lowercase)
}

/// These have no lock, so only their age shows that nobody writes them.
fn remove_if_old(path: &Path, writers: Writers) -> io::Result<()> {
    let found = fs::symlink_metadata(path)?;
    if !is_old(&found) {
        return Ok(());
    }
    if found.is_dir() && writers == Writers::Helve {
        fs::remove_dir_all(path)?;
    } else if found.is_file() && (writers == Writers::Helve || starts_like_settings(path)?) {
        fs::remove_file(path)?;
    }
    Ok(())
}

fn starts_like_settings(path: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(path)?.take(64).read_to_end(&mut start)?;
    Ok(matches!(start.trim_ascii_start(), [] | [b'{', ..] | [b'/', b'/' | b'*', ..]))
}

fn is_old(found: &Metadata) -> bool {
    let age = found.modified().ok().and_then(|time| time.elapsed().ok());
    age.is_some_and(|age| age > LONGEST_WRITE)
}
