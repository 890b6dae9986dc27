//! Gets one reply from the model, within a budget of attempts and time.

use std::sync::Arc;
use std::time::Duration;

use helve::events::{BeforeModel, MessageUpdate};
use helve::model::{Delta, ProviderError, ProviderErrorKind, Reply, Request, ToolChoice};
use helve_core::event::make;
use helve_core::guard;
use helve_core::redact::RedactingStream;
use parking_lot::Mutex;
use tokio::time::Instant;
use tracing::Instrument;

use super::core::SessionCore;
use super::plan::Plan;
use super::prompt::Stop;
use super::run::Run;
use crate::{Error, ErrorKind};

const USUAL_ATTEMPTS: usize = 5;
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

/// Why there is no reply.
pub(super) struct NoReply {
    pub(super) error: Error,
    /// What the provider last said, if it got as far as that.
    pub(super) cause: Option<ProviderError>,
}

impl NoReply {
    pub(super) fn is(&self, kind: ProviderErrorKind) -> bool {
        self.cause.as_ref().is_some_and(|cause| cause.kind() == kind)
    }
}

impl From<Error> for NoReply {
    fn from(error: Error) -> Self {
        Self { error, cause: None }
    }
}

/// One attempt's text so far. A secret may come in several pieces, so what could be the start of one is held back.
struct Arriving {
    text: RedactingStream,
    thinking: RedactingStream,
    last_heard: Instant,
}

impl SessionCore {
    /// The reply to the history as it is.
    pub(super) async fn ask_model(self: &Arc<Self>, plan: &Plan, run: &mut Run) -> Result<BoundReply, NoReply> {
        let showing = self.showing(plan);
        let mut request = plan.request.clone().with_messages(self.history.lock().for_model(&showing));
        // A model that had to call a tool in every turn would never finish.
        if run.turn > 1 && *request.tool_choice() != ToolChoice::None {
            request = request.with_tool_choice(ToolChoice::Auto);
        }
        if let Some(asked) = request.max_tokens() {
            request = request.with_max_tokens(asked.min(self.most_output(plan)));
        }
        if let Some(output) = &plan.output {
            request = output.applied(request, run.has_answered_in_words);
        }
        let hooks = &plan.context.view().hooks;
        if hooks.any::<BeforeModel>(None) {
            let event = hooks.pass(BeforeModel::__new(self.handle(), request)).await.map_err(Error::from)?;
            if let Some(reason) = event.stopped() {
                run.stop = Stop::Hook(self.agent().linked.redactor.redact(reason.to_owned()).into_inner());
                return Err(ErrorKind::Refused.because(format!("an extension stopped the run: {reason}")).into());
            }
            request = event.request().clone();
        }
        #[cfg(feature = "console")]
        self.note_request(&request);
        Ok(BoundReply { reply: self.with_retries(plan, request, Audience::Listeners).await?, binding: showing.binding })
    }

    pub(super) async fn with_retries(
        &self,
        plan: &Plan,
        request: Request,
        audience: Audience,
    ) -> Result<Reply, NoReply> {
        self.require_budget()?;
        let (agent, limits) = (self.agent(), &self.agent().limits);
        let (mut attempt, mut waited, mut has_new_token): (u32, Duration, bool) = (1, Duration::ZERO, false);
        loop {
            let addressed = plan.model.addressed(agent, request.clone()).await?;
            let span = self.request_span(plan, &addressed.request);
            let tried = self.try_once(plan, &addressed.request, audience).instrument(span.clone()).await;
            self.unfinished_reply.lock().clear();
            self.end_request(&span, &tried);
            drop(span);
            let error = match tried {
                Ok(reply) => return Ok(self.paid_for(reply, plan)),
                Err(error) => error,
            };
            if let Some(token) = addressed.token.filter(|_| error.kind() == ProviderErrorKind::Unauthorized) {
                plan.model.forget_token(agent, &token).await;
                if !std::mem::replace(&mut has_new_token, true) {
                    continue;
                }
            }
            // Waiting is all that helps with a busy model, unless there is another to turn to.
            let is_waited_out = error.kind() == ProviderErrorKind::Busy && plan.fallbacks.is_empty();
            let most_attempts = limits.model_attempts.or((!is_waited_out).then_some(USUAL_ATTEMPTS));
            let wait = error.retry_after().unwrap_or_else(|| backoff(attempt));
            // A server that asks for no wait at all must not be asked for ever.
            waited = waited.saturating_add(if most_attempts.is_some() { wait } else { wait.max(backoff(attempt)) });
            let why_not = if !error.is_transient() {
                String::new()
            } else if most_attempts.is_some_and(|most| attempt as usize >= most) {
                format!(" ({attempt} attempts, `limits.model_attempts`)")
            } else if waited > limits.retry_time {
                format!(" (waiting {} s more would pass `limits.retry_time`)", wait.as_secs())
            } else {
                self.emit(make::retry(attempt, error.to_string(), wait.as_millis() as u64));
                tokio::time::sleep(wait).await;
                attempt += 1;
                continue;
            };
            let failed = ErrorKind::Model.because(format!("{}: {error}{why_not}", plan.model.id()));
            return Err(NoReply { error: self.redacted(failed.with_source(error.clone())), cause: Some(error) });
        }
    }

    /// Gives the reply its cost, and counts it against the run's budget.
    fn paid_for(&self, reply: Reply, plan: &Plan) -> Reply {
        let usage = plan.model.priced(reply.usage());
        if let Some(spending) = self.spending() {
            spending.add(usage);
        }
        reply.with_usage(usage)
    }

    async fn try_once(&self, plan: &Plan, request: &Request, audience: Audience) -> Result<Reply, ProviderError> {
        let (redactor, patience) = (&self.agent().linked.redactor, self.agent().limits.model_silence);
        let arriving =
            Mutex::new(Arriving { text: redactor.stream(), thinking: redactor.stream(), last_heard: Instant::now() });
        let stream = |delta: Delta<'_>| {
            let mut arriving = arriving.lock();
            arriving.last_heard = Instant::now();
            match delta {
                Delta::Notice(text) => self.emit(make::notice(text.to_owned())),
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
            reply = guard::catch_future(async { plan.model.provider.reply(request, &stream).await }) => {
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
            self.unfinished_reply.lock().push_str(&text);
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

/// Doubles with each attempt, and varies by a quarter so that many sessions don't return at once.
fn backoff(attempt: u32) -> Duration {
    let jitter = 1.0 + f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX) / 4.0;
    FIRST_WAIT.saturating_mul(1 << (attempt - 1).min(16)).min(LONGEST_WAIT).mul_f64(jitter)
}
