//! One call while it is under way.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use helve::{Call, ToolDefinition};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::context::CallContext;
use super::conversation::Conversation;
use super::exclusive::ExclusiveHold;
use super::face::MayRepeat;
use super::pending::HeldSlot;
use super::stop::{Interruption, Refusal, Stop};
use crate::agent::AgentCore;
use crate::event::Event;
use crate::files::Gate;
use crate::guard::ThreadQuota;
use crate::ids;
use crate::redact::Redacted;

pub type Listener = Arc<dyn Fn(Redacted<Event>) + Send + Sync>;

/// Where an `async` tool is polled.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Placement {
    /// On other threads, where it can't hold up its own deadline.
    #[default]
    Apart,
    /// By whoever awaits the call, which is quicker.
    InPlace,
}

/// How a face follows a call.
#[derive(Default)]
pub struct CallOptions {
    /// Without one, it gets an id when somebody asks for it.
    pub id: Option<String>,
    pub listener: Option<Listener>,
    /// Cancels the call and leaves it time to give its result.
    pub cancel: Option<CancellationToken>,
    pub placement: Placement,
    /// In the place of the tool's time limit and the agent's.
    pub timeout: Option<Duration>,
    /// The address, if it reads a resource.
    pub address: Option<Box<str>>,
}

pub struct CallState {
    context: CallContext,
    this: Weak<Self>,
    id: OnceLock<String>,
    listener: Option<Listener>,
    cancel: Option<CancellationToken>,
    pub(super) placement: Placement,
    pub(super) timeout: Option<Duration>,
    address: Option<Box<str>>,
    may_repeat: Mutex<MayRepeat>,
    /// Its turn in its session, which the calls made on its behalf hold too.
    pub(super) turn: OnceLock<Weak<dyn Send + Sync>>,
    pub(super) hold: OnceLock<Weak<ExclusiveHold>>,
    /// Set for a workflow's node.
    pub(super) held: Option<HeldSlot>,
    is_start_claimed: AtomicBool,
    is_stopped: AtomicBool,
    stopped: Notify,
    waits: Mutex<Waits>,
}

/// The time spent waiting for a person.
#[derive(Default)]
struct Waits {
    open: usize,
    since: Option<Instant>,
    past: Duration,
}

pub(super) struct Waiting<'a>(&'a CallState);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        for call in self.0.lineage() {
            let mut waits = call.waits.lock();
            waits.open -= 1;
            if waits.open == 0 {
                let waited = waits.since.take().map_or(Duration::ZERO, |since| since.elapsed());
                waits.past += waited;
            }
        }
    }
}

impl CallState {
    pub fn new(context: CallContext, options: CallOptions) -> Arc<Self> {
        Self::holding(context, options, None)
    }

    pub(super) fn holding(context: CallContext, options: CallOptions, held: Option<HeldSlot>) -> Arc<Self> {
        Arc::new_cyclic(|this| Self {
            held,
            context,
            this: this.clone(),
            id: options.id.map(OnceLock::from).unwrap_or_default(),
            listener: options.listener,
            cancel: options.cancel,
            placement: options.placement,
            timeout: options.timeout,
            address: options.address,
            may_repeat: Mutex::default(),
            turn: OnceLock::new(),
            hold: OnceLock::new(),
            is_start_claimed: AtomicBool::new(false),
            is_stopped: AtomicBool::new(false),
            stopped: Notify::new(),
            waits: Mutex::default(),
        })
    }

    pub fn context(&self) -> &CallContext {
        &self.context
    }

    /// The context of the calls that are made on its behalf.
    pub fn nested_context(&self) -> CallContext {
        CallContext::on_behalf_of(self.shared())
    }

    pub fn address(&self) -> Option<&str> {
        self.address.as_deref()
    }

    pub fn agent(&self) -> &Arc<AgentCore> {
        self.context.agent()
    }

    pub(super) fn shared(&self) -> Arc<Self> {
        self.this.upgrade().unwrap_or_else(|| unreachable!("a call is only ever borrowed from its `Arc`"))
    }

    pub(super) fn handle(&self) -> Call {
        helve::__private::call(self.shared())
    }

    pub(super) fn id_text(&self) -> &str {
        self.id.get_or_init(|| format!("call_{}", ids::random_id(8)))
    }

    /// This call and those on whose behalf it is made.
    pub(super) fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |call| call.context.parent())
    }

    /// Whether it, or a call above it, holds a turn in this session now.
    pub(super) fn has_turn_in(&self, session: &Arc<dyn Conversation>) -> bool {
        self.lineage().any(|call| {
            let is_in_session = call.context.conversation().is_some_and(|own| Arc::ptr_eq(own, session));
            is_in_session && call.turn.get().is_some_and(|turn| turn.strong_count() > 0)
        })
    }

    pub(super) fn threads_for(&self, tool: &ToolDefinition) -> Result<Arc<ThreadQuota>, Refusal> {
        let threads = self.agent().tool_threads.of(tool.name());
        match threads.stuck() {
            stuck if stuck >= self.agent().limits.stuck_calls => Err(Refusal::TooManyStuck(stuck)),
            _ => Ok(threads),
        }
    }

    /// Stops the clock of this call and those above it until the guard drops.
    pub(super) fn wait_for_person(&self) -> Waiting<'_> {
        for call in self.lineage() {
            let mut waits = call.waits.lock();
            waits.open += 1;
            waits.since.get_or_insert_with(Instant::now);
        }
        Waiting(self)
    }

    pub(super) fn waited(&self) -> Duration {
        let waits = self.waits.lock();
        waits.past + waits.since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    pub(super) fn may_repeat(&self) -> MayRepeat {
        *self.may_repeat.lock()
    }

    /// Lets a question end the call until its tool has run. A nested call never may, as all above it would run again.
    pub(super) fn allow_repeating(&self, tool: &ToolDefinition) {
        if self.context.parent().is_none() && self.context.caller().mcp_face().is_some() {
            let is_idempotent = tool.idempotent_hint() == Some(true);
            *self.may_repeat.lock() = if is_idempotent { MayRepeat::ForAll } else { MayRepeat::ForForms };
        }
    }

    pub(super) fn forbid_repeating(&self) {
        *self.may_repeat.lock() = MayRepeat::Never;
    }

    /// True for the first to ask: the tool as it starts, or whoever gives up on it before that.
    pub(super) fn claim_start(&self) -> bool {
        !self.is_start_claimed.swap(true, Ordering::AcqRel)
    }

    pub(super) fn stop(&self) {
        self.is_stopped.store(true, Ordering::Release);
        self.stopped.notify_waiters();
    }

    pub(super) fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::Acquire)
    }

    pub(super) async fn stopped(&self) {
        let stopped = self.stopped.notified();
        if !self.is_stopped() {
            stopped.await;
        }
    }

    /// Whether it was cancelled, or the call that it is made for has been given up.
    pub(super) fn is_unwanted(&self) -> bool {
        self.cancel.as_ref().is_some_and(CancellationToken::is_cancelled)
            || self.context.parent().is_some_and(Self::is_stopped)
    }

    /// Resolves once it [is unwanted](Self::is_unwanted).
    pub(super) async fn cancel_requested(&self) {
        match (&self.cancel, self.context.parent()) {
            (Some(cancel), Some(parent)) => {
                cancel.run_until_cancelled(parent.stopped()).await;
            }
            (Some(cancel), None) => cancel.cancelled().await,
            (None, Some(parent)) => parent.stopped().await,
            (None, None) => std::future::pending().await,
        }
    }

    /// For the steps before the tool runs.
    pub(super) async fn unless_cancelled<T>(&self, step: impl Future<Output = Result<T, Stop>>) -> Result<T, Stop> {
        tokio::select! {
            biased;
            () = self.cancel_requested() => Err(Stop::NeverStarted(Interruption::Cancelled)),
            result = step => result,
        }
    }

    /// An approved call, and all below it, work in the folder that it was made in.
    pub(super) fn working_folder(&self) -> &Path {
        let approved = self.lineage().find_map(|call| call.context.approved());
        approved.map_or(&self.agent().options.working_dir, |approved| &approved.working_dir)
    }

    pub fn gate(&self) -> Gate {
        self.context.gate().with_working(self.working_folder())
    }

    pub(super) fn tell(&self, event: impl FnOnce(String) -> Event) {
        if let Some(listener) = self.listener.as_ref().filter(|_| !self.is_stopped()) {
            listener(self.agent().linked.redactor.redact(event(self.id_text().to_owned())));
        }
    }
}
