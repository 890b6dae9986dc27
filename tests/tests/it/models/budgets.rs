//! What a run uses, and when it is stopped.

use helve::Hook;
use helve::catalog::SubAgent;
use helve::model::{Part, Reply, StopReason, ToolCall, Usage};
use helve_runtime::testing::Script;
use helve_runtime::{ErrorKind, Reason, Stop};

use super::*;

/// A reply that uses 100 tokens, and costs 0.25.
fn costly(part: Part) -> Reply {
    Reply::new([part]).with_usage(Usage::default().with_input(90).with_output(10).with_cost(0.25))
}

fn call(tool: &str, args: Value) -> Reply {
    costly(Part::Call(ToolCall::new("", tool, args.to_string())))
}

fn looping(script: Script) -> Script {
    (0..20).fold(script, |script, _| script.reply(call("add", json!({"a": 1, "b": 1}))))
}

fn agent(model: &Script, settings: Value) -> TestAgentBuilder {
    let helper = Contribution::new().item(SubAgent::new("helper", "Helps.", ""));
    TestAgent::builder()
        .extension::<Awkward>()
        .model(model.clone())
        .settings(settings)
        .host(|host| host.contribute(helper))
}

#[tokio::test]
async fn a_limit_ends_a_run_before_its_next_request_and_the_next_run_starts_afresh() {
    for (limits, name) in
        [(json!({"run_tokens": 300}), "limits.run_tokens"), (json!({"run_cost": 0.6}), "limits.run_cost")]
    {
        let model = looping(Script::new());
        let agent = agent(&model, json!({"limits": limits})).start().await;
        for runs in 1..=2 {
            let run = agent.run("Go.").await;
            assert_has(run.error().unwrap(), &[name]);
            assert_eq!((run.error().unwrap().reason(), run.results().len()), (Some(Reason::OverLimit), 3));
            assert_eq!(model.requests().len(), 3 * runs);
        }
    }
}

#[tokio::test]
async fn a_prompt_that_is_stopped_says_why_and_what_it_used() {
    let model = looping(Script::new().reply(costly(Part::Text("cut".into())).with_stop(StopReason::Length)));
    let agent = agent(&model, json!({})).start().await;
    let session = agent.conversation().await;
    assert_eq!(session.prompt("Go.").await.unwrap().stop(), &Stop::Length);
    let by_tokens = session.prompt("Go.").token_budget(150).await.unwrap();
    assert_eq!((by_tokens.stop(), by_tokens.usage().input()), (&Stop::Budget, 180));
    let by_cost = session.prompt("Go.").cost_budget(1.0).await.unwrap();
    assert_eq!((by_cost.stop(), by_cost.usage().cost()), (&Stop::Budget, Some(1.0)));
    assert_eq!(
        session.prompt("Go.").token_budget(1).output::<u8>().await.unwrap_err().reason(),
        Some(Reason::OverLimit)
    );
}

#[tokio::test]
async fn a_sub_agent_is_held_to_its_parents_budget() {
    let model = looping(Script::new().reply(call("spawn", json!({"agent": "helper", "task": "Loop."}))));
    let agent = agent(&model, json!({})).start().await;
    let completion = agent.conversation().await.prompt("Go.").token_budget(400).await.unwrap();
    assert_eq!((completion.stop(), completion.usage().output(), model.requests().len()), (&Stop::Budget, 40, 4));
}

#[tokio::test]
async fn a_runs_usage_has_its_sub_agents_and_summaries() {
    let say = |text: &str| costly(Part::Text(text.into()));
    let full = Reply::new([Part::Text("word ".repeat(4000))]).with_usage(Usage::default().with_input(7000));
    let model = Script::new().reply(full).reply(say("summary"));
    let model =
        model.reply(call("spawn", json!({"agent": "helper", "task": "Help."}))).reply(say("helped")).reply(say("done"));
    let agent = agent(&model, json!({"context_window": 8000})).start().await;
    agent.run("Talk.").await;
    let run = agent.run("Go.").await;
    assert_eq!((run.reply(), usage_of(&run).input(), usage_of(&run).cost()), ("done", 360, Some(1.0)));
    assert_eq!(agent.conversation().await.transcript().usage().input(), 7360);
}

#[tokio::test]
async fn a_limit_on_cost_without_prices_is_pointed_out() {
    let model = Script::new().call("add", json!({"a": 1, "b": 1})).say("done");
    let run = agent(&model, json!({"limits": {"run_cost": 1}})).start().await.run("Go.").await;
    assert_eq!(notices(&run), ["The limit on cost can't be kept, as `script/model` has no `prices`."]);
}

#[tokio::test]
async fn a_hook_stops_a_run_and_the_request_is_not_made() {
    let quota = Hook::new(|mut event: BeforeModel| async move {
        if event.request().messages().len() > 1 {
            event.stop("over the quota");
        }
        Ok(event)
    });
    let model = looping(Script::new());
    let agent = agent(&model, json!({})).host(|host| host.contribute(Contribution::new().hook(quota))).start().await;
    let completion = agent.conversation().await.prompt("Go.").await.unwrap();
    assert_eq!((completion.stop(), model.requests().len()), (&Stop::Hook("over the quota".into()), 1));
    let run = agent.run("Again.").await;
    assert_eq!(run.error().unwrap().kind(), ErrorKind::Refused);
    assert_has(run.error().unwrap(), &["over the quota"]);
}
