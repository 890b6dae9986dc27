//! A guard fails closed, also while its extension is inactive.

use helve::events::{
    BeforeCompact, BeforeFork, Event, MessageUpdate, RunEnd, RunStart, SessionStart, TurnEnd, TurnStart,
};
use helve::prelude::*;
use helve::{Failure, Hook};
use helve_runtime::ErrorKind;
use helve_runtime::testing::{Script, TestAgent, json};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::workshop::{Trace, assert_fails, workshop};

#[derive(Deserialize, JsonSchema)]
struct Config {
    word: String,
}

/// Takes a word out of results and messages.
#[extension]
struct Scrubber(String);

#[extension]
impl Scrubber {
    #[create]
    fn new(cx: Context<Config>) -> Self {
        Self(cx.config().word.clone())
    }

    #[hook(guard, tool = "look")]
    fn scrub(&self, event: &mut AfterTool) {
        event.set_output(Output::text(event.output().to_text().replace(&self.0, "…")));
    }

    #[hook(guard)]
    fn scrub_request(&self, _: &mut BeforeModel) {}

    #[hook(tool = "save")]
    fn merely_watch(&self, _: &AfterTool) {}
}

async fn scrubbed(config: serde_json::Value, model: Script) -> TestAgent {
    workshop(&Trace::default()).extension::<Scrubber>().config("scrubber", config).model(model).start().await
}

#[tokio::test]
async fn an_active_guard_is_a_hook_like_any_other() {
    let agent = scrubbed(json!({"word": "hush"}), Script::new().say("hi")).await;
    assert_eq!(agent.call("look", json!({"text": "a hush"})).await.to_text(), "a …");
    assert_eq!(agent.run("hello").await.reply(), "hi");
}

#[tokio::test]
async fn a_typo_in_its_settings_refuses_the_calls_that_it_covers_and_no_others() {
    let agent = scrubbed(json!({"wrod": "hush"}), Script::new()).await;
    assert_fails(&agent.call("look", json!({"text": "a hush"})).await, Failure::Refused, "`scrubber` guards this tool");
    assert!(!agent.call("save", json!({"name": "a"})).await.is_error());
}

#[tokio::test]
async fn a_typo_in_its_settings_refuses_the_runs_that_it_would_have_seen() {
    let model = Script::new().say("hi");
    let agent = scrubbed(json!({"wrod": "hush"}), model.clone()).await;
    let run = agent.run("hello").await;
    assert!(run.error().unwrap().to_string().contains("`scrubber` guards this session but is inactive"));
    assert!(model.requests().is_empty());
}

fn failing<E: Event>() -> Hook {
    Hook::new(|_: E| async { Err("it is broken".into()) })
}

async fn with_hook(hook: Hook, model: &Script, trace: &Trace) -> TestAgent {
    workshop(trace).host(|host| host.contribute(Contribution::new().hook(hook))).model(model.clone()).start().await
}

#[tokio::test]
async fn a_guard_that_fails_ends_the_run_where_it_stands_and_any_other_hook_does_not() {
    // Each with the requests that have been made and the calls that have run by then.
    let cases = [
        (failing::<RunStart>(), 0, 0),
        (failing::<Input>(), 0, 0),
        (failing::<BeforeRun>(), 0, 0),
        (failing::<TurnStart>(), 0, 0),
        (failing::<BeforeModel>(), 0, 0),
        (failing::<TurnEnd>(), 1, 1),
        (failing::<MessageUpdate>(), 2, 1),
        (failing::<RunEnd>(), 2, 1),
    ];
    let script = || Script::new().call("save", json!({"name": "a"})).say("saved");
    for (hook, requests, calls) in cases {
        assert_eq!(with_hook(hook.clone(), &script(), &Trace::default()).await.run("go").await.reply(), "saved");

        let (model, trace) = (script(), Trace::default());
        let run = with_hook(hook.guard(), &model, &trace).await.run("go").await;
        let error = run.error().unwrap();
        assert!(error.kind() == ErrorKind::Refused && error.to_string().contains("it is broken"), "{error}");
        assert_eq!((model.requests().len(), trace.all().len()), (requests, calls), "{error}");
    }
}

#[tokio::test]
async fn a_guard_that_fails_keeps_a_session_from_opening() {
    let agent = with_hook(failing::<SessionStart>().guard(), &Script::new(), &Trace::default()).await;
    assert!(agent.session().open().await.unwrap_err().to_string().contains("`SessionStart` guard"));
    assert!(agent.sessions("owner").await.unwrap().is_empty());
}

#[tokio::test]
async fn a_guard_that_fails_keeps_a_session_from_forking() {
    let agent = with_hook(failing::<BeforeFork>().guard(), &Script::new(), &Trace::default()).await;
    assert!(agent.conversation().await.fork().await.unwrap_err().to_string().contains("`BeforeFork` guard"));
}

#[tokio::test]
async fn a_guard_that_fails_keeps_a_session_from_compacting() {
    let model = Script::new().say("hi").say("a summary");
    let agent = with_hook(failing::<BeforeCompact>().guard(), &model, &Trace::default()).await;
    agent.run("hello").await;
    assert!(agent.conversation().await.compact().await.unwrap_err().to_string().contains("`BeforeCompact` guard"));
    assert_eq!(model.requests().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_guard_that_never_gets_its_turn_behind_hanging_hooks_has_failed() {
    let hanging = Hook::new(|_: RunStart| std::future::pending());
    let content = Hook::new(|event: RunStart| async { Ok(event) }).guard();
    let hooks =
        [hanging.clone(), hanging.clone(), hanging, content].into_iter().fold(Contribution::new(), Contribution::hook);
    let model = Script::new().say("hi");
    let agent = workshop(&Trace::default()).host(|host| host.contribute(hooks)).model(model.clone()).start().await;
    assert!(agent.run("hello").await.error().unwrap().to_string().contains("a guard has fallen behind"));
    assert!(model.requests().is_empty());
}
