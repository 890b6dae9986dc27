//! Gets one reply from the model, within a budget of attempts and time.

use std::sync::Arc;
use std::time::Duration;

use helve::events::{BeforeModel, MessageUpdate};
use helve::model::{Delta, ProviderError, Reply, Request};
use parking_lot::Mutex;
use tokio::time::Instant;

use super::SessionCore;
use super::plan::Plan;
use crate::{Error, ErrorKind};
use helve_core::event::make;
use helve_core::guard;

const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(30);

impl SessionCore {
    /// The reply to the history as it is, and what its reasoning is bound to.
    pub(super) async fn ask_model(self: &Arc<Self>, plan: &Plan) -> Result<(Reply, String), Error> {
        let (binding, messages) = {
            let history = &self.state.lock().history;
            let binding = plan.binding(history.covered);
            let messages = history.for_model(&binding, plan.model.can("images"));
            (binding, messages)
        };
        let mut request = plan.request.clone().with_messages(messages);
        let hooks = &plan.scope.view.hooks;
        if hooks.any::<BeforeModel>(None) {
            request = hooks.pass(BeforeModel::__new(self.handle(), request)).await.request().clone();
        }
        let show = |delta: Delta<'_>| match delta {
            Delta::Text(text) if !text.is_empty() => {
                self.emit(make::text(text.to_owned()));
                self.observe(|session| MessageUpdate::__new(session, text.to_owned()));
            }
            Delta::Thinking(text) if !text.is_empty() => self.emit(make::thinking(text.to_owned())),
            _ => {}
        };
        Ok((self.with_retries(plan, request, &show).await?, binding))
    }

    pub(super) async fn with_retries(
        &self,
        plan: &Plan,
        request: Request,
        show: &(dyn Fn(Delta<'_>) + Sync),
    ) -> Result<Reply, Error> {
        let (limits, name) = (&self.agent().limits, plan.model.model.qualified_name());
        let (mut attempt, mut waited): (u32, Duration) = (1, Duration::ZERO);
        loop {
            let error =
                match try_once(plan, &plan.model.addressed(self.agent(), request.clone())?, limits.model_silence, show)
                    .await
                {
                    Ok(reply) => {
                        let usage = reply.usage();
                        let cost = plan.model.model.prices().map(|prices| prices.cost(&usage));
                        return Ok(reply.with_usage(cost.into_iter().fold(usage, |usage, cost| usage.with_cost(cost))));
                    }
                    Err(error) => error,
                };
            let wait = error.retry_after().unwrap_or_else(|| backoff(attempt));
            waited = waited.saturating_add(wait);
            let why_not = match error.is_transient() {
                false => String::new(),
                true if attempt as usize >= limits.model_attempts => {
                    format!(" ({attempt} attempts, `limits.model_attempts`)")
                }
                true if waited > limits.retry_time => {
                    format!(" (waiting {} s more would pass `limits.retry_time`)", wait.as_secs())
                }
                true => {
                    let reason = self.agent().linked.redactor.text(&error.to_string()).into_owned();
                    self.emit(make::retry(attempt, reason, wait.as_millis() as u64));
                    tokio::time::sleep(wait).await;
                    attempt += 1;
                    continue;
                }
            };
            let message = format!("{name}: {error}{why_not}");
            return Err(ErrorKind::Model.because(self.agent().linked.redactor.text(&message)));
        }
    }
}

/// Doubles with each attempt, and varies by a quarter so that many sessions don't return at once.
fn backoff(attempt: u32) -> Duration {
    let jitter = 1.0 + f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX) / 4.0;
    FIRST_WAIT.saturating_mul(1 << (attempt - 1).min(16)).min(LONGEST_WAIT).mul_f64(jitter)
}

async fn try_once(
    plan: &Plan,
    request: &Request,
    patience: Duration,
    show: &(dyn Fn(Delta<'_>) + Sync),
) -> Result<Reply, ProviderError> {
    let heard = Mutex::new(Instant::now());
    let stream = |delta: Delta<'_>| {
        *heard.lock() = Instant::now();
        show(delta);
    };
    let stalled = async {
        loop {
            let silent = heard.lock().elapsed();
            let Some(left) = patience.checked_sub(silent) else { return };
            tokio::time::sleep(left).await;
        }
    };
    tokio::select! {
        reply = guard::catch_future(async { plan.provider.reply(request, &stream).await }) => {
            reply.unwrap_or_else(|panic| Err(ProviderError::fatal(format!("the provider panicked: {panic}"))))
        }
        () = stalled => {
            Err(ProviderError::transient(format!("nothing arrived for {} (`limits.model_silence`)", humantime::format_duration(patience))))
        }
    }
}
