//! The long results that a session holds in memory, for the model to page through.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

/// Beyond this, the oldest are let go. A saved session still has them in its log.
const MOST_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(super) struct KeptResults {
    /// Oldest first.
    held: VecDeque<Held>,
    bytes: usize,
    let_go: HashSet<String>,
}

struct Held {
    id: String,
    text: Arc<str>,
}

pub(super) enum Kept {
    InMemory(Arc<str>),
    LetGo,
    NeverCut,
}

impl KeptResults {
    /// The latest stays whatever its size, as it is the one that the model is reading.
    pub(super) fn keep(&mut self, id: String, text: Arc<str>) {
        self.bytes += text.len();
        while self.bytes > MOST_BYTES
            && let Some(oldest) = self.held.pop_front()
        {
            self.bytes -= oldest.text.len();
            self.let_go.insert(oldest.id);
        }
        self.held.push_back(Held { id, text });
    }

    pub(super) fn get(&self, id: &str) -> Kept {
        match self.held.iter().rfind(|held| held.id == id) {
            Some(held) => Kept::InMemory(held.text.clone()),
            None if self.let_go.contains(id) => Kept::LetGo,
            None => Kept::NeverCut,
        }
    }
}
