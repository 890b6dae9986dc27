//! Who makes a call, and with what rights.

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;

use helve::catalog::{Catalog, SubAgent};
use helve::{BoxFuture, Mode, Question, Session, ToolDefinition};

use super::{Approver, CallState, UserInterface};
use crate::agent::{AgentCore, View};

/// Held for as long as a call's code runs.
pub type Turn = Arc<dyn Send + Sync>;

/// What the pipeline needs of the session above it.
pub trait Conversation: Any + Send + Sync {
    fn handle(self: Arc<Self>) -> Session;
    fn mode(&self) -> Mode;
    /// The session whose staging folders it uses.
    fn staging_id(&self) -> &str;
    /// The session that will hear how a pending approval ends, if one will.
    fn lasting_id(&self) -> Option<&str>;
    fn expect_outcome(self: Arc<Self>, approval: String) -> BoxFuture<'static, Result<(), String>>;
    fn is_granted(&self, tool: &str) -> bool;
    fn grant(self: Arc<Self>, tool: &str);
    /// Held while the person is asked, so that they get one question at a time.
    fn asking(&self) -> &tokio::sync::Mutex<()>;
    fn take_turn(&self, concurrent: bool) -> BoxFuture<'static, Turn>;
}

/// Runs a session below a caller: a sub-agent's, or with `None` one like the agent's own.
pub type Spawner = fn(Scope, Option<SubAgent>, String) -> BoxFuture<'static, helve::Result<String>>;

#[derive(Clone)]
pub struct Caller {
    pub agent: Arc<AgentCore>,
    pub participant: Arc<str>,
    pub approver: Option<Arc<dyn Approver>>,
    pub ui: Option<Arc<dyn UserInterface>>,
    pub conversation: Option<Arc<dyn Conversation>>,
    pub spawn: Spawner,
    /// The call on whose behalf this one is made: a workflow's, or the `spawn` of a sub-agent.
    pub parent: Option<Arc<CallState>>,
    /// How many sub-agents deep this is.
    pub depth: usize,
    pub read_only: bool,
    /// Set where the tools are those of a run.
    pub run: Option<Run>,
    /// Stands in for the mode of a session that isn't open here.
    pub mode: Option<Mode>,
    /// What was approved while the call was pending.
    pub approved: Option<Approved>,
}

/// What the transforms are told of a run.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Run {
    pub profile: Option<String>,
}

#[derive(Clone)]
pub struct Approved {
    pub(super) by_owner: bool,
    pub(super) args_hash: String,
    pub(super) preview: String,
    pub(super) working_dir: PathBuf,
    pub(super) session: String,
}

impl Caller {
    /// The owner, with nobody to ask.
    pub fn owner(agent: Arc<AgentCore>) -> Self {
        let participant = agent.options.owner.as_str().into();
        Self {
            agent,
            participant,
            approver: None,
            ui: None,
            conversation: None,
            spawn: |_, _, _| Box::pin(async { Err("this program has no sessions; build it on helve-runtime".into()) }),
            parent: None,
            depth: 0,
            read_only: false,
            run: None,
            mode: None,
            approved: None,
        }
    }

    pub(super) fn is_owner(&self) -> bool {
        *self.participant == *self.agent.options.owner
    }

    pub fn has_person(&self) -> bool {
        self.ui.as_ref().is_some_and(|ui| ui.is_present())
    }

    pub async fn ask(&self, mut question: Question) -> Option<String> {
        if let Question::Select(prompt, _) | Question::Confirm(prompt) | Question::Input(prompt) = &mut question {
            self.agent.linked.redactor.string(prompt);
        }
        let redactor = &self.agent.linked.redactor;
        let mut originals = Vec::new();
        if let Question::Select(_, options) = &mut question {
            originals.clone_from(options);
            options.iter_mut().for_each(|option| redactor.string(option));
        }
        let ui = self.ui.as_ref().filter(|ui| ui.is_present())?;
        let answer = crate::guard::catch_future(async { ui.ask(question).await }).await.ok().flatten()?;
        originals.into_iter().find(|option| redactor.text(option) == answer).or(Some(answer))
    }

    pub fn notify(&self, text: &str) {
        let text = self.agent.linked.redactor.text(text);
        self.ui.as_ref().map_or_else(|| tracing::info!("{text}"), |ui| ui.notify(&text));
    }

    pub fn status(&self, text: &str) {
        self.ui.iter().for_each(|ui| ui.status(&self.agent.linked.redactor.text(text)));
    }
}

/// A caller, with the catalogs that it sees.
#[derive(Clone)]
pub struct Scope {
    pub caller: Arc<Caller>,
    pub view: Arc<View>,
    /// The tools that exist for it.
    pub tools: Arc<Catalog<ToolDefinition>>,
}

impl Scope {
    /// With the catalogs as they are now.
    pub fn current(caller: Arc<Caller>) -> Self {
        let view = caller.agent.view();
        Self { caller, tools: view.tools.clone(), view }
    }

    pub fn mode(&self) -> Mode {
        self.caller.conversation.as_ref().map_or(self.caller.mode.unwrap_or(self.view.mode), |it| it.mode())
    }

    /// All tools as the transforms shape them for this caller, before any are taken from it.
    pub(super) fn shaped_tools(&self) -> Arc<Catalog<ToolDefinition>> {
        self.caller
            .run
            .as_ref()
            .map_or_else(|| self.view.tools.clone(), |run| self.view.tools_for_run(run.profile.as_deref()))
    }

    /// The same caller in a run, with these tools.
    pub fn for_run(self, profile: Option<&str>, tools: Catalog<ToolDefinition>) -> Self {
        let run = self.caller.run.clone().or_else(|| Some(Run { profile: profile.map(String::from) }));
        Self {
            caller: Arc::new(Caller { run, ..Caller::clone(&self.caller) }),
            tools: Arc::new(tools),
            view: self.view,
        }
    }

    pub(super) fn session(&self) -> Option<Session> {
        self.caller.conversation.clone().map(Conversation::handle)
    }

    /// Has the sub-agent of this name do a task.
    pub async fn spawn_agent(self, name: &str, task: &str) -> helve::Result<String> {
        let known = &self.view.sub_agents;
        let agent = known
            .get(name)
            .ok_or_else(|| crate::text::unknown("sub-agent", name, known.list().map(SubAgent::name)))?
            .clone();
        (self.caller.spawn)(self, Some(agent), task.to_owned()).await
    }
}
