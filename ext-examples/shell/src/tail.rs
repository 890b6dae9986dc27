//! The end of a line's output, which is there even if the line has to be stopped.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A flood is not passed on, as whoever follows the call would have to hold it.
const MOST_STREAMED_LINES: u64 = 20_000;
const MOST_STREAMED_BYTES: u64 = 4 << 20;

#[derive(Clone)]
pub(crate) struct Tail {
    limit: usize,
    kept: Arc<Mutex<Kept>>,
}

#[derive(Default)]
struct Kept {
    bytes: VecDeque<u8>,
    all_bytes: u64,
    all_lines: u64,
}

impl Tail {
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, kept: Arc::default() }
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Says whether the line is still worth streaming.
    pub(crate) fn push(&self, line: &str) -> bool {
        let mut kept = self.kept();
        kept.bytes.extend(line.as_bytes());
        kept.bytes.push_back(b'\n');
        let excess = kept.bytes.len().saturating_sub(self.limit);
        kept.bytes.drain(..excess);
        kept.all_bytes += line.len() as u64 + 1;
        kept.all_lines += 1;
        kept.all_lines <= MOST_STREAMED_LINES && kept.all_bytes <= MOST_STREAMED_BYTES
    }

    pub(crate) fn text(&self) -> String {
        let mut kept = self.kept();
        let omitted = kept.all_bytes - kept.bytes.len() as u64;
        let text = String::from_utf8_lossy(kept.bytes.make_contiguous());
        if omitted == 0 { text.into_owned() } else { format!("[the first {omitted} bytes are left out]\n{text}") }
    }
}
