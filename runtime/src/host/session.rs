//! A session as a host holds it.

use std::any::Any;
use std::ops::Deref;
use std::sync::Arc;

use helve::{Identity, Mode, Output};

use super::agent::Agent;
use super::prompt::PromptBuilder;
use crate::Error;
use crate::session::{NamedTemplate, Opening, Prompt, SessionCore, SessionHold, Transcript, Whose};
use helve_core::event::{Events, KeptEvents, NumberedEvents};
use helve_core::pipeline::{Approver, Arguments, Caller, UserInterface};

/// Describes a [`Session`].
///
/// An id that is stored already resumes that session, if it is the same participant's.
///
/// ```
/// # async fn example(agent: helve_runtime::Agent) -> Result<(), helve_runtime::Error> {
/// let user = helve::Identity::new("user-17").with_scopes(["orders:read"]);
/// let session = agent.session().id("ticket-4711").identity(user).open().await?;
/// # Ok(()) }
/// ```
#[must_use]
pub struct SessionBuilder {
    agent: Agent,
    opening: Opening,
    is_default: bool,
}

impl Agent {
    /// Starts describing a session to open.
    pub fn session(&self) -> SessionBuilder {
        SessionBuilder { agent: self.clone(), opening: Opening::new(Caller::clone(&self.0.owner)), is_default: false }
    }
}

impl SessionBuilder {
    /// Resumes the session with this id, or starts it. Otherwise a new one gets a random id.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.opening.id = Some(id.into());
        self
    }

    /// Its end user, who can't resume another's session. Otherwise a new one is the owner's.
    pub fn participant(mut self, participant: impl Into<String>) -> Self {
        self.opening.whose = Whose::Named(participant.into());
        self
    }

    /// Like [`participant`](Self::participant), with scopes and data. Neither is stored.
    pub fn identity(mut self, identity: Identity) -> Self {
        self.opening.whose = Whose::Identified(identity);
        self
    }

    /// Attaches a value that extensions fetch by its type, with [`helve::Call::data`] or [`helve::Session::data`]. It isn't stored.
    pub fn data<T: Any + Send + Sync>(mut self, value: T) -> Self {
        self.opening.data = self.opening.data.with_data(value);
        self
    }

    /// Who is asked about its calls.
    pub fn approver(mut self, approver: impl Approver) -> Self {
        self.opening.caller = self.opening.caller.with_approver(Some(Arc::new(approver)));
        self
    }

    /// Where extensions' questions go.
    pub fn ui(mut self, ui: impl UserInterface) -> Self {
        self.opening.caller = self.opening.caller.with_ui(Some(Arc::new(ui)));
        self
    }

    /// Has it receive the deliveries that name no other session.
    pub fn default_session(mut self) -> Self {
        self.is_default = true;
        self
    }

    /// Keeps no log. A call that would become pending is then refused.
    pub fn unsaved(mut self) -> Self {
        self.opening.is_saved = false;
        self
    }

    /// Fails if it is open elsewhere, belongs to another participant, or has a damaged log.
    pub async fn open(self) -> Result<Session, Error> {
        let core = self.agent.0.keep(self.opening.open()).await?;
        Ok(Session::new(self.agent, core).made_default(self.is_default))
    }

    /// Like [`open`](Self::open), but if the session is open in this agent, it is shared.
    ///
    /// That is what each of a service's requests needs. A shared session keeps the identity, approver and user interface
    /// of whoever opened it. One that is open in another process is still [busy](crate::Reason::Busy).
    ///
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), helve_runtime::Error> {
    /// # let agent = helve_runtime::testing::TestAgent::builder().start().await;
    /// let first = agent.session().id("ticket-7").participant("user-17").join().await?;
    /// let second = agent.session().id("ticket-7").participant("user-17").join().await?;
    /// first.set_name("Cold soup");
    /// first.leave().await?;
    /// assert_eq!(second.transcript().name(), Some("Cold soup"));
    /// # Ok(()) }
    /// ```
    pub async fn join(self) -> Result<Session, Error> {
        let Some(id) = self.opening.id.clone() else { return self.open().await };
        let (core, hold) = self.agent.0.join(&id, self.opening).await?;
        Ok(Session { agent: self.agent, handle: core.handle(), core, hold }.made_default(self.is_default))
    }
}

/// A conversation. Clones are the same one, and it has all the methods of [`helve::Session`] too.
///
/// To follow a run, read its [events](crate::Event) beside it.
///
/// ```
/// # use helve_runtime::testing::{Script, TestAgent};
/// use helve_runtime::Event;
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let agent = TestAgent::builder().model(Script::new().say("Hello.")).start().await;
/// let session = agent.session().open().await?;
/// let mut events = session.events();
/// let show = async {
///     while let Some(event) = events.next().await {
///         match event {
///             Event::Text { text, .. } => print!("{text}"),
///             Event::CallStart { label, .. } => println!("[{label}]"),
///             Event::RunEnd { .. } => break,
///             _ => {}
///         }
///     }
/// };
/// let (reply, ()) = tokio::join!(session.run("Say hello."), show);
/// assert_eq!(reply?, "Hello.");
/// session.close().await;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Session {
    agent: Agent,
    core: Arc<SessionCore>,
    handle: helve::Session,
    hold: SessionHold,
}

impl Session {
    fn new(agent: Agent, core: Arc<SessionCore>) -> Self {
        Self { agent, handle: core.handle(), hold: core.hold(), core }
    }

    fn made_default(self, is_default: bool) -> Self {
        if is_default {
            *self.agent.0.default_session.lock() = Arc::downgrade(&self.core);
        }
        self
    }

    /// Sends the person's message, answers the model's calls until it stops, and gives what it last said.
    ///
    /// A run under way is waited for first. Dropping the future cancels the run.
    pub async fn run(&self, prompt: impl Into<String>) -> Result<String, Error> {
        self.core.run(Prompt::new(prompt.into())).await?.into_reply()
    }

    /// Like [`run`](Self::run), with attachments, settings for this run alone, or a typed answer.
    ///
    /// ```
    /// # use helve_runtime::testing::{Script, TestAgent, json};
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct Ticket {
    ///     title: String,
    ///     urgent: bool,
    /// }
    ///
    /// # #[tokio::main] async fn main() -> Result<(), helve_runtime::Error> {
    /// # let model = Script::new().call("final_answer", json!({"title": "Cold soup", "urgent": true}));
    /// # let agent = TestAgent::builder().model(model).start().await;
    /// let session = agent.session().open().await?;
    /// let prompt = session.prompt("File this complaint.").attach("My soup was cold.", "text/plain");
    /// let ticket: Ticket = prompt.temperature(0.2).output().await?;
    /// assert!(ticket.urgent);
    /// # Ok(()) }
    /// ```
    pub fn prompt(&self, text: impl Into<String>) -> PromptBuilder {
        PromptBuilder::new(self.core.clone(), Prompt::new(text.into()))
    }

    /// Like [`prompt`](Self::prompt), with the messages of a [template](helve::catalog::Template), or else with the
    /// text of the [skill](helve::catalog::Skill) of that name.
    ///
    /// `typed` is what a person writes after `/NAME`: a word for each parameter in turn, the last of which takes all the
    /// rest, or else a JSON object.
    pub fn template(&self, name: impl Into<String>, typed: impl Into<String>) -> PromptBuilder {
        let template = Some(NamedTemplate { name: name.into(), typed: typed.into() });
        PromptBuilder::new(self.core.clone(), Prompt { template, ..Prompt::default() })
    }

    /// Sends what the person typed during a run. The model gets it after the current calls, or in a run of its own if
    /// none is under way. Unlike [`send_user`](helve::Session::send_user), it meets the `Input` hooks.
    pub async fn steer(&self, text: impl Into<String>) -> Result<(), Error> {
        self.core.steer(text.into()).await
    }

    /// Stops the run or the call under way. Each open call still gets its result.
    pub fn cancel(&self) {
        self.core.cancel();
    }

    /// Waits until no run is under way or due.
    pub async fn idle(&self) {
        self.core.idle().await;
    }

    /// What happens in it from now on, in runs that deliveries start too.
    pub fn events(&self) -> Events {
        self.core.events.subscribe()
    }

    /// Its events from a number on, for a reader who may fall behind or come back. 0 is the first since it was opened.
    ///
    /// ```
    /// # use helve_runtime::{Event, testing::{Script, TestAgent}};
    /// # #[tokio::main] async fn main() -> Result<(), helve_runtime::Error> {
    /// # let agent = TestAgent::builder().model(Script::new().say("Hello.")).start().await;
    /// let session = agent.session().open().await?;
    /// session.run("Hi.").await?;
    /// let seen = session.events_from(0).next().await.unwrap();
    /// assert_eq!(*seen.event(), Event::RunStart);
    ///
    /// let next = session.events_from(seen.number() + 1).next().await.unwrap();
    /// assert!(matches!(next.event(), Event::TurnStart { .. }));
    /// # Ok(()) }
    /// ```
    pub fn events_from(&self, number: u64) -> NumberedEvents {
        self.kept_events().read_from(number)
    }

    /// The number that its next event will have.
    pub fn next_event_number(&self) -> u64 {
        self.kept_events().next_number()
    }

    fn kept_events(&self) -> &KeptEvents {
        self.core
            .events
            .kept()
            .unwrap_or_else(|| unreachable!("only a sub-agent keeps no events, and no host holds one"))
    }

    /// Changes the mode, at once. The model is told before its next turn.
    pub fn set_mode(&self, mode: Mode) {
        self.core.set_mode(mode);
    }

    /// Calls a tool with this session's mode and grants. The model isn't told.
    pub async fn call<'a>(&self, tool: &str, args: impl Into<Arguments<'a>>) -> Output {
        self.core.call(tool, args.into()).await
    }

    /// Runs an extension's slash command, given without the slash.
    pub async fn command(&self, name: &str, text: &str) -> Output {
        self.core.command(name, text).await
    }

    /// Has the model see a summary in the place of all messages so far.
    pub async fn compact(&self) -> Result<(), Error> {
        self.compact_with("").await
    }

    /// Like [`compact`](Self::compact), with a wish for the summary, such as "keep the file names".
    pub async fn compact_with(&self, guidance: impl Into<String>) -> Result<(), Error> {
        self.core.compact(guidance.into()).await
    }

    /// Opens a new session with the same history. It becomes the default one if this was.
    pub async fn fork(&self) -> Result<Self, Error> {
        self.fork_at(None).await
    }

    /// Like [`fork`](Self::fork), with only what came before one of the person's [messages](Transcript::messages). The
    /// mode is the one that this session has now. Nothing that calls did is undone.
    pub async fn fork_before(&self, message: usize) -> Result<Self, Error> {
        self.fork_at(Some(message)).await
    }

    async fn fork_at(&self, before: Option<usize>) -> Result<Self, Error> {
        let fork = Self::new(self.agent.clone(), self.agent.0.keep(self.core.fork(before)).await?);
        let mut default = self.agent.0.default_session.lock();
        if default.as_ptr() == Arc::as_ptr(&self.core) {
            *default = Arc::downgrade(&fork.core);
        }
        drop(default);
        Ok(fork)
    }

    /// What has been said.
    pub fn transcript(&self) -> Transcript {
        self.core.transcript()
    }

    #[cfg(any(feature = "cli", feature = "console"))]
    pub(crate) fn core(&self) -> &Arc<SessionCore> {
        &self.core
    }

    /// Stops any run and releases the log, so that it can be opened elsewhere.
    pub async fn close(&self) {
        self.core.close().await;
    }

    /// Like [`close`](Self::close), and fails if the last of the log couldn't be saved. It is closed all the same.
    pub async fn try_close(&self) -> Result<(), Error> {
        self.core.try_close().await
    }

    /// Waits until it is [idle](Self::idle), and then closes it unless a clone or a [joined](SessionBuilder::join) one is left.
    pub async fn leave(self) -> Result<(), Error> {
        self.idle().await;
        self.agent.0.leave(&self.core, self.hold).await
    }
}

impl Deref for Session {
    type Target = helve::Session;

    fn deref(&self) -> &helve::Session {
        &self.handle
    }
}

impl std::fmt::Debug for Session {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Session").field("id", &self.id()).finish_non_exhaustive()
    }
}
