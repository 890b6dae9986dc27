use std::sync::Arc;

use helve::{Args, BoxFuture, Identity, Output};
use helve_core::pipeline::{CallContext, Caller, NestedCalls};
use serde_json::Value;

use super::event::{Listener, NodeEvent};
use super::progress::Pause;
use super::schedule::{self, Ending, Start};
use super::workflow::Workflow;
use crate::{Agent, Approver, Error, ErrorKind, UserInterface};
use helve_core::schema::Checker;

impl Workflow {
    /// Checks the workflow and the inputs, then runs it. Await it for the result.
    pub fn run<'a>(&'a self, agent: &'a Agent, inputs: Args) -> WorkflowRun<'a> {
        WorkflowRun::new(self, agent, inputs)
    }
}

/// A run of a [`Workflow`]. Await it for the result; dropping the future cancels the nodes under way.
///
/// The error's kind is [`Usage`](ErrorKind::Usage) if nothing ran, and [`Failed`](ErrorKind::Failed) if a node failed.
/// A run that waits for a [pending approval](Agent::approvals) has failed too, and [`Agent::approve`] gives its result.
///
/// ```
/// # async fn example(agent: helve_runtime::Agent, workflow: helve_runtime::flow::Workflow) -> Result<(), helve_runtime::Error> {
/// let run = workflow.run(&agent, helve::Args::new()).participant("user-17");
/// let result = run.on_event(|event| println!("{}: {:?}", event.node(), event.state())).await?;
/// # Ok(()) }
/// ```
#[must_use = "a workflow runs when this is awaited"]
pub struct WorkflowRun<'a> {
    workflow: &'a Workflow,
    agent: &'a Agent,
    caller: Caller,
    inputs: Args,
    listener: Listener,
}

impl<'a> WorkflowRun<'a> {
    fn new(workflow: &'a Workflow, agent: &'a Agent, inputs: Args) -> Self {
        Self { workflow, agent, caller: Caller::clone(&agent.owners_context()), inputs, listener: Arc::new(drop) }
    }

    /// Receives each node's changes of state.
    pub fn on_event(mut self, receive: impl Fn(NodeEvent) + Send + Sync + 'static) -> Self {
        self.listener = Arc::new(receive);
        self
    }

    /// Runs the nodes on behalf of this end user, rather than the agent's owner.
    pub fn participant(mut self, participant: impl Into<String>) -> Self {
        self.caller = self.caller.named(&participant.into());
        self
    }

    /// Runs the nodes on behalf of this identity, with its scopes and data.
    pub fn identity(mut self, identity: Identity) -> Self {
        self.caller = self.caller.identified(identity);
        self
    }

    /// Has this approver, rather than the host's, answer for the nodes.
    pub fn approver(mut self, approver: impl Approver) -> Self {
        self.caller = self.caller.with_approver(Some(Arc::new(approver)));
        self
    }

    /// Gives the nodes this way to the person, rather than the host's.
    pub fn ui(mut self, ui: impl UserInterface) -> Self {
        self.caller = self.caller.with_ui(Some(Arc::new(ui)));
        self
    }

    async fn start(self) -> Result<Output, Error> {
        let Self { workflow, agent, caller, inputs, listener } = self;
        agent.require_open()?;
        if workflow.uses_servers() {
            agent.connect_servers().await;
        }
        workflow.check(agent)?;
        let inputs = accept(workflow, inputs).map_err(|reason| {
            ErrorKind::Usage.because(format!("the inputs don't fit the workflow `{}`: {reason}", workflow.name))
        })?;
        let calls = NestedCalls::new(CallContext::direct(Arc::new(caller)));
        let start = Start { inputs: &inputs, tool: None, known: Default::default() };
        match schedule::run(workflow, &calls, start, listener).await? {
            Ending::Finished(output) => Ok(output),
            Ending::Paused(Pause { call, message }) => {
                call.store(calls.context(), "").await?;
                Err(ErrorKind::Failed.because(message))
            }
        }
    }
}

impl<'a> IntoFuture for WorkflowRun<'a> {
    type Output = Result<Output, Error>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.start())
    }
}

/// Holds inputs to the rules that they would meet as the arguments of the workflow's tool.
fn accept(workflow: &Workflow, inputs: Args) -> Result<Args, Box<dyn std::error::Error>> {
    let checker = Checker::new(&workflow.input_schema())?;
    let mut inputs = Value::Object(inputs);
    if !checker.coerce(&mut inputs) {
        checker.validate(&inputs)?;
    }
    Ok(inputs.as_object_mut().map(std::mem::take).unwrap_or_default())
}
