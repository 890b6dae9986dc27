//! Lets one `write` or `edit` at a time change a file, whichever processes they run in.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use helve::{Call, ReadPath};

const LONGEST_WAIT: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(5);

/// The system lets go when this is dropped, or when its process ends.
pub(super) struct FileLock {
    /// `None` for a file that can't be opened, such as a new one, and on a file system that has no locks.
    _locked: Option<File>,
}

impl FileLock {
    /// It asks again and again, as a thread that waited in the system couldn't be cancelled.
    pub(super) fn acquire(path: &ReadPath, call: &Call) -> io::Result<Self> {
        let started = Instant::now();
        while !call.is_cancelled() && started.elapsed() < LONGEST_WAIT {
            let Ok(file) = system::open(path) else { return Ok(Self { _locked: None }) };
            match file.try_lock() {
                Ok(()) if system::is_current(&file, path)? => return Ok(Self { _locked: Some(file) }),
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => std::thread::sleep(PAUSE),
                Err(TryLockError::Error(_)) => return Ok(Self { _locked: None }),
            }
        }
        let name = path.as_given().display();
        Err(io::Error::new(ErrorKind::ResourceBusy, format!("`{name}` was not changed: another program has it locked")))
    }
}

#[cfg(unix)]
mod system {
    use std::fs::File;
    use std::io;
    use std::os::unix::fs::MetadataExt;

    use helve::ReadPath;

    pub(super) fn open(path: &ReadPath) -> io::Result<File> {
        path.open()
    }

    /// Whoever held the lock before may have put a new file in this one's place.
    pub(super) fn is_current(locked: &File, path: &ReadPath) -> io::Result<bool> {
        let (locked, current) = (locked.metadata()?, path.open()?.metadata()?);
        Ok(locked.dev() == current.dev() && locked.ino() == current.ino())
    }
}

#[cfg(not(unix))]
mod system {
    use std::fs::File;
    use std::io;

    use helve::ReadPath;

    /// On Windows a lock keeps readers out too, so one file of the user's own stands for all the others.
    pub(super) fn open(_: &ReadPath) -> io::Result<File> {
        helve_core::disk::lock_file(&std::env::temp_dir().join("helve-edit.lock"))
    }

    pub(super) fn is_current(_: &File, _: &ReadPath) -> io::Result<bool> {
        Ok(true)
    }
}
