//! Nothing runs after `close`.

use std::sync::{Arc, Mutex};

use helve::Failure;
use helve::prelude::*;
use helve_runtime::Reason;
use helve_runtime::flow::Workflow;
use helve_runtime::testing::{Script, json};

use super::shop::defer;
use crate::workshop::{Trace, assert_fails, workshop};

/// A tool of the host's, which is still in the catalog when the extensions and their hooks have gone.
fn hosts_tool(kept: &Arc<Mutex<Vec<Call>>>) -> Contribution {
    let kept = kept.clone();
    Contribution::new().tool(ToolDefinition::new("keep", "Keeps its call.", move |_: Args, call| {
        kept.lock().unwrap().push(call);
        async { Ok(()) }
    }))
}

#[tokio::test]
async fn a_closed_agent_refuses_every_way_in() {
    let kept = Arc::default();
    let agent = workshop(&Trace::default()).host(|host| host.contribute(hosts_tool(&kept))).start().await;
    let id = defer(&agent, agent.conversation().await, "erase", json!({"name": "a"})).await;
    agent.call("keep", "").await;
    agent.close().await;

    assert_fails(&agent.call("keep", "").await, Failure::Refused, "the agent is closed");
    let call = kept.lock().unwrap().pop().unwrap();
    assert_fails(&call.call_tool("keep", json!({})).await, Failure::Refused, "the agent is closed");
    let flow = Workflow::parse(r#"{"version": 1, "nodes": [{"id": "it", "tool": "keep"}]}"#).unwrap();
    assert_eq!(flow.run(&agent, Args::new()).await.unwrap_err().reason(), Some(Reason::Closed));
    assert_eq!(agent.session().open().await.unwrap_err().reason(), Some(Reason::Closed));
    assert_eq!(agent.approve(&id, "owner").await.unwrap_err().reason(), Some(Reason::Closed));
    assert!(kept.lock().unwrap().is_empty());
}

#[tokio::test]
async fn a_closed_session_refuses_calls_commands_and_runs() {
    let trace = Trace::default();
    let agent = workshop(&trace).model(Script::new().say("hi")).start().await;
    let session = agent.conversation().await;
    session.close().await;
    assert_fails(&session.call("save", json!({"name": "a"})).await, Failure::Refused, "closed");
    assert_fails(&session.command("any", "").await, Failure::Refused, "closed");
    assert_eq!(session.run("hello").await.unwrap_err().reason(), Some(Reason::Closed));
    assert!(trace.all().is_empty());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn a_session_that_is_dropped_after_its_work_can_be_opened_again_at_once() {
    let model = (0..200).fold(Script::new(), |script, _| script.say("hi"));
    let agent = workshop(&Trace::default()).model(model).start().await;
    for _ in 0..200 {
        agent.session().id("s").open().await.unwrap().run("hello").await.unwrap();
    }
    assert_eq!(agent.transcript("s").await.unwrap().messages().len(), 400);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn work_that_races_with_closing_is_either_refused_or_in_the_log() {
    let mut random = fastrand::Rng::with_seed(14);
    for round in 0..40 {
        let model = (0..6).fold(Script::new(), |script, _| script.say("hi"));
        let agent = workshop(&Trace::default()).model(model).start().await;
        let session = agent.session().id("s").open().await.unwrap();
        session.set_name("raced");
        let runs: Vec<_> =
            (0..6).map(|_| session.clone()).map(|it| tokio::spawn(async move { it.run("hello").await })).collect();
        for _ in 0..random.usize(..200) {
            tokio::task::yield_now().await;
        }
        tokio::join!(session.close(), session.close());
        let stored = agent.transcript("s").await.unwrap();
        let answered =
            futures_util::future::join_all(runs).await.into_iter().filter(|run| matches!(run, Ok(Ok(_)))).count();
        assert_eq!(stored.messages(), session.transcript().messages(), "round {round}");
        assert!(stored.messages().len() >= answered * 2, "round {round}");
    }
}

#[tokio::test]
async fn closing_the_agent_ends_a_workflows_agent_node() {
    let trace = Trace::default();
    let model = Script::new().call("hang", json!({})).say("still here");
    let agent = workshop(&trace).model(model.clone()).start().await;
    let flow = Workflow::parse(r#"{"version": 1, "nodes": [{"id": "it", "agent": "Go."}]}"#).unwrap();
    let (ended, ()) = tokio::join!(flow.run(&agent, Args::new()), async {
        trace.until("hang").await;
        agent.close().await;
    });
    assert!(ended.unwrap_err().to_string().contains("the agent is closed"));
    assert_eq!(model.requests().len(), 1);
}
