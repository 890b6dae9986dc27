//! Calls and sub-agents that code starts on a caller's behalf: a tool's, a workflow's or an extension's.

use std::sync::Arc;

use helve::catalog::SubAgent;
use helve::{Args, BoxFuture, Output};
use serde_json::Value;

use super::context::CallContext;
use super::hooks;
use super::pending::{HeldCall, HeldSlot};
use super::state::{CallOptions, CallState, Listener};
use crate::text;

/// Runs a session below a context: a sub-agent's, or with `None` one like the agent's own. A host that has sessions
/// provides this as a resource.
pub struct Spawner(pub fn(CallContext, Option<SubAgent>, String) -> BoxFuture<'static, helve::Result<String>>);

/// What came of the call of a workflow's node.
pub enum NodeResult {
    Ended(Output),
    /// It has not run, as it needs an approval that can't be had now.
    Held(HeldCall),
}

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
        self.call_holding(tool, args, listener, None).await
    }

    pub async fn call_node(&self, tool: &str, args: Value, listener: Option<Listener>) -> NodeResult {
        let slot = HeldSlot::default();
        let output = self.call_holding(tool, args, listener, Some(slot.clone())).await;
        let held = slot.lock().take();
        held.map_or(NodeResult::Ended(output), NodeResult::Held)
    }

    /// Shows the `AfterTool` hooks the result of a workflow's tool that came after its call had ended.
    pub async fn through_after_hooks(&self, tool: &str, args: Args, output: Output) -> Output {
        let call = CallState::new(self.context.clone(), CallOptions::default());
        let passed = match super::gates::guards_are_active(&self.context, tool) {
            Ok(()) => hooks::after(&call, tool, args, output).await,
            Err(refusal) => Err(refusal.into()),
        };
        passed.unwrap_or_else(|stop| stop.into_output(tool))
    }

    async fn call_holding(
        &self,
        tool: &str,
        args: Value,
        listener: Option<Listener>,
        held: Option<HeldSlot>,
    ) -> Output {
        let mut context = self.context.clone();
        if !context.has_fixed_tools() && context.view().needs_servers(tool) {
            context.agent().connect_servers_for(tool).await;
            context = context.refreshed();
        }
        let state = CallState::holding(context, CallOptions { listener, ..CallOptions::default() }, held);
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
