//! The one context of a call: who makes it, with what rights, and where it came from.
//!
//! A face starts one with [`CallContext::direct`] or [`CallContext::of_session`]. Its fields are private, and every
//! other way to get one starts from another, whose caller it keeps and whose rights it can only narrow.

use std::any::Any;
use std::sync::Arc;

use helve::catalog::{Catalog, Entry, SubAgent};
use helve::{Mode, Session, ToolDefinition};

use super::caller::Caller;
use super::conversation::Conversation;
use super::pending::Approved;
use super::rights::{Run, StoredRights};
use super::state::CallState;
use crate::agent::{AgentCore, View, staging_of};
use crate::files::Gate;
use crate::guard::Serving;

#[derive(Clone)]
pub struct CallContext {
    caller: Arc<Caller>,
    view: Arc<View>,
    /// The tools that exist for it, where they are not simply the view's.
    tools: Option<Arc<Catalog<ToolDefinition>>>,
    rights: Rights,
    session: Option<Arc<dyn Conversation>>,
    origin: CallOrigin,
}

#[derive(Clone, Default)]
struct Rights {
    /// Stands in for the session's or the agent's mode, unless that is plan mode.
    mode: Option<Mode>,
    /// Set where the tools are those of a run.
    run: Option<Run>,
    /// Whether its tools are a fixed list, rather than all that the agent has or comes to have.
    has_fixed_tools: bool,
    read_only: bool,
    /// How many sub-agents deep it is.
    depth: usize,
}

#[derive(Clone)]
enum CallOrigin {
    Direct,
    Session,
    /// On behalf of this call: by its tool, its workflow or its sub-agent.
    Nested(Arc<CallState>),
    Approved(Arc<Approved>),
}

impl CallContext {
    /// Outside any session, with the catalogs as they are now.
    pub fn direct(caller: Arc<Caller>) -> Self {
        let view = caller.agent().view();
        Self { caller, view, tools: None, rights: Rights::default(), session: None, origin: CallOrigin::Direct }
    }

    pub fn of_session(caller: Arc<Caller>, session: Arc<dyn Conversation>) -> Self {
        Self { session: Some(session), origin: CallOrigin::Session, ..Self::direct(caller) }
    }

    /// For calls on behalf of the one that the code which is running now works for, if it works for one.
    pub fn below_current_call() -> Option<Self> {
        let Serving::Actor(actor) = Serving::current()? else { return None };
        let actor: Arc<dyn Any + Send + Sync> = actor;
        actor.downcast().ok().map(Self::on_behalf_of)
    }

    pub fn caller(&self) -> &Arc<Caller> {
        &self.caller
    }

    pub fn agent(&self) -> &Arc<AgentCore> {
        self.caller.agent()
    }

    pub fn view(&self) -> &Arc<View> {
        &self.view
    }

    pub fn tools(&self) -> &Arc<Catalog<ToolDefinition>> {
        self.tools.as_ref().unwrap_or(&self.view.tools)
    }

    pub fn conversation(&self) -> Option<&Arc<dyn Conversation>> {
        self.session.as_ref()
    }

    pub(super) fn session(&self) -> Option<Session> {
        self.session.clone().map(Conversation::handle)
    }

    pub fn mode(&self) -> Mode {
        match self.session.as_ref().map_or(self.view.mode, |session| session.mode()) {
            Mode::Plan => Mode::Plan,
            usual => self.rights.mode.unwrap_or(usual),
        }
    }

    /// The agent's file gate, with the staging folders of its session.
    pub fn gate(&self) -> Gate {
        let gate = self.view.gate.clone();
        match self.conversation().zip(self.agent().folder.existing_root()) {
            Some((session, root)) => {
                let staging = root.join(staging_of(session.staging_id()));
                gate.read_only(staging.join("in")).writable(staging.join("out"))
            }
            None => gate,
        }
    }

    pub fn depth(&self) -> usize {
        self.rights.depth
    }

    pub fn has_fixed_tools(&self) -> bool {
        self.rights.has_fixed_tools
    }

    pub(super) fn is_read_only(&self) -> bool {
        self.rights.read_only
    }

    pub(super) fn parent(&self) -> Option<&CallState> {
        if let CallOrigin::Nested(parent) = &self.origin { Some(parent) } else { None }
    }

    /// The id of the call on whose behalf its calls are made.
    pub fn parent_id(&self) -> Option<&str> {
        self.parent().map(CallState::id_text)
    }

    pub(super) fn approved(&self) -> Option<&Approved> {
        if let CallOrigin::Approved(approved) = &self.origin { Some(approved) } else { None }
    }

    /// The first of a tool's scopes that the caller lacks.
    pub fn missing_scope<'a>(&self, tool: &'a ToolDefinition) -> Option<&'a str> {
        tool.scopes().iter().map(String::as_str).find(|scope| !self.caller.identity().has_scope(scope))
    }

    /// With the catalogs as they are now, unless its tools are fixed.
    pub fn refreshed(self) -> Self {
        if self.rights.has_fixed_tools {
            return self;
        }
        Self { tools: None, view: self.agent().view(), ..self }
    }

    /// Only the tools that a face offers exist for it.
    pub(super) fn among(mut self, offered: Arc<Catalog<ToolDefinition>>) -> Self {
        self.rights.has_fixed_tools = true;
        Self { tools: Some(offered), ..self }
    }

    /// What a run in this context has to choose its tools from.
    pub fn tools_for_run(&self, profile: Option<&str>) -> Arc<Catalog<ToolDefinition>> {
        if self.rights.has_fixed_tools { self.tools().clone() } else { self.view.tools_for_run(profile) }
    }

    /// In a run, with what `choose` keeps of [`tools_for_run`](Self::tools_for_run) and the caller's scopes allow.
    pub fn for_run<Keep: Fn(&Entry<ToolDefinition>) -> bool>(
        mut self,
        profile: Option<&str>,
        choose: impl FnOnce(&Catalog<ToolDefinition>) -> Keep,
    ) -> Self {
        let all = self.tools_for_run(profile);
        let keep = choose(&all);
        let kept = all.__filtered(|entry| keep(entry) && self.missing_scope(entry.item()).is_none());
        self.tools = Some(Arc::new(kept));
        self.rights.run.get_or_insert_with(|| Run { profile: profile.map(String::from) });
        self.rights.has_fixed_tools = true;
        self
    }

    /// One sub-agent deeper.
    pub fn for_sub_agent(mut self, agent: Option<&SubAgent>) -> Self {
        self.rights.depth += 1;
        self.rights.read_only |= agent.is_some_and(SubAgent::is_read_only);
        self.rights.has_fixed_tools = true;
        self
    }

    /// In a session that was started from this context, and whose mode is this context's.
    pub fn in_session_below(self, session: Arc<dyn Conversation>) -> Self {
        Self { session: Some(session), ..self }
    }

    /// For calls that are made on behalf of another. An approval of that one doesn't cover them.
    pub(super) fn on_behalf_of(parent: Arc<CallState>) -> Self {
        let context = parent.context().clone();
        Self { origin: CallOrigin::Nested(parent), ..context }
    }

    /// With the tools that a model isn't offered, which are still there for code. What was taken from it is not.
    pub(super) fn with_unoffered_tools(self) -> Self {
        if !self.rights.has_fixed_tools {
            return self;
        }
        let is_kept = |tool: &ToolDefinition| !tool.is_offered() || self.tools().get(tool.name()).is_some();
        Self { tools: Some(Arc::new(self.shaped_tools().__filtered(|entry| is_kept(entry.item())))), ..self }
    }

    /// For an extension that calls an MCP server. A run's choice of tools binds it. What a face offers doesn't, as
    /// that says what a client is shown, and the tool that wraps a server is there to be shown instead.
    pub fn for_extensions_server(mut self) -> Self {
        self.rights.has_fixed_tools = self.rights.run.is_some();
        self.refreshed()
    }

    /// All tools as the transforms shape them for this caller, before any are taken from it.
    fn shaped_tools(&self) -> Arc<Catalog<ToolDefinition>> {
        match &self.rights.run {
            Some(run) => self.view.tools_for_run(run.profile.as_deref()),
            None => self.view.tools.clone(),
        }
    }

    pub(super) fn stored_rights(&self) -> StoredRights {
        let identity = self.caller.identity();
        StoredRights {
            mode: self.mode(),
            run: self.rights.run.clone(),
            tools: self.tools().list().map(|tool| tool.name().to_owned()).collect(),
            read_only: self.rights.read_only,
            depth: self.rights.depth,
            scopes: (!identity.__has_all_scopes()).then(|| identity.scopes().to_vec()),
        }
    }

    /// A session's context, for one of its calls that was approved later, and with no more rights than that had.
    /// `chosen_mode` is what has been chosen in the session by now.
    pub(super) fn for_approved(mut self, approved: Approved, stored: &StoredRights, chosen_mode: Option<Mode>) -> Self {
        if let Some(scopes) = &stored.scopes {
            self.caller = Arc::new(Caller::clone(&self.caller).within_scopes(scopes));
        }
        // Plan mode holds, whether it is the session's or this process's.
        let mode = if self.view.mode == Mode::Plan { Mode::Plan } else { chosen_mode.unwrap_or(stored.mode) };
        let StoredRights { read_only, depth, .. } = *stored;
        self.rights = Rights { mode: Some(mode), run: stored.run.clone(), has_fixed_tools: true, read_only, depth };
        let was_there = |entry: &Entry<ToolDefinition>| stored.tools.iter().any(|name| name == entry.item().name());
        self.tools = Some(Arc::new(self.shaped_tools().__filtered(was_there)));
        Self { origin: CallOrigin::Approved(Arc::new(approved)), ..self }
    }
}
