//! What a store must do.

use std::io;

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
/// `None` or `false`, never an error. Methods that are added later will have defaults.
///
/// A log's id, and each part of a key between slashes, is 1 to 128 ASCII letters, digits, `-`, `_` and
/// `.`, and doesn't start with a dot.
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
