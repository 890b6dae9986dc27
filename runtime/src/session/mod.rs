//! A conversation: its log, and the runs that add to it.

mod actions;
mod calls;
mod compact;
mod delegate;
mod history;
mod inbox;
mod log;
mod open;
mod paging;
mod plan;
mod reply;
mod run;
mod transcript;

use std::any::TypeId;
use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use helve::__private::Shared;
use helve::events::Event as HookEvent;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

pub(crate) use delegate::spawn;
pub(crate) use inbox::Letter;
pub(crate) use open::Opening;
pub(crate) use transcript::chosen_mode;
pub use transcript::{SessionInfo, Transcript};

use crate::{Error, ErrorKind};
use helve_core::agent::AgentCore;
use helve_core::event::{Event, Subscribers};
use helve_core::pipeline::{Caller, Scope};
use helve_core::store::Journal;
use history::History;
use log::{Entry, Header};

pub(crate) struct SessionCore {
    this: Weak<Self>,
    pub(crate) header: Header,
    /// Its rights. The conversation is filled in for each use, as it would be a cycle here.
    caller: Caller,
    data: HashMap<TypeId, Shared>,
    /// Set for a sub-agent's session.
    delegated: Option<delegate::Delegated>,
    is_saved: bool,
    state: Mutex<State>,
    journal: tokio::sync::Mutex<Option<Box<dyn Journal>>>,
    pub(crate) events: Subscribers,
    /// Held for a run, and for whatever else must not happen during one.
    running: tokio::sync::Mutex<()>,
    /// Shared by concurrent calls, and held alone by any other.
    turns: Arc<tokio::sync::RwLock<()>>,
    asking: tokio::sync::Mutex<()>,
    closed: CancellationToken,
    is_polling: AtomicBool,
    /// For actions that come from threads outside it.
    runtime: tokio::runtime::Handle,
}

#[derive(Default)]
struct State {
    history: History,
    /// Recorded, and not yet in the store.
    unwritten: Vec<u8>,
    inbox: VecDeque<Letter>,
    /// Stops the run under way.
    cancel: Option<CancellationToken>,
    /// The latest observer, for which the next waits so that they see things in order.
    observing: Option<AbortOnDropHandle<()>>,
}

impl SessionCore {
    pub(crate) fn agent(&self) -> &Arc<AgentCore> {
        &self.caller.agent
    }

    pub(crate) fn handle(self: &Arc<Self>) -> helve::Session {
        helve::__private::session(self.clone())
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.closed.is_cancelled()
    }

    /// The session's rights and the catalogs as they are now. A sub-agent keeps its parent's.
    fn scope(self: &Arc<Self>) -> Scope {
        let caller = Arc::new(Caller { conversation: Some(self.clone()), ..self.caller.clone() });
        match &self.delegated {
            Some(delegated) => Scope { caller, ..delegated.parent.clone() },
            None => Scope::current(caller),
        }
    }

    /// Adds an entry. It counts at once, and lasts after the next [`flush`](Self::flush).
    fn record(&self, entry: Entry) {
        let mut state = self.state.lock();
        if self.is_saved {
            log::write_line(&mut state.unwritten, &entry);
        }
        state.history.apply(entry);
    }

    /// For callers that can't wait for the store.
    fn record_soon(&self, entry: Entry) {
        self.record(entry);
        if let Some(this) = self.this.upgrade().filter(|_| self.is_saved) {
            self.runtime.spawn(async move { this.flush().await.inspect_err(|error| tracing::warn!("{error}")) });
        }
    }

    /// Writes what has been recorded. After a failure it is still there for the next try.
    async fn flush(self: &Arc<Self>) -> Result<(), Error> {
        if !self.is_saved {
            return Ok(());
        }
        let this = self.clone();
        // On its own task, because a caller that is dropped halfway would leave it unknown what was written.
        let written = tokio::spawn(async move {
            let mut journal = this.journal.lock().await;
            let lines = this.state.lock().unwritten.clone();
            let length = lines.len();
            if length > 0 {
                journal.as_mut().ok_or_else(|| std::io::Error::other("it is closed"))?.append(lines).await?;
                let mut state = this.state.lock();
                state.unwritten = state.unwritten.split_off(length);
            }
            Ok(())
        });
        let written: std::io::Result<()> = written.await.unwrap_or_else(|lost| Err(lost.into()));
        written.map_err(|error| {
            ErrorKind::Storage.because(format!("session `{}` couldn't be saved: {error}", self.header.id))
        })
    }

    fn emit(&self, event: Event) {
        self.events.send(&self.agent().linked.redactor.redact(event));
    }

    /// Shows hooks something that they can only observe, without waiting for them.
    fn observe<E: HookEvent>(&self, event: impl FnOnce(helve::Session) -> E) {
        let view = self.agent().view();
        let Some(this) = self.this.upgrade().filter(|_| view.hooks.any::<E>(None)) else { return };
        let event = event(this.handle());
        let mut state = self.state.lock();
        let earlier = state.observing.take();
        state.observing = Some(AbortOnDropHandle::new(self.runtime.spawn(async move {
            if let Some(earlier) = earlier {
                let _ = earlier.await;
            }
            view.hooks.pass(event).await;
        })));
    }

    /// Waits until the observers have seen all that has happened, or drops what they haven't.
    async fn observed(&self) {
        let Some(latest) = self.state.lock().observing.take() else { return };
        // Time for one hook to hang and the others to run. A backlog, such as a reply's deltas, gets no more.
        if tokio::time::timeout(self.agent().limits.hook_time * 2, latest).await.is_err() {
            tracing::warn!("hooks have fallen behind this session, and miss some events (`limits.hook_time`)");
        }
    }

    /// Stops the run under way, if there is one.
    pub(crate) fn cancel(&self) {
        self.state.lock().cancel.iter().for_each(CancellationToken::cancel);
    }

    /// Stops any run, saves what is left and lets go of the log.
    pub(crate) async fn close(self: &Arc<Self>) {
        self.closed.cancel();
        let _running = self.running.lock().await;
        self.is_polling.store(true, Ordering::Relaxed);
        if self.is_saved && self.journal.lock().await.is_none() {
            return;
        }
        self.observe(helve::events::SessionEnd::__new);
        self.observed().await;
        self.keep_unread_letters();
        if let Err(error) = self.flush().await {
            tracing::warn!("{error}");
        }
        let journal = self.journal.lock().await.take();
        if let Some(journal) = journal {
            let is_unused = self.state.lock().history.entries == 0;
            drop(journal);
            if is_unused {
                let _ = self.agent().store.delete_log(&self.header.id).await;
            }
        }
        self.events.close();
    }
}
