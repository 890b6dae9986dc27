//! Takes a pending call through the pipeline again, with only the question left out.

use std::any::Any;
use std::sync::Arc;

use helve::{BoxFuture, Failure, Mode, Output};

use super::context::CallContext;
use super::conversation::Turn;
use super::pending::{
    Ending, PausedWorkflow, PendingApprovals, PendingCall, check_files, definition_hash, note_written,
};
use super::state::{CallOptions, CallState, Listener};
use super::stop::{Refusal, Stop};
use super::{gates, steps};
use crate::guard::Serving;
use crate::{Error, ErrorKind, Reason};

/// Goes on with the workflows that waited for a call, given its result, and gives theirs.
pub type Resume = Box<dyn Fn(CallContext, Vec<PausedWorkflow>, Output) -> BoxFuture<'static, Output> + Send + Sync>;

/// A pending call, and the context that it is to run in. That has a session, unless a workflow made it outside any.
pub struct ApprovedCall {
    pub pending: PendingCall,
    /// The participant who says yes.
    pub approver: String,
    pub context: CallContext,
    /// The mode that has been chosen in the session, if any.
    pub chosen_mode: Option<Mode>,
    /// What the code that approves is itself working for, if anything.
    pub serving: Option<Serving>,
    pub listener: Option<Listener>,
    pub resume: Resume,
}

impl ApprovedCall {
    /// Claims the call and runs it. What is refused for now, and may be allowed later, stays pending.
    pub async fn run(self) -> Result<Output, Error> {
        let turn = self.take_turn().await?;
        let Self { pending, approver, context, chosen_mode, listener, resume, .. } = self;
        let agent = context.agent().clone();
        agent.connect_servers_for(&pending.tool).await;
        if pending.workflows.iter().any(|workflow| workflow.uses_servers) {
            agent.connect_servers().await;
        }
        let context =
            context.refreshed().for_approved(pending.approved_by(&approver, &agent), &pending.rights, chosen_mode);
        let call = CallState::new(context.clone(), CallOptions { listener, ..CallOptions::default() });
        call.turn.get_or_init(|| Arc::downgrade(&turn));
        if let Err(refusal) = may_run_now(&call, &pending) {
            let refused = Stop::from(refusal).into_output(&pending.tool);
            let refused = refused.with_text(format!("Approval {} is still pending.", pending.id));
            return Ok(agent.linked.redactor.redact(refused).into_inner());
        }
        let approvals = PendingApprovals::of(&agent);
        approvals.claim(&pending).await?;
        let mut output = match run_claimed(call, &pending).await {
            Ok(output) => output,
            Err(refusal) => agent.linked.redactor.redact(Stop::from(refusal).into_output(&pending.tool)).into_inner(),
        };
        if !pending.workflows.is_empty() {
            // The other nodes are made on its behalf: they have the call's rights, folder and turn, and not its approval.
            let rest = CallState::new(context.clone(), CallOptions::default());
            rest.turn.get_or_init(|| Arc::downgrade(&turn));
            let resumed = resume(rest.nested_context(), pending.workflows.clone(), output).await;
            output = agent.linked.redactor.redact(resumed).into_inner();
        }
        let verdict = verdict(&pending, &output);
        let how = format!("{verdict}:\n{}", output.to_text());
        let actions = match context.conversation() {
            Some(session) => session.save_or_hand_over().await,
            None => Vec::new(),
        };
        let ending = Ending::Approved { how: &how, actions };
        match approvals.conclude(&pending, ending).await {
            Ok(()) => Ok(output),
            // The person must not take a failure to store the outcome for a call that didn't run.
            Err(error) => {
                let message = format!("{error}\nIts session won't be told, but approval {} {how}", pending.id);
                Err(error.with_message(message))
            }
        }
    }

    /// Waits before the claim and outside the call's time, so that a busy session can't use the approval up.
    async fn take_turn(&self) -> Result<Turn, Error> {
        let Some(session) = self.context.conversation() else { return Ok(Arc::new(())) };
        if let Some(Serving::Actor(actor)) = &self.serving
            && (&**actor as &dyn Any).downcast_ref::<CallState>().is_some_and(|call| call.has_turn_in(session))
        {
            return Ok(Arc::new(()));
        }
        let patience = self.context.agent().limits.approval_time;
        tokio::time::timeout(patience, session.order().turn_alone()).await.map_err(|_| {
            let message =
                format!("approval {} is still pending: an earlier call of its session never ended", self.pending.id);
            ErrorKind::Refused.because(message).with_reason(Reason::Busy)
        })
    }
}

fn verdict(pending: &PendingCall, output: &Output) -> &'static str {
    match (pending.workflows.is_empty(), output.failure()) {
        (true, None) => "was given, and the call ran. Its result",
        (true, Some(_)) => "was given, but the call failed",
        (false, None) => "was given, and its workflow ran to its end. The workflow's result",
        (false, Some(Failure::Pending)) => "was given, and its workflow went on",
        (false, Some(_)) => "was given, but its workflow failed",
    }
}

/// The gates whose refusal says nothing of the call itself.
fn may_run_now(call: &CallState, pending: &PendingCall) -> Result<(), Refusal> {
    let context = call.context();
    gates::is_open(call)?;
    gates::guards_are_active(context, &pending.tool)?;
    let Some(tool) = context.tools().get(&pending.tool) else { return Ok(()) };
    gates::has_scopes(context, tool)?;
    gates::is_unlocked(tool)?;
    gates::mode_allows(context, tool)?;
    Ok(())
}

async fn run_claimed(call: Arc<CallState>, pending: &PendingCall) -> Result<Output, Refusal> {
    let (context, name) = (call.context(), &pending.tool);
    if context.tools().get(name).is_none_or(|tool| definition_hash(tool) != pending.tool_hash) {
        return Err(Refusal::ToolChanged);
    }
    let session = context.session();
    let files = check_files(&pending.files, call.working_folder(), session.as_ref()).await?;
    let output = steps::call(call.clone(), name, pending.original_args.clone().into()).await.into_inner();
    if let Some(session) = session.filter(|_| !output.is_error()) {
        note_written(&files, call.working_folder(), &session).await;
    }
    Ok(output)
}
