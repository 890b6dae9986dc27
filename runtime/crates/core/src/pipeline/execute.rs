//! Runs a tool in its turn, under its deadline and the panic guard.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use helve::__private::{BadArgument, Invocation, Outcome, ToolFuture};
use helve::catalog::{Entry, Origin};
use helve::{Output, ToolDefinition};
use serde_json::Value;
use tokio::time::Instant;
use tracing::{Instrument, Span};

use super::conversation::Turn;
use super::defaults::Defaults;
use super::exclusive::{ExclusiveHold, InstanceId};
use super::state::{CallState, Placement};
use super::stop::{Interruption, Stop};
use crate::guard::{self, Code, Panic, Serving};

/// Tells a tool that is left behind, as a plain `fn` can be, that nobody waits for it any more.
struct StopOnDrop<'a>(Option<&'a CallState>);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        if let Some(call) = self.0 {
            call.stop();
        }
    }
}

/// How far a tool got when it was first polled.
enum Start<'a> {
    Finished(Outcome),
    Waiting(ToolFuture<'a>),
}

pub(super) async fn run(call: &Arc<CallState>, entry: &Entry<ToolDefinition>, invocation: Invocation) -> Output {
    let tool: &ToolDefinition = entry.item();
    if call.is_unwanted() {
        return Stop::NeverStarted(Interruption::Cancelled).into_output(tool.name());
    }
    let span = match entry.origin() {
        Origin::Extension(name) => guard::span(name),
        _ => Span::none(),
    };
    let mut unfinished = StopOnDrop(Some(call));
    let finished = if call.placement == Placement::InPlace && !tool.__is_blocking() && !tool.is_exclusive() {
        match poll_fn(|cx| Poll::Ready(span.in_scope(|| start_in_place(call, &invocation, cx)))).await {
            Ok(Start::Finished(outcome)) => Ok(outcome),
            Ok(Start::Waiting(rest)) => {
                call.claim_start();
                let rest = Serving::Actor(call.clone()).during(guard::catch_future(rest)).instrument(span);
                Box::pin(within_limits(call, tool, async { rest.await.map_err(Stop::Panicked) })).await
            }
            Err(panic) => Err(Stop::Panicked(panic)),
        }
    } else {
        // Passed by reference, or the future would have room for it twice.
        let limited =
            async { within_limits(call, tool, pin!(apart(call, entry.origin(), invocation).instrument(span))).await };
        Box::pin(limited).await
    };
    if !matches!(finished, Err(Stop::Interrupted(..) | Stop::NeverStarted(_))) {
        unfinished.0 = None;
    }
    let refused_by_type = |BadArgument(why)| Stop::bad_arguments(format_args!("Invalid argument {why}"));
    let output = finished.and_then(|outcome| outcome.map_err(refused_by_type));
    output.unwrap_or_else(|stop| stop.into_output(tool.name()))
}

/// Most quick tools are done at the first poll, and then need no timer and none of the wrappers of a future.
fn start_in_place<'a>(
    call: &Arc<CallState>,
    invocation: &'a Invocation,
    cx: &mut Context<'_>,
) -> Result<Start<'a>, Panic> {
    let first_poll = || {
        let mut work = invocation.run();
        match work.as_mut().poll(cx) {
            Poll::Ready(outcome) => Start::Finished(outcome),
            Poll::Pending => Start::Waiting(work),
        }
    };
    Serving::Actor(call.clone()).within(|| guard::catch(first_poll))
}

/// Waits for the tool's turn, and runs it on other threads.
async fn apart(call: &Arc<CallState>, origin: &Origin, mut invocation: Invocation) -> Result<Outcome, Stop> {
    let tool = invocation.tool.clone();
    let threads = call.threads_for(&tool)?;
    // A plain `fn` can outlive the workflow or sub-agent that called it, so it holds their turns as well.
    let mut turns: Vec<Turn> = call.lineage().filter_map(|call| call.turn.get()?.upgrade()).collect();
    let mut holds: Vec<Arc<ExclusiveHold>> = call.lineage().filter_map(|call| call.hold.get()?.upgrade()).collect();
    if let Some(turn) = take_turn(call, &mut invocation).await {
        call.turn.get_or_init(|| Arc::downgrade(&turn));
        turns.push(turn);
    }
    if tool.is_exclusive() {
        let hold = Arc::new(ExclusiveHold::take(instance_behind(call, origin), &holds).await);
        call.hold.get_or_init(|| Arc::downgrade(&hold));
        holds.push(hold);
    }
    let this = call.clone();
    let work = Serving::Actor(call.clone()).during(async move {
        let _held = (turns, holds);
        if this.claim_start() { Some(invocation.run().await) } else { None }
    });
    let outcome = guard::apart(threads, Code::of_tool(&tool), work).await.map_err(Stop::Panicked)?;
    outcome.ok_or(Stop::NeverStarted(Interruption::Cancelled))
}

/// Waits for the session's other calls, a plain `fn` that outlived its result included.
async fn take_turn(call: &CallState, invocation: &mut Invocation) -> Option<Turn> {
    let session = call.context().conversation()?;
    if call.has_turn_in(session) {
        return None;
    }
    let tool = invocation.tool.clone();
    let is_concurrent = tool.__fixed_concurrency().unwrap_or_else(|| may_run_beside_others(&tool, invocation.object()));
    Some(if is_concurrent { session.order().turn_beside_others().await } else { session.order().turn_alone().await })
}

/// The tools that belong to no extension count as the host's.
fn instance_behind(call: &CallState, origin: &Origin) -> InstanceId {
    let mut active = call.context().view().active.iter();
    match active.find(|loaded| matches!(origin, Origin::Extension(name) if *name == loaded.declared.name)) {
        Some(loaded) => InstanceId::of(&loaded.value),
        None => InstanceId::of(&call.agent().linked),
    }
}

/// The tool's own judgement of some valid arguments. If it panics, the call runs alone.
pub fn may_run_beside_others(tool: &ToolDefinition, args: &Value) -> bool {
    if let Some(always) = tool.__fixed_concurrency() {
        return always;
    }
    let (Some(given), Ok(defaults)) = (args.as_object(), Defaults::of(tool)) else { return false };
    guard::catch(|| tool.is_concurrent(&defaults.filled(given))).unwrap_or(false)
}

async fn within_limits(
    call: &CallState,
    tool: &ToolDefinition,
    work: impl Future<Output = Result<Outcome, Stop>>,
) -> Result<Outcome, Stop> {
    let (limit, setting) = match (call.timeout, tool.timeout()) {
        (Some(given), _) => (given, "its caller"),
        (None, Some(own)) => (own, "its `timeout`"),
        (None, None) => (call.agent().limits.call_time, "`limits.call_time`"),
    };
    let interruption = tokio::select! {
        biased;
        finished = work => return finished,
        () = call.cancel_requested() => Interruption::Cancelled,
        () = deadline(call, limit) => Interruption::TimedOut { after: limit, setting },
    };
    // Whoever claims the start first has it, so a call that is told "never started" never will.
    if call.claim_start() {
        Err(Stop::NeverStarted(interruption))
    } else {
        Err(Stop::Interrupted(interruption, Code::of_tool(tool)))
    }
}

async fn deadline(call: &CallState, limit: Duration) {
    let (start, waited_before) = (Instant::now(), call.waited());
    loop {
        let worked = start.elapsed().saturating_sub(call.waited().saturating_sub(waited_before));
        match limit.checked_sub(worked) {
            Some(left) if !left.is_zero() => tokio::time::sleep(left.max(Duration::from_millis(10))).await,
            _ => return,
        }
    }
}
