//! Stops a script that takes too long or too much.

use std::cell::{Cell, OnceCell};
use std::time::Instant;

use helve::Call;

use super::Limits;

/// Rhai limits the size of each value, but not their number, and doesn't count the keys of maps. So the
/// total is taken from the operating system, which knows it only for the whole process.
pub struct Watchdog {
    limits: Limits,
    call: Call,
    started: Instant,
    memory_at_start: usize,
    looked_at_millis: Cell<u64>,
    /// Kept, because some of Rhai's functions swallow the errors of a closure that they call.
    verdict: OnceCell<String>,
}

impl Watchdog {
    pub fn start(limits: Limits, call: Call) -> Self {
        let started = Instant::now();
        let memory_at_start = resident_bytes();
        Self { limits, call, started, memory_at_start, looked_at_millis: Cell::new(0), verdict: OnceCell::new() }
    }

    /// Why the script must stop, if it must. Asked before each of its steps, it looks once a millisecond.
    pub fn verdict(&self) -> Option<&String> {
        let millis = self.started.elapsed().as_millis() as u64;
        if self.looked_at_millis.replace(millis) != millis
            && let Some(reason) = self.look(millis)
        {
            self.stop(reason);
        }
        self.verdict.get()
    }

    pub fn stop(&self, reason: String) {
        let _ = self.verdict.set(reason);
    }

    fn look(&self, millis: u64) -> Option<String> {
        let Limits { script_millis, script_memory_mib, .. } = self.limits;
        if self.call.is_cancelled() {
            Some("it was cancelled".to_owned())
        } else if millis >= script_millis.get() {
            Some(format!("it ran past the limit of {script_millis} ms (`script_millis`)"))
        } else if resident_bytes().saturating_sub(self.memory_at_start) >> 20 >= script_memory_mib.get() {
            Some(format!("it took more memory than the limit of {script_memory_mib} MiB (`script_memory_mib`)"))
        } else {
            None
        }
    }
}

fn resident_bytes() -> usize {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem)
}
