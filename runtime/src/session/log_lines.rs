//! Reads a stored log line by line, so that it is never in memory whole.

use std::io::{self, BufRead};

use helve_core::store::Store;

/// How much is asked of the store at once.
pub(super) const PART: usize = 256 * 1024;

/// What is done with a line that is longer than a part.
#[derive(Clone, Copy)]
pub(super) enum LongLines {
    Keep,
    /// Of those that start with one of these, only the start is given.
    Abridge(&'static [&'static [u8]]),
}

pub(super) enum Line<'a> {
    /// With its newline, unless it is the last and has none.
    Whole(&'a [u8]),
    /// The start of a long line that does end in a newline.
    Abridged(&'a [u8]),
}

pub(super) struct LogLines<'a> {
    store: &'a dyn Store,
    id: &'a str,
    part: Vec<u8>,
    /// The part's offset in the log.
    part_offset: u64,
    /// How much of the part has been given out.
    used: usize,
    is_last_part: bool,
    line: Vec<u8>,
}

impl<'a> LogLines<'a> {
    /// `None` if there is no such log.
    pub(super) async fn open(store: &'a dyn Store, id: &'a str) -> io::Result<Option<Self>> {
        let Some(part) = store.read_log_part(id, 0, PART).await? else { return Ok(None) };
        let is_last_part = part.len() != PART;
        Ok(Some(Self { store, id, part, part_offset: 0, used: 0, is_last_part, line: Vec::new() }))
    }

    /// Whether all the rest of the log has been fetched already.
    pub(super) fn has_all(&self) -> bool {
        self.is_last_part
    }

    /// The offset of the next line.
    pub(super) fn offset(&self) -> u64 {
        self.part_offset + self.used as u64
    }

    /// Goes on from an offset at which a line starts.
    pub(super) async fn go_to(&mut self, offset: u64) -> io::Result<()> {
        // A log that was deleted meanwhile just ends here.
        self.part = self.store.read_log_part(self.id, offset, PART).await?.unwrap_or_default();
        self.part_offset = offset;
        self.used = 0;
        self.is_last_part = self.part.len() != PART;
        Ok(())
    }

    pub(super) async fn next(&mut self, long: LongLines) -> io::Result<Option<Line<'_>>> {
        self.line.clear();
        let mut is_abridged = false;
        loop {
            let mut rest = &self.part[self.used..];
            let length = if is_abridged { rest.skip_until(b'\n')? } else { rest.read_until(b'\n', &mut self.line)? };
            self.used += length;
            if length > 0 && self.part[self.used - 1] == b'\n' {
                return Ok(Some(if is_abridged { Line::Abridged(&self.line) } else { Line::Whole(&self.line) }));
            }
            if self.is_last_part {
                // The start of an abridged line stands for it here, as that is torn just as the line is.
                return Ok((!self.line.is_empty()).then_some(Line::Whole(&self.line)));
            }
            if let LongLines::Abridge(starts) = long {
                is_abridged = self.line.len() >= PART && starts.iter().any(|start| self.line.starts_with(start));
            }
            self.go_to(self.offset()).await?;
        }
    }
}
