use helve::{Failure, Mode};
use helve_runtime::flow::NodeState;
use helve_runtime::testing::Script;

use super::*;

/// Records "first", pays for it, and records that again.
fn paying() -> Workflow {
    let nodes = json!([
        { "id": "before", "tool": "record", "args": { "text": "first" } },
        { "id": "list", "tool": "wrap", "args": { "text": "x" } },
        { "id": "bill", "tool": "pay" },
        { "id": "later", "tool": "record" },
    ]);
    workflow(nodes, &[("before", "bill.text"), ("bill", "later.text"), ("list", "later.text")])
}

const RESULT: &str = "first\n\n[\"x\"]";

async fn only_approval(agent: &Agent) -> String {
    let pending = agent.approvals(agent.owner()).await.unwrap();
    assert_eq!(pending.len(), 1, "{pending:?}");
    pending[0].id().to_owned()
}

async fn approve(agent: &Agent) -> Output {
    agent.approve(&only_approval(agent).await, agent.owner()).await.unwrap()
}

#[tokio::test]
async fn it_goes_on_after_a_restart_and_runs_no_node_again() {
    let (effects, folder) = (Effects::default(), tempfile::tempdir().unwrap());
    let agent = effects.agent([]).folder(folder.path()).start().await;
    let (result, events) = run(&agent, &paying(), json!({})).await;
    assert_says(result.unwrap_err(), &["waits at node `bill`"]);
    let waiting = events.iter().filter(|event| event.state() == NodeState::Waiting);
    assert_eq!(waiting.map(NodeEvent::node).collect::<Vec<_>>(), ["bill", "later"]);
    agent.close().await;

    let agent = effects.agent([]).folder(folder.path()).start().await;
    assert_eq!(approve(&agent).await.to_text(), RESULT);
    assert_eq!(effects.seen(), ["first", "first", RESULT]);
    assert_eq!(folder.path().join("approvals").read_dir().unwrap().count(), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn of_two_who_approve_at_once_one_has_the_run() {
    let effects = Effects::default();
    let agent = effects.agent([]).start().await;
    run(&agent, &paying(), json!({})).await.0.unwrap_err();
    let id = only_approval(&agent).await;
    let (one, other) = tokio::join!(agent.approve(&id, agent.owner()), agent.approve(&id, agent.owner()));
    assert_ne!(one.is_ok(), other.is_ok());
    assert_eq!(effects.seen().len(), 3);
}

#[tokio::test]
async fn each_node_needs_an_approval_of_its_own() {
    let pay = |id: &str| json!({ "id": id, "tool": "pay", "args": { "text": id } });
    let effects = Effects::default();
    let agent = effects.agent([]).start().await;
    run(&agent, &workflow(json!([pay("a"), pay("b")]), &[]), json!({})).await.0.unwrap_err();
    assert_eq!(approve(&agent).await.failure(), Some(Failure::Pending));
    assert_eq!(effects.seen(), ["a"]);
    assert_eq!(approve(&agent).await.value(), Some(&json!({ "a": "a", "b": "b" })));
}

#[tokio::test]
async fn a_denial_ends_it() {
    let effects = Effects::default();
    let agent = effects.agent([]).start().await;
    run(&agent, &paying(), json!({})).await.0.unwrap_err();
    agent.deny(&only_approval(&agent).await, agent.owner()).await.unwrap();
    assert!(agent.approvals(agent.owner()).await.unwrap().is_empty());
    assert_eq!(effects.seen(), ["first"]);
}

#[tokio::test]
async fn a_session_is_told_the_result_of_the_outer_of_two_workflows() {
    let mut outer =
        file(json!([{ "id": "inner", "tool": "job" }, { "id": "end", "tool": "wrap" }]), &[("inner", "end.text")]);
    outer["name"] = "outer".into();
    let tools = [paying().into_tool(), Workflow::parse(&outer.to_string()).unwrap().into_tool()];
    let model = Script::new().call("outer", json!({})).say("It waits.").say("Done.").say("Yes.");
    let effects = Effects::default();
    let agent = effects.agent(tools).mode(Mode::Autonomous).model(model).start().await;
    assert_says(agent.run("Go.").await.results()[0], &["The workflow `outer` waits at node `inner`"]);
    assert_eq!(approve(&agent).await.value(), Some(&json!([RESULT])));
    agent.run("Well?").await.reply();
    let transcript = agent.conversation().await.transcript();
    assert!(transcript.messages().iter().any(|message| message.text().contains("its workflow ran to its end")));
    assert_eq!(effects.seen().len(), 3);
}

#[tokio::test]
async fn it_waits_for_the_operator_when_an_mcp_client_cannot_be_asked() {
    let effects = Effects::default();
    let agent = effects.agent([paying().into_tool()]).start().await;
    let mut client = agent.mcp_client().identity(helve::Identity::new("guest")).without_elicitation().connect().await;
    assert_says(client.call("job", json!({})).await.to_text(), &["waits at node `bill`"]);
    assert_eq!(approve(&agent).await.to_text(), RESULT);
}

#[tokio::test]
async fn the_rest_runs_as_whoever_began_it() {
    let nodes = json!([{ "id": "bill", "tool": "pay", "args": { "text": "5" } }, { "id": "name", "tool": "who", "after": ["bill"] }]);
    let agent = Effects::default().agent([]).start().await;
    workflow(nodes, &[]).run(&agent, Args::new()).participant("guest").await.unwrap_err();
    assert_eq!(approve(&agent).await.to_text(), "guest");
}

#[tokio::test]
async fn a_stored_approval_of_version_3_goes_on() {
    let (effects, folder) = (Effects::default(), tempfile::tempdir().unwrap());
    std::fs::create_dir(folder.path().join("approvals")).unwrap();
    let sample = crate::disk::text_of(env!("CARGO_MANIFEST_DIR"), "samples/v3/approvals/bbbbbbbbbbbb.json");
    std::fs::write(folder.path().join("approvals/bbbbbbbbbbbb.json"), sample).unwrap();
    let agent = effects.agent([]).folder(folder.path()).start().await;
    assert_eq!(approve(&agent).await.to_text(), RESULT);
    assert_eq!(effects.seen(), ["first", RESULT]);
}
