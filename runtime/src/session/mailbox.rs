//! Messages that wait to enter a session: sent, delivered, or the outcome of an approval.

use std::collections::VecDeque;

use helve::Timing;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::Error;

/// Receives what the agent first says after a message.
pub(super) type ReplySender = oneshot::Sender<helve::Result<String>>;

pub(crate) struct QueuedMessage {
    /// `None` for the person.
    pub(super) from: Option<String>,
    pub(super) text: String,
    pub(super) timing: Timing,
    /// The approval whose outcome it is.
    pub(super) settles: Option<String>,
    /// Its key, if it came through the store.
    pub(super) stored_as: Option<String>,
    pub(super) reply_to: Option<ReplySender>,
    /// Whether the person typed it during a run.
    #[cfg_attr(not(any(feature = "cli", feature = "console")), expect(dead_code, reason = "only those faces ask"))]
    pub(super) is_typed: bool,
}

impl QueuedMessage {
    pub(crate) fn new(from: Option<String>, text: String, timing: Timing) -> Self {
        Self { from, text, timing, settles: None, stored_as: None, reply_to: None, is_typed: false }
    }

    pub(crate) fn expect_reply(&mut self) -> oneshot::Receiver<helve::Result<String>> {
        let (sender, receiver) = oneshot::channel();
        self.reply_to = Some(sender);
        receiver
    }

    pub(super) fn wants_a_run(&self) -> bool {
        self.timing != Timing::NextTurn
    }

    pub(super) fn steers(&self) -> bool {
        self.timing == Timing::Steer
    }
}

#[derive(Default)]
pub(super) struct Mailbox(Mutex<VecDeque<QueuedMessage>>);

impl Mailbox {
    pub(super) fn push(&self, message: QueuedMessage) {
        self.0.lock().push_back(message);
    }

    pub(super) fn has(&self, is_wanted: impl Fn(&QueuedMessage) -> bool) -> bool {
        self.0.lock().iter().any(is_wanted)
    }

    #[cfg(any(feature = "cli", feature = "console"))]
    pub(super) fn count(&self, is_wanted: impl Fn(&QueuedMessage) -> bool) -> usize {
        self.0.lock().iter().filter(|message| is_wanted(message)).count()
    }

    pub(super) fn take(&self, is_wanted: impl Fn(&QueuedMessage) -> bool) -> VecDeque<QueuedMessage> {
        let mut queue = self.0.lock();
        let (taken, left) = queue.drain(..).partition(is_wanted);
        *queue = left;
        taken
    }

    /// For when no run can start. Senders who wait are told why; other messages wait for the next run.
    pub(super) fn turn_away(&self, error: &Error) {
        self.0.lock().retain_mut(|message| match message.reply_to.take() {
            Some(sender) => {
                let _ = sender.send(Err(error.clone().into()));
                false
            }
            None => {
                message.timing = Timing::NextTurn;
                true
            }
        });
    }
}
