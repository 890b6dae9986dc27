//! Copies what one store holds into another.

use std::io;

use helve_core::ids::sha256_hex;
use helve_core::store::{Journal, Store};

use crate::{Error, ErrorKind, Reason};

/// Where Helve keeps records. A file store's folder holds settings and secrets too, and those stay.
const FOLDERS: [&str; 5] = ["approvals/", "grants/", "inbox/", "namespaces/", "spent-approvals-1/"];
const PIECE: usize = 4 * 1024 * 1024;

/// What [`copy`] has added.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Copied {
    sessions: usize,
    records: usize,
}

impl Copied {
    /// The sessions that the target lacked, in whole or in part.
    pub fn sessions(&self) -> usize {
        self.sessions
    }

    /// The approvals, grants and waiting deliveries.
    pub fn records(&self) -> usize {
        self.records
    }
}

/// Copies the sessions, approvals and grants of all namespaces, and leaves the source as it is.
///
/// It can be run again after a failure: nothing is overwritten, and no record is copied twice. It stops at a session
/// that is open, or that the target has with another history. Stop using the source afterwards, or a pending call could
/// be approved in both.
///
/// ```
/// use helve_runtime::store::{FileStore, MemoryStore, copy};
///
/// # #[tokio::main] async fn main() -> Result<(), helve_runtime::Error> {
/// let copied = copy(&FileStore::new("no-such-agent"), &MemoryStore::default()).await?;
/// assert_eq!(copied.sessions(), 0);
/// # Ok(()) }
/// ```
pub async fn copy(from: &dyn Store, to: &dyn Store) -> Result<Copied, Error> {
    let mut copied = Copied::default();
    for id in from.logs().await.map_err(|error| failed("the sessions", error))? {
        let is_new = copy_log(from, to, &id).await.map_err(|error| failed(&format!("session `{id}`"), error))?;
        copied.sessions += usize::from(is_new);
    }
    for folder in FOLDERS {
        for key in from.keys(folder).await.map_err(|error| failed(folder, error))? {
            copied.records += usize::from(copy_record(from, to, &key).await.map_err(|error| failed(&key, error))?);
        }
    }
    Ok(copied)
}

async fn copy_log(from: &dyn Store, to: &dyn Store, id: &str) -> io::Result<bool> {
    let (mut source, bytes) = from.open_log(id).await?;
    let (mut target, there) = to.open_log(id).await?;
    let added = extend(&mut *target, &there, &bytes).await;
    target.release().await?;
    source.release().await?;
    added
}

async fn extend(target: &mut dyn Journal, there: &[u8], bytes: &[u8]) -> io::Result<bool> {
    // Opening a session there has set aside a last line that was cut short.
    let whole_lines = &bytes[..memchr::memrchr(b'\n', bytes).map_or(0, |end| end + 1)];
    let Some(rest) = bytes.strip_prefix(there) else {
        let has_gone_on = !whole_lines.is_empty() && there.starts_with(whole_lines);
        return if has_gone_on {
            Ok(false)
        } else {
            Err(io::Error::other("the target has another session of that id"))
        };
    };
    for (index, piece) in rest.chunks(PIECE).enumerate() {
        target.append_at((there.len() + index * PIECE) as u64, piece.to_vec()).await?;
    }
    Ok(!rest.is_empty())
}

/// A mark stays in the target, or a second copy would bring back an approval that has been answered since.
async fn copy_record(from: &dyn Store, to: &dyn Store, key: &str) -> io::Result<bool> {
    let Some(bytes) = from.get(key).await? else { return Ok(false) };
    let mark = format!("copied/{}", sha256_hex([key.as_bytes(), b"\n", &bytes].concat()));
    if to.get(&mark).await?.is_some() {
        return Ok(false);
    }
    let is_new = to.get(key).await?.is_none();
    if is_new {
        to.put(key, bytes).await?;
    }
    to.put(&mark, Vec::new()).await.map(|()| is_new)
}

fn failed(what: &str, error: io::Error) -> Error {
    if error.kind() == io::ErrorKind::WouldBlock {
        let message = format!("{what} is open; stop what uses it, and copy again");
        return ErrorKind::Refused.because(message).with_reason(Reason::Busy);
    }
    ErrorKind::Storage.because(format!("{what} couldn't be copied: {error}")).with_source(error)
}
