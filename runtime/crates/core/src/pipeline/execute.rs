//! Runs a tool under its deadline and the panic guard.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use helve::__private::{BadArgument, Invocation, Outcome};
use helve::catalog::{Entry, Origin};
use helve::{Failure, Output, ToolDefinition};
use serde_json::Value;
use tokio::time::Instant;
use tracing::Instrument;

use super::{CallState, Stop, Turn, stop};
use crate::guard;

pub(super) const NEVER_STARTED: &str = "The call was cancelled before it started.";

/// Tells a tool that is left behind, as a plain `fn` can be, that nobody waits for it any more.
struct StopOnDrop<'a>(Option<&'a CallState>);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.iter().for_each(|call| call.stop());
    }
}

pub(super) async fn run(call: &CallState, entry: &Entry<ToolDefinition>, invocation: Invocation) -> Output {
    if call.cancel.as_ref().is_some_and(|cancel| cancel.is_cancelled()) {
        return stop(Failure::Cancelled, NEVER_STARTED);
    }
    let tool: &ToolDefinition = entry.item();
    let span = match entry.origin() {
        Origin::Extension(name) => guard::span(name),
        _ => tracing::Span::none(),
    };
    let mut unfinished = StopOnDrop(Some(call));
    let finished = if call.inline && !tool.__is_blocking() && call.scope.caller.conversation.is_none() {
        let started = span.in_scope(|| guard::awaited(|| invocation.run()));
        match started {
            Ok(mut work) => {
                let poll = |cx: &mut Context<'_>| span.in_scope(|| guard::poll_awaited(work.as_mut(), cx));
                let mut work = poll_fn(poll);
                // Most quick tools are done at the first poll, and then no timer is ever set.
                match poll_fn(|cx| Poll::Ready(Pin::new(&mut work).poll(cx))).await {
                    Poll::Ready(finished) => Ok(finished),
                    Poll::Pending => Box::pin(within_limits(call, tool, work)).await,
                }
            }
            Err(panic) => Ok(Err(panic)),
        }
    } else {
        Box::pin(within_limits(call, tool, apart(call, invocation).instrument(span))).await
    };
    if finished.is_ok() {
        unfinished.0 = None;
    }
    let name = tool.name();
    match finished {
        Ok(Ok(Ok(output))) => output,
        Ok(Ok(Err(BadArgument(why)))) => {
            stop(Failure::BadArguments, format_args!("`{name}` was not run. Invalid argument {why}"))
        }
        Ok(Err(panic)) => stop(Failure::Panicked, format_args!("`{name}` panicked: {panic}")),
        Err(interrupted) => interrupted,
    }
}

/// Runs the tool in its turn, on a task or thread of its own.
async fn apart(call: &CallState, mut invocation: Invocation) -> Result<Outcome, String> {
    let own = take_turn(call, &mut invocation).await;
    own.iter().for_each(|own| drop(call.turn.set(Arc::downgrade(own))));
    // A plain `fn` can outlive the workflow or sub-agent that called it, so it holds their turns as well.
    let turns: Vec<Turn> = call.lineage().filter_map(|call| call.turn.get()?.upgrade()).collect();
    drop(own);
    let task = guard::apart(invocation.tool.__is_blocking(), async move {
        let _turns = turns;
        invocation.run().await
    });
    task.await.unwrap_or_else(|lost| Err(lost.to_string()))
}

/// Waits for the session's other calls, a plain `fn` that outlived its result included.
async fn take_turn(call: &CallState, invocation: &mut Invocation) -> Option<Turn> {
    let conversation = call.scope.caller.conversation.as_ref()?;
    let mut above = call.lineage().skip(1).filter_map(|parent| parent.scope.caller.conversation.as_ref());
    if above.any(|other| Arc::ptr_eq(other, conversation)) {
        return None;
    }
    let tool = invocation.tool.clone();
    let concurrent = tool.__fixed_concurrency().unwrap_or_else(|| may_run_beside_others(&tool, invocation.object()));
    Some(conversation.take_turn(concurrent).await)
}

/// The tool's own judgement of some valid arguments. If it panics, the call runs alone.
pub fn may_run_beside_others(tool: &ToolDefinition, args: &Value) -> bool {
    guard::catch(|| args.as_object().is_some_and(|args| tool.is_concurrent(args))).unwrap_or(false)
}

async fn within_limits<T>(call: &CallState, tool: &ToolDefinition, work: impl Future<Output = T>) -> Result<T, Stop> {
    let limit = tool.timeout().unwrap_or(call.agent().limits.call_time);
    let (failure, what) = tokio::select! {
        biased;
        finished = work => return Ok(finished),
        () = call.cancel_requested() => (Failure::Cancelled, "was cancelled".to_owned()),
        () = deadline(call, limit) => {
            let setting = if tool.timeout().is_some() { "its `timeout`" } else { "`limits.call_time`" };
            (Failure::TimedOut, format!("timed out after {} ({setting})", humantime::format_duration(limit)))
        }
    };
    let fate = if tool.__is_blocking() {
        "It may still be running."
    } else {
        "It was stopped, perhaps part of the way through."
    };
    Err(stop(failure, format_args!("`{}` {what}. {fate}", tool.name())))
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
