use helve::{Mode, PortType};
use helve_runtime::Answer;
use helve_runtime::testing::Script;

use super::*;

fn named(name: &str, nodes: Value, edges: &[(&str, &str)]) -> Value {
    let mut file = file(nodes, edges);
    file["name"] = name.into();
    file
}

fn folder_with(files: &[Value]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("workflows")).unwrap();
    for (index, file) in files.iter().enumerate() {
        std::fs::write(folder.path().join(format!("workflows/{index}.json")), file.to_string()).unwrap();
    }
    folder
}

#[tokio::test]
async fn saved_workflows_that_say_so_become_tools() {
    let calling = |tool: &str| json!([{ "id": "n", "input": "number" }, { "id": "step", "tool": tool }]);
    let mut private = named("private", calling("twice"), &[("n", "step.n")]);
    private["tool"] = false.into();
    let folder = folder_with(&[
        named("outer", calling("twice"), &[("n", "step.n")]),
        named("twice", calling("add"), &[("n", "step.a"), ("n", "step.b")]),
        named("logs", calling("record"), &[("n", "step.text")]),
        named("broken", calling("gone"), &[]),
        named("endless", calling("endless"), &[("n", "step.n")]),
        named("echo", calling("record"), &[("n", "step.text")]),
        json!({ "version": 9 }),
        private,
    ]);
    let agent = Effects::default().agent([]).folder(folder.path()).mode(Mode::Plan).start().await;
    let tools = agent.tools();
    let tool = |name| tools.get(name).unwrap();
    assert_eq!(agent.call("outer", json!({ "n": "21" })).await.value(), Some(&json!(42)));
    assert_eq!(tool("outer").output_port(), PortType::Number);
    assert!(tool("outer").is_read_only() && !tool("logs").is_read_only());
    assert_says(tool("broken").locked().unwrap(), &["node `step`: there is no tool `gone`"]);
    assert_says(tool("endless").locked().unwrap(), &["calls itself"]);
    assert_eq!(tool("echo").description(), "Echoes.");
    assert!(tools.get("private").is_none());
}

#[tokio::test]
async fn nodes_keep_the_participant_mode_and_approver_of_the_session() {
    let flow =
        workflow(json!([{ "id": "name", "tool": "who" }, { "id": "bill", "tool": "pay" }]), &[("name", "bill.text")]);
    let effects = Effects::default();
    // Even a workflow that is wrongly declared read-only can't write in plan mode.
    let agent = effects.agent([flow.into_tool().with_read_only(true)]).answer(Answer::No).start().await;
    let session = agent.session().participant("guest").approver(Answer::Once).open().await.unwrap();
    assert_eq!(session.call("job", json!({})).await.to_text(), "guest");
    session.set_mode(Mode::Plan);
    assert_says(session.call("job", json!({})).await.to_text(), &["node `bill` failed", "plan"]);
    assert_eq!(effects.seen(), ["guest"]);
}

#[tokio::test]
async fn a_model_calls_a_workflow_whose_agent_node_is_gated_too() {
    let flow = workflow(json!([{ "id": "ask", "agent": "Pay up." }]), &[]);
    let model =
        Script::new().call("job", json!({})).call("pay", json!({ "text": "5" })).say("I couldn't.").say("Done.");
    let effects = Effects::default();
    let agent = effects.agent([flow.into_tool()]).answer(Answer::No).model(model).start().await;
    let run = agent.run("Go.").await;
    assert_eq!(run.results().last().map(ToString::to_string).as_deref(), Some("I couldn't."));
    assert!(effects.seen().is_empty());
}

#[tokio::test]
async fn a_workflow_that_calls_itself_meets_the_limit_on_depth() {
    let flow = workflow(json!([{ "id": "again", "tool": "job" }]), &[]);
    let agent = Effects::default().agent([flow.into_tool()]).start().await;
    assert_says(agent.call("job", json!({})).await.to_text(), &["nested more than"]);
}

#[tokio::test]
async fn to_tool_checks_at_once() {
    let agent = Effects::default().agent([]).start().await;
    let nodes = json!([{ "id": "word", "input": "text", "description": "A word." }, { "id": "list", "tool": "wrap" }]);
    assert_says(workflow(nodes.clone(), &[]).to_tool(&agent).unwrap_err(), &["node `list`, port `text`"]);
    let tool = workflow(nodes, &[("word", "list.text")]).to_tool(&agent).unwrap();
    assert_eq!(tool.input_ports(), [helve::Port::required("word", PortType::Text, "A word.")]);
    assert_eq!((tool.is_read_only(), tool.output_port()), (true, PortType::Json));
}
