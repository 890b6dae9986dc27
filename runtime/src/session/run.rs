//! The agent loop.

use std::sync::Arc;

use helve::events::{Input, RunEnd, RunStart, TurnEnd, TurnStart};
use helve::model::{Message, StopReason, Usage};
use helve::{Failure, Mode, Output, Timing, Unanswered};
use tokio::sync::MutexGuard;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::SessionCore;
use super::inbox::Answered;
use super::log::Entry;
use super::plan::Plan;
use crate::{Error, ErrorKind};
use helve_core::agent::Purpose;
use helve_core::event::{Event, make};
use helve_core::pipeline::Conversation;

/// What a run has come to so far.
#[derive(Default)]
struct Progress {
    reply: String,
    usage: Usage,
    /// The senders of letters, until the agent says something.
    waiting: Vec<Answered>,
}

/// Who announces changes of mode and profile.
pub(super) const SYSTEM: &str = "the system";

pub(super) fn cancelled() -> Error {
    ErrorKind::Cancelled.because("the run was cancelled")
}

impl SessionCore {
    /// Answers the person. Dropping the future cancels the run, which still ends tidily.
    pub(crate) async fn run(self: &Arc<Self>, prompt: String) -> Result<String, Error> {
        let (this, cancel) = (self.clone(), self.closed.child_token());
        let _cancel_on_drop = cancel.clone().drop_guard();
        let run = async move {
            let running = this.running.lock().await;
            let reply = this.run_once(Some(prompt), cancel).await;
            // A sub-agent ends with its run, and so may the process. Follow-ups then can't be left to the background.
            let is_last = this.delegated.is_some() || this.agent().options.purpose != Purpose::LongRunning;
            if is_last && reply.is_ok() {
                this.answer_letters(&running).await;
            }
            reply
        };
        tokio::spawn(run.in_current_span()).await.unwrap_or_else(|lost| Err(ErrorKind::Failed.because(lost)))
    }

    pub(super) async fn answer_letters(self: &Arc<Self>, _running: &MutexGuard<'_, ()>) {
        for _ in 0..self.agent().limits.turns {
            if self.is_closed() || !self.has_letters() {
                return;
            }
            // The outcome goes to the session's events and to the letters' senders.
            let _ = self.run_once(None, self.closed.child_token()).await;
        }
        self.return_letters(&ErrorKind::Failed.because("too many follow-ups came one after another (`limits.turns`)"));
    }

    async fn run_once(self: &Arc<Self>, prompt: Option<String>, cancel: CancellationToken) -> Result<String, Error> {
        if self.is_closed() {
            return Err(ErrorKind::Usage.because(format!("session `{}` is closed", self.header.id)));
        }
        self.state.lock().cancel = Some(cancel.clone());
        self.emit(Event::RunStart);
        self.observe(RunStart::__new);
        let mut progress = Progress::default();
        let span = tracing::info_span!("run", session = %self.header.id);
        let ended = Box::pin(self.turns(prompt, &cancel, &mut progress).instrument(span)).await;
        self.close_open_calls(
            &Output::error("The run ended before this call started.").with_failure(Failure::Cancelled),
        );
        let ended = ended.and(self.flush().await);
        let ended = ended.map_err(|error| error.kind().because(self.agent().linked.redactor.text(&error.to_string())));
        for waiting in progress.waiting {
            let unanswered = |error: &Error| Unanswered::__new(error.to_string()).into();
            let _ = waiting.send(ended.as_ref().map(|()| String::new()).map_err(unanswered));
        }
        let error = ended.as_ref().err().map(Error::to_string);
        self.observe(|session| RunEnd::__new(session, progress.reply.clone(), error.clone()));
        self.observed().await;
        self.state.lock().cancel = None;
        self.emit(make::run_end(progress.reply.clone(), error, progress.usage));
        self.poll_outcomes();
        ended.map(|()| progress.reply)
    }

    async fn turns(
        self: &Arc<Self>,
        mut prompt: Option<String>,
        cancel: &CancellationToken,
        progress: &mut Progress,
    ) -> Result<(), Error> {
        if let Some(text) = prompt.take_if(|_| self.delegated.is_none()) {
            let input = self.agent().view().hooks.pass(Input::__new(self.handle(), text)).await;
            if let Some(reply) = input.handled() {
                progress.reply = self.agent().linked.redactor.text(reply).into_owned();
                self.emit(make::text(progress.reply.clone()));
                return Ok(());
            }
            prompt = Some(input.text().to_owned());
        }
        if prompt.as_ref().is_some_and(|prompt| prompt.trim().is_empty()) {
            return Err(ErrorKind::Usage.because("the prompt is empty"));
        }
        let plan = cancel.run_until_cancelled(self.plan()).await.unwrap_or_else(|| Err(cancelled()));
        let plan = plan.inspect_err(|error| self.return_letters(error))?;
        self.fetch_outcomes(Timing::NextTurn).await;
        self.announce(&plan);
        self.read_letters(false, &mut progress.waiting).await?;
        plan.added_messages.iter().for_each(|text| self.say(Some("an extension"), text, None));
        prompt.iter().for_each(|prompt| self.say(None, prompt, None));
        let most = self.agent().limits.turns;
        for turn in (1..).take(most) {
            let has_called = self.turn(turn, &plan, cancel, progress).await?;
            if cancel.is_cancelled() {
                return Err(cancelled());
            }
            if !has_called && !self.is_steered() {
                return Ok(());
            }
            self.read_letters(true, &mut progress.waiting).await?;
        }
        Err(ErrorKind::Failed.because(format!("the run was stopped after {most} turns (`limits.turns`)")))
    }

    /// One reply and its calls. Says whether there were any.
    async fn turn(
        self: &Arc<Self>,
        turn: u32,
        plan: &Plan,
        cancel: &CancellationToken,
        progress: &mut Progress,
    ) -> Result<bool, Error> {
        self.flush().await?;
        self.emit(make::turn_start(turn));
        self.observe(|session| TurnStart::__new(session, turn));
        let asked = async {
            self.compact_if_full(plan).await;
            self.announce(plan);
            self.ask_model(plan).await
        };
        let (reply, binding) = cancel.run_until_cancelled(asked).await.unwrap_or_else(|| Err(cancelled()))?;
        let message: Message = self.state.lock().history.normalised(reply.parts());
        let (usage, model) = (reply.usage(), plan.model.model.qualified_name().to_owned());
        self.record(Entry::Reply { message: message.clone(), model, usage, binding });
        self.flush().await?;
        progress.usage += usage;
        progress.reply = message.text();
        if !progress.reply.is_empty() {
            progress.waiting.drain(..).for_each(|waiting| drop(waiting.send(Ok(progress.reply.clone()))));
        }
        let has_called = message.calls().next().is_some();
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
        self.observed().await;
        Ok(has_called)
    }

    /// Tells the model of a change of mode or profile in a message, which leaves the prefix as it is.
    fn announce(&self, plan: &Plan) {
        let now = (Conversation::mode(self), self.chosen_profile(&plan.scope.view).map(|it| it.name().to_owned()));
        let before = self.state.lock().history.announced.clone();
        if before.as_ref() == Some(&now) {
            return;
        }
        if before.as_ref().map_or(now.0 == Mode::Plan, |before| before.0 != now.0) {
            let rule = match now.0 {
                Mode::Plan => "only read-only tools will run",
                Mode::Interactive => "the user is asked before each call",
                Mode::Autonomous => "calls that need approval are held until someone answers",
                _ => "the user is asked before calls that need approval",
            };
            self.say(Some(SYSTEM), &format!("The mode is now {}: {rule}.", now.0), None);
        }
        if let Some(profile) = now.1.as_ref().filter(|_| before.is_some_and(|before| before.1 != now.1)) {
            self.say(Some(SYSTEM), &format!("The profile is now {profile}."), None);
        }
        self.record(Entry::Announced { mode: now.0, profile: now.1 });
    }
}
