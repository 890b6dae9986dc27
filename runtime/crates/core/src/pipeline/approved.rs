//! Takes a pending call through the pipeline again, with only the question left out.

use std::any::Any;
use std::sync::Arc;

use helve::{Mode, Output};

use super::context::CallContext;
use super::conversation::{Conversation, Turn};
use super::pending::{Ending, PendingApprovals, PendingCall, check_files, definition_hash, note_written};
use super::state::{CallOptions, CallState};
use super::stop::{Refusal, Stop};
use super::{gates, steps};
use crate::guard::Serving;
use crate::{Error, ErrorKind, Reason};

/// A pending call, and the session that it is to run in.
pub struct ApprovedCall {
    pub pending: PendingCall,
    /// The participant who says yes.
    pub approver: String,
    pub session: Arc<dyn Conversation>,
    pub context: CallContext,
    /// The mode that has been chosen in the session, if any.
    pub chosen_mode: Option<Mode>,
    /// What the code that approves is itself working for, if anything.
    pub serving: Option<Serving>,
}

impl ApprovedCall {
    /// Claims the call and runs it. What is refused for now, and may be allowed later, stays pending.
    pub async fn run(self) -> Result<Output, Error> {
        let turn = self.take_turn().await?;
        let Self { pending, approver, session, context, chosen_mode, .. } = self;
        let agent = context.agent().clone();
        agent.connect_servers_for(&pending.tool).await;
        let context =
            context.refreshed().for_approved(pending.approved_by(&approver, &agent), &pending.rights, chosen_mode);
        let call = CallState::new(context, CallOptions::default());
        call.turn.get_or_init(|| Arc::downgrade(&turn));
        if let Err(refusal) = may_run_now(&call, &pending) {
            let refused = Stop::from(refusal).into_output(&pending.tool);
            let refused = refused.with_text(format!("Approval {} is still pending.", pending.id));
            return Ok(agent.linked.redactor.redact(refused).into_inner());
        }
        let approvals = PendingApprovals::of(&agent);
        approvals.claim(&pending).await?;
        let output = match run_claimed(call, &pending, &session).await {
            Ok(output) => output,
            Err(refusal) => agent.linked.redactor.redact(Stop::from(refusal).into_output(&pending.tool)).into_inner(),
        };
        let verdict = if output.is_error() {
            "was given, but the call failed"
        } else {
            "was given, and the call ran. Its result"
        };
        let how = format!("{verdict}:\n{}", output.to_text());
        let ending = Ending::Approved { how: &how, actions: session.save_or_hand_over().await };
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
        if let Some(Serving::Actor(actor)) = &self.serving
            && (&**actor as &dyn Any).downcast_ref::<CallState>().is_some_and(|call| call.has_turn_in(&self.session))
        {
            return Ok(Arc::new(()));
        }
        let patience = self.context.agent().limits.approval_time;
        tokio::time::timeout(patience, self.session.order().turn_alone()).await.map_err(|_| {
            let message =
                format!("approval {} is still pending: an earlier call of its session never ended", self.pending.id);
            ErrorKind::Refused.because(message).with_reason(Reason::Busy)
        })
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

async fn run_claimed(
    call: Arc<CallState>,
    pending: &PendingCall,
    session: &Arc<dyn Conversation>,
) -> Result<Output, Refusal> {
    let (context, name) = (call.context(), &pending.tool);
    if context.tools().get(name).is_none_or(|tool| definition_hash(tool) != pending.tool_hash) {
        return Err(Refusal::ToolChanged);
    }
    let session = session.clone().handle();
    let files = check_files(&pending.files, call.working_folder(), &session).await?;
    let output = steps::call(call.clone(), name, pending.original_args.clone().into()).await.into_inner();
    if !output.is_error() {
        note_written(&files, call.working_folder(), &session).await;
    }
    Ok(output)
}
