//! Deadlines, panics, hooks and modes.

use std::time::Duration;

use helve::prelude::*;
use helve::{Failure, Hook, Mode, Namespace, Need};
use helve_runtime::Answer;
use helve_runtime::testing::{Script, TestAgent, TestAgentBuilder, json};

use crate::workshop::{Asked, Slow, Trace, assert_fails, outlast_dawdle, skip_time, workshop};

fn with_hook<E: helve::events::Event>(agent: TestAgentBuilder, edit: fn(&mut E) -> Result<()>) -> TestAgentBuilder {
    let hook = Hook::new(move |mut event: E| async move { edit(&mut event).map(|()| event) });
    agent.host(|host| host.contribute(Contribution::new().hook(hook)))
}

#[tokio::test]
async fn a_panic_and_an_unknown_name_are_error_results() {
    let agent = workshop(&Trace::default()).start().await;
    assert_fails(&agent.call("explode", "").await, Failure::Panicked, "boom");
    assert_fails(&agent.call("explode", "").isolated().await, Failure::Panicked, "boom");
    assert_fails(&agent.call("lok", "").await, Failure::UnknownTool, "`look`");
    assert_eq!(agent.call("look", json!({"text": "fine"})).await.to_text(), "fine");
}

#[tokio::test]
async fn a_hang_times_out_and_is_stopped() {
    let trace = Trace::default();
    let agent = workshop(&trace).settings(json!({"limits": {"call_time": "1m"}})).start().await;
    let (output, ()) = tokio::join!(agent.call("hang", "").into_future(), async {
        trace.until("hang").await;
        skip_time(Duration::from_secs(61)).await;
    });
    assert_fails(&output, Failure::TimedOut, "limits.call_time");
    trace.until("hang dropped").await;
    assert_eq!(agent.call("look", json!({"text": "fine"})).await.to_text(), "fine");
}

#[tokio::test]
async fn dropping_a_call_stops_its_tool() {
    let trace = Trace::default();
    let agent = workshop(&trace).start().await;
    tokio::select! {
        _ = agent.call("hang", "").isolated() => panic!("it returned"),
        () = trace.until("hang") => {}
    }
    trace.until("hang dropped").await;
}

#[tokio::test]
async fn a_plain_fn_keeps_its_turn_after_its_result() {
    let trace = Trace::default();
    let model = Script::new().calls([("dawdle", json!({})), ("save", json!({"name": "a"}))]).say("done");
    let agent = workshop(&trace).model(model).start().await;
    let (run, ()) = tokio::join!(agent.run("go"), outlast_dawdle(&trace));
    assert!(run.results()[0].contains("may still be running"), "{:?}", run.results());
    assert_eq!(trace.all(), ["dawdle", "dawdle returned", "save a"]);
}

#[tokio::test(start_paused = true)]
async fn waiting_for_a_person_does_not_count_as_the_calls_time() {
    let tool =
        ToolDefinition::raw("ask", "Asks.", json!({}), |_, call| async move { Ok(call.ui().confirm("Sure?").await) });
    let host = helve_runtime::Host::builder()
        .no_extensions()
        .contribute(Contribution::new().tool(tool.with_timeout(Duration::from_secs(2))));
    let agent = host.ui(Slow(Duration::from_secs(3))).build().unwrap().agent().open().await.unwrap();
    assert_eq!(agent.call("ask", "").await.to_text(), "true");
}

#[tokio::test]
async fn with_nobody_there_a_question_has_no_answer() {
    let agent = workshop(&Trace::default()).start().await;
    assert_eq!(agent.call("consult", "").await.to_text(), "false None");
}

#[tokio::test]
async fn each_mode_asks_about_what_it_says() {
    let expected: [(Mode, &[&str]); 4] = [
        (Mode::Plan, &[]),
        (Mode::Interactive, &["asked Looking at x", "asked save", "save a", "asked Erase a", "erase a"]),
        (Mode::Guided, &["save a", "asked Erase a", "erase a"]),
        (Mode::Autonomous, &["save a"]),
    ];
    for (mode, expected) in expected {
        let trace = Trace::default();
        let agent =
            workshop(&trace).mode(mode).host(|host| host.approver(Asked(trace.clone(), Answer::Once))).start().await;
        assert_eq!(agent.call("look", json!({"text": "x"})).await.to_text(), "x");
        assert_eq!(agent.call("consult", "").await.is_error(), mode == Mode::Plan);
        agent.call("save", json!({"name": "a"})).await;
        agent.call("erase", json!({"name": "a"})).await;
        assert_eq!(trace.all(), expected, "{mode}");
    }
}

#[tokio::test]
async fn the_person_is_asked_about_what_a_hook_made_of_the_call() {
    let trace = Trace::default();
    let agent = with_hook(workshop(&trace), |event: &mut BeforeTool| {
        event.args_mut()["name"] = json!("b.txt");
        Ok(())
    });
    let agent = agent.host(|host| host.approver(Asked(trace.clone(), Answer::Once))).start().await;
    agent.call("erase", json!({"name": "a.txt"})).await;
    assert_eq!(trace.all(), ["asked Erase b.txt", "erase b.txt"]);
}

#[tokio::test]
async fn a_hook_that_blocks_fails_panics_or_breaks_the_arguments_means_no() {
    type Edit = fn(&mut BeforeTool) -> Result<()>;
    let cases: [(Edit, Failure, &str); 4] = [
        (
            |event| {
                event.block("not today");
                Ok(())
            },
            Failure::Refused,
            "not today",
        ),
        (|_| Err("broken".into()), Failure::Refused, "broken"),
        (|_| panic!("worse"), Failure::Refused, "worse"),
        (
            |event| {
                event.args_mut().clear();
                Ok(())
            },
            Failure::BadArguments,
            "name",
        ),
    ];
    let trace = Trace::default();
    for (edit, failure, says) in cases {
        let agent = with_hook(workshop(&trace), edit).agent(|agent| agent.assume_yes(true)).start().await;
        assert_fails(&agent.call("save", json!({"name": "a"})).await, failure, says);
    }
    assert!(trace.all().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_hook_that_hangs_means_no() {
    let trace = Trace::default();
    let hangs = Contribution::new().hook(Hook::new(|_: BeforeTool| std::future::pending()));
    let agent = workshop(&trace).host(|host| host.contribute(hangs)).start().await;
    assert_fails(&agent.call("save", json!({"name": "a"})).await, Failure::Refused, "limits.hook_time");
    assert!(trace.all().is_empty());
}

#[tokio::test]
async fn a_hook_can_demand_approval_and_neither_a_filter_nor_a_grant_loosens_that() {
    let trace = Trace::default();
    let agent = with_hook(workshop(&trace), |event: &mut BeforeTool| {
        event.require_approval();
        Ok(())
    });
    let agent = agent.host(|host| host.approver(Asked(trace.clone(), Answer::Always))).start().await;
    for _ in 0..2 {
        agent.call("erase", json!({"name": "scratch"})).await;
    }
    assert_eq!(trace.all(), ["asked Erase scratch", "erase scratch"].repeat(2));
}

#[tokio::test]
async fn hooks_after_a_call_edit_the_result_and_write_only_their_own_metadata() {
    let count = Namespace::new("count", |all| vec![("Looks".into(), all.len().to_string())]);
    let agent = with_hook(workshop(&Trace::default()), |event: &mut AfterTool| {
        let text = event.output().to_text();
        event.set_metadata(&text, 1);
        event.set_output(Output::text(text.to_uppercase()));
        Ok(())
    });
    let model =
        Script::new().call("look", json!({"text": "count"})).call("look", json!({"text": "foreign"})).say("done");
    let agent = agent.host(|host| host.contribute(Contribution::new().namespace(count))).model(model).start().await;
    let run = agent.run("go").await;
    assert_eq!(run.results()[0], "COUNT");
    assert!(run.results()[1].contains("withheld") && run.results()[1].contains("not claimed"), "{:?}", run.results());
    assert!(agent.conversation().await.transcript().context_rows().contains(&("Looks".into(), "1".into())));
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Rules {
    deny: Vec<String>,
}

/// Blocks some names.
#[extension(name = "save-policy")]
struct SavePolicy(Vec<String>);

#[extension]
impl SavePolicy {
    #[create]
    fn new(cx: Context<Rules>) -> Self {
        Self(cx.config().deny.clone())
    }

    #[hook(tool = "sav*")]
    fn guard(&self, event: &mut BeforeTool) {
        if self.0.iter().any(|name| event.args()["name"] == **name) {
            event.block("it is on the list");
        }
    }
}

#[tokio::test]
async fn a_guard_with_a_typo_in_its_settings_refuses_what_it_guards_until_switched_off() {
    let policed = |config| workshop(&Trace::default()).extension::<SavePolicy>().config("save-policy", config);
    let agent = policed(json!({"dney": ["a"]})).start().await;
    assert_fails(&agent.call("save", json!({"name": "b"})).await, Failure::Refused, "deny");
    assert!(!agent.call("look", json!({"text": ""})).await.is_error());

    let off = policed(json!({"dney": []}))
        .capabilities(json!({"extensions": {"save-policy": {"enabled": false}}}))
        .start()
        .await;
    assert!(!off.call("save", json!({"name": "a"})).await.is_error());

    let prefixed = policed(json!({"deny": ["a"]})).host(|host| host.prefix("workshop", "w_")).start().await;
    assert_fails(&prefixed.call("w_save", json!({"name": "a"})).await, Failure::Refused, "on the list");
}

#[tokio::test]
async fn a_tool_whose_need_is_unmet_is_locked_and_not_offered() {
    let tool =
        |name, need| ToolDefinition::raw(name, "Needs.", json!({}), |_, _| async { Ok("ran") }).with_needs([need]);
    let tools = Contribution::new()
        .tool(tool("has", Need::Feature("gpu".into())))
        .tool(tool("lacks", Need::Program("no-such-program-anywhere".into())));
    let model = Script::new().say("hi");
    let agent = TestAgent::builder()
        .host(|host| host.no_extensions().feature("gpu").contribute(tools))
        .model(model.clone())
        .start()
        .await;
    assert_eq!(agent.call("has", "").await.to_text(), "ran");
    assert_fails(&agent.call("lacks", "").await, Failure::Refused, "PATH");
    agent.run("hello").await;
    assert_eq!(model.requests()[0].tools().iter().map(|tool| tool.name()).collect::<Vec<_>>(), ["read_result", "has"]);
}

#[tokio::test]
async fn a_read_only_list_does_not_reach_anothers_prefixed_tool() {
    let list = Contribution::new().read_only_tools(["save"]);
    let agent =
        workshop(&Trace::default()).mode(Mode::Plan).host(|host| host.prefix("workshop", "w_").contribute(list));
    assert_fails(&agent.start().await.call("w_save", json!({"name": "a"})).await, Failure::Refused, "plan mode");
}

#[tokio::test]
async fn a_workflow_in_a_run_meets_the_runs_gates_and_its_plain_fn_keeps_the_turn() {
    let flow = |name: &str, node: serde_json::Value| {
        let file = json!({"version": 1, "name": name, "description": "One step.", "nodes": [node]});
        helve_runtime::flow::Workflow::parse(&file.to_string()).unwrap().into_tool()
    };
    let contribution = Contribution::new()
        .tool(flow("looks", json!({"id": "it", "tool": "look", "args": {"text": "x"}})))
        .tool(flow("dawdles", json!({"id": "it", "tool": "dawdle"})))
        .transform(|tools: &mut Editor<ToolDefinition>| {
            if tools.is_run() {
                tools.update("look", |tool| tool.with_locked("not in runs"));
            }
            Ok(())
        });
    let trace = Trace::default();
    let model =
        Script::new().calls([("looks", json!({})), ("dawdles", json!({})), ("save", json!({"name": "a"}))]).say("done");
    let agent = workshop(&trace).host(|host| host.contribute(contribution)).model(model).start().await;
    let (run, ()) = tokio::join!(agent.run("go"), outlast_dawdle(&trace));
    assert!(run.results()[0].contains("not in runs"), "{:?}", run.results());
    assert_eq!(trace.all(), ["dawdle", "dawdle returned", "save a"]);
}
