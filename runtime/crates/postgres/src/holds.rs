//! The logs and leases that this process holds, or is asking for.
//!
//! A process renews one row for all of them. Once that has expired, others may take any, and a write that names the old
//! token is refused.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use helve::BoxFuture;
use helve_core::ids;
use helve_core::store::Lease;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

pub(crate) struct Holds {
    /// This process's name in the database.
    pub(crate) holder: String,
    state: Mutex<HoldsState>,
    /// Told when one is dropped without having been released.
    pub(crate) abandoned: Notify,
}

struct HoldsState {
    by_name: HashMap<String, Entry>,
    last_token: i64,
    /// Until then nobody can have taken anything.
    safe_until: Instant,
}

struct Entry {
    token: i64,
    is_granted: bool,
    lost: CancellationToken,
}

/// One of them. Dropping it frees the name here at once, and for others soon.
pub(crate) struct Hold {
    pub(crate) holds: Arc<Holds>,
    pub(crate) name: String,
    pub(crate) token: i64,
    pub(crate) lost: CancellationToken,
    /// Whether the database is known not to have it.
    pub(crate) is_released: bool,
}

impl Holds {
    pub(crate) fn new() -> Arc<Self> {
        let state = HoldsState { by_name: HashMap::new(), last_token: 0, safe_until: Instant::now() };
        Arc::new(Self { holder: ids::random_id(12), state: Mutex::new(state), abandoned: Notify::new() })
    }

    /// A hold to ask the database for, unless this process has that name.
    pub(crate) fn begin(self: &Arc<Self>, name: String) -> Option<Hold> {
        let mut state = self.state.lock();
        if state.by_name.get(&name).is_some_and(|entry| !entry.lost.is_cancelled()) {
            return None;
        }
        state.last_token += 1;
        let (token, lost) = (state.last_token, CancellationToken::new());
        state.by_name.insert(name.clone(), Entry { token, is_granted: false, lost: lost.clone() });
        Some(Hold { holds: self.clone(), name, token, lost, is_released: false })
    }

    pub(crate) fn granted(&self) -> Vec<(i64, CancellationToken)> {
        let state = self.state.lock();
        state.by_name.values().filter(|entry| entry.is_granted).map(|entry| (entry.token, entry.lost.clone())).collect()
    }

    /// Those of the database's tokens that nothing here has or is asking for.
    pub(crate) fn strays(&self, stored: &HashSet<i64>) -> Vec<i64> {
        let own: HashSet<i64> = self.state.lock().by_name.values().map(|entry| entry.token).collect();
        stored.difference(&own).copied().collect()
    }

    pub(crate) fn renewed_until(&self, time: Instant) {
        self.state.lock().safe_until = time;
    }

    fn safe_until(&self) -> Instant {
        self.state.lock().safe_until
    }
}

impl Hold {
    pub(crate) fn grant(&self) {
        if let Some(entry) = self.holds.state.lock().by_name.get_mut(&self.name) {
            entry.is_granted = true;
        }
    }

    /// Frees the name here. Its token is then no longer looked for in the database.
    pub(crate) fn forget(&self) {
        let mut state = self.holds.state.lock();
        if state.by_name.get(&self.name).is_some_and(|entry| entry.token == self.token) {
            state.by_name.remove(&self.name);
        }
    }
}

/// Nothing fences what a background task does, so a lease is lost as soon as it could have been taken.
impl Lease for Hold {
    fn lost(&self) -> BoxFuture<'static, ()> {
        let (holds, lost) = (self.holds.clone(), self.lost.clone());
        Box::pin(async move {
            while !lost.is_cancelled() && Instant::now() < holds.safe_until() {
                lost.run_until_cancelled(tokio::time::sleep_until(holds.safe_until())).await;
            }
            lost.cancel();
        })
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.forget();
        if !self.is_released {
            self.holds.abandoned.notify_one();
        }
    }
}
