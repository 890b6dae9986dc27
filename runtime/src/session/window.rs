//! Keeps requests within the model's window, and learns from those that weren't.

use std::sync::Arc;

use helve::model::ProviderErrorKind;
use helve_core::event::make;

use super::compact::Compaction;
use super::core::SessionCore;
use super::plan::Plan;
use super::reply::{BoundReply, NoReply};
use super::run::Run;
use super::showing::Showing;
use super::tokens::{BYTES_PER_TOKEN, estimate, estimate_all};
use crate::{Error, Reason};

/// Assumed for a model of which nobody says.
pub(super) const USUAL_WINDOW: u64 = 128_000;
const LEAST_GUESS: u64 = 1024;
/// No text has more than one token to a byte.
const MOST_DENSITY: f64 = 4.0;
/// How often one request is shortened. Each time takes a quarter or more.
pub(super) const MOST_OVERFLOWS: usize = 8;

/// What overflows have taught this session of one model. It is only a guess, so no other session is told.
#[derive(Default)]
pub(super) struct Fit {
    model: String,
    window: Option<u64>,
    /// How many of the model's tokens one of our estimate is, if that is more than one.
    density: Option<f64>,
    /// Whether a request with a high output limit has overflowed.
    limits_output: bool,
    is_told_of_overhead: bool,
    /// That of the latest request, for paging.
    pub(super) result_bytes: Option<usize>,
    /// The model of the latest request, and its window as it was believed to be.
    pub(super) latest: Option<(String, u64)>,
}

/// The window as it is believed to be now.
#[derive(Clone, Copy)]
pub(super) struct Room {
    /// In the model's tokens.
    window: u64,
    /// In those of our estimate.
    pub(super) size: u64,
}

impl Room {
    fn is_nearly_full(self, estimated: u64) -> bool {
        estimated >= self.size / 5 * 4
    }

    /// A summary, the person's message and one reply's results must fit together.
    fn result_bytes(self, overhead: u64) -> usize {
        let tokens = (self.size.saturating_sub(overhead) / 5 * 2).max(self.size / 10).max(LEAST_GUESS / 4);
        usize::try_from(tokens.saturating_mul(BYTES_PER_TOKEN)).unwrap_or(usize::MAX)
    }
}

impl SessionCore {
    pub(super) fn room(&self, plan: &Plan) -> Room {
        let mut fit = self.fit.lock();
        if fit.model != plan.model.id() {
            *fit = Fit { model: plan.model.id().to_owned(), ..Fit::default() };
        }
        let window = plan.model.window().unwrap_or(USUAL_WINDOW).min(fit.window.unwrap_or(u64::MAX));
        let size = fit.density.map_or(window, |density| (window as f64 / density) as u64);
        let room = Room { window, size };
        fit.latest = Some((plan.model.id().to_owned(), window));
        fit.result_bytes = Some(room.result_bytes(plan.overhead));
        room
    }

    pub(super) fn showing<'a>(&self, plan: &'a Plan) -> Showing<'a> {
        let covered = self.history.lock().covered;
        Showing {
            model: plan.model.id(),
            binding: plan.binding(covered),
            takes_pictures: plan.model.can("images"),
            takes_documents: plan.model.can("documents"),
            result_bytes: self.room(plan).result_bytes(plan.overhead),
        }
    }

    /// Some servers count the output limit as a part of the request. So it is at most what the window has left, though
    /// never less than a fifth of it.
    pub(super) fn most_output(&self, plan: &Plan) -> u32 {
        let room = self.room(plan);
        let left = if self.fit.lock().limits_output {
            0
        } else if plan.model.window().is_some() {
            room.window.saturating_sub(self.request_tokens(plan, room) / 10 * 11)
        } else {
            u64::MAX
        };
        u32::try_from(left.max(room.window / 5).max(1)).unwrap_or(u32::MAX)
    }

    /// What the provider last counted, and our estimate of what has been added since.
    fn request_tokens(&self, plan: &Plan, room: Room) -> u64 {
        let showing = self.showing(plan);
        let size = self.history.lock().size(&showing, plan.overhead);
        size.counted.saturating_add((size.estimated as f64 * room.window as f64 / room.size.max(1) as f64) as u64)
    }

    /// Our estimate of the request that would be made now.
    fn request_size(&self, plan: &Plan) -> u64 {
        let showing = self.showing(plan);
        plan.overhead + estimate_all(&self.history.lock().for_model(&showing))
    }

    /// The reply to the history, which is shortened as far as it has to be.
    pub(super) async fn reply_within_window(
        self: &Arc<Self>,
        plan: &Plan,
        run: &mut Run,
    ) -> Result<BoundReply, NoReply> {
        self.compact_if_full(plan, run).await;
        let mut overflows = 0;
        loop {
            self.announce(plan);
            let mut failure = match self.ask_model(plan, run).await {
                Err(failure) if failure.is(ProviderErrorKind::Overflow) => failure,
                answered => return answered,
            };
            overflows += 1;
            if overflows > MOST_OVERFLOWS || !self.make_room(plan, run, &failure, overflows).await? {
                // Whatever was too large, it wasn't what a guess could mend.
                *self.fit.lock() = Fit::default();
                failure.error = self.too_large(plan, run, failure.error);
                return Err(failure);
            }
        }
    }

    /// Compacts at four fifths of the window, and keeps a quarter of it word for word.
    async fn compact_if_full(self: &Arc<Self>, plan: &Plan, run: &mut Run) {
        let room = self.room(plan);
        let tokens = self.request_tokens(plan, room);
        if tokens < room.window / 5 * 4 || run.has_failed_to_compact {
            return;
        }
        let overhead = tokens.saturating_sub(self.request_size(plan) - plan.overhead);
        if overhead >= room.window / 5 * 4 && !std::mem::replace(&mut self.fit.lock().is_told_of_overhead, true) {
            self.emit(make::notice(format!(
                "The system prompt and the tools alone take about {overhead} of the {} tokens that `{}` has room for. \
                 Offer it fewer tools, shorten the instructions, or choose a model with a larger window.",
                room.window,
                plan.model.id()
            )));
        }
        // A summary that frees less than this would be needed again at the next turn.
        let compaction = Compaction { least_gain: room.size / 8, ..Compaction::keeping(room.size / 4, run.asked) };
        if let Err(failure) = self.summarise(plan, &compaction).await {
            // The request may well fit all the same, so the run goes on.
            run.has_failed_to_compact = true;
            self.emit(make::notice(format!("The conversation couldn't be compacted: {}", failure.error)));
        }
    }

    /// Says whether the next request will be smaller than the one that overflowed.
    async fn make_room(
        self: &Arc<Self>,
        plan: &Plan,
        run: &Run,
        failure: &NoReply,
        round: usize,
    ) -> Result<bool, NoReply> {
        let sent = self.request_size(plan);
        if self.learn_from_overflow(plan, failure, sent, plan.request.max_tokens()) {
            return Ok(true);
        }
        let room = self.room(plan);
        let is_certain = plan.model.window() == Some(room.window);
        if is_certain && plan.overhead + self.size_of_asked(run) > room.window {
            return Ok(false);
        }
        // Shorter results may be enough. If not, older messages go, and then all but the person's.
        let tries: &[u64] = if round <= 2 { &[room.size / 4, 0] } else { &[0] };
        for keep in tries {
            let size = self.request_size(plan);
            if size < sent && !room.is_nearly_full(size) {
                break;
            }
            self.summarise(plan, &Compaction { is_needed: true, ..Compaction::keeping(*keep, run.asked) }).await?;
        }
        Ok(self.request_size(plan) < sent)
    }

    /// Says whether a lower output limit may be all that it takes.
    pub(super) fn learn_from_overflow(
        &self,
        plan: &Plan,
        failure: &NoReply,
        sent: u64,
        max_tokens: Option<u32>,
    ) -> bool {
        let named = failure.cause.as_ref().and_then(|cause| cause.context_window());
        if let Some(window) = named {
            plan.model.learn_window(window);
        }
        let room = self.room(plan);
        let mut fit = self.fit.lock();
        let has_high_limit = max_tokens.is_some_and(|most| u64::from(most) > room.window / 5);
        let is_limit_new = has_high_limit && !std::mem::replace(&mut fit.limits_output, true);
        if sent > room.size {
            return false;
        }
        if !is_limit_new {
            match named {
                Some(_) => fit.density = Some((room.window as f64 / sent.max(1) as f64 * 1.25).min(MOST_DENSITY)),
                None => fit.window = Some((sent / 4 * 3).max(LEAST_GUESS)),
            }
        }
        is_limit_new
    }

    fn size_of_asked(&self, run: &Run) -> u64 {
        run.asked.map_or(0, |place| estimate(&self.history.lock().messages[place].message))
    }

    fn too_large(&self, plan: &Plan, run: &Run, error: Error) -> Error {
        let window = plan.model.window().map(|window| format!(" of {window} tokens")).unwrap_or_default();
        let message = format!(
            "the request doesn't fit the model's window{window}, and can't be made shorter: the system prompt and the \
             tools take about {} tokens, and the last message {}. Offer fewer tools, send less, or choose a model with \
             a larger window. {error}",
            plan.overhead,
            self.size_of_asked(run)
        );
        error.with_message(message).with_reason(Reason::OverLimit)
    }
}
