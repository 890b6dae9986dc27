//! Messages that wait to enter a session: sent, delivered, or the outcome of an approval.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use helve::Timing;
use helve::model::Message;
use tokio::sync::oneshot;

use super::SessionCore;
use super::log::Entry;
use crate::Error;
use helve_core::agent::Purpose;
use helve_core::event::make;
use helve_core::pipeline::PendingApprovals;

/// How often an open session looks whether another process has answered its approvals.
const POLL: Duration = Duration::from_millis(500);

/// Receives what the agent first says after a letter.
pub(super) type Answered = oneshot::Sender<helve::Result<String>>;

pub(crate) struct Letter {
    /// `None` for the person.
    from: Option<String>,
    text: String,
    timing: Timing,
    settles: Option<String>,
    answered: Option<Answered>,
}

impl Letter {
    pub(crate) fn new(from: Option<String>, text: String, timing: Timing) -> Self {
        Self { from, text, timing, settles: None, answered: None }
    }

    pub(crate) fn expect_answer(&mut self) -> oneshot::Receiver<helve::Result<String>> {
        let (sender, receiver) = oneshot::channel();
        self.answered = Some(sender);
        receiver
    }
}

/// The first line of a message that the person didn't type.
pub(super) fn heading(from: &str) -> String {
    format!("[Message from {from}, not from the user]")
}

impl SessionCore {
    /// Queues a letter, and starts a run for it if it wants one and none is under way by then.
    pub(crate) fn post(&self, letter: Letter) {
        let wakes = letter.timing != Timing::NextTurn;
        self.state.lock().inbox.push_back(letter);
        if let Some(this) = self.this.upgrade().filter(|_| wakes && self.delegated.is_none()) {
            self.runtime.spawn(async move { this.answer_letters(&this.running.lock().await).await });
        }
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.running.try_lock().is_err()
    }

    pub(crate) fn has_letters(&self) -> bool {
        self.state.lock().inbox.iter().any(|letter| letter.timing != Timing::NextTurn)
    }

    pub(super) fn is_steered(&self) -> bool {
        self.state.lock().inbox.iter().any(|letter| letter.timing == Timing::Steer)
    }

    /// Waits until no run is under way or due.
    pub(crate) async fn idle(self: &Arc<Self>) {
        self.answer_letters(&self.running.lock().await).await;
    }

    /// Logs a message for the model.
    pub(super) fn say(&self, from: Option<&str>, text: &str, settles: Option<String>) {
        let text = self.agent().linked.redactor.text(text).into_owned();
        let message = match from {
            Some(from) => Message::user(format!("{}\n{text}", heading(from))),
            None => Message::user(text.as_str()),
        };
        self.record(Entry::Said { message, settles });
        if let Some(from) = from {
            self.emit(make::message(from.to_owned(), text));
        }
    }

    /// Logs the waiting letters, or only those that steer, and gives who waits for an answer to them.
    pub(super) async fn read_letters(
        self: &Arc<Self>,
        only_steering: bool,
        waiting: &mut Vec<Answered>,
    ) -> Result<(), Error> {
        let mut settled = Vec::new();
        for letter in self.take_letters(|letter| !only_steering || letter.timing == Timing::Steer) {
            // An outcome that was fetched twice is told once.
            if letter.settles.as_ref().is_none_or(|id| self.state.lock().history.pending.contains(id)) {
                self.say(letter.from.as_deref(), &letter.text, letter.settles.clone());
            }
            settled.extend(letter.settles);
            waiting.extend(letter.answered);
        }
        self.flush().await?;
        for id in settled {
            PendingApprovals(self.agent()).discard(&id).await;
        }
        Ok(())
    }

    fn take_letters(&self, wanted: impl Fn(&Letter) -> bool) -> Vec<Letter> {
        let inbox = &mut self.state.lock().inbox;
        let (taken, left): (Vec<Letter>, Vec<Letter>) = inbox.drain(..).partition(wanted);
        *inbox = left.into();
        taken
    }

    /// For when no run can start. Senders who wait are told why; other letters wait for the next run.
    pub(super) fn return_letters(&self, error: &Error) {
        for answered in self.take_letters(|letter| letter.answered.is_some()).into_iter().filter_map(|it| it.answered) {
            let _ = answered.send(Err(error.clone().into()));
        }
        self.state.lock().inbox.iter_mut().for_each(|letter| letter.timing = Timing::NextTurn);
    }

    /// Logs what nobody would send again. Outcomes stay in the store, and a waiting sender hears of the close.
    pub(super) fn keep_unread_letters(&self) {
        for letter in self.take_letters(|_| true).into_iter().filter(|it| it.answered.is_none() && it.settles.is_none())
        {
            self.say(letter.from.as_deref(), &letter.text, None);
        }
    }

    /// Posts the outcomes of this session's approvals that have ended.
    pub(super) async fn fetch_outcomes(&self, timing: Timing) {
        let pending = self.state.lock().history.pending.clone();
        for id in pending {
            if self.state.lock().inbox.iter().any(|letter| letter.settles.as_ref() == Some(&id)) {
                continue;
            }
            match PendingApprovals(self.agent()).outcome(&id).await {
                Ok(Some(text)) => {
                    let text = self.bounded(&id, &text);
                    self.post(Letter { settles: Some(id), ..Letter::new(Some("approvals".into()), text, timing) });
                }
                Ok(None) => {}
                Err(error) => tracing::warn!("{error}"),
            }
        }
    }

    /// Keeps looking for outcomes while approvals are pending and the process stays.
    pub(super) fn poll_outcomes(&self) {
        let is_needed =
            self.agent().options.purpose == Purpose::LongRunning && !self.state.lock().history.pending.is_empty();
        if !is_needed || self.is_polling.swap(true, Ordering::AcqRel) {
            return;
        }
        let (this, closed) = (self.this.clone(), self.closed.clone());
        self.runtime.spawn(async move {
            while closed.run_until_cancelled(tokio::time::sleep(POLL)).await.is_some() {
                let Some(this) = this.upgrade() else { return };
                // During a run, an approval may be expected and not yet stored.
                if let Ok(_idle) = this.running.try_lock() {
                    this.fetch_outcomes(Timing::FollowUp).await;
                    if this.state.lock().history.pending.is_empty() {
                        return this.is_polling.store(false, Ordering::Release);
                    }
                }
            }
        });
    }
}
