//! Where an agent keeps its sessions' logs, pending approvals and grants.

mod files;
mod memory;
mod namespaced;

use std::io::{self, ErrorKind};

pub use files::FileStore;
use helve::BoxFuture;
pub use memory::MemoryStore;
pub use namespaced::Namespaced;

use crate::ids::is_safe_id;
use crate::text::{printable, shortened};

/// Append-only logs with one writer each, and small records under keys like `approvals/ab12.json`.
///
/// A log's id, and each part of a key between slashes, is 1 to 128 ASCII letters, digits, `-`, `_` and
/// `.`, and doesn't start with a dot.
pub trait Store: Send + Sync + 'static {
    /// Opens a log for writing, creating it if need be, and returns what it holds.
    ///
    /// Until the journal is dropped, or its process dies, opening it again fails with
    /// [`WouldBlock`](ErrorKind::WouldBlock).
    fn open_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<OpenLog>>;

    /// What a log holds, whether or not it is open for writing.
    fn read_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<Option<Vec<u8>>>>;

    /// The ids of all logs, sorted.
    fn logs(&self) -> BoxFuture<'_, io::Result<Vec<String>>>;

    /// Deletes a log, if it exists. Fails with [`WouldBlock`](ErrorKind::WouldBlock) while it is open.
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
}

/// The right to write a log, and what the log held when it was opened.
pub type OpenLog = (Box<dyn Journal>, Vec<u8>);

/// The one writer of a log.
pub trait Journal: Send {
    /// Adds bytes, and resolves once they would survive a crash. A failure leaves the log as it was.
    fn append(&mut self, bytes: Vec<u8>) -> BoxFuture<'_, io::Result<()>>;

    /// Cuts the log at an offset. A store that can keeps the tail elsewhere, for a person to look at.
    fn set_aside(&mut self, from: u64) -> BoxFuture<'_, io::Result<()>>;
}

fn check_id(id: &str) -> io::Result<()> {
    if is_safe_id(id) { Ok(()) } else { Err(bad_name(id)) }
}

fn check_key(key: &str) -> io::Result<()> {
    if key.split('/').all(is_safe_id) { Ok(()) } else { Err(bad_name(key)) }
}

fn bad_name(name: &str) -> io::Error {
    let name = printable(&shortened(name, 100)).into_owned();
    let rule = "use 1 to 128 letters, digits, `-`, `_` and `.`, with no dot first";
    io::Error::new(ErrorKind::InvalidInput, format!("`{name}` can't be stored as a name; {rule}"))
}

fn in_use(id: &str) -> io::Error {
    io::Error::new(ErrorKind::WouldBlock, format!("the session `{id}` is open elsewhere"))
}
