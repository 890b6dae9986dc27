//! Sub-agents: sessions below a caller, with that caller's rights or fewer.

use helve::BoxFuture;
use helve::catalog::SubAgent;
use helve::events::SessionStart;
use tracing::Instrument;

use super::log::{Entry, Header};
use super::{Opening, SessionCore, State};
use helve_core::ids;
use helve_core::pipeline::{Caller, Scope};

/// The parent's scope is all that the child has: its mode, grants, approver, gate and tools.
pub(super) struct Delegated {
    pub(super) parent: Scope,
    pub(super) agent: Option<SubAgent>,
}

impl Delegated {
    pub(super) fn tools(&self) -> Option<&[String]> {
        self.agent.as_ref()?.tools()
    }
}

pub(crate) fn spawn(parent: Scope, agent: Option<SubAgent>, task: String) -> BoxFuture<'static, helve::Result<String>> {
    Box::pin(async move {
        let most = parent.caller.agent.limits.agent_depth;
        if parent.caller.depth >= most {
            return Err(format!("sub-agents may nest only {most} deep (`limits.agent_depth`)").into());
        }
        let read_only = parent.caller.read_only || agent.as_ref().is_some_and(SubAgent::is_read_only);
        let caller = Caller { depth: parent.caller.depth + 1, read_only, ..Caller::clone(&parent.caller) };
        let above = SessionCore::of(&parent);
        let mut state = State::default();
        state.history.thinking = agent.as_ref().and_then(SubAgent::thinking);
        let mut opening = Opening::new(caller);
        if let Some(above) = &above {
            state.history.model = Some(above.chosen_model(&parent.view)?.model.qualified_name().to_owned());
            state.history.thinking = state.history.thinking.or_else(|| above.chosen_thinking(&parent.view));
            opening.data.clone_from(&above.data);
        }
        let header = Header::new(&ids::random_id(6), &parent.caller.participant);
        let child = opening.assemble(header, state, None, Some(Delegated { parent, agent }));
        let _cancel_on_drop = child.closed.clone().drop_guard();
        // On its own task, so that a child whose caller is dropped is still closed and accounted for.
        let life = async move {
            child.observe(SessionStart::__new);
            child.observed().await;
            let answer = child.run(task).await;
            child.close().await;
            let usage = child.state.lock().history.usage;
            above.iter().for_each(|above| above.record_soon(Entry::Spent(usage)));
            answer
        };
        Ok(tokio::spawn(life.in_current_span()).await??)
    })
}

impl SessionCore {
    /// The session that a scope belongs to.
    pub(crate) fn of(scope: &Scope) -> Option<std::sync::Arc<Self>> {
        let conversation: std::sync::Arc<dyn std::any::Any + Send + Sync> = scope.caller.conversation.clone()?;
        conversation.downcast().ok()
    }
}
