//! Reading a session's log without opening the session, which may be open elsewhere.

use std::io;

use helve_core::store::Store;
use helve_core::{ids, text};

use super::history::History;
use super::log::{Entry, Header, Parser};
use super::log_lines::{Line, LogLines, LongLines};
use crate::{Error, ErrorKind, Reason};

/// A log whose header has been read.
pub(super) struct StoredLog<'a> {
    pub(super) header: Header,
    pub(super) lines: LogLines<'a>,
    pub(super) parser: Parser<'a>,
}

impl<'a> StoredLog<'a> {
    /// One that has no header yet counts as [not found](Reason::NotFound).
    pub(super) async fn open(store: &'a dyn Store, id: &'a str) -> Result<Self, Error> {
        let missing = || ErrorKind::Usage.because(text::unknown("session", id, [])).with_reason(Reason::NotFound);
        if !ids::is_safe_id(id) {
            return Err(missing());
        }
        let mut lines = LogLines::open(store, id).await.map_err(unreadable)?.ok_or_else(missing)?;
        let mut parser = Parser::new(id);
        while let Some(Line::Whole(line)) = lines.next(LongLines::Keep).await.map_err(unreadable)? {
            parser.take(line)?;
            if let Some(header) = parser.header.clone() {
                return Ok(Self { header, lines, parser });
            }
        }
        Err(missing())
    }

    /// What the entries that are still to be read add up to.
    pub(super) async fn history(&mut self) -> Result<History, Error> {
        let mut history = History::default();
        while let Some(entry) = self.next_entry().await? {
            history.apply(entry);
        }
        Ok(history)
    }

    pub(super) async fn next_entry(&mut self) -> Result<Option<Entry>, Error> {
        while let Some(Line::Whole(line)) = self.lines.next(LongLines::Keep).await.map_err(unreadable)? {
            if let Some(entry) = self.parser.take(line)? {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }
}

pub(super) fn unreadable(error: io::Error) -> Error {
    ErrorKind::Storage.caused_by(error)
}
