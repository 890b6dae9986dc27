//! How a host answers the calls that wait for approval.

use std::sync::Arc;

use helve::Output;
use helve_core::guard::Serving;
use helve_core::pipeline::{
    ApprovedCall, CallContext, Caller, Grants, Listener, PendingApproval, PendingApprovals, Resume, approval_span,
};
use tracing::Instrument;

use super::agent::Agent;
use crate::session::SessionCore;
use crate::{Error, ErrorKind};

/// Who follows an approved call.
pub(crate) struct Audience {
    /// Has the approver and the user interface, unless the call's session is open and has its own.
    pub(crate) host: Caller,
    pub(crate) progress: Option<Listener>,
    pub(crate) resume: Resume,
}

impl Agent {
    /// A participant's pending approvals, oldest first. The owner sees everyone's.
    pub async fn approvals(&self, participant: &str) -> Result<Vec<PendingApproval>, Error> {
        PendingApprovals::of(self.core()).list(participant).await
    }

    /// What [`approve`](Self::approve) does, given the way to go on with a workflow.
    pub(crate) async fn approve_before(
        &self,
        id: &str,
        participant: &str,
        audience: Audience,
    ) -> Result<Output, Error> {
        self.require_open()?;
        let (agent, id, approver, serving) =
            (self.0.clone(), id.to_owned(), participant.to_owned(), Serving::current());
        let approved = async move {
            let pending = PendingApprovals::of(agent.core()).find(&id, &approver).await?;
            let Audience { host, progress: listener, resume } = audience;
            let (context, chosen_mode) = if pending.session.is_empty() {
                (CallContext::direct(Arc::new(agent.identify.caller(host, &pending.participant).await?)), None)
            } else {
                let session = match agent.open_session(&pending.session) {
                    Some(open) => open,
                    None => SessionCore::detached(host, &agent.identify, &pending.session).await?,
                };
                (session.context(), session.mode_for(&pending)?)
            };
            let span = approval_span(&pending.tool);
            span.record("helve.approval.id", &id).record("helve.approval.answer", "once");
            ApprovedCall { pending, approver, context, chosen_mode, serving, listener, resume }
                .run()
                .instrument(span)
                .await
        };
        // On its own task, because a call that has been claimed must come to an outcome.
        tokio::spawn(approved.in_current_span()).await.unwrap_or_else(|lost| Err(ErrorKind::Failed.caused_by(lost)))
    }

    /// Refuses a pending call in this participant's name.
    pub async fn deny(&self, id: &str, participant: &str) -> Result<(), Error> {
        self.deny_because(id, participant, "").await
    }

    /// Like [`deny`](Self::deny), with a reason that the model is told.
    pub async fn deny_because(&self, id: &str, participant: &str, reason: &str) -> Result<(), Error> {
        PendingApprovals::of(self.core()).deny(id, participant, reason).await
    }

    /// Takes back a participant's "always" or "never" for a tool and all its items, and says whether there was one.
    pub async fn forget_grant(&self, participant: &str, tool: &str) -> Result<bool, Error> {
        Grants::of(self.core(), participant).forget(tool).await.map_err(|error| ErrorKind::Storage.caused_by(error))
    }
}
