//! What a listing shows of a log, and the record that spares it reading a long one.
//!
//! The record covers the log up to an offset, and what was appended since is read on top of it. It is only a cache:
//! one that is missing, of another version or no longer true of its log is passed over.

use helve::model::{Message, Role};
use helve_core::ids::sha256_hex;
use helve_core::store::Store;
use helve_core::text;
use serde::{Deserialize, Serialize};

use super::log::{Entry, Tail};
use super::log_lines::{Line, LongLines, PART};
use super::stored::{StoredLog, unreadable};
use crate::Error;

const VERSION: u32 = 1;

/// A shorter log is read in one part, and gets no record.
pub(super) const SHORTEST_LOG: u64 = PART as u64;

/// How the messages start in which a change of mode or profile is announced.
const ANNOUNCEMENT: &str = "[Message from the system, not from the user]";

/// How the lines start that hold long results. A listing only counts them.
const RESULT: &[u8] = b"{\"result\":";
const WHOLE: &[u8] = b"{\"whole\":";

/// How many bytes before its offset a record keeps a digest of.
const ENDING: u64 = 4096;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Overview {
    pub(super) name: Option<String>,
    pub(super) messages: usize,
    pub(super) opening: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    /// The header's, which tells the log from an earlier one of the same id.
    created: u64,
    /// How much of the log it covers.
    bytes: u64,
    lines: usize,
    /// A digest of the end of that. Adding or removing a line before it moves other bytes there.
    ending: String,
    overview: Overview,
}

impl Overview {
    /// Reads on to the log's end.
    pub(super) async fn of(store: &dyn Store, id: &str, log: &mut StoredLog<'_>) -> Result<Self, Error> {
        let mut overview = Self::default();
        if !log.lines.has_all()
            && let Some(record) = Record::read(store, id, log.header.created).await
        {
            log.lines.go_to(record.bytes).await.map_err(unreadable)?;
            log.parser.lines = record.lines;
            overview = record.overview;
        }
        while let Some(line) = log.lines.next(LongLines::Abridge(&[RESULT, WHOLE])).await.map_err(unreadable)? {
            match line {
                Line::Whole(line) => {
                    if let Some(entry) = log.parser.take(line)? {
                        overview.apply(entry);
                    }
                }
                Line::Abridged(start) => {
                    log.parser.lines += 1;
                    overview.messages += usize::from(start.starts_with(RESULT));
                }
            }
        }
        Ok(overview)
    }

    fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::Said { message, .. } => {
                self.messages += 1;
                if self.opening.is_none() {
                    self.opening = opening_of(&message);
                }
            }
            Entry::Reply { .. } | Entry::Result { .. } => self.messages += 1,
            Entry::Name(name) => self.name = Some(name),
            _ => {}
        }
    }
}

fn opening_of(message: &Message) -> Option<String> {
    let said = message.text();
    let opens = message.role() == Role::User && !said.starts_with(ANNOUNCEMENT);
    opens.then(|| text::shortened(&said, 80).replace('\n', " "))
}

impl Record {
    async fn read(store: &dyn Store, id: &str, created: u64) -> Option<Self> {
        let record: Self = serde_json::from_slice(&store.get(&key_of(id)).await.ok()??).ok()?;
        let is_for_this_log = record.version == VERSION && record.created == created;
        (is_for_this_log && ending_at(store, id, record.bytes).await? == record.ending).then_some(record)
    }
}

/// Brings the record of a long log up to date. A short one gets none. If that fails, listings only take longer.
pub(super) async fn save(store: &dyn Store, id: &str) {
    let Some(record) = record_of(store, id).await else { return };
    // It holds only what the log does, and that is redacted.
    let Ok(bytes) = serde_json::to_vec(&record) else { return };
    if let Err(error) = store.put(&key_of(id), bytes).await {
        tracing::debug!("the overview of session `{id}` wasn't saved: {error}");
    }
}

async fn record_of(store: &dyn Store, id: &str) -> Option<Record> {
    let mut log = StoredLog::open(store, id).await.ok().filter(|log| !log.lines.has_all())?;
    let overview = Overview::of(store, id, &mut log).await.ok().filter(|_| log.parser.tail == Tail::Whole)?;
    let bytes = log.lines.offset();
    let ending = ending_at(store, id, bytes).await?;
    Some(Record { version: VERSION, created: log.header.created, bytes, lines: log.parser.lines, ending, overview })
}

/// Removes the record of a log that is being deleted, as it quotes the log's first message.
pub(crate) async fn remove(store: &dyn Store, id: &str) -> std::io::Result<()> {
    store.remove(&key_of(id)).await
}

/// An id may be as long as a key's part, and leave no room for an ending.
fn key_of(id: &str) -> String {
    format!("listings/{}.json", &sha256_hex(id)[..32])
}

async fn ending_at(store: &dyn Store, id: &str, offset: u64) -> Option<String> {
    let length = offset.min(ENDING);
    let part = store.read_log_part(id, offset - length, length as usize).await.ok()??;
    Some(sha256_hex(part.get(..length as usize)?))
}
