//! Deferred tools, `find_tools` and `use_tool`.

use std::sync::Mutex;

use helve::prelude::*;
use helve_runtime::testing::{Script, TestAgent, TestAgentBuilder, json};
use helve_runtime::{Answer, Event};
use serde_json::Value;

/// Has tools that a model must look up.
#[extension]
struct Warehouse {
    seen: Mutex<Vec<String>>,
}

#[extension]
impl Warehouse {
    #[create]
    fn new() -> Self {
        Self { seen: Mutex::default() }
    }

    /// Counts the crates on a shelf.
    #[tool(read_only, deferred, snippet = "only for those who look")]
    fn count_crates(&self, shelf: u128) -> String {
        format!("shelf {shelf}")
    }

    /// Burns a crate.
    #[tool(destructive, deferred)]
    fn burn(&self) {}

    /// Counts the money.
    #[tool(read_only, deferred, scopes = ["books"])]
    fn count_money(&self) {}

    #[hook]
    fn watch(&self, event: &mut BeforeTool) {
        self.seen.lock().unwrap().push(event.tool().to_owned());
    }
}

fn tool(name: &str) -> ToolDefinition {
    let schema = json!({"type": "object", "properties": {"text": {"type": "string"}}});
    ToolDefinition::raw(name, format!("Does the work of {name}."), schema, |_, _| async { Ok("done") })
}

fn warehouse(model: &Script, more: impl IntoIterator<Item = ToolDefinition>) -> TestAgentBuilder {
    let contribution = more.into_iter().fold(Contribution::new(), Contribution::tool);
    TestAgent::builder().extension::<Warehouse>().host(|host| host.contribute(contribution)).model(model.clone())
}

fn sent(model: &Script) -> Vec<String> {
    model.requests()[0].tools().iter().map(|tool| tool.name().to_owned()).collect()
}

fn names(found: &str) -> Vec<Value> {
    serde_json::from_str::<Value>(found).unwrap()["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["name"].clone())
        .collect()
}

#[tokio::test]
async fn a_thousand_deferred_tools_leave_the_request_small_and_fixed() {
    let model = Script::new().call("find_tools", json!({"query": "job_417", "limit": 2}));
    let model = model.call("use_tool", json!({"name": "job_417", "args": {"text": "x"}})).say("Done.");
    let agent =
        warehouse(&model, (0..1000).map(|number| tool(&format!("job_{number}")).with_deferred(true))).start().await;
    let run = agent.run("Do job 417.").await;
    assert_eq!((&names(run.results()[0])[0], run.results()[1]), (&json!("job_417"), "done"));
    let requests = model.requests();
    assert!(serde_json::to_string(requests[0].tools()).unwrap().len() < 4096);
    assert!(requests[0].system().contains("host (1000)") && !requests[0].system().contains("those who look"));
    assert!(
        requests
            .iter()
            .all(|request| request.tools() == requests[0].tools() && request.system() == requests[0].system())
    );
}

#[tokio::test]
async fn hooks_approvals_and_events_see_the_real_name() {
    let model = Script::new().call("use_tool", json!({"name": "burn"})).say("No.");
    let agent = warehouse(&model, []).answer(Answer::No).start().await;
    let run = agent.run("Burn it.").await;
    assert_eq!(*agent.service::<Warehouse>().unwrap().seen.lock().unwrap(), ["burn"]);
    assert!(
        run.events()
            .iter()
            .any(|event| matches!(event, Event::CallEnd { tool, failure: Some(_), .. } if tool == "burn"))
    );
}

#[tokio::test]
async fn wrapped_arguments_are_read_as_they_were_written() {
    let wide = r#"{"name": "count_crates", "args": {"shelf": 18446744073709551617}}"#;
    let wide = helve::model::Reply::new([helve::model::Part::Call(helve::model::ToolCall::new("1", "use_tool", wide))]);
    let model = Script::new().reply(wide).call("use_tool", json!({"name": "count_crates", "args": r#"{"shelf": 2}"#}));
    let model = model.call("use_tool", json!({"name": "count_crates", "shelf": 3})).say("Done.");
    let agent = warehouse(&model, []).start().await;
    let run = agent.run("Count.").await;
    assert_eq!(run.results()[..2], ["shelf 18446744073709551617", "shelf 2"]);
    assert!(run.results()[2].contains("args"), "{}", run.results()[2]);
}

#[tokio::test]
async fn only_the_tools_that_the_caller_may_use_are_found() {
    let model = Script::new().call("find_tools", json!({"query": "counting"})).call("find_tools", json!({}));
    let model = model.call("use_tool", json!({"name": "count_money"})).say("Done.");
    let agent = warehouse(&model, [tool("shut").with_deferred(true).with_locked("it is Sunday")]).start().await;
    let session = agent.session().participant("visitor").open().await.unwrap();
    let mut events = session.events();
    session.run("Count.").await.unwrap();
    let ended = |event| if let Event::CallEnd { text, .. } = event { Some(text) } else { None };
    let results: Vec<String> = std::iter::from_fn(|| events.try_next()).filter_map(ended).collect();
    assert_eq!(names(&results[0]), ["count_crates"]);
    assert_eq!(results[1], r#"{"names":["count_crates","burn"]}"#);
    assert!(results[2].contains("books"), "{}", results[2]);
}

#[tokio::test]
async fn without_a_deferred_tool_neither_built_in_is_offered() {
    let model = Script::new().say("Hello.");
    let policy = json!({"extensions": {"warehouse": {"exclude": ["*"]}}});
    warehouse(&model, [tool("plain")]).capabilities(policy).start().await.run("Hello.").await.reply();
    assert_eq!(sent(&model), ["read_result", "plain"]);
}

#[tokio::test]
async fn a_users_tool_keeps_the_name_and_the_deferred_are_then_sent() {
    for name in ["find_tools", "use_tool"] {
        let model = Script::new().call(name, json!({"text": "x"})).say("Done.");
        let agent = warehouse(&model, [tool(name)]).start().await;
        assert_eq!(agent.run("Go.").await.results(), ["done"]);
        assert!(agent.tools().entry(name).unwrap().replaced().is_empty());
        assert_eq!(sent(&model), ["read_result", "count_crates", "burn", "count_money", name]);
    }
}
