//! Gets one reply from the model, within a budget of attempts and time.

use std::sync::Arc;
use std::time::Duration;

use helve::events::{BeforeModel, MessageUpdate};
use helve::model::{Delta, ProviderError, Reply, Request};
use helve_core::event::make;
use helve_core::guard;
use helve_core::redact::RedactingStream;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::core::SessionCore;
use super::history::Images;
use super::plan::Plan;
use crate::{Error, ErrorKind};

const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// Who sees a reply as it arrives.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Audience {
    /// The session's listeners and hooks.
    Listeners,
    Nobody,
}

pub(super) struct BoundReply {
    pub(super) reply: Reply,
    /// What its reasoning is bound to.
    pub(super) binding: String,
}

/// One attempt's text so far. A secret may come in several pieces, so what could be the start of one is held back.
struct Arriving {
    text: RedactingStream,
    thinking: RedactingStream,
    last_heard: Instant,
}

impl SessionCore {
    /// The reply to the history as it is.
    pub(super) async fn ask_model(self: &Arc<Self>, plan: &Plan) -> Result<BoundReply, Error> {
        let (binding, messages) = {
            let history = self.history.lock();
            let binding = plan.binding(history.covered);
            let images = if plan.model.can("images") { Images::Sent } else { Images::LeftOut };
            let messages = history.for_model(&binding, images);
            (binding, messages)
        };
        let mut request = plan.request.clone().with_messages(messages);
        let hooks = &plan.context.view().hooks;
        if hooks.any::<BeforeModel>(None) {
            request = hooks.pass(BeforeModel::__new(self.handle(), request)).await?.request().clone();
        }
        Ok(BoundReply { reply: self.with_retries(plan, request, Audience::Listeners).await?, binding })
    }

    pub(super) async fn with_retries(&self, plan: &Plan, request: Request, audience: Audience) -> Result<Reply, Error> {
        let (limits, name) = (&self.agent().limits, plan.model.model.qualified_name());
        let (mut attempt, mut waited): (u32, Duration) = (1, Duration::ZERO);
        loop {
            let addressed = plan.model.addressed(self.agent(), request.clone())?;
            let error = match self.try_once(plan, &addressed, audience).await {
                Ok(reply) => return Ok(priced(reply, plan)),
                Err(error) => error,
            };
            let wait = error.retry_after().unwrap_or_else(|| backoff(attempt));
            waited = waited.saturating_add(wait);
            let why_not = if !error.is_transient() {
                String::new()
            } else if attempt as usize >= limits.model_attempts {
                format!(" ({attempt} attempts, `limits.model_attempts`)")
            } else if waited > limits.retry_time {
                format!(" (waiting {} s more would pass `limits.retry_time`)", wait.as_secs())
            } else {
                self.emit(make::retry(attempt, error.to_string(), wait.as_millis() as u64));
                tokio::time::sleep(wait).await;
                attempt += 1;
                continue;
            };
            return Err(self.redacted(ErrorKind::Model.because(format!("{name}: {error}{why_not}")).with_source(error)));
        }
    }

    async fn try_once(&self, plan: &Plan, request: &Request, audience: Audience) -> Result<Reply, ProviderError> {
        let (redactor, patience) = (&self.agent().linked.redactor, self.agent().limits.model_silence);
        let arriving =
            Mutex::new(Arriving { text: redactor.stream(), thinking: redactor.stream(), last_heard: Instant::now() });
        let stream = |delta: Delta<'_>| {
            let mut arriving = arriving.lock();
            arriving.last_heard = Instant::now();
            match delta {
                _ if audience == Audience::Nobody => {}
                Delta::Text(piece) => {
                    self.show_thinking(arriving.thinking.finish());
                    self.show_text(arriving.text.push(piece));
                }
                Delta::Thinking(piece) => self.show_thinking(arriving.thinking.push(piece)),
                _ => {}
            }
        };
        let stalled = async {
            loop {
                let silent = arriving.lock().last_heard.elapsed();
                let Some(left) = patience.checked_sub(silent) else { return };
                tokio::time::sleep(left).await;
            }
        };
        let reply = tokio::select! {
            reply = guard::catch_future(async { plan.provider.reply(request, &stream).await }) => {
                reply.unwrap_or_else(|panic| Err(ProviderError::fatal(format!("the provider panicked: {panic}"))))?
            }
            () = stalled => {
                let time = humantime::format_duration(patience);
                return Err(ProviderError::transient(format!("nothing arrived for {time} (`limits.model_silence`)")));
            }
        };
        let mut arriving = arriving.lock();
        self.show_thinking(arriving.thinking.finish());
        self.show_text(arriving.text.finish());
        Ok(reply)
    }

    fn show_text(&self, text: String) {
        if !text.is_empty() {
            self.emit(make::text(text.clone()));
            self.observe(|session| MessageUpdate::__new(session, text));
        }
    }

    fn show_thinking(&self, text: String) {
        if !text.is_empty() {
            self.emit(make::thinking(text));
        }
    }
}

fn priced(reply: Reply, plan: &Plan) -> Reply {
    let usage = reply.usage();
    match plan.model.model.prices() {
        Some(prices) => reply.with_usage(usage.with_cost(prices.cost(&usage))),
        None => reply,
    }
}

/// Doubles with each attempt, and varies by a quarter so that many sessions don't return at once.
fn backoff(attempt: u32) -> Duration {
    let jitter = 1.0 + f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX) / 4.0;
    FIRST_WAIT.saturating_mul(1 << (attempt - 1).min(16)).min(LONGEST_WAIT).mul_f64(jitter)
}
