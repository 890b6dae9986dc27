//! The agent loop.

use std::sync::Arc;

use helve::events::{Input, MessageUpdate, RunEnd, RunStart, TurnEnd, TurnStart};
use helve::model::{Message, StopReason, Usage};
use helve::{Failure, Mode, Output, Timing, Unanswered};
use helve_core::agent::Purpose;
use helve_core::event::{Event, make};
use helve_core::pipeline::Conversation;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::core::SessionCore;
use super::driver::Phase;
use super::log::Entry;
use super::mailbox::{QueuedMessage, ReplySender};
use super::messages::SYSTEM;
use super::plan::Plan;
use super::reply::BoundReply;
use crate::{Error, ErrorKind, Reason};

/// What a run has come to so far.
#[derive(Default)]
struct RunSoFar {
    reply: String,
    usage: Usage,
    /// The senders of messages, until the agent says something.
    waiting: Vec<ReplySender>,
}

/// How the model ended its turn.
#[derive(PartialEq)]
enum TurnEnded {
    WithCalls,
    WithoutCalls,
}

fn cancelled() -> Error {
    ErrorKind::Cancelled.because("the run was cancelled")
}

fn over_limit(message: String) -> Error {
    ErrorKind::Failed.because(message).with_reason(Reason::OverLimit)
}

impl SessionCore {
    /// Answers the person. Dropping the future cancels the run, which still ends tidily.
    pub(crate) async fn run(self: &Arc<Self>, prompt: String) -> Result<String, Error> {
        let (this, cancel) = (self.clone(), self.driver.closing().child_token());
        let _cancel_on_drop = cancel.clone().drop_guard();
        let run = async move {
            let reply = this.run_once(Some(prompt), cancel).await?;
            // A sub-agent ends with its run, and so may the process. Follow-ups then can't be left to the background.
            if this.delegated.is_some() || this.agent().options.purpose != Purpose::LongRunning {
                this.answer_messages().await;
            }
            Ok(reply)
        };
        self.driver.submit(Phase::Running, run).await
    }

    /// Runs until no message wants a run. Only for work that the driver is doing.
    pub(super) async fn answer_messages(self: &Arc<Self>) {
        for _ in 0..self.agent().limits.turns {
            if self.is_closing() || !self.has_messages_to_answer() {
                return;
            }
            // The outcome goes to the session's events and to the messages' senders.
            let _ = self.run_once(None, self.driver.closing().child_token()).await;
        }
        self.mailbox.turn_away(&over_limit("too many follow-ups came one after another (`limits.turns`)".into()));
    }

    async fn run_once(self: &Arc<Self>, prompt: Option<String>, cancel: CancellationToken) -> Result<String, Error> {
        self.require_open()?;
        self.driver.stop_by(&cancel);
        self.emit(Event::RunStart);
        let mut so_far = RunSoFar::default();
        let span = tracing::info_span!("run", session = %self.header.id);
        let ended = Box::pin(self.turns(prompt, &cancel, &mut so_far).instrument(span)).await;
        self.close_open_calls(
            &Output::error("The run ended before this call started.").with_failure(Failure::Cancelled),
        );
        // A guard that failed has cancelled the run, and is the reason to give.
        let ended = self.guards_held().and(ended).and(self.flush().await).map_err(|error| self.redacted(error));
        for waiting in so_far.waiting {
            let unanswered = |error: &Error| Unanswered::__new(error.to_string()).into();
            let _ = waiting.send(ended.as_ref().map(|()| String::new()).map_err(unanswered));
        }
        let error = ended.as_ref().err().map(Error::to_string);
        self.observe(|session| RunEnd::__new(session, so_far.reply.clone(), error));
        let ended = ended.and(self.observed().await);
        self.emit(make::run_end(so_far.reply.clone(), ended.as_ref().err().map(Error::to_string), so_far.usage));
        ended.map(|()| so_far.reply)
    }

    async fn turns(
        self: &Arc<Self>,
        mut prompt: Option<String>,
        cancel: &CancellationToken,
        so_far: &mut RunSoFar,
    ) -> Result<(), Error> {
        self.observe_start(RunStart::__new).await.inspect_err(|error| self.mailbox.turn_away(error))?;
        if let Some(text) = prompt.take_if(|_| !self.is_sub_agent()) {
            let input = self.agent().view().hooks.pass(Input::__new(self.handle(), text)).await?;
            if let Some(reply) = input.handled() {
                so_far.reply = self.agent().linked.redactor.redact(reply.to_owned()).into_inner();
                self.emit(make::text(so_far.reply.clone()));
                return Ok(());
            }
            prompt = Some(input.text().to_owned());
        }
        if prompt.as_ref().is_some_and(|prompt| prompt.trim().is_empty()) {
            return Err(ErrorKind::Usage.because("the prompt is empty"));
        }
        // Before the plan, as an approved call may have chosen another model or other tools.
        self.fetch_outcomes(Timing::NextTurn).await;
        let plan = cancel.run_until_cancelled(self.plan()).await.unwrap_or_else(|| Err(cancelled()));
        let plan = plan.inspect_err(|error| self.mailbox.turn_away(&self.redacted(error.clone())))?;
        self.announce(&plan);
        self.read_messages(|_| true, &mut so_far.waiting).await?;
        for text in &plan.added_messages {
            self.say(Some("an extension"), text, None);
        }
        if let Some(prompt) = &prompt {
            self.say(None, prompt, None);
        }
        let most = self.agent().limits.turns;
        for turn in (1..).take(most) {
            let ended = self.turn(turn, &plan, cancel, so_far).await?;
            if cancel.is_cancelled() {
                return Err(cancelled());
            }
            if ended == TurnEnded::WithoutCalls && !self.mailbox.has(QueuedMessage::steers) {
                return Ok(());
            }
            self.read_messages(QueuedMessage::steers, &mut so_far.waiting).await?;
        }
        Err(over_limit(format!("the run was stopped after {most} turns (`limits.turns`)")))
    }

    /// One reply and its calls.
    async fn turn(
        self: &Arc<Self>,
        turn: u32,
        plan: &Plan,
        cancel: &CancellationToken,
        so_far: &mut RunSoFar,
    ) -> Result<TurnEnded, Error> {
        self.flush().await?;
        self.emit(make::turn_start(turn));
        self.observe_start(|session| TurnStart::__new(session, turn)).await?;
        let asked = async {
            self.compact_if_full(plan).await;
            self.announce(plan);
            self.ask_model(plan).await
        };
        let BoundReply { reply, binding } =
            cancel.run_until_cancelled(asked).await.unwrap_or_else(|| Err(cancelled()))?;
        let message: Message = self.history.lock().normalised(reply.parts());
        let (usage, model) = (reply.usage(), plan.model.model.qualified_name().to_owned());
        self.record(Entry::Reply { message: message.clone(), model, usage, binding });
        self.flush().await?;
        so_far.usage += usage;
        self.await_guards_of::<MessageUpdate>().await?;
        so_far.reply = self.agent().linked.redactor.redact(message.text()).into_inner();
        if !so_far.reply.is_empty() {
            for waiting in so_far.waiting.drain(..) {
                let _ = waiting.send(Ok(so_far.reply.clone()));
            }
        }
        match reply.stop() {
            StopReason::Filtered => {
                return Err(ErrorKind::Model.because("the provider's content filter stopped the reply"));
            }
            StopReason::Length => self.emit(make::notice("The reply was cut off at the model's output limit.".into())),
            _ => {}
        }
        self.answer_calls(plan, &message, cancel).await?;
        self.emit(make::turn_end(usage));
        self.observe(|session| TurnEnd::__new(session, usage));
        self.observed().await?;
        Ok(if message.calls().next().is_some() { TurnEnded::WithCalls } else { TurnEnded::WithoutCalls })
    }

    /// Tells the model of a change of mode or profile in a message, which leaves the prefix as it is.
    fn announce(&self, plan: &Plan) {
        let mode = Conversation::mode(self);
        let profile = self.chosen_profile(plan.context.view()).map(|profile| profile.name().to_owned());
        let announced = self.history.lock().announced.clone();
        let (is_new_mode, is_new_profile) = match &announced {
            Some((told_mode, told_profile)) => (*told_mode != mode, *told_profile != profile),
            None => (mode == Mode::Plan, false),
        };
        if is_new_mode {
            let rule = match mode {
                Mode::Plan => "only read-only tools will run",
                Mode::Interactive => "the user is asked before each call",
                Mode::Autonomous => "calls that need approval are held until someone answers",
                _ => "the user is asked before calls that need approval",
            };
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
