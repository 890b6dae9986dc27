//! Calls and sub-agents that code starts on a caller's behalf: a tool's, a workflow's or an extension's.

use std::sync::Arc;

use helve::catalog::SubAgent;
use helve::{BoxFuture, Output};
use serde_json::Value;

use super::context::CallContext;
use super::state::{CallOptions, CallState, Listener};
use crate::text;

/// Runs a session below a context: a sub-agent's, or with `None` one like the agent's own. A host that has sessions
/// provides this as a resource.
pub struct Spawner(pub fn(CallContext, Option<SubAgent>, String) -> BoxFuture<'static, helve::Result<String>>);

pub struct NestedCalls {
    /// For sessions, whose models get no more than the caller's had.
    for_models: CallContext,
    context: CallContext,
}

impl NestedCalls {
    pub fn new(context: CallContext) -> Self {
        Self { context: context.clone().with_unoffered_tools(), for_models: context }
    }

    /// The context in which it calls tools.
    pub fn context(&self) -> &CallContext {
        &self.context
    }

    pub async fn call(&self, tool: &str, args: Value, listener: Option<Listener>) -> Output {
        let mut context = self.context.clone();
        if !context.has_fixed_tools() && context.view().needs_servers(tool) {
            context.agent().connect_servers_for(tool).await;
            context = context.refreshed();
        }
        let state = CallState::new(context, CallOptions { listener, ..CallOptions::default() });
        Box::pin(super::steps::call(state, tool, args.into())).await.into_inner()
    }

    /// Runs a prompt in a session of its own.
    pub async fn prompt(&self, prompt: &str) -> helve::Result<String> {
        spawn(self.for_models.clone(), None, prompt).await
    }
}

/// Has the sub-agent of this name do a task.
pub async fn spawn_agent(context: CallContext, name: &str, task: &str) -> helve::Result<String> {
    let known = &context.view().sub_agents;
    let agent = known.get(name).ok_or_else(|| text::unknown("sub-agent", name, known.list().map(SubAgent::name)))?;
    spawn(context.clone(), Some(agent.clone()), task).await
}

async fn spawn(context: CallContext, agent: Option<SubAgent>, task: &str) -> helve::Result<String> {
    let provided = context.agent().linked.resources.get(&std::any::TypeId::of::<Spawner>());
    let spawner: Option<Arc<Spawner>> = provided.and_then(|spawner| spawner.clone().downcast().ok());
    let spawner = spawner.ok_or("this program has no sessions; build it on helve-runtime")?;
    (spawner.0)(context, agent, task.to_owned()).await
}
