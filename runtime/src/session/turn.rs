//! One reply and its calls, and what is done when there is none.

use std::sync::Arc;

use helve::events::{MessageUpdate, TurnEnd, TurnStart};
use helve::model::{Message, Part, ProviderErrorKind, Reply, Role, StopReason, Usage};
use helve_core::event::make;
use helve_core::ids;
use tokio_util::sync::CancellationToken;

use super::core::SessionCore;
use super::log::Entry;
use super::messages::SYSTEM;
use super::plan::Plan;
use super::prompt::Stop;
use super::reply::BoundReply;
use super::run::{Run, cancelled};
use crate::{Error, ErrorKind};

/// How often in a row a model is told that its provider couldn't read its call.
const MOST_BAD_CALLS: u32 = 3;

/// Ends a reply that was stopped while it arrived.
const INTERRUPTED: &str = "[This reply was interrupted.]";

#[derive(PartialEq)]
pub(super) enum TurnEnded {
    /// The model has to be asked again.
    GoesOn,
    Finished,
}

impl SessionCore {
    pub(super) async fn turn(
        self: &Arc<Self>,
        plan: &mut Plan,
        cancel: &CancellationToken,
        run: &mut Run,
    ) -> Result<TurnEnded, Error> {
        self.flush().await?;
        self.require_budget()?;
        let turn = run.turn;
        self.emit(make::turn_start(turn));
        self.observe_start(|session| TurnStart::__new(session, turn)).await?;
        let asked = cancel.run_until_cancelled(self.reply_of_any_model(plan, run)).await;
        let Some(asked) = asked else { return self.keep_unfinished_reply(plan, run).await.and(Err(cancelled())) };
        let BoundReply { reply, binding } = asked?;
        let message: Message = self.history.lock().normalised(&reply);
        let (usage, model) = (reply.usage(), plan.model.id().to_owned());
        self.record(Entry::Reply { message: message.clone(), model, usage, binding, at: Some(ids::now()) });
        self.flush().await?;
        self.await_guards_of::<MessageUpdate>().await?;
        self.take_note_of(&reply, &message, plan, run)?;
        self.answer_calls(plan, &message, cancel).await?;
        self.emit(make::turn_end(usage));
        self.observe(|session| TurnEnd::__new(session, usage));
        self.observed().await?;
        if reply.stop() == StopReason::Paused {
            return Ok(TurnEnded::GoesOn);
        }
        self.judge_answer(plan, message, run)
    }

    /// The person has read it, and may answer it. What a guard stopped is not kept.
    async fn keep_unfinished_reply(&self, plan: &Plan, run: &mut Run) -> Result<(), Error> {
        let text = std::mem::take(&mut *self.unfinished_reply.lock());
        if text.trim().is_empty() {
            return Ok(());
        }
        self.await_guards_of::<MessageUpdate>().await?;
        let message = Message::new(Role::Assistant, [Part::Text(format!("{}\n\n{INTERRUPTED}", text.trim_end()))]);
        let (model, binding) = (plan.model.id().to_owned(), String::new());
        self.record(Entry::Reply { message, model, usage: Usage::default(), binding, at: Some(ids::now()) });
        run.reply = text;
        Ok(())
    }

    /// The reply of the plan's model, or else of the first fallback that gives one. That one keeps the run.
    async fn reply_of_any_model(self: &Arc<Self>, plan: &mut Plan, run: &mut Run) -> Result<BoundReply, Error> {
        let mut bad_calls = 0;
        loop {
            let failure = match self.reply_within_window(plan, run).await {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            let Some(cause) = &failure.cause else { return Err(failure.error) };
            if cause.kind() == ProviderErrorKind::BadCall && bad_calls < MOST_BAD_CALLS {
                bad_calls += 1;
                self.emit(make::retry(bad_calls, cause.to_string(), 0));
                let told = format!("Your last call couldn't be read, so nothing ran. Make it again, mended. {cause}");
                self.say(Some(SYSTEM), &told, None);
                self.flush().await?;
                continue;
            }
            let Some(next) = self.fallback_of(plan).await else { return Err(failure.error) };
            self.emit(make::retry(1, failure.error.to_string(), 0));
            self.emit(make::notice(format!("Going on with `{}`. {}", next.model.id(), failure.error)));
            (*plan, bad_calls) = (next, 0);
        }
    }

    fn take_note_of(&self, reply: &Reply, message: &Message, plan: &Plan, run: &mut Run) -> Result<(), Error> {
        let said = self.agent().linked.redactor.redact(message.text()).into_inner();
        // A model that has nothing to add after its calls stands by what it said with them.
        if !said.is_empty() || reply.raw().is_none() {
            run.reply = said;
        }
        if !run.reply.is_empty() {
            for waiting in run.waiting.drain(..) {
                let _ = waiting.send(Ok(run.reply.clone()));
            }
        }
        let is_unpriced = reply.usage().cost().is_none() && self.spending().is_some_and(|it| it.limits_cost());
        if is_unpriced && !std::mem::replace(&mut run.is_told_of_missing_prices, true) {
            let model = plan.model.id();
            self.emit(make::notice(format!("The limit on cost can't be kept, as `{model}` has no `prices`.")));
        }
        run.stop = Stop::Done;
        match reply.stop() {
            StopReason::Filtered => {
                let detail = reply.stop_detail().map(|detail| format!(": {detail}")).unwrap_or_default();
                return Err(
                    ErrorKind::Model.because(format!("the provider's content filter stopped the reply{detail}"))
                );
            }
            StopReason::Length => {
                run.stop = Stop::Length;
                self.emit(make::notice("The reply was cut off at the model's output limit.".into()));
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether the run has its answer: a reply without calls, or else one that its schema accepts.
    fn judge_answer(&self, plan: &Plan, message: Message, run: &mut Run) -> Result<TurnEnded, Error> {
        let has_calls = message.calls().next().is_some();
        let Some(output) = &plan.output else {
            return Ok(if has_calls { TurnEnded::GoesOn } else { TurnEnded::Finished });
        };
        let (message, limits) = (self.agent().linked.redactor.redact(message), &self.agent().limits);
        let miss = match output.judge_reply(&message, limits) {
            None => return Ok(TurnEnded::GoesOn),
            Some(Ok(json)) => {
                run.output = Some(json);
                return Ok(TurnEnded::Finished);
            }
            Some(Err(miss)) => miss,
        };
        run.misses += 1;
        if run.misses >= limits.output_attempts {
            let (attempts, why) = (run.misses, miss.0);
            return Err(ErrorKind::Model.because(format!(
                "the model gave no answer that fits the schema in {attempts} attempts (`limits.output_attempts`): {why}"
            )));
        }
        // A call has been told in its result.
        if !has_calls {
            run.has_answered_in_words = true;
            self.say(Some(SYSTEM), &output.correction(&miss), None);
        }
        Ok(TurnEnded::GoesOn)
    }
}
