//! How a session hears that its approvals have ended, and takes over what their calls did to it elsewhere.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use helve::Timing;
use helve_core::agent::Purpose;
use helve_core::event::make;
use helve_core::pipeline::{ApprovalOutcome, PendingApprovals};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::core::SessionCore;
use super::driver::Phase;
use super::log::Entry;
use super::mailbox::QueuedMessage;

/// How often an open session looks whether another process has answered its approvals.
const POLL: Duration = Duration::from_millis(500);
/// The same where the store tells of answers. Nothing tells of an expiry.
const RARE_POLL: Duration = Duration::from_secs(15);

/// The kind of the entry that says that an outcome's actions are in the log, so that a restart doesn't repeat them.
const APPLIED: &str = "helve:applied-outcome";

/// One thing that an approved call did to its session. It is stored with the outcome, so the names are a format.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Entry(Entry),
    /// It reaches the model with the outcome.
    Message {
        from: Option<String>,
        text: String,
    },
}

impl SessionCore {
    /// What was done to a session whose log this process doesn't have.
    pub(super) fn take_actions(&self) -> Vec<Value> {
        let entries = self.log.take_held().into_iter().map(Action::Entry);
        let messages = self.mailbox.take(|message| message.settles.is_none()).into_iter().map(|message| {
            Action::Message { from: message.from, text: self.agent().linked.redactor.redact(message.text).into_inner() }
        });
        entries.chain(messages).filter_map(|action| serde_json::to_value(action).ok()).collect()
    }

    /// Applies the actions of the outcomes that are in the store. The model is told of the outcomes later.
    pub(super) async fn catch_up(&self) {
        let pending = self.history.lock().pending.clone();
        let mut ended = Vec::new();
        for id in pending {
            if let Ok(Some(outcome)) = PendingApprovals::of(self.agent()).stored_outcome(&id).await {
                ended.push((id, outcome));
            }
        }
        ended.sort_by_key(|(_, outcome)| outcome.ended);
        for (id, outcome) in ended {
            self.apply_actions(&id, outcome.actions);
        }
    }

    fn apply_actions(&self, approval: &str, actions: Vec<Value>) {
        let is_marker = |(kind, data): &(String, Value)| kind == APPLIED && data == approval;
        if actions.is_empty() || self.history.lock().custom.iter().any(is_marker) {
            return;
        }
        for action in actions {
            match serde_json::from_value(action) {
                Ok(Action::Entry(entry)) => self.record(entry),
                Ok(Action::Message { from, text }) => self.post(QueuedMessage::new(from, text, Timing::NextTurn)),
                Err(error) => tracing::warn!("an action of approval {approval} is damaged, and is left out: {error}"),
            }
        }
        self.record_soon(Entry::Custom { kind: APPLIED.into(), data: approval.into() });
    }

    /// Posts the outcomes of this session's approvals that have ended.
    pub(super) async fn fetch_outcomes(&self, timing: Timing) {
        // A call that is becoming pending is expected before it is stored, and would be taken for one that is lost.
        let pending = self.order.unless_asking(|| self.history.lock().pending.clone());
        let mut ended = Vec::new();
        for id in pending.unwrap_or_default() {
            if self.mailbox.has(|message| message.settles.as_ref() == Some(&id)) {
                continue;
            }
            match PendingApprovals::of(self.agent()).outcome(&id).await {
                Ok(Some(outcome)) => ended.push((id, outcome)),
                Ok(None) => {}
                Err(error) => tracing::warn!("{error}"),
            }
        }
        ended.sort_by_key(|(_, outcome)| outcome.ended);
        for (id, ApprovalOutcome { text, approved, actions, .. }) in ended {
            self.emit(make::approval_answered(id.clone(), approved, text.clone()));
            self.apply_actions(&id, actions);
            let message = QueuedMessage::new(Some("approvals".into()), self.bounded(&id, &text), timing);
            self.post(QueuedMessage { settles: Some(id), ..message });
        }
    }

    pub(crate) fn expects_outcome(&self, approval: &str) -> bool {
        self.history.lock().pending.iter().any(|id| id == approval)
    }

    /// Has it look for outcomes now, where it would otherwise wait to be told.
    pub(crate) fn hear_of_outcome(&self) {
        if self.agent().is_store_watched {
            self.outcome_news.notify_one();
        }
    }

    /// Keeps looking for outcomes while approvals are pending and the process stays.
    pub(super) fn watch_outcomes(&self) {
        let is_needed = self.agent().options.purpose == Purpose::LongRunning && !self.history.lock().pending.is_empty();
        let Some(this) = self.shared().filter(|_| is_needed) else { return };
        if self.is_watching_outcomes.swap(true, Ordering::AcqRel) {
            return;
        }
        let (this, closing) = (Arc::downgrade(&this), self.driver.closing().clone());
        let (news, pause) = (self.outcome_news.clone(), if self.agent().is_store_watched { RARE_POLL } else { POLL });
        self.driver.runtime().spawn(async move {
            if closing.run_until_cancelled(tokio::time::timeout(pause, news.notified())).await.is_some()
                && let Some(this) = this.upgrade()
            {
                drop(this.driver.submit(Phase::Checking, this.clone().check_outcomes()));
            }
        });
    }

    async fn check_outcomes(self: Arc<Self>) -> Result<(), crate::Error> {
        if !self.is_closing() {
            self.fetch_outcomes(Timing::FollowUp).await;
            self.is_watching_outcomes.store(false, Ordering::Release);
            self.watch_outcomes();
        }
        Ok(())
    }
}
