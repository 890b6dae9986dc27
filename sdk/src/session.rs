use std::sync::Arc;

use serde_json::Value;

use crate::__private::{SessionAction, SessionHost};
use crate::model::Thinking;
use crate::{Program, ProgramOutput, Result, Ui};

/// A conversation, as hooks, commands and tools act on it.
///
/// Changes of tools, model and profile take effect with the next run.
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
