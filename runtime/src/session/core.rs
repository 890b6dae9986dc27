//! What a session is made of, and its end.

use std::any::Any;
use std::collections::HashSet;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock, Weak};

use helve::BoxFuture;
use helve::catalog::SubAgent;
use helve::events::SessionEnd;
use helve_core::agent::AgentCore;
use helve_core::event::{Event, KeptEvents, Subscribers, make};
use helve_core::ids;
use helve_core::pipeline::{CallContext, CallOrder, Caller};
use helve_core::store::Journal;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

use super::driver::{Driver, Phase};
use super::history::History;
use super::log::{Entry, Header};
use super::mailbox::Mailbox;
use super::observers::Observers;
use super::overview;
use super::spending::Spending;
use super::window::Fit;
use super::writer::{Destination, LogWriter};
use crate::{Error, ErrorKind, Reason};

pub(crate) struct SessionCore {
    this: Weak<Self>,
    pub(crate) header: Header,
    pub(super) caller: Arc<Caller>,
    /// Set for a session that a call or a workflow has started.
    pub(super) delegated: Option<Delegated>,
    pub(super) history: Mutex<History>,
    pub(super) fit: Mutex<Fit>,
    /// That of the run under way.
    pub(super) spending: Mutex<Option<Arc<Spending>>>,
    /// The text that has been shown of a reply that isn't whole yet.
    pub(super) unfinished_reply: Mutex<String>,
    /// The latest requests by the number of replies before each, if a face has asked for them.
    #[cfg(feature = "console")]
    pub(super) requests: Mutex<Option<std::collections::BTreeMap<usize, helve::model::Request>>>,
    pub(super) driver: Driver,
    pub(super) log: LogWriter,
    pub(super) mailbox: Mailbox,
    pub(super) order: CallOrder,
    pub(super) observers: Observers,
    pub(crate) events: Subscribers,
    pub(super) is_watching_outcomes: AtomicBool,
    /// Told when the store says that one of its approvals may have ended.
    pub(super) outcome_news: Arc<Notify>,
    /// The keys of the stored deliveries that it has posted.
    pub(super) fetched_deliveries: Mutex<HashSet<String>>,
    /// How the keys of those start.
    pub(super) inbox: OnceLock<String>,
    holds: Arc<()>,
    /// Why its closing failed, for all who close it.
    closing_failure: Mutex<Option<Error>>,
    /// Closes it if the store gives its log to another writer.
    loss_watch: OnceLock<AbortOnDropHandle<()>>,
}

/// Says that a host, or a delivery, is using a session.
#[derive(Clone)]
pub(crate) struct SessionHold {
    _count: Arc<()>,
}

/// The parent's context is all that the child has: its identity, mode, grants, approver, gate and tools.
pub(super) struct Delegated {
    pub(super) parent: CallContext,
    pub(super) agent: Option<SubAgent>,
}

impl SessionCore {
    pub(super) fn new(
        header: Header,
        caller: Arc<Caller>,
        history: History,
        log: LogWriter,
        delegated: Option<Delegated>,
    ) -> Arc<Self> {
        let above = delegated.as_ref().and_then(|delegated| delegated.parent.conversation());
        let order = above.map_or_else(CallOrder::default, |above| above.order().below());
        // A session that is opened again numbers its events above all that it had, with no record of how many those were.
        let first_event = if history.entries == 0 { 1 } else { ids::now().saturating_mul(1000) };
        let events = match delegated {
            Some(_) => Subscribers::default(),
            None => Subscribers::keeping(KeptEvents::new(first_event, caller.agent().limits.event_bytes)),
        };
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            header,
            caller,
            delegated,
            history: Mutex::new(history),
            fit: Mutex::default(),
            spending: Mutex::default(),
            unfinished_reply: Mutex::default(),
            #[cfg(feature = "console")]
            requests: Mutex::default(),
            driver: Driver::new(),
            log,
            mailbox: Mailbox::default(),
            order,
            observers: Observers::default(),
            events,
            is_watching_outcomes: AtomicBool::new(false),
            outcome_news: Arc::default(),
            fetched_deliveries: Mutex::default(),
            inbox: OnceLock::new(),
            holds: Arc::default(),
            closing_failure: Mutex::default(),
            loss_watch: OnceLock::new(),
        })
    }

    /// The session that a context belongs to.
    pub(crate) fn of(context: &CallContext) -> Option<Arc<Self>> {
        let conversation: Arc<dyn Any + Send + Sync> = context.conversation()?.clone();
        conversation.downcast().ok()
    }

    /// `None` only while it is being dropped.
    pub(super) fn shared(&self) -> Option<Arc<Self>> {
        self.this.upgrade()
    }

    pub(crate) fn agent(&self) -> &Arc<AgentCore> {
        self.caller.agent()
    }

    pub(crate) fn handle(self: &Arc<Self>) -> helve::Session {
        helve::__private::session(self.clone())
    }

    /// The context of its calls, with the catalogs as they are now. A sub-agent keeps its parent's.
    pub(crate) fn context(self: &Arc<Self>) -> CallContext {
        match &self.delegated {
            Some(delegated) => delegated.parent.clone().refreshed().in_session_below(self.clone()),
            None => CallContext::of_session(self.caller.clone(), self.clone()),
        }
    }

    /// Whether it has its parent's tools and no profile, rather than what the agent gives a session.
    pub(super) fn is_sub_agent(&self) -> bool {
        self.delegated.as_ref().is_some_and(|delegated| delegated.parent.has_fixed_tools())
    }

    /// Whether it is only here for an approved call, and another process may have it open.
    pub(crate) fn is_detached(&self) -> bool {
        self.log.destination() == Destination::Elsewhere
    }

    pub(crate) fn hold(&self) -> SessionHold {
        SessionHold { _count: self.holds.clone() }
    }

    pub(crate) fn is_held(&self) -> bool {
        Arc::strong_count(&self.holds) > 1
    }

    pub(super) fn close_when(self: &Arc<Self>, lost: BoxFuture<'static, ()>) {
        let this = Arc::downgrade(self);
        let watch = self.driver.runtime().spawn(async move {
            lost.await;
            if let Some(this) = this.upgrade() {
                tracing::warn!("session `{}` has been taken over by another process", this.header.id);
                let _ = this.try_close().await;
            }
        });
        let _ = self.loss_watch.set(AbortOnDropHandle::new(watch));
    }

    /// Whether it has been asked to close, so that no new work starts.
    pub(crate) fn is_closing(&self) -> bool {
        self.driver.closing().is_cancelled()
    }

    pub(super) fn require_open(&self) -> Result<(), Error> {
        if self.is_closing() {
            let message = format!("session `{}` is closed", self.header.id);
            return Err(ErrorKind::Usage.because(message).with_reason(Reason::Closed));
        }
        Ok(())
    }

    /// Whether a run that started now would have to wait for something that may itself be waiting.
    pub(crate) fn is_busy(&self) -> bool {
        self.is_running() || self.order.has_calls()
    }

    /// Whether its driver has work under way. A call that outlived its result, or was approved later, is none.
    pub(crate) fn is_running(&self) -> bool {
        !matches!(self.driver.phase(), Phase::Idle | Phase::Checking | Phase::Closed)
    }

    pub(super) fn spending(&self) -> Option<Arc<Spending>> {
        self.spending.lock().clone()
    }

    /// Fails if the run under way may make no more requests.
    pub(super) fn require_budget(&self) -> Result<(), Error> {
        self.spending().map_or(Ok(()), |spending| spending.require_some_left())
    }

    /// Adds an entry. It counts at once, and lasts after the next [`flush`](Self::flush).
    pub(super) fn record(&self, entry: Entry) {
        let entry = self.agent().linked.redactor.redact(entry);
        // Held for both, so that the log has the entries in the order in which they count.
        let mut history = self.history.lock();
        self.log.append(&entry);
        history.apply(entry.into_inner());
    }

    /// For callers that can't wait for the store.
    pub(super) fn record_soon(&self, entry: Entry) {
        self.record(entry);
        drop(self.log.flush(&self.driver.runtime()));
    }

    pub(super) async fn flush(&self) -> Result<(), Error> {
        self.log.flush(&self.driver.runtime()).await
    }

    pub(super) fn emit(&self, event: Event) {
        if let Some(delegated) = &self.delegated
            && matches!(event, Event::CallStart { .. } | Event::CallEnd { .. } | Event::SubAgent { .. })
            && let Some(above) = Self::of(&delegated.parent)
        {
            let agent = delegated.agent.as_ref().map(|agent| agent.name().to_owned());
            return above.emit(make::sub_agent(delegated.parent.parent_id().map(String::from), agent, event));
        }
        self.events.send(self.agent().linked.redactor.redact(event));
    }

    /// An error as it may leave the session.
    pub(super) fn redacted(&self, error: Error) -> Error {
        self.agent().linked.redactor.redact(error).into_inner()
    }

    /// Stops the run or the call under way, if there is one.
    pub(crate) fn cancel(&self) {
        self.driver.cancel();
    }

    /// Like [`try_close`](Self::try_close), and a failure is logged.
    pub(crate) async fn close(self: &Arc<Self>) {
        let was_closing = self.is_closing();
        if let Some(error) = self.try_close().await.err().filter(|_| !was_closing) {
            tracing::warn!("{error}");
        }
    }

    /// Stops any run, saves what is left and lets go of the log.
    pub(crate) async fn try_close(self: &Arc<Self>) -> Result<(), Error> {
        self.driver.closing().cancel();
        let this = self.clone();
        let ending = async move {
            if this.driver.phase() != Phase::Closed {
                let failure = this.end().await.err();
                *this.closing_failure.lock() = failure.map(|failure| this.redacted(failure));
            }
            this.closing_failure.lock().clone().map_or(Ok(()), Err)
        };
        self.driver.submit(Phase::Closing, ending).await
    }

    async fn end(&self) -> Result<(), Error> {
        self.observe(SessionEnd::__new);
        let observed = self.observed().await;
        self.keep_unread_messages();
        let saved = self.log.finish(&self.driver.runtime()).await;
        if let Some(journal) = self.log.take_journal() {
            self.let_go(journal).await;
        }
        self.events.close();
        saved.and(observed)
    }

    /// A log that can't be released now is freed by the drop, or by its store in time.
    async fn let_go(&self, mut journal: Box<dyn Journal>) {
        let (store, id) = (&*self.agent().store, &self.header.id);
        if self.is_unused() {
            let deleted = journal.delete().await;
            let _ = journal.release().await;
            drop(journal);
            if deleted.is_err_and(|error| error.kind() == std::io::ErrorKind::Unsupported) {
                let _ = store.delete_log(id).await;
            }
            return;
        }
        let is_released = journal.release().await.is_ok();
        drop(journal);
        if is_released && self.log.saved_bytes() >= overview::SHORTEST_LOG {
            overview::save(store, id).await;
        }
    }

    /// Whether it holds nothing but the mode that it was opened with.
    fn is_unused(&self) -> bool {
        let history = self.history.lock();
        history.entries == usize::from(history.mode.is_some() && history.mode == self.agent().options.mode)
    }
}
