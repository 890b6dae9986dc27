use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// A folder with one writer at a time, among all threads and processes, until this is dropped.
///
/// Several processes may share an agent's folder. Read, change and write a file while holding this, and no change is
/// lost. Those who only read need no lock, as a file is only ever replaced whole.
///
/// ```
/// # fn count(private_dir: &std::path::Path) -> helve::Result<()> {
/// let folder = helve::LockedFolder::acquire(private_dir)?;
/// let visits: u64 = std::fs::read_to_string(private_dir.join("visits")).map_or(Ok(0), |text| text.parse())?;
/// folder.write("visits", (visits + 1).to_string())?;
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct LockedFolder {
    folder: PathBuf,
    _lock: File,
}

impl LockedFolder {
    /// Makes the folder if need be, and waits for its lock, the file `write.lock`. This blocks the thread.
    #[inline]
    pub fn acquire(folder: &Path) -> io::Result<Self> {
        let lock = || -> io::Result<File> {
            fs::create_dir_all(folder)?;
            let file = File::options().write(true).create(true).truncate(false).open(folder.join("write.lock"))?;
            file.lock().map(|()| file)
        };
        Ok(Self { _lock: lock().map_err(|error| about("lock", folder, &error))?, folder: folder.to_owned() })
    }

    /// Replaces a file inside the folder atomically, with one that only the user can read. If that fails, as on a
    /// full disk, the file is as it was.
    pub fn write(&self, inside: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> io::Result<()> {
        let (path, draft) = (self.folder.join(inside), self.folder.join("write.draft"));
        replace(&path, &draft, contents.as_ref()).map_err(|error| {
            let _ = fs::remove_file(&draft);
            about("write", &path, &error)
        })
    }
}

#[inline]
fn replace(path: &Path, draft: &Path, contents: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create(true).truncate(true).open(draft)?;
    file.write_all(contents)?;
    file.sync_all()?;
    drop(file);
    fs::rename(draft, path)
}

#[inline]
fn about(action: &str, path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("can't {action} {}: {error}", path.display()))
}
