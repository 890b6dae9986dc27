//! Tools that keep their threads hold up nothing else.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use helve::Failure;
use helve::prelude::*;
use helve_runtime::flow::Workflow;
use helve_runtime::testing::{Script, TestAgent, TestAgentBuilder, json};

use crate::workshop::{Trace, assert_fails, eventually, eventually_async, outlast_dawdle, skip_time, workshop};

/// Holds threads until it is opened.
#[derive(Default)]
struct Latch {
    is_open: Mutex<bool>,
    opened: Condvar,
    held: AtomicUsize,
}

impl Latch {
    fn wait(&self) {
        self.held.fetch_add(1, Ordering::SeqCst);
        drop(self.opened.wait_while(self.is_open.lock().unwrap(), |is_open| !*is_open));
    }
}

/// Opens the latch, also when a test fails, as its runtime would wait for the threads.
struct Opener(Arc<Latch>);

impl Drop for Opener {
    fn drop(&mut self) {
        *self.0.is_open.lock().unwrap() = true;
        self.0.opened.notify_all();
    }
}

/// Gets stuck.
#[extension]
struct Mire(Arc<Latch>);

#[extension]
impl Mire {
    #[create]
    fn new(cx: Context) -> Result<Self> {
        Ok(Self(Arc::clone(&*cx.resource()?)))
    }

    /// Keeps its thread.
    #[tool(read_only, timeout = "1m")]
    fn sink(&self) {
        self.0.wait();
    }

    /// Keeps its thread too.
    #[tool(read_only, timeout = "1m")]
    fn sink_too(&self) {
        self.0.wait();
    }

    /// Keeps its thread, although it is `async`.
    #[tool(read_only, timeout = "1m")]
    async fn block(&self) {
        tokio::task::yield_now().await;
        self.0.wait();
    }

    /// Needs a thread for a moment.
    #[tool(read_only)]
    fn trivial(&self) -> u8 {
        1
    }
}

fn mire() -> (TestAgentBuilder, Opener) {
    let latch = Arc::new(Latch::default());
    (TestAgent::builder().extension::<Mire>().host(|host| host.resource(latch.clone())), Opener(latch))
}

async fn time_out_once_held(latch: &Latch, threads: usize) {
    eventually(|| latch.held.load(Ordering::SeqCst) == threads).await;
    skip_time(Duration::from_secs(61)).await;
}

#[tokio::test]
async fn six_hundred_stuck_calls_cost_only_their_own_tools() {
    let (builder, opener) = mire();
    let agent = builder.model(Script::new().call("trivial", json!({})).say("fine")).start().await;
    let calls = (0..600).map(|number| agent.call(["sink", "sink_too"][number % 2], "").into_future());
    let (outputs, ()) = tokio::join!(join_all(calls), time_out_once_held(&opener.0, 512));
    assert!(outputs.iter().all(|output| output.failure() == Some(Failure::TimedOut)));
    assert_eq!(outputs.iter().filter(|output| output.to_text().contains("never started")).count(), 600 - 512);

    assert_fails(&agent.call("sink", "").await, Failure::Refused, "`limits.stuck_calls`");
    assert_eq!(agent.run("are you there?").await.results(), ["1"]);

    drop(opener);
    eventually_async("the tool is free again", async || !agent.call("sink", "").await.is_error()).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_limit_on_stuck_calls_holds_from_both_sides_with_memory_capped() {
    if !crate::limits::capped() {
        return;
    }
    let (builder, opener) = mire();
    let agent = builder.start().await;
    let sink = |calls| join_all((0..calls).map(|_| agent.call("sink", "").into_future()));
    tokio::join!(sink(63), time_out_once_held(&opener.0, 63));
    let (last, ()) = tokio::join!(sink(1), time_out_once_held(&opener.0, 64));
    assert_eq!(last[0].failure(), Some(Failure::TimedOut));
    assert_fails(&agent.call("sink", "").await, Failure::Refused, "`limits.stuck_calls`");
}

#[tokio::test]
async fn an_async_tool_that_blocks_times_out_in_an_isolated_call_a_session_and_a_workflow() {
    let (builder, opener) = mire();
    let agent = builder.start().await;
    let session = agent.conversation().await;
    let flow = Workflow::parse(r#"{"version": 1, "nodes": [{"id": "stuck", "tool": "block"}]}"#).unwrap();
    let (direct, in_session, in_flow, ()) = tokio::join!(
        agent.call("block", "").isolated(),
        session.call("block", ""),
        flow.run(&agent, Args::new()),
        time_out_once_held(&opener.0, 3)
    );
    assert_fails(&direct, Failure::TimedOut, "timed out");
    assert_fails(&in_session, Failure::TimedOut, "timed out");
    assert!(in_flow.unwrap_err().to_string().contains("timed out"));
}

#[tokio::test]
async fn a_call_behind_a_stuck_one_is_told_that_it_never_started_and_never_does() {
    let ((builder, opener), trace) = (mire(), Trace::default());
    let agent =
        builder.extension::<crate::workshop::Workshop>().host(|host| host.resource(trace.clone())).start().await;
    let session = agent.conversation().await;
    let (stuck, ()) = tokio::join!(session.call("sink", ""), time_out_once_held(&opener.0, 1));
    assert_fails(&stuck, Failure::TimedOut, "may still be running");
    let mut queued = std::pin::pin!(session.call("save", json!({"name": "a"})));
    let queued = loop {
        tokio::select! {
            output = &mut queued => break output,
            () = tokio::task::yield_now() => skip_time(Duration::from_secs(121)).await,
        }
    };
    assert_fails(&queued, Failure::TimedOut, "never started");
    drop(opener);
    assert_eq!(session.call("look", json!({"text": "after"})).await.to_text(), "after");
    assert!(trace.all().is_empty());
}

#[tokio::test]
async fn a_nested_call_is_given_up_with_the_call_above_it() {
    let trace = Trace::default();
    let outer = ToolDefinition::new("outer", "Calls on a task of its own.", |_: Args, call: Call| async {
        Ok(tokio::spawn(async move { call.call_tool("dawdle", json!({})).await }).await?)
    });
    let outer = Contribution::new().tool(outer.with_timeout(Duration::from_secs(30)));
    let unhurried = outer.transform(|tools: &mut Editor<ToolDefinition>| {
        tools.update("dawdle", |tool| tool.with_timeout(Duration::from_secs(86_400)));
        Ok(())
    });
    let agent = workshop(&trace).host(|host| host.contribute(unhurried)).start().await;
    let (output, ()) = tokio::join!(agent.call("outer", ""), outlast_dawdle(&trace));
    assert_fails(&output, Failure::TimedOut, "`outer`");
    trace.until("dawdle returned").await;
}
