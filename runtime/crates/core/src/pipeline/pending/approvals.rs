//! An agent's pending approvals in its store.

use serde_json::Value;

use super::listed::PendingApproval;
use super::record::{ApprovalOutcome, PendingCall};
use crate::agent::AgentCore;
use crate::pipeline::records::{self, Record};
use crate::pipeline::spans::approval_span;
use crate::redact::Redacted;
use crate::{Error, ErrorKind, Reason, ids, text};

/// How long after its expiry a claimed call counts as interrupted: a day, in milliseconds.
const ABANDONED: u64 = 24 * 60 * 60 * 1000;

#[derive(Clone, Copy)]
enum Stage {
    Waiting,
    Claimed,
    Ended,
}

impl Stage {
    fn key(self, id: &str) -> String {
        match self {
            Self::Waiting => format!("approvals/{id}.json"),
            Self::Claimed => format!("approvals/{id}.claimed"),
            Self::Ended => format!("approvals/{id}.outcome"),
        }
    }
}

pub(in crate::pipeline) enum Ending<'a> {
    Expired,
    Denied {
        reason: &'a str,
    },
    /// With the words for how the call went, and what it did to its session.
    Approved {
        how: &'a str,
        actions: Vec<Value>,
    },
}

#[derive(Clone, Copy)]
pub struct PendingApprovals<'a> {
    agent: &'a AgentCore,
}

impl<'a> PendingApprovals<'a> {
    pub fn of(agent: &'a AgentCore) -> Self {
        Self { agent }
    }

    /// The id of the approval whose outcome is stored under this key.
    pub fn ended_by(key: &str) -> Option<&str> {
        key.strip_prefix("approvals/")?.strip_suffix(".outcome")
    }

    pub(in crate::pipeline) async fn put(self, pending: &Redacted<PendingCall>) -> Result<(), Error> {
        Ok(records::write(&*self.agent.store, &Stage::Waiting.key(&pending.id), pending).await?)
    }

    async fn read<T: Record>(self, key: &str) -> Result<Option<T>, Error> {
        Ok(records::read(&*self.agent.store, key).await?)
    }

    fn is_visible(self, pending: &PendingCall, participant: &str) -> bool {
        participant == self.agent.options.owner || participant == pending.participant
    }

    /// Removes the expired ones that it comes across, so that each is read only once.
    pub async fn list(self, participant: &str) -> Result<Vec<PendingApproval>, Error> {
        let store = &self.agent.store;
        let is_owner = participant == self.agent.options.owner;
        let keys = if is_owner { store.keys("approvals/") } else { store.keys_of(participant, "approvals/") };
        let keys = keys.await.map_err(storage)?;
        let mut visible: Vec<PendingApproval> = Vec::new();
        for key in keys.iter().filter(|key| key.ends_with(".json")) {
            match self.read::<PendingCall>(key).await {
                Ok(Some(pending)) if pending.has_expired() => self.remove(key).await,
                Ok(Some(pending)) if self.is_visible(&pending, participant) => visible.push(pending.listed()),
                Ok(_) => {}
                Err(error) => tracing::warn!("{error}"),
            }
        }
        visible.sort_by_key(|pending| pending.created);
        Ok(visible)
    }

    /// The call, if this participant may answer it now.
    pub async fn find(self, id: &str, participant: &str) -> Result<PendingCall, Error> {
        let pending: Option<PendingCall> =
            if ids::is_safe_id(id) { self.read(&Stage::Waiting.key(id)).await? } else { None };
        let pending = pending.filter(|pending| pending.id == id && self.is_visible(pending, participant));
        let pending = pending.ok_or_else(|| gone(id))?;
        if pending.owner_only && participant != self.agent.options.owner {
            let refusal = ErrorKind::Refused.because(format!("only the agent's owner may answer approval {id}"));
            return Err(refusal.with_reason(Reason::Forbidden));
        }
        if pending.has_expired() {
            self.claim(&pending).await?;
        }
        Ok(pending)
    }

    /// Takes the call from all others who would answer it. One that has expired is ended instead.
    pub(in crate::pipeline) async fn claim(self, pending: &PendingCall) -> Result<(), Error> {
        let id = &pending.id;
        if !self.agent.store.claim(&Stage::Waiting.key(id), &Stage::Claimed.key(id)).await.map_err(storage)? {
            return Err(gone(id));
        }
        if pending.has_expired() {
            self.conclude(pending, Ending::Expired).await?;
            return Err(ErrorKind::Refused.because(format!("approval {id} has expired")).with_reason(Reason::NotFound));
        }
        Ok(())
    }

    /// Stores how a claimed call ended.
    pub(in crate::pipeline) async fn conclude(self, pending: &PendingCall, ending: Ending<'_>) -> Result<(), Error> {
        let (how, approved, actions) = match ending {
            Ending::Expired => ("expired, and the call did not run.", false, Vec::new()),
            Ending::Denied { reason: "" } => ("was denied, and the call did not run.", false, Vec::new()),
            Ending::Denied { reason } => {
                (&*format!("was denied, and the call did not run. The reason: {reason}"), false, Vec::new())
            }
            Ending::Approved { how, actions } => (how, true, actions),
        };
        let mut text = format!("Approval {} for `{}` {how}", pending.id, pending.tool);
        if let Some(workflow) = pending.workflows.last().filter(|_| !approved) {
            text += &format!("\nThe workflow `{}` ends there.", workflow.name);
        }
        let outcome = ApprovalOutcome::new(text, Some(approved), actions);
        let store = &*self.agent.store;
        // Only a session would ever collect it.
        if !pending.session.is_empty() {
            records::write(store, &Stage::Ended.key(&pending.id), &self.agent.linked.redactor.redact(outcome)).await?;
        }
        store.remove(&Stage::Claimed.key(&pending.id)).await.map_err(storage)
    }

    pub async fn deny(self, id: &str, participant: &str, reason: &str) -> Result<(), Error> {
        let pending = self.find(id, participant).await?;
        let span = approval_span(&pending.tool);
        span.record("helve.approval.id", id).record("helve.approval.answer", "no");
        self.claim(&pending).await?;
        self.conclude(&pending, Ending::Denied { reason: reason.trim() }).await
    }

    /// The outcome that was stored, if one was.
    pub async fn stored_outcome(self, id: &str) -> Result<Option<ApprovalOutcome>, Error> {
        self.read(&Stage::Ended.key(id)).await
    }

    /// How an approval ended, if it has. The record stays until [`discard`](Self::discard).
    pub async fn outcome(self, id: &str) -> Result<Option<ApprovalOutcome>, Error> {
        // Read in the order in which a record moves, so that one on the move is never missed.
        if let Some(pending) = self.read::<PendingCall>(&Stage::Waiting.key(id)).await? {
            if !pending.has_expired() {
                return Ok(None);
            }
            let _expired = self.claim(&pending).await;
        }
        let claimed = self.read::<PendingCall>(&Stage::Claimed.key(id)).await?;
        let text = match (self.stored_outcome(id).await?, claimed) {
            (Some(outcome), _) => return Ok(Some(outcome)),
            (None, Some(claimed)) if claimed.expires.saturating_add(ABANDONED) > ids::now() => return Ok(None),
            (None, Some(claimed)) => format!("Approval {id} for `{}` was interrupted, effects unknown.", claimed.tool),
            (None, None) => format!("Approval {id} expired or is no longer in the store, and its call will not run."),
        };
        Ok(Some(ApprovalOutcome::new(text, None, Vec::new())))
    }

    pub async fn discard(self, id: &str) {
        for stage in [Stage::Waiting, Stage::Claimed, Stage::Ended] {
            self.remove(&stage.key(id)).await;
        }
    }

    async fn remove(self, key: &str) {
        if let Err(error) = self.agent.store.remove(key).await {
            tracing::warn!("{key} couldn't be removed: {error}");
        }
    }
}

fn gone(id: &str) -> Error {
    let id = text::printable(id);
    let message = format!("there is no pending approval `{id}`; it may have been answered already, or have expired");
    ErrorKind::Refused.because(message).with_reason(Reason::NotFound)
}

fn storage(error: std::io::Error) -> Error {
    ErrorKind::Storage.caused_by(error)
}
