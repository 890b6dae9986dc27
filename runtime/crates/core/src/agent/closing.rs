//! Unloading extensions, and closing the agent.

use std::sync::Arc;
use std::time::Duration;

use super::AgentCore;
use super::loaded::Loaded;
use super::phase::Phase;
use super::slot::Slot;

/// How long `#[stop]` waits for calls that are still under way.
#[derive(Clone, Copy)]
pub(super) enum Patience {
    /// Somebody is waiting for the agent to be gone.
    Brief,
    /// Its successor has taken over, so there is no hurry.
    Endless,
}

impl Patience {
    fn duration(self) -> Duration {
        match self {
            Self::Brief => Duration::from_millis(500),
            Self::Endless => Duration::MAX,
        }
    }
}

impl AgentCore {
    /// Refuses reloads from now on. Tools and hooks work until [`close`](Self::close), so that sessions can end.
    pub fn begin_closing(&self) {
        self.phase.advance_to(Phase::Closing);
        self.facilities.abandon();
    }

    /// Unloads everything, for good.
    pub async fn close(&self) {
        self.begin_closing();
        let _reloading = self.reloading.lock().await;
        // Before the hooks go, so that no call can find a tool without them.
        self.phase.advance_to(Phase::Closed);
        self.servers.shutdown().await;
        let slots = std::mem::take(&mut self.composition.lock().slots);
        *self.view.write() = None;
        self.invalidate();
        self.retire(slots, &[], Patience::Brief);
        self.retiring.close();
        let _ = tokio::time::timeout(self.limits.hook_time, self.retiring.wait()).await;
        self.events.close();
    }

    /// Stops the instances of `slots` that aren't in `kept`, later ones first.
    pub(super) fn retire(&self, slots: Vec<Slot>, kept: &[Slot], patience: Patience) {
        let is_kept = |loaded: &Loaded| {
            kept.iter().filter_map(Slot::loaded).any(|other| Arc::ptr_eq(&other.instance, &loaded.instance))
        };
        let leaving = slots.iter().rev().filter_map(Slot::loaded).filter(|loaded| !is_kept(loaded));
        let stops: Vec<_> = leaving.map(|loaded| loaded.retire(self, patience.duration())).collect();
        if !stops.is_empty() {
            self.retiring.spawn(async {
                for stop in stops {
                    stop.await;
                }
            });
        }
    }
}
