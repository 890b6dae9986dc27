//! How messages get from the mailbox into the log.

use std::sync::Arc;

use helve::events::Input;
use helve::model::Message;
use helve::{Mode, Timing};
use helve_core::event::make;
use helve_core::pipeline::PendingApprovals;

use super::core::SessionCore;
use super::driver::Phase;
use super::inbox::DELIVERED;
use super::log::Entry;
use super::mailbox::{QueuedMessage, ReplySender};
use crate::{Error, ErrorKind};

/// Who announces changes of mode and profile.
pub(super) const SYSTEM: &str = "the system";

/// The first line of a message that the person didn't type.
pub(super) fn heading(from: &str) -> String {
    format!("[Message from {from}, not from the user]")
}

pub(crate) fn rule_of(mode: Mode) -> &'static str {
    match mode {
        Mode::Plan => "only read-only tools will run",
        Mode::Interactive => "the user is asked before each call",
        Mode::Autonomous => "calls that need approval are held until someone answers",
        _ => "the user is asked before calls that need approval",
    }
}

/// The places in the history of messages that were just read.
#[derive(Default)]
pub(super) struct ReadMessages {
    pub(super) last: Option<usize>,
    /// The last that the person sent.
    pub(super) of_person: Option<usize>,
}

impl SessionCore {
    /// Queues a message, and starts a run for it if it wants one and none has taken it by then.
    pub(crate) fn post(&self, message: QueuedMessage) {
        let can_run = self.delegated.is_none() && !self.is_detached();
        let wakes = can_run && message.wants_a_run();
        self.mailbox.push(message);
        if let Some(this) = self.shared().filter(|_| wakes) {
            drop(this.follow_up());
        }
    }

    /// Queues what the person typed for after the current calls. Hooks see it as they see a prompt.
    pub(crate) async fn steer(self: &Arc<Self>, text: String) -> Result<(), Error> {
        self.require_open()?;
        if text.trim().is_empty() {
            return Err(ErrorKind::Usage.because("the message is empty"));
        }
        let passed = self.agent().view().hooks.pass(Input::__new(self.handle(), text)).await;
        let input = passed.map_err(|error| self.redacted(error.into()))?;
        match input.handled() {
            Some(reply) => self.emit(make::notice(reply.to_owned())),
            None => self
                .post(QueuedMessage { is_typed: true, ..QueuedMessage::new(None, input.text().into(), Timing::Steer) }),
        }
        Ok(())
    }

    /// What the person typed and the model hasn't been told yet. It no longer will be.
    #[cfg(feature = "cli")]
    pub(crate) fn take_back_steering(&self) -> Vec<String> {
        self.mailbox.take(|message| message.is_typed).into_iter().map(|message| message.text).collect()
    }

    /// How many of the person's messages the model hasn't been told yet.
    #[cfg(any(feature = "cli", feature = "console"))]
    pub(crate) fn unread_steering(&self) -> usize {
        self.mailbox.count(|message| message.is_typed)
    }

    pub(crate) fn has_messages_to_answer(&self) -> bool {
        self.mailbox.has(QueuedMessage::wants_a_run)
    }

    /// Waits until no run is under way or due.
    pub(crate) async fn idle(self: &Arc<Self>) {
        let _ = self.follow_up().await;
    }

    fn follow_up(self: &Arc<Self>) -> impl Future<Output = Result<(), Error>> + use<> {
        let this = self.clone();
        self.driver.submit(Phase::Running, async move {
            this.answer_messages().await;
            Ok(())
        })
    }

    /// Logs a message for the model.
    pub(super) fn say(&self, from: Option<&str>, text: &str, settles: Option<String>) {
        let message = match from {
            Some(from) => Message::user(format!("{}\n{text}", heading(from))),
            None => Message::user(text),
        };
        self.record(Entry::Said { message, settles, at: Some(helve_core::ids::now()) });
        if let Some(from) = from {
            self.emit(make::message(from.to_owned(), text.to_owned()));
        }
    }

    /// Logs some of the waiting messages, and adds those who wait for a reply to them to `waiting`.
    pub(super) async fn read_messages(
        &self,
        is_wanted: fn(&QueuedMessage) -> bool,
        waiting: &mut Vec<ReplySender>,
    ) -> Result<ReadMessages, Error> {
        let (mut settled, mut delivered, mut read) = (Vec::new(), Vec::new(), ReadMessages::default());
        for message in self.mailbox.take(is_wanted) {
            // An outcome that was fetched twice is told once.
            if message.settles.as_ref().is_none_or(|id| self.history.lock().pending.contains(id)) {
                self.say(message.from.as_deref(), &message.text, message.settles.clone());
                read.last = self.history.lock().last_place();
                read.of_person = read.last.filter(|_| message.from.is_none()).or(read.of_person);
            }
            if let Some(key) = message.stored_as {
                self.record(Entry::Custom { kind: DELIVERED.into(), data: key.as_str().into() });
                delivered.push(key);
            }
            settled.extend(message.settles);
            waiting.extend(message.reply_to);
        }
        self.flush().await?;
        for id in settled {
            PendingApprovals::of(self.agent()).discard(&id).await;
        }
        for key in delivered {
            // One that stays is removed when it is next found.
            let _ = self.agent().store.remove(&key).await;
        }
        Ok(read)
    }

    /// Logs what nobody would send again. Outcomes and stored deliveries stay in the store, and a waiting sender hears of the close.
    pub(super) fn keep_unread_messages(&self) {
        for message in self.mailbox.take(|_| true) {
            if message.reply_to.is_none() && message.settles.is_none() && message.stored_as.is_none() {
                self.say(message.from.as_deref(), &message.text, None);
            }
        }
    }
}
