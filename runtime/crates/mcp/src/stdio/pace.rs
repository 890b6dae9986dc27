//! How many requests are worked on at once.
//!
//! An answer's size is known only once it is in memory. So a burst starts with a few calls, and more are let in as
//! long as the answers are small or slow to come.

use std::time::Duration;

use tokio::time::Instant;

const FIRST: usize = 8;
/// An answer of this size ends the growth.
const LARGE: usize = 256 * 1024;
/// With no answer for this long, twice as many are let in. After this long with no request, the next starts a burst.
const STEP: Duration = Duration::from_millis(100);

pub(super) struct Pace {
    window: usize,
    most: usize,
    changed: Instant,
}

/// The answers that were added to the outbox since it was last asked.
#[derive(Default)]
pub(super) struct Answered {
    pub(super) count: usize,
    pub(super) largest: usize,
}

impl Pace {
    pub(super) fn new(most: usize) -> Self {
        Self { window: FIRST.min(most), most, changed: Instant::now() }
    }

    /// How many may be under way now, of which `running` are.
    pub(super) fn window(&mut self, answered: Answered, running: usize) -> usize {
        let now = Instant::now();
        let is_overdue = now >= self.changed + STEP;
        let window = match answered {
            _ if is_overdue && running == 0 => FIRST,
            Answered { largest, .. } if largest >= LARGE => FIRST,
            Answered { count: 0, .. } if !is_overdue || running < self.window => return self.window,
            Answered { count: 0, .. } => self.window.saturating_mul(2),
            Answered { count, .. } => self.window.saturating_add(count),
        };
        (self.window, self.changed) = (window.min(self.most), now);
        self.window
    }

    /// Resolves when the window is due to grow, which at its limit it never is.
    pub(super) async fn due(&self) {
        if self.window == self.most {
            std::future::pending::<()>().await;
        }
        tokio::time::sleep_until(self.changed + STEP).await;
    }
}
