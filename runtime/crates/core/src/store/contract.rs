//! What a store must do.

use std::io;
use std::pin::Pin;

use futures_util::Stream;
use helve::BoxFuture;

/// Append-only logs with one writer each, and small records under keys like `approvals/ab12.json`.
///
/// Everything that an agent must not forget goes through this trait: sessions are logs, and pending approvals and
/// grants are records. Implement it to keep them in your own database, and give it to the host's or the agent's
/// builder. A store only keeps bytes. Their formats are Helve's, and may gain versions.
///
/// Helve's promises rest on three of a store's:
///
/// - [`open_log`](Self::open_log) is exclusive, so that a session has one writer.
/// - An [`append`](Journal::append) that has returned is durable, so that no call runs without a trace.
/// - Of several [`claim`](Self::claim)s exactly one wins, so that an approved call runs at most once.
///
/// Each method returns a boxed future: write its body as `Box::pin(async move { … })`. Something that isn't there is
/// `None` or `false`, never an error. The methods that have defaults are for a store that is large, or that several
/// machines share. `helve_runtime::testing::assert_store` checks an implementation.
///
/// A log's id, and each part of a key between slashes, is 1 to 128 ASCII letters, digits, `-`, `_` and
/// `.`, and doesn't start with a dot.
///
/// This one keeps them in a map. In a database, `claim` is one `UPDATE`, and `open_log` takes a lock that dies with its holder.
///
/// ```
/// # use helve_core::store::{Journal, OpenLog, Store};
/// use std::collections::{BTreeMap, BTreeSet};
/// use std::io::{ErrorKind, Result};
/// use std::sync::{Arc, Mutex};
///
/// use helve::BoxFuture;
///
/// #[derive(Default)]
/// struct Tables {
///     logs: BTreeMap<String, Vec<u8>>,
///     open: BTreeSet<String>,
///     records: BTreeMap<String, Vec<u8>>,
/// }
///
/// #[derive(Clone, Default)]
/// struct Maps(Arc<Mutex<Tables>>);
///
/// impl Maps {
///     fn with<'a, T>(&'a self, work: impl FnOnce(&mut Tables) -> Result<T> + Send + 'a) -> BoxFuture<'a, Result<T>> {
///         Box::pin(async move { work(&mut self.0.lock().unwrap()) })
///     }
/// }
///
/// impl Store for Maps {
///     fn open_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, Result<OpenLog>> {
///         self.with(move |tables| {
///             if !tables.open.insert(id.into()) {
///                 return Err(ErrorKind::WouldBlock.into());
///             }
///             let writer: Box<dyn Journal> = Box::new(Writer { store: self.clone(), id: id.into() });
///             Ok((writer, tables.logs.entry(id.into()).or_default().clone()))
///         })
///     }
///
///     fn read_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, Result<Option<Vec<u8>>>> {
///         self.with(move |tables| Ok(tables.logs.get(id).cloned()))
///     }
///
///     fn logs(&self) -> BoxFuture<'_, Result<Vec<String>>> {
///         self.with(|tables| Ok(tables.logs.keys().cloned().collect()))
///     }
///
///     fn delete_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, Result<()>> {
///         self.with(move |tables| {
///             if tables.open.contains(id) { Err(ErrorKind::WouldBlock.into()) } else { Ok(drop(tables.logs.remove(id))) }
///         })
///     }
///
///     fn put<'a>(&'a self, key: &'a str, bytes: Vec<u8>) -> BoxFuture<'a, Result<()>> {
///         self.with(move |tables| Ok(drop(tables.records.insert(key.into(), bytes))))
///     }
///
///     fn get<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<Vec<u8>>>> {
///         self.with(move |tables| Ok(tables.records.get(key).cloned()))
///     }
///
///     fn keys<'a>(&'a self, prefix: &'a str) -> BoxFuture<'a, Result<Vec<String>>> {
///         self.with(move |tables| Ok(tables.records.keys().filter(|key| key.starts_with(prefix)).cloned().collect()))
///     }
///
///     fn claim<'a>(&'a self, from: &'a str, to: &'a str) -> BoxFuture<'a, Result<bool>> {
///         self.with(move |tables| Ok(tables.records.remove(from).map(|it| tables.records.insert(to.into(), it)).is_some()))
///     }
///
///     fn remove<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<()>> {
///         self.with(move |tables| Ok(drop(tables.records.remove(key))))
///     }
/// }
///
/// struct Writer {
///     store: Maps,
///     id: String,
/// }
///
/// impl Journal for Writer {
///     fn append(&mut self, bytes: Vec<u8>) -> BoxFuture<'_, Result<()>> {
///         self.store.with(|tables| Ok(tables.logs.entry(self.id.clone()).or_default().extend(bytes)))
///     }
///
///     fn set_aside(&mut self, from: u64) -> BoxFuture<'_, Result<()>> {
///         let id = self.id.clone();
///         self.store.with(move |tables| Ok(tables.logs.entry(id).or_default().truncate(from as usize)))
///     }
/// }
///
/// impl Drop for Writer {
///     fn drop(&mut self) {
///         self.store.0.lock().unwrap().open.remove(&self.id);
///     }
/// }
/// ```
pub trait Store: Send + Sync + 'static {
    /// Opens a log for writing, creating it if need be, and returns what it holds.
    ///
    /// Until the journal is dropped, or its process dies, opening it again fails with
    /// [`WouldBlock`](io::ErrorKind::WouldBlock).
    fn open_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<OpenLog>>;

    /// What a log holds, whether or not it is open for writing.
    fn read_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<Option<Vec<u8>>>>;

    /// What a log holds from an offset on: exactly `length` bytes, or else all that follow, be they fewer or more.
    ///
    /// Listings and transcripts read through this. The default reads the whole log and gives all that follows, so
    /// implement it if your logs can be long.
    fn read_log_part<'a>(
        &'a self,
        id: &'a str,
        from: u64,
        length: usize,
    ) -> BoxFuture<'a, io::Result<Option<Vec<u8>>>> {
        let _ = length;
        Box::pin(async move {
            let Some(mut bytes) = self.read_log(id).await? else { return Ok(None) };
            bytes.drain(..usize::try_from(from).unwrap_or(usize::MAX).min(bytes.len()));
            Ok(Some(bytes))
        })
    }

    /// The ids of all logs, sorted.
    fn logs(&self) -> BoxFuture<'_, io::Result<Vec<String>>>;

    /// Deletes a log, if it exists. Fails with [`WouldBlock`](io::ErrorKind::WouldBlock) while it is open.
    fn delete_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<()>>;

    /// Writes a record. A reader sees the old one or the new one, never a part.
    fn put<'a>(&'a self, key: &'a str, bytes: Vec<u8>) -> BoxFuture<'a, io::Result<()>>;

    /// Reads a record.
    fn get<'a>(&'a self, key: &'a str) -> BoxFuture<'a, io::Result<Option<Vec<u8>>>>;

    /// The whole keys that start with some text, sorted.
    fn keys<'a>(&'a self, prefix: &'a str) -> BoxFuture<'a, io::Result<Vec<String>>>;

    /// Moves a record to another key. Of all who try at once, in any process, exactly one gets `true`.
    fn claim<'a>(&'a self, from: &'a str, to: &'a str) -> BoxFuture<'a, io::Result<bool>>;

    /// Deletes a record, if it exists.
    fn remove<'a>(&'a self, key: &'a str) -> BoxFuture<'a, io::Result<()>>;

    /// A page of the sorted ids of a [participant's](super::participant_of) logs: exactly `limit` of those that follow
    /// `after`, or else all that follow, be they fewer or more. The first page is after the empty text.
    ///
    /// Others' logs may be among them, as Helve checks each. The default gives everyone's.
    fn logs_of<'a>(
        &'a self,
        participant: &'a str,
        after: &'a str,
        limit: usize,
    ) -> BoxFuture<'a, io::Result<Vec<String>>> {
        let _ = (participant, limit);
        Box::pin(async move { Ok(self.logs().await?.into_iter().filter(|id| id.as_str() > after).collect()) })
    }

    /// Like [`keys`](Self::keys), but it may leave out the records that aren't this [participant's](super::participant_of).
    fn keys_of<'a>(&'a self, participant: &'a str, prefix: &'a str) -> BoxFuture<'a, io::Result<Vec<String>>> {
        let _ = participant;
        self.keys(prefix)
    }

    /// Tells of the records that any process [`put`](Self::put)s from now on.
    ///
    /// With it, a session hears of its approvals at once, and gets the deliveries that are made in another process.
    /// Without it, it looks for outcomes twice a second, and such a delivery fails.
    fn watch(&self) -> Option<Changes> {
        None
    }

    /// Takes a name that one holder has at a time, or fails with [`WouldBlock`](io::ErrorKind::WouldBlock).
    ///
    /// An extension's background tasks run where its lease is. The default is
    /// [`Unsupported`](io::ErrorKind::Unsupported), and then a lock in the agent's folder decides.
    fn lease<'a>(&'a self, name: &'a str) -> BoxFuture<'a, io::Result<Box<dyn Lease>>> {
        let _ = name;
        Box::pin(async { Err(io::ErrorKind::Unsupported.into()) })
    }

    /// Its password, which an agent then redacts.
    fn password(&self) -> Option<&str> {
        None
    }
}

/// What [`Store::watch`] gives.
pub type Changes = Pin<Box<dyn Stream<Item = Change> + Send>>;

/// Something that has changed in a [`Store`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// The record of this key was written.
    Record(String),
    /// Changes may have gone untold, as while a connection was down.
    Unknown,
}

/// A name that is held until this is dropped.
///
/// [`Store::lease`] gives it. A lease that is a lock of the system's can't be lost while its process lives:
///
/// ```
/// # use helve_core::store::Lease;
/// struct Locked(std::fs::File);
///
/// impl Lease for Locked {
///     fn lost(&self) -> helve::BoxFuture<'static, ()> {
///         Box::pin(std::future::pending())
///     }
/// }
/// ```
pub trait Lease: Send + Sync {
    /// Resolves as soon as another may have taken the name. It then stays lost.
    fn lost(&self) -> BoxFuture<'static, ()>;
}

/// The right to write a log, and what the log held when it was opened.
pub type OpenLog = (Box<dyn Journal>, Vec<u8>);

/// The one writer of a log.
///
/// [`Store::open_log`] gives it, and [`Store`] has an example. Dropping it frees the log for another writer.
pub trait Journal: Send {
    /// Adds bytes, and resolves once they would survive a crash. A failure leaves the log as it was.
    fn append(&mut self, bytes: Vec<u8>) -> BoxFuture<'_, io::Result<()>>;

    /// Cuts the log at an offset. A store that can keeps the tail elsewhere, for a person to look at.
    fn set_aside(&mut self, from: u64) -> BoxFuture<'_, io::Result<()>>;

    /// Like [`append`](Self::append), for a store that may not know whether a write which failed has happened.
    ///
    /// `offset` is where the last append that succeeded has ended. After a failure Helve sends the same bytes again for
    /// the same offset, perhaps with more behind them. Add only those that the log doesn't have yet.
    fn append_at(&mut self, offset: u64, bytes: Vec<u8>) -> BoxFuture<'_, io::Result<()>> {
        let _ = offset;
        self.append(bytes)
    }

    /// Called before the journal is dropped. Implement it if dropping alone doesn't free the log at once.
    fn release(&mut self) -> BoxFuture<'_, io::Result<()>> {
        Box::pin(async { Ok(()) })
    }

    /// Deletes the log while it is still held, so that nothing which a later writer adds goes with it.
    ///
    /// The default is [`Unsupported`](io::ErrorKind::Unsupported), and then [`Store::delete_log`] follows the drop.
    fn delete(&mut self) -> BoxFuture<'_, io::Result<()>> {
        Box::pin(async { Err(io::ErrorKind::Unsupported.into()) })
    }

    /// For a store that can take a log from a silent writer: resolves once that has happened. The session then closes.
    /// Every later append must fail.
    fn lost(&self) -> Option<BoxFuture<'static, ()>> {
        None
    }
}
