//! An agent with the sessions that are open in this process.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use helve_core::agent::{AgentCore, Phase};
use helve_core::pipeline::Caller;
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;

use super::deliveries::Deliveries;
use super::join_locks::JoinLocks;
use crate::session::{Identify, SessionCore};
use crate::watch::Watcher;
use crate::{Error, ErrorKind, Reason};

pub(super) struct OpenAgent {
    /// The owner, with the host's approver and user interface.
    pub(super) owner: Arc<Caller>,
    pub(super) identify: Identify,
    pub(super) watcher: Mutex<Option<Watcher>>,
    sessions: Mutex<HashMap<String, Weak<SessionCore>>>,
    pub(super) default_session: Mutex<Weak<SessionCore>>,
    pub(super) deliveries: Deliveries,
    pub(super) join_locks: JoinLocks,
    pub(super) store_watch: Mutex<Option<AbortOnDropHandle<()>>>,
}

impl OpenAgent {
    pub(super) fn new(owner: Caller, identify: Identify) -> Self {
        Self {
            owner: Arc::new(owner),
            identify,
            watcher: Mutex::default(),
            sessions: Mutex::default(),
            default_session: Mutex::default(),
            deliveries: Deliveries::default(),
            join_locks: JoinLocks::default(),
            store_watch: Mutex::default(),
        }
    }

    pub(super) fn core(&self) -> &Arc<AgentCore> {
        self.owner.agent()
    }

    pub(super) fn require_open(&self) -> Result<(), Error> {
        if matches!(self.core().phase(), Phase::Closing | Phase::Closed) {
            return Err(ErrorKind::Refused.because("the agent is closed").with_reason(Reason::Closed));
        }
        Ok(())
    }

    /// Opens a session, and sees to it that it is closed with the agent.
    pub(super) async fn keep(
        &self,
        opening: impl Future<Output = Result<Arc<SessionCore>, Error>>,
    ) -> Result<Arc<SessionCore>, Error> {
        self.require_open()?;
        let session = opening.await?;
        {
            let mut sessions = self.sessions.lock();
            // Swept only when the map is about to grow, so that opening stays cheap with many open.
            if sessions.len() == sessions.capacity() {
                sessions.retain(|_, session| session.strong_count() > 0);
            }
            sessions.insert(session.header.id.clone(), Arc::downgrade(&session));
        }
        // The agent may have begun to close meanwhile, and would not have found this session.
        if let Err(closed) = self.require_open() {
            session.close().await;
            return Err(closed);
        }
        // What was stored for it so far. Only from now on can it be told of more.
        session.hear_of_outcome();
        session.fetch_inbox().await;
        Ok(session)
    }

    pub(super) fn open_session(&self, id: &str) -> Option<Arc<SessionCore>> {
        let session = self.sessions.lock().get(id).and_then(Weak::upgrade);
        session.filter(|session| !session.is_closing())
    }

    /// One that has been opened here, and may be closed or gone.
    pub(super) fn known_session(&self, id: &str) -> Option<Weak<SessionCore>> {
        self.sessions.lock().get(id).cloned()
    }

    pub(super) fn open_sessions(&self) -> Vec<Arc<SessionCore>> {
        let mut sessions: Vec<Arc<SessionCore>> = self.sessions.lock().values().filter_map(Weak::upgrade).collect();
        sessions.retain(|session| !session.is_closing());
        sessions
    }

    pub(super) async fn close(&self) {
        self.core().begin_closing();
        self.store_watch.lock().take();
        let watcher = self.watcher.lock().take();
        drop(watcher);
        let sessions = std::mem::take(&mut *self.sessions.lock());
        let sessions: Vec<Arc<SessionCore>> = sessions.values().filter_map(Weak::upgrade).collect();
        futures_util::future::join_all(sessions.iter().map(SessionCore::close)).await;
        self.core().close().await;
    }
}
