use std::collections::BTreeMap;
use std::future::ready;
use std::sync::Arc;
use std::{fmt, io};

use helve::BoxFuture;
use parking_lot::Mutex;

use super::contract::{Journal, OpenLog, Store};
use super::names::{check_id, check_key, in_use};

/// A [`Store`] that lasts as long as its clones do.
///
/// Give the same one to a second agent, to test what survives a restart.
///
/// ```
/// # use helve_core::store::MemoryStore;
/// let store = std::sync::Arc::new(MemoryStore::default());
/// ```
#[derive(Clone, Default)]
pub struct MemoryStore(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    logs: BTreeMap<String, Log>,
    records: BTreeMap<String, Vec<u8>>,
}

#[derive(Default)]
struct Log {
    bytes: Vec<u8>,
    is_open: bool,
}

impl fmt::Debug for MemoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemoryStore").finish_non_exhaustive()
    }
}

impl MemoryStore {
    fn with<'a, T>(
        &'a self,
        work: impl FnOnce(&mut Contents) -> io::Result<T> + Send + 'a,
    ) -> BoxFuture<'a, io::Result<T>> {
        Box::pin(async move { work(&mut self.0.lock()) })
    }
}

impl Store for MemoryStore {
    fn open_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<OpenLog>> {
        self.with(move |all| {
            check_id(id)?;
            let log = all.logs.entry(id.into()).or_default();
            if std::mem::replace(&mut log.is_open, true) {
                return Err(in_use(id));
            }
            Ok((Box::new(Writer { store: self.clone(), id: id.into() }) as _, log.bytes.clone()))
        })
    }

    fn read_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<Option<Vec<u8>>>> {
        self.with(move |all| check_id(id).map(|()| all.logs.get(id).map(|log| log.bytes.clone())))
    }

    fn read_log_part<'a>(
        &'a self,
        id: &'a str,
        from: u64,
        length: usize,
    ) -> BoxFuture<'a, io::Result<Option<Vec<u8>>>> {
        self.with(move |all| {
            check_id(id)?;
            let Some(log) = all.logs.get(id) else { return Ok(None) };
            let rest = usize::try_from(from).ok().and_then(|from| log.bytes.get(from..)).unwrap_or_default();
            Ok(Some(rest[..length.min(rest.len())].to_vec()))
        })
    }

    fn logs(&self) -> BoxFuture<'_, io::Result<Vec<String>>> {
        self.with(|all| Ok(all.logs.keys().cloned().collect()))
    }

    fn delete_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<()>> {
        self.with(move |all| match all.logs.get(id) {
            Some(log) if log.is_open => Err(in_use(id)),
            _ => check_id(id).map(|()| drop(all.logs.remove(id))),
        })
    }

    fn put<'a>(&'a self, key: &'a str, bytes: Vec<u8>) -> BoxFuture<'a, io::Result<()>> {
        self.with(move |all| check_key(key).map(|()| drop(all.records.insert(key.into(), bytes))))
    }

    fn get<'a>(&'a self, key: &'a str) -> BoxFuture<'a, io::Result<Option<Vec<u8>>>> {
        self.with(move |all| check_key(key).map(|()| all.records.get(key).cloned()))
    }

    fn keys<'a>(&'a self, prefix: &'a str) -> BoxFuture<'a, io::Result<Vec<String>>> {
        self.with(move |all| Ok(all.records.keys().filter(|key| key.starts_with(prefix)).cloned().collect()))
    }

    fn claim<'a>(&'a self, from: &'a str, to: &'a str) -> BoxFuture<'a, io::Result<bool>> {
        self.with(move |all| {
            check_key(from).and(check_key(to))?;
            Ok(all.records.remove(from).map(|bytes| all.records.insert(to.into(), bytes)).is_some())
        })
    }

    fn remove<'a>(&'a self, key: &'a str) -> BoxFuture<'a, io::Result<()>> {
        self.with(move |all| check_key(key).map(|()| drop(all.records.remove(key))))
    }
}

struct Writer {
    store: MemoryStore,
    id: String,
}

impl Writer {
    fn edit(&self, edit: impl FnOnce(&mut Log)) {
        if let Some(log) = self.store.0.lock().logs.get_mut(&self.id) {
            edit(log);
        }
    }
}

impl Journal for Writer {
    fn append(&mut self, bytes: Vec<u8>) -> BoxFuture<'_, io::Result<()>> {
        self.edit(|log| log.bytes.extend(bytes));
        Box::pin(ready(Ok(())))
    }

    fn set_aside(&mut self, from: u64) -> BoxFuture<'_, io::Result<()>> {
        self.edit(|log| log.bytes.truncate(from.try_into().unwrap_or(usize::MAX)));
        Box::pin(ready(Ok(())))
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.edit(|log| log.is_open = false);
    }
}
