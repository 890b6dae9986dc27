//! How a host answers the calls that wait for approval.

use helve::Output;
use helve_core::guard::Serving;
use helve_core::pipeline::{Caller, Grants, PendingApproval, PendingApprovals, approval_span};
use tracing::Instrument;

use super::agent::Agent;
use crate::session::SessionCore;
use crate::{Error, ErrorKind};

impl Agent {
    /// A participant's pending approvals, oldest first. The owner sees everyone's.
    pub async fn approvals(&self, participant: &str) -> Result<Vec<PendingApproval>, Error> {
        PendingApprovals::of(self.core()).list(participant).await
    }

    /// Claims a pending call in this participant's name, checks the gates again and runs it at most once.
    ///
    /// The call has its session and its caller's identity. If the session is open in this agent, the call takes its
    /// turn there. Otherwise it gets the identity from [`HostBuilder::identify`](crate::HostBuilder::identify), and
    /// what it does to the session reaches that with its outcome.
    ///
    /// A call that can't run just now, as in plan mode, is refused and stays pending.
    pub async fn approve(&self, id: &str, participant: &str) -> Result<Output, Error> {
        self.require_open()?;
        let (agent, id, approver, serving) =
            (self.0.clone(), id.to_owned(), participant.to_owned(), Serving::current());
        let approved = async move {
            let pending = PendingApprovals::of(agent.core()).find(&id, &approver).await?;
            let session = match agent.open_session(&pending.session) {
                Some(open) => open,
                None => SessionCore::detached(Caller::clone(&agent.owner), &agent.identify, &pending.session).await?,
            };
            let span = approval_span(&pending.tool);
            span.record("helve.approval.id", &id).record("helve.approval.answer", "once");
            session.run_approved(pending, approver, serving).instrument(span).await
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
