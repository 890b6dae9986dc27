use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use helve::BoxFuture;
use tokio::sync::Mutex;

use super::contract::{Journal, OpenLog, Store};
use super::names::{check_id, check_key, in_use};
use super::participant::participant_of;
use crate::disk::{create_private_dir, lock_file, sync_folder, write_private_among};
use crate::drafts::Writers;
use crate::file_names;
use crate::ids::is_safe_id;

/// A header is a hundred bytes or so, and its participant's name.
const HEADER_BYTES: usize = 512;
const LONGEST_HEADER: u64 = 64 * 1024;

/// A [`Store`] in an agent's folder, which several processes can share.
///
/// A log is `sessions/<id>.jsonl`, and a record's key is its path. Only the user can read them.
///
/// An agent with a folder has one by itself. Make your own to keep them elsewhere, and give it to a builder's `store`:
///
/// ```
/// # use helve_core::store::FileStore;
/// let store = std::sync::Arc::new(FileStore::new("/var/lib/support-bot"));
/// ```
#[derive(Clone, Debug)]
pub struct FileStore {
    folder: PathBuf,
}

impl FileStore {
    /// The store in this folder. Nothing is created until something is written.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    fn log(&self, id: &str) -> io::Result<PathBuf> {
        check_id(id)?;
        self.inside(&format!("sessions/{id}.jsonl"))
    }

    fn record(&self, key: &str) -> io::Result<PathBuf> {
        check_key(key)?;
        self.inside(key)
    }

    fn inside(&self, names: &str) -> io::Result<PathBuf> {
        let mut path = self.folder.clone();
        for name in names.split('/') {
            file_names::check_usable(name)?;
            path.push(name);
        }
        Ok(path)
    }
}

impl Store for FileStore {
    fn open_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<OpenLog>> {
        on_disk(self.log(id), |path| {
            let mut log = Log::open(path)?;
            let mut bytes = Vec::new();
            log.file.read_to_end(&mut bytes)?;
            Ok((Box::new(Writer(Arc::new(Mutex::new(log)))) as _, bytes))
        })
    }

    fn read_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<Option<Vec<u8>>>> {
        on_disk(self.log(id), |path| if_there(fs::read(path)))
    }

    fn read_log_part<'a>(
        &'a self,
        id: &'a str,
        from: u64,
        length: usize,
    ) -> BoxFuture<'a, io::Result<Option<Vec<u8>>>> {
        on_disk(self.log(id), move |path| {
            let Some(mut file) = if_there(File::open(path))? else { return Ok(None) };
            file.seek(SeekFrom::Start(from))?;
            let mut bytes = Vec::new();
            file.take(length as u64).read_to_end(&mut bytes)?;
            Ok(Some(bytes))
        })
    }

    fn logs(&self) -> BoxFuture<'_, io::Result<Vec<String>>> {
        on_disk(Ok(self.folder.join("sessions")), logs_in)
    }

    /// Files come and go behind its back, so it keeps no index. It reads the first line of each.
    fn logs_of<'a>(&'a self, participant: &'a str, after: &'a str, _: usize) -> BoxFuture<'a, io::Result<Vec<String>>> {
        let (participant, after) = (participant.to_owned(), after.to_owned());
        on_disk(Ok(self.folder.join("sessions")), move |folder| {
            let may_be_theirs =
                |id: &str| participant_in(&folder.join(format!("{id}.jsonl"))).is_none_or(|found| found == participant);
            Ok(logs_in(folder)?.into_iter().filter(|id| *id > after && may_be_theirs(id)).collect())
        })
    }

    fn delete_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<()>> {
        on_disk(self.log(id), |path| {
            if path.try_exists()? {
                let _held = Log::open(path)?;
                if_there(fs::remove_file(path.with_extension("torn")))?;
                fs::remove_file(path)?;
            }
            Ok(())
        })
    }

    fn put<'a>(&'a self, key: &'a str, bytes: Vec<u8>) -> BoxFuture<'a, io::Result<()>> {
        // The top folder holds the agent's settings too.
        let writers = if key.contains('/') { Writers::Helve } else { Writers::Anyone };
        on_disk(self.record(key), move |path| write_private_among(path, &bytes, writers))
    }

    fn get<'a>(&'a self, key: &'a str) -> BoxFuture<'a, io::Result<Option<Vec<u8>>>> {
        on_disk(self.record(key), |path| if_there(fs::read(path)))
    }

    fn keys<'a>(&'a self, prefix: &'a str) -> BoxFuture<'a, io::Result<Vec<String>>> {
        let prefix = prefix.to_owned();
        on_disk(Ok(self.folder.clone()), move |folder| {
            let mut keys = Vec::new();
            collect_keys(folder, "", &prefix, &mut keys)?;
            keys.sort();
            Ok(keys)
        })
    }

    fn claim<'a>(&'a self, from: &'a str, to: &'a str) -> BoxFuture<'a, io::Result<bool>> {
        let (to, lock) = (self.record(to), self.folder.join(".claims.lock"));
        on_disk(self.record(from), move |from| {
            let to = to?;
            if !from.try_exists()? {
                return Ok(false);
            }
            // Windows opens a file and then renames what it has open, so two that race could both succeed.
            let _one_at_a_time =
                cfg!(windows).then(|| lock_file(&lock).and_then(|lock| lock.lock().map(|()| lock))).transpose()?;
            create_private_dir(folder_of(&to))?;
            let won = if_there(fs::rename(from, &to))?.is_some();
            // A claim that a power cut undid would let its call run twice.
            sync_folder(folder_of(from));
            Ok(won)
        })
    }

    fn remove<'a>(&'a self, key: &'a str) -> BoxFuture<'a, io::Result<()>> {
        on_disk(self.record(key), |path| if_there(fs::remove_file(path)).map(drop))
    }
}

/// A log that this process has locked.
struct Log {
    path: PathBuf,
    file: File,
    lock: File,
}

impl Log {
    fn open(path: &Path) -> io::Result<Self> {
        create_private_dir(folder_of(path))?;
        // A lock on Windows keeps readers out too, so there it is on a file of its own.
        let lock = open_private(&if cfg!(windows) { path.with_extension("lock") } else { path.into() })?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => in_use(&path.file_stem().unwrap_or_default().to_string_lossy()),
            TryLockError::Error(error) => error,
        })?;
        let file = if cfg!(windows) { open_private(path)? } else { lock.try_clone()? };
        let log = Self { path: path.into(), file, lock };
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::nlink(&log.file.metadata()?) == 0 {
            // The last holder of the lock deleted it.
            return Self::open(path);
        }
        sync_folder(folder_of(path));
        Ok(log)
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let end = self.file.seek(SeekFrom::End(0))?;
        self.file.write_all(bytes).and_then(|()| self.file.sync_data()).inspect_err(|_| drop(self.file.set_len(end)))
    }

    fn set_aside(&mut self, from: u64) -> io::Result<()> {
        if from >= self.file.metadata()?.len() {
            return Ok(());
        }
        let mut side = open_private(&self.path.with_extension("torn"))?;
        side.seek(SeekFrom::End(0))?;
        self.file.seek(SeekFrom::Start(from))?;
        io::copy(&mut self.file, &mut side)?;
        side.write_all(b"\n")?;
        side.sync_data()?;
        self.file.set_len(from)?;
        self.file.sync_data()
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        // Closing is not enough while a child that is being started holds a copy of the descriptor.
        let _ = self.lock.unlock();
    }
}

struct Writer(Arc<Mutex<Log>>);

impl Writer {
    fn edit(&self, edit: impl FnOnce(&mut Log) -> io::Result<()> + Send + 'static) -> BoxFuture<'_, io::Result<()>> {
        Box::pin(async move {
            // The guard goes with the work, so a write whose caller gave up still ends before the next begins.
            let mut log = self.0.clone().lock_owned().await;
            on_disk(Ok(log.path.clone()), move |_| edit(&mut log)).await
        })
    }
}

impl Journal for Writer {
    fn append(&mut self, bytes: Vec<u8>) -> BoxFuture<'_, io::Result<()>> {
        self.edit(move |log| log.append(&bytes))
    }

    fn set_aside(&mut self, from: u64) -> BoxFuture<'_, io::Result<()>> {
        self.edit(move |log| log.set_aside(from))
    }
}

/// Does blocking work on a path, and names the path in its error.
fn on_disk<T: Send + 'static>(
    path: io::Result<PathBuf>,
    work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
) -> BoxFuture<'static, io::Result<T>> {
    Box::pin(async move {
        let path = path?;
        let named = move || {
            let done = file_names::check_spelling(&path).and_then(|()| work(&path));
            done.map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))
        };
        tokio::task::spawn_blocking(named).await?
    })
}

fn logs_in(folder: &Path) -> io::Result<Vec<String>> {
    let id = |name: &String| name.strip_suffix(".jsonl").filter(|id| is_safe_id(id)).map(String::from);
    let mut ids: Vec<String> = names_in(folder)?.iter().filter_map(id).collect();
    ids.sort();
    Ok(ids)
}

fn participant_in(log: &Path) -> Option<String> {
    let mut header = Vec::new();
    let mut start = BufReader::with_capacity(HEADER_BYTES, File::open(log).ok()?.take(LONGEST_HEADER));
    start.read_until(b'\n', &mut header).ok()?;
    participant_of(&header)
}

fn collect_keys(folder: &Path, above: &str, prefix: &str, keys: &mut Vec<String>) -> io::Result<()> {
    for name in names_in(folder)?.into_iter().filter(|name| is_safe_id(name)) {
        let (path, key) = (folder.join(&name), format!("{above}{name}"));
        let inner = format!("{key}/");
        if prefix.starts_with(&inner) || (inner.starts_with(prefix) && !path.is_symlink() && path.is_dir()) {
            collect_keys(&path, &inner, prefix, keys)?;
        } else if key.starts_with(prefix) && path.is_file() {
            keys.push(key);
        }
    }
    Ok(())
}

fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let entries = if_there(fs::read_dir(folder))?.into_iter().flatten();
    entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
}

fn open_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(true).truncate(false).open(path)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn if_there<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
