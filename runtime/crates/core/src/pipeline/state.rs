//! What stands behind a tool's `&Call`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use helve::__private::{ActorHost, CallHost, UiHost, program_spec};
use helve::{BoxFuture, Failure, Program, ProgramOutput, Progress, Question, Session};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{Caller, Scope, Stop, stop};
use crate::agent::{AgentCore, staging_of};
use crate::event::Event;
use crate::files::Gate;
use crate::ids;

pub type Listener = Arc<dyn Fn(Event) + Send + Sync>;

pub struct CallState {
    pub scope: Scope,
    pub(super) this: Weak<Self>,
    /// A call outside a session has no id until somebody asks for it.
    id: OnceLock<String>,
    pub(super) listener: Option<Listener>,
    /// Cancels the call and leaves it time to give its result.
    pub(super) cancel: Option<CancellationToken>,
    /// Whether an `async` tool is polled in place. On its own task it can't hold up its deadline.
    pub(super) inline: bool,
    /// Its turn in its session, which the calls made on its behalf hold too.
    pub(super) turn: OnceLock<Weak<dyn Send + Sync>>,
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
    pub fn new(
        scope: Scope,
        id: Option<String>,
        listener: Option<Listener>,
        cancel: Option<CancellationToken>,
        inline: bool,
    ) -> Arc<Self> {
        Arc::new_cyclic(|this| Self {
            scope,
            this: this.clone(),
            id: id.map(OnceLock::from).unwrap_or_default(),
            listener,
            cancel,
            inline,
            turn: OnceLock::new(),
            is_stopped: AtomicBool::new(false),
            stopped: Notify::new(),
            waits: Mutex::default(),
        })
    }

    pub fn agent(&self) -> &Arc<AgentCore> {
        &self.scope.caller.agent
    }

    /// This call and those on whose behalf it is made.
    pub(super) fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |call| call.scope.caller.parent.as_deref())
    }

    /// The same rights, for calls made on behalf of this one. Its own approval doesn't cover them.
    pub(super) fn nested_scope(&self) -> Scope {
        let caller = Caller { parent: self.this.upgrade(), approved: None, ..Caller::clone(&self.scope.caller) };
        Scope { caller: Arc::new(caller), ..self.scope.clone() }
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

    pub(super) fn stop(&self) {
        self.is_stopped.store(true, Ordering::Release);
        self.stopped.notify_waiters();
    }

    pub(super) async fn cancel_requested(&self) {
        match &self.cancel {
            Some(cancel) => cancel.cancelled().await,
            None => std::future::pending().await,
        }
    }

    /// For the steps before the tool runs.
    pub(super) async fn unless_cancelled<T>(&self, step: impl Future<Output = Result<T, Stop>>) -> Result<T, Stop> {
        tokio::select! {
            biased;
            () = self.cancel_requested() => Err(stop(Failure::Cancelled, super::execute::NEVER_STARTED)),
            result = step => result,
        }
    }

    fn staging_id(&self) -> Option<&str> {
        let caller = &self.scope.caller;
        caller
            .conversation
            .as_ref()
            .map(|it| it.staging_id())
            .or(caller.approved.as_ref().map(|it| it.session.as_str()))
    }

    pub(super) fn gate(&self) -> Gate {
        let mut gate = self.scope.view.gate.clone();
        if let Some(approved) = self.lineage().find_map(|call| call.scope.caller.approved.as_ref()) {
            gate = gate.with_working(&approved.working_dir);
        }
        match self.staging_id().zip(self.agent().folder.existing_root()) {
            Some((id, root)) => {
                let staging = root.join(staging_of(id));
                gate.read_only(staging.join("in")).writable(staging.join("out"))
            }
            None => gate,
        }
    }

    fn tell(&self, event: impl FnOnce(String) -> Event) {
        if let Some(listener) = self.listener.as_ref().filter(|_| !self.is_cancelled()) {
            listener(event(self.id().to_owned()));
        }
    }
}

impl UiHost for CallState {
    fn is_present(&self) -> bool {
        self.scope.caller.has_person()
    }

    fn ask(&self, question: Question) -> BoxFuture<'_, Option<String>> {
        Box::pin(async {
            let _waiting = self.wait_for_person();
            self.scope.caller.ask(question).await
        })
    }

    fn notify(&self, text: &str) {
        self.scope.caller.notify(text);
    }

    fn status(&self, text: &str) {
        self.scope.caller.status(text);
    }
}

impl ActorHost for CallState {
    fn id(&self) -> &str {
        self.id.get_or_init(|| format!("call_{}", ids::random_id(8)))
    }

    fn participant(&self) -> &str {
        &self.scope.caller.participant
    }

    fn run(&self, program: Program) -> BoxFuture<'_, helve::Result<ProgramOutput>> {
        Box::pin(crate::program::run(program_spec(program), self.working_dir(), &self.agent().linked.redactor))
    }

    fn spawn_agent<'a>(&'a self, name: &'a str, task: &'a str) -> BoxFuture<'a, helve::Result<String>> {
        Box::pin(self.nested_scope().spawn_agent(name, task))
    }
}

impl CallHost for CallState {
    fn working_dir(&self) -> &Path {
        let approved = self.lineage().find_map(|call| call.scope.caller.approved.as_ref());
        approved.map_or(&self.agent().options.working_dir, |approved| &approved.working_dir)
    }

    fn is_cancelled(&self) -> bool {
        self.is_stopped.load(Ordering::Acquire)
    }

    fn cancelled(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            let stopped = self.stopped.notified();
            if !self.is_cancelled() {
                stopped.await;
            }
        })
    }

    fn progress(&self, progress: Progress) {
        self.tell(|id| {
            let message = progress.message().map(|message| self.agent().linked.redactor.text(message).into_owned());
            Event::Progress { id, progress: message.into_iter().fold(progress, Progress::with_message) }
        });
    }

    fn partial(&self, mut text: String) {
        self.agent().linked.redactor.string(&mut text);
        self.tell(|id| Event::Partial { id, text });
    }

    fn staging(&self, side: &str) -> helve::Result<PathBuf> {
        let id = self.staging_id().ok_or("staging folders belong to a session, and this call has none")?;
        Ok(self.agent().folder.make(staging_of(id).join(side))?)
    }

    fn session(&self) -> Option<Session> {
        self.scope.session()
    }

    fn open_file(&self, path: &Path) -> io::Result<File> {
        self.gate().open(path)
    }

    fn write_file(&self, path: &Path, contents: &[u8]) -> io::Result<()> {
        self.gate().write(path, contents)
    }
}
