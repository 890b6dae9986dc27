//! Tells one script's memory from another's.
//!
//! The operating system knows only the whole process's memory, and a library can't choose the allocator. So scripts
//! run side by side only while the process hardly grows. Once it does they take turns, and each is charged for the
//! growth during its own.

use std::time::{Duration, Instant};

use tokio::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

/// Tokio's lock serves its waiters in order, so every script gets its turn.
static TURNS: RwLock<()> = RwLock::const_new(());

/// Turns begin when the process has grown by this part of a script's limit.
const UNCHARGED_PART: usize = 16;

enum Turn {
    Together { _held: RwLockReadGuard<'static, ()> },
    Alone { _held: RwLockWriteGuard<'static, ()> },
}

pub struct Meter {
    turn: Option<Turn>,
    uncharged: usize,
    /// The size of the process from which growth is counted.
    base: usize,
    charged: usize,
    waited: Duration,
}

impl Meter {
    pub fn start(limit: usize) -> Self {
        let turn = Some(Turn::Together { _held: TURNS.blocking_read() });
        Self { turn, uncharged: limit / UNCHARGED_PART, base: resident_bytes(), charged: 0, waited: Duration::ZERO }
    }

    /// Ends this turn, waits for the next, and gives the bytes that the script has taken.
    pub fn next_turn(&mut self) -> usize {
        let resident = resident_bytes();
        let was_alone = matches!(self.turn, Some(Turn::Alone { .. }));
        if was_alone {
            self.charged = (self.charged + resident).saturating_sub(self.base);
        }
        self.turn = None;
        let waiting = Instant::now();
        if was_alone || resident > self.base + self.uncharged {
            self.turn = Some(Turn::Alone { _held: TURNS.blocking_write() });
            self.base = resident_bytes();
        } else {
            self.turn = Some(Turn::Together { _held: TURNS.blocking_read() });
            self.base = self.base.min(resident);
        }
        self.waited += waiting.elapsed();
        self.charged
    }

    /// How long other scripts have held this one up.
    pub fn waited(&self) -> Duration {
        self.waited
    }
}

fn resident_bytes() -> usize {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem)
}
