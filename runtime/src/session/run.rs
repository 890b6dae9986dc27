//! The agent loop.

use std::sync::Arc;

use helve::events::{Input, RunEnd, RunStart};
use helve::model::{Message, Part, Role};
use helve::{Failure, Mode, Output, Timing, Unanswered};
use helve_core::agent::Purpose;
use helve_core::event::{Event, make};
use helve_core::pipeline::Conversation;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::attachments::{self, Attachment};
use super::core::SessionCore;
use super::driver::Phase;
use super::log::Entry;
use super::mailbox::{QueuedMessage, ReplySender};
use super::messages::{SYSTEM, rule_of};
use super::plan::Plan;
use super::prompt::{Completion, Ended, Prompt, Stop};
use super::spans;
use super::spending::Spending;
use super::turn::TurnEnded;
use crate::{Error, ErrorKind, Reason};

/// What a run has come to so far.
#[derive(Default)]
pub(super) struct Run {
    pub(super) turn: u32,
    pub(super) reply: String,
    pub(super) stop: Stop,
    /// The senders of messages, until the agent says something.
    pub(super) waiting: Vec<ReplySender>,
    /// The place in the history of the message that it is answering.
    pub(super) asked: Option<usize>,
    pub(super) has_failed_to_compact: bool,
    pub(super) is_told_of_missing_prices: bool,
    /// The JSON that its schema accepted.
    pub(super) output: Option<String>,
    /// The answers that its schema didn't accept.
    pub(super) misses: usize,
    pub(super) has_answered_in_words: bool,
}

pub(super) fn cancelled() -> Error {
    ErrorKind::Cancelled.because("the run was cancelled")
}

fn over_limit(message: String) -> Error {
    ErrorKind::Failed.because(message).with_reason(Reason::OverLimit)
}

impl SessionCore {
    /// Answers the person. Dropping the future cancels the run, which still ends tidily.
    pub(crate) async fn run(self: &Arc<Self>, prompt: Prompt) -> Result<Ended, Error> {
        prompt.choices.check()?;
        let (this, cancel) = (self.clone(), self.driver.closing().child_token());
        let _cancel_on_drop = cancel.clone().drop_guard();
        let run = async move {
            let ended = this.run_once(prompt, cancel).await?;
            // A sub-agent ends with its run, and so may the process. Follow-ups then can't be left to the background.
            let is_last = this.delegated.is_some() || this.agent().options.purpose != Purpose::LongRunning;
            if is_last && ended.result.is_ok() {
                this.answer_messages().await;
            }
            Ok(ended)
        };
        let ended = self.driver.submit(Phase::Running, run).await;
        if self.agent().options.purpose != Purpose::LongRunning {
            // Nor can a compaction or a fork that an extension queued.
            self.driver.submit(Phase::Checking, async { Ok(()) }).await?;
        }
        ended
    }

    /// Runs until no message wants a run. Only for work that the driver is doing.
    pub(super) async fn answer_messages(self: &Arc<Self>) {
        for _ in 0..self.agent().limits.turns {
            if self.is_closing() || !self.has_messages_to_answer() {
                return;
            }
            // The outcome goes to the session's events and to the messages' senders.
            let _ = self.run_once(Prompt::default(), self.driver.closing().child_token()).await;
        }
        self.mailbox.turn_away(&over_limit("too many follow-ups came one after another (`limits.turns`)".into()));
    }

    async fn run_once(self: &Arc<Self>, prompt: Prompt, cancel: CancellationToken) -> Result<Ended, Error> {
        self.require_open()?;
        self.driver.stop_by(&cancel);
        self.emit(Event::RunStart);
        let above = self.delegated.as_ref().and_then(|delegated| Self::of(&delegated.parent)?.spending());
        let spending = Spending::new(prompt.choices.budget, &self.agent().limits, above);
        *self.spending.lock() = Some(spending.clone());
        let mut run = Run::default();
        let span = self.run_span();
        let ended = Box::pin(self.turns(prompt, &cancel, &mut run).instrument(span.clone())).await;
        *self.spending.lock() = None;
        self.close_open_calls(
            &Output::error("The run ended before this call started.").with_failure(Failure::Cancelled),
        );
        if ended.as_ref().is_err_and(|error| error.reason() == Some(Reason::OverLimit))
            && spending.require_some_left().is_err()
        {
            run.stop = Stop::Budget;
        }
        // A guard that failed has cancelled the run, and is the reason to give.
        let held = self.guards_held();
        let ended = held.clone().and(ended);
        // A session in which nothing was ever said isn't kept for its failure's sake.
        if let Some(error) = ended.as_ref().err().filter(|_| !self.history.lock().messages.is_empty()) {
            self.record(Entry::Failed { error: error.to_string() });
        }
        let saved = self.flush().await;
        let ended = ended.and(saved.clone()).map_err(|error| self.redacted(error));
        for waiting in run.waiting {
            let unanswered = |error: &Error| Unanswered::__new(error.to_string()).into();
            let _ = waiting.send(ended.as_ref().map(|()| String::new()).map_err(unanswered));
        }
        let error = ended.as_ref().err().map(Error::to_string);
        self.observe(|session| RunEnd::__new(session, run.reply.clone(), error));
        let observed = self.observed().await;
        // A run that was stopped on purpose is no error to every caller, and must not hide one that is.
        let mut result = ended.and(observed.clone());
        if let (Stop::Budget | Stop::Hook(_), Err(error)) = (&run.stop, held.and(saved).and(observed)) {
            (run.stop, result) = (Stop::Done, Err(self.redacted(error)));
        }
        let completion = Completion { reply: run.reply, stop: run.stop, usage: spending.used() };
        spans::end_run(&span, completion.usage, &result);
        self.emit(make::run_end(
            completion.reply.clone(),
            result.as_ref().err().map(Error::to_string),
            completion.usage,
        ));
        Ok(Ended { completion, output: run.output, result })
    }

    async fn turns(
        self: &Arc<Self>,
        mut prompt: Prompt,
        cancel: &CancellationToken,
        run: &mut Run,
    ) -> Result<(), Error> {
        self.observe_start(RunStart::__new).await.inspect_err(|error| self.mailbox.turn_away(error))?;
        let expanded = cancel.run_until_cancelled(Box::pin(self.expand_template(&mut prompt))).await;
        expanded.unwrap_or_else(|| Err(cancelled()))?;
        // A template that ends with the assistant's words leaves it to the person to go on.
        let last_words = prompt.earlier.last().filter(|_| prompt.text.is_none()).map(|turn| turn.text.clone());
        if let Some(text) = prompt.text.take_if(|_| !self.is_sub_agent()) {
            let input = self.agent().view().hooks.pass(Input::__new(self.handle(), text)).await?;
            if let Some(reply) = input.handled() {
                run.reply = self.agent().linked.redactor.redact(reply.to_owned()).into_inner();
                self.emit(make::text(run.reply.clone()));
                return Ok(());
            }
            prompt.text = Some(input.text().to_owned());
        }
        let mut plan = self.begin(prompt, cancel, run).await?;
        if let Some(words) = last_words.filter(|_| run.asked.is_none()) {
            self.emit(make::text(words.clone()));
            run.reply = words;
            return Ok(());
        }
        let most = self.agent().limits.turns;
        for _ in 0..most {
            run.turn += 1;
            let ended = self.turn(&mut plan, cancel, run).await?;
            if cancel.is_cancelled() {
                return Err(cancelled());
            }
            if ended == TurnEnded::Finished && !self.mailbox.has(QueuedMessage::steers) {
                return Ok(());
            }
            run.asked = self.read_messages(QueuedMessage::steers, &mut run.waiting).await?.of_person.or(run.asked);
        }
        Err(over_limit(format!("the run was stopped after {most} turns (`limits.turns`)")))
    }

    /// Makes the plan, and logs what the model is to answer.
    async fn begin(
        self: &Arc<Self>,
        mut prompt: Prompt,
        cancel: &CancellationToken,
        run: &mut Run,
    ) -> Result<Plan, Error> {
        if prompt.text.as_ref().is_some_and(|text| text.trim().is_empty()) {
            return Err(ErrorKind::Usage.because("the prompt is empty"));
        }
        // Before the plan, as an approved call may have chosen another model or other tools.
        self.fetch_outcomes(Timing::NextTurn).await;
        let plan =
            cancel.run_until_cancelled(self.plan(prompt.choices.clone())).await.unwrap_or_else(|| Err(cancelled()));
        let plan = plan.inspect_err(|error| self.mailbox.turn_away(&self.redacted(error.clone())))?;
        let mentioned = cancel.run_until_cancelled(Box::pin(self.attach_mentions(&mut prompt))).await;
        mentioned.unwrap_or_else(|| Err(cancelled()))?;
        let parts_of = |attached: &[Attachment]| attachments::parts(attached, &plan.model, &self.agent().limits);
        let attached = parts_of(&prompt.attachments)?;
        let mut earlier = Vec::new();
        for turn in prompt.earlier {
            let text = (!turn.text.is_empty()).then_some(Part::Text(turn.text));
            // No provider takes media from the assistant.
            let attached = if turn.role == Role::User { parts_of(&turn.attachments)? } else { Vec::new() };
            earlier.push(Message::new(turn.role, text.into_iter().chain(attached)));
        }
        self.announce(&plan);
        let read = self.read_messages(|_| true, &mut run.waiting).await?;
        run.asked = read.of_person.or(read.last);
        for text in &plan.added_messages {
            self.say(Some("an extension"), text, None);
        }
        for message in earlier.into_iter().filter(|message| !message.parts().is_empty()) {
            self.record(Entry::Said { message, settles: None, at: Some(helve_core::ids::now()) });
        }
        if let Some(text) = prompt.text {
            let message = Message::new(Role::User, std::iter::once(Part::Text(text)).chain(attached));
            self.record(Entry::Said { message, settles: None, at: Some(helve_core::ids::now()) });
            run.asked = self.history.lock().last_place();
        }
        Ok(plan)
    }

    /// Tells the model of a change of mode or profile in a message, which leaves the prefix as it is.
    pub(super) fn announce(&self, plan: &Plan) {
        let mode = Conversation::mode(self);
        let profile = self.chosen_profile(plan.context.view()).map(|profile| profile.name().to_owned());
        let announced = self.history.lock().announced.clone();
        let (is_new_mode, is_new_profile) = match &announced {
            Some((told_mode, told_profile)) => (*told_mode != mode, *told_profile != profile),
            None => (mode == Mode::Plan, false),
        };
        if is_new_mode {
            let rule = rule_of(mode);
            self.say(Some(SYSTEM), &format!("The mode is now {mode}: {rule}."), None);
        }
        if let Some(profile) = profile.as_ref().filter(|_| is_new_profile) {
            self.say(Some(SYSTEM), &format!("The profile is now {profile}."), None);
        }
        if announced.is_none() || is_new_mode || is_new_profile {
            self.record(Entry::Announced { mode, profile });
        }
    }
}
