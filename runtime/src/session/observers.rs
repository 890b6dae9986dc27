//! Hooks that only observe a session. They see its events in order, and it doesn't wait for each.

use std::sync::Arc;

use helve::events::Event;
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;

use super::core::SessionCore;
use crate::{Error, ErrorKind};

#[derive(Default)]
pub(super) struct Observers {
    /// The latest event's task, for which the next waits.
    latest: Mutex<Option<AbortOnDropHandle<()>>>,
    /// The first failure of a guard that hasn't been reported yet.
    failure: Mutex<Option<Error>>,
    /// Cloned by each event that a guard has yet to judge.
    unjudged: Arc<()>,
}

impl SessionCore {
    /// Shows hooks an event. If a guard among them fails, the work under way is stopped.
    pub(super) fn observe<E: Event>(&self, event: impl FnOnce(helve::Session) -> E) {
        let view = self.agent().view();
        let is_watched = view.hooks.any::<E>(None) || view.hooks.require_guards::<E>().is_err();
        let Some(this) = self.shared().filter(|_| is_watched) else { return };
        let event = event(this.handle());
        let unjudged = view.hooks.of::<E>(None).any(|hook| hook.is_guard()).then(|| self.observers.unjudged.clone());
        let mut latest = self.observers.latest.lock();
        let earlier = latest.take();
        *latest = Some(AbortOnDropHandle::new(self.driver.runtime().spawn(async move {
            let _unjudged = unjudged;
            if let Some(earlier) = earlier {
                let _ = earlier.await;
            }
            if let Err(failure) = view.hooks.pass(event).await {
                this.observers.failure.lock().get_or_insert(failure.into());
                this.driver.cancel();
            }
        })));
    }

    /// Like [`observe`](Self::observe), for the start of something that must wait for its guards.
    pub(super) async fn observe_start<E: Event>(&self, event: impl FnOnce(helve::Session) -> E) -> Result<(), Error> {
        self.agent().view().hooks.require_guards::<E>().map_err(|inactive| self.redacted(inactive.into()))?;
        self.observe(event);
        self.await_guards_of::<E>().await
    }

    /// Waits for the observers only if one of this event's is a guard.
    pub(super) async fn await_guards_of<E: Event>(&self) -> Result<(), Error> {
        let is_guarded = self.agent().view().hooks.of::<E>(None).any(|hook| hook.is_guard());
        if is_guarded { self.observed().await } else { self.guards_held() }
    }

    /// Waits until the observers have seen all that has happened, or drops what they haven't. Fails if a guard has.
    pub(super) async fn observed(&self) -> Result<(), Error> {
        let latest = self.observers.latest.lock().take();
        // Time for one hook to hang and the others to run. A backlog, such as a reply's deltas, gets no more.
        if let Some(mut latest) = latest
            && tokio::time::timeout(self.agent().limits.hook_time * 2, &mut latest).await.is_err()
        {
            if Arc::strong_count(&self.observers.unjudged) > 1 {
                return Err(ErrorKind::Refused.because("a guard has fallen behind this session (`limits.hook_time`)"));
            }
            tracing::warn!("hooks have fallen behind this session, and miss some events (`limits.hook_time`)");
        }
        self.guards_held()
    }

    pub(super) fn guards_held(&self) -> Result<(), Error> {
        self.observers.failure.lock().take().map_or(Ok(()), |failure| Err(self.redacted(failure)))
    }
}
