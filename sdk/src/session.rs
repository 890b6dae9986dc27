use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use crate::__private::{SessionAction, SessionHost};
use crate::model::{Message, Thinking, Usage};
use crate::{Approved, Program, ProgramOutput, Result, Ui};

/// A conversation, as hooks, commands and tools act on it.
///
/// Changes of tools, model and profile take effect with the next run.
///
/// What an extension [appends](Self::append) is in the session's log, so it is there again after a restart.
///
/// ```
/// use helve::prelude::*;
///
/// /// Pins a note to this conversation.
/// #[command]
/// fn pin(text: &str, session: &Session) -> String {
///     session.append("pin", text);
///     format!("{} pinned", session.entries("pin").len())
/// }
/// ```
#[derive(Clone)]
pub struct Session(pub(crate) Arc<dyn SessionHost>);

opaque_debug!(Session);
identified!(Session, |session| session.0.identity());

/// How much an agent may do without asking.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Only read-only tools run.
    Plan,
    /// Asks before each call, except for self-asking tools.
    Interactive,
    /// Asks for tools that declare approval or are destructive.
    #[default]
    Guided,
    /// Never asks: what `Guided` would ask about becomes a pending approval.
    Autonomous,
}

named!(Mode { Plan = "plan", Interactive = "interactive", Guided = "guided", Autonomous = "autonomous" });

/// When a message that is sent into a session reaches the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Timing {
    /// After the current calls. An idle session starts a run.
    Steer,
    /// After the current run. An idle session starts a run.
    #[default]
    FollowUp,
    /// With the next run that something else starts.
    NextTurn,
}

impl Session {
    /// The session's id, which [`Delivery::reply_to`](crate::Delivery::reply_to) takes.
    #[inline]
    pub fn id(&self) -> &str {
        self.0.id()
    }

    /// Its end user.
    #[inline]
    pub fn participant(&self) -> &str {
        self.0.identity().participant()
    }

    /// The person, if there is one.
    #[inline]
    pub fn ui(&self) -> Ui {
        Ui(self.0.clone())
    }

    /// The mode.
    #[inline]
    pub fn mode(&self) -> Mode {
        self.0.mode()
    }

    /// Changes the mode, and says whether it now is that one.
    ///
    /// A mode that allows less is taken at once. For one that allows more the person is asked, and with nobody there
    /// the answer is no. From least to most they are plan, interactive, guided and autonomous. A sub-agent has its
    /// parent's mode, and can't change it.
    ///
    /// ```
    /// use helve::{Mode, prelude::*};
    ///
    /// /// Asks to start on the work.
    /// #[tool(read_only, self_asking)]
    /// async fn begin(call: &Call) -> Result<&'static str> {
    ///     let session = call.session().ok_or("this needs a session")?;
    ///     Ok(if session.request_mode(Mode::Guided).await { "Go ahead." } else { "Keep planning." })
    /// }
    /// ```
    pub async fn request_mode(&self, mode: Mode) -> bool {
        self.0.request_mode(mode).await
    }

    /// What it has used so far, sub-agents and summaries included.
    #[inline]
    pub fn usage(&self) -> Usage {
        self.0.usage()
    }

    /// All that was said, oldest first, whether or not a summary now stands for it.
    #[inline]
    pub fn transcript(&self) -> Vec<Message> {
        self.0.messages()
    }

    /// Reads a file through the file gate, of up to `limits.attachment_bytes`. A relative path starts at the working folder.
    pub async fn read_file(&self, path: impl Into<PathBuf>) -> Result<Vec<u8>> {
        self.0.read_file(path.into()).await
    }

    /// The calls that were asked about and approved, oldest first, also before a restart.
    #[inline]
    pub fn approved(&self) -> Vec<Approved> {
        self.0.approved()
    }

    /// Has a summary replace the messages, once the run under way has ended. `guidance` is a wish for it, or empty.
    ///
    /// A failure is a notice among the session's events.
    pub fn compact(&self, guidance: impl Into<String>) {
        self.0.compact_later(guidance.into());
    }

    /// Has the session copied once the run under way has ended, and gives the id that the copy will have.
    ///
    /// This session goes on. How the copying went is a notice among its events.
    #[inline]
    pub fn fork(&self) -> Result<String> {
        self.0.fork_later()
    }

    /// Sends a message as if the person had typed it.
    pub fn send_user(&self, text: impl Into<String>, timing: Timing) {
        self.0.act(SessionAction::Send { from: None, text: text.into(), timing });
    }

    /// Sends a message that is marked as coming from `from`, not from the person.
    pub fn send_custom(&self, from: impl Into<String>, text: impl Into<String>, timing: Timing) {
        self.0.act(SessionAction::Send { from: Some(from.into()), text: text.into(), timing });
    }

    /// Adds an entry to the log that the model doesn't see.
    pub fn append(&self, kind: impl Into<String>, data: impl Into<Value>) {
        self.0.act(SessionAction::Append { kind: kind.into(), data: data.into() });
    }

    /// What was appended under this kind, oldest first, also before a restart.
    #[inline]
    pub fn entries(&self, kind: &str) -> Vec<Value> {
        self.0.entries(kind)
    }

    /// Names the session.
    pub fn set_name(&self, name: impl Into<String>) {
        self.0.act(SessionAction::Name(name.into()));
    }

    /// Runs a program to its end. See [`Program`].
    pub async fn run_program(&self, program: Program) -> Result<ProgramOutput> {
        self.0.run(program).await
    }

    /// The names of the tools that the model is offered.
    #[inline]
    pub fn active_tools(&self) -> Vec<String> {
        self.0.active_tools()
    }

    /// Offers only the tools that match these patterns. `["*"]` offers all again.
    pub fn set_active_tools(&self, patterns: impl IntoIterator<Item = impl Into<String>>) {
        self.0.act(SessionAction::Tools(patterns.into_iter().map(Into::into).collect()));
    }

    /// The model in use, as `provider/model`.
    #[inline]
    pub fn model(&self) -> Option<String> {
        self.0.model()
    }

    /// Switches to the model `provider/model`.
    #[inline]
    pub fn set_model(&self, model: &str) -> Result<()> {
        self.0.set_model(model)
    }

    /// The thinking level, unless the model's own default applies.
    #[inline]
    pub fn thinking(&self) -> Option<Thinking> {
        self.0.thinking()
    }

    /// Sets the thinking level.
    #[inline]
    pub fn set_thinking(&self, level: Thinking) {
        self.0.act(SessionAction::Thinking(level));
    }

    /// The profile in use.
    #[inline]
    pub fn profile(&self) -> Option<String> {
        self.0.profile()
    }

    /// Switches to a profile, and tells the model so.
    #[inline]
    pub fn set_profile(&self, name: &str) -> Result<()> {
        self.0.set_profile(name)
    }

    /// Has a sub-agent do a task, with no more rights than this session, and returns its answer.
    pub async fn spawn_agent(&self, name: &str, task: &str) -> Result<String> {
        self.0.spawn_agent(name, task).await
    }
}
