//! Where an agent is in its life.

use std::sync::atomic::{AtomicU8, Ordering};

/// An agent goes through these in order, and never back. One that fails to open skips `Running`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Its extensions haven't been loaded yet.
    Opening,
    Running,
    /// Its sessions are ending. Tools and hooks still work, for the sake of `SessionEnd`, but nothing is reloaded.
    Closing,
    /// Its extensions are being stopped, or have been. It has no tools, and takes no calls.
    Closed,
}

/// A phase that every call can read without a lock.
pub(super) struct SharedPhase(AtomicU8);

impl SharedPhase {
    pub(super) fn opening() -> Self {
        Self(AtomicU8::new(Phase::Opening as u8))
    }

    pub(super) fn get(&self) -> Phase {
        const IN_ORDER: [Phase; 4] = [Phase::Opening, Phase::Running, Phase::Closing, Phase::Closed];
        IN_ORDER[usize::from(self.0.load(Ordering::Acquire))]
    }

    /// Does nothing if the agent is further on already.
    pub(super) fn advance_to(&self, phase: Phase) {
        self.0.fetch_max(phase as u8, Ordering::AcqRel);
    }
}
