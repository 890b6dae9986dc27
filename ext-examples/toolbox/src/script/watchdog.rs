//! Stops a script that takes too long or too much.

use std::cell::{Cell, OnceCell, RefCell};
use std::time::{Duration, Instant};

use helve::Call;

use super::Limits;
use super::memory::Meter;

const BETWEEN_LOOKS: Duration = Duration::from_millis(1);

pub struct Watchdog {
    limits: Limits,
    call: Call,
    memory: RefCell<Meter>,
    started: Instant,
    looked: Cell<Instant>,
    /// Kept, because some of Rhai's functions swallow the errors of a closure that they call.
    verdict: OnceCell<String>,
}

impl Watchdog {
    pub fn start(limits: Limits, call: Call) -> Self {
        let memory = RefCell::new(Meter::start(limits.script_memory_mib.get().saturating_mul(1 << 20)));
        let started = Instant::now();
        Self { limits, call, memory, started, looked: Cell::new(started), verdict: OnceCell::new() }
    }

    /// Why the script must stop, if it must. Asked before each of its steps, it looks once a millisecond.
    pub fn verdict(&self) -> Option<&String> {
        if self.looked.get().elapsed() >= BETWEEN_LOOKS {
            if let Some(reason) = self.look() {
                self.stop(reason);
            }
            self.looked.set(Instant::now());
        }
        self.verdict.get()
    }

    /// How long the script has run, without its waits for a turn.
    pub fn ran(&self) -> Duration {
        self.started.elapsed().saturating_sub(self.memory.borrow().waited())
    }

    pub fn stop(&self, reason: String) {
        let _ = self.verdict.set(reason);
    }

    fn look(&self) -> Option<String> {
        let Limits { script_millis, script_memory_mib, .. } = self.limits;
        let bytes = self.memory.borrow_mut().next_turn();
        if self.call.is_cancelled() {
            Some("it was cancelled".to_owned())
        } else if self.ran() >= Duration::from_millis(script_millis.get()) {
            Some(format!("it ran past the limit of {script_millis} ms (`script_millis`)"))
        } else if bytes >> 20 >= script_memory_mib.get() {
            Some(format!("it took more memory than the limit of {script_memory_mib} MiB (`script_memory_mib`)"))
        } else {
            None
        }
    }
}
