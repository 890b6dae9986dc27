//! Choosing, ordering, starting and stopping extensions, and what they push.

use std::sync::Arc;

use helve::prelude::*;
use helve::{Failure, Timing};
use helve_runtime::testing::{Script, TestAgent, TestAgentBuilder, json};
use helve_runtime::{ErrorKind, Host, Purpose};

use crate::catalogs::HandA;
use crate::workshop::{Trace, Workshop, assert_fails, eventually, workshop};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Well {
    #[serde(default)]
    dry: bool,
    #[serde(default)]
    exclusive: bool,
}

static HOST_WIDE: std::sync::Mutex<Vec<&str>> = std::sync::Mutex::new(Vec::new());

/// Provides water.
#[extension(provides = ["water"])]
struct Spring(Trace, Handle);

#[extension]
impl Spring {
    #[create]
    fn new(cx: Context<Well>) -> Result<Self> {
        if cx.config().dry {
            return Err("it has run dry".into());
        }
        if cx.config().exclusive {
            cx.lock_private_dir()?;
        }
        Ok(Self(Trace::clone(&*cx.resource()?), cx.handle()))
    }

    #[start]
    fn flow(self: Arc<Self>) {
        struct Ended(Trace);
        impl Drop for Ended {
            fn drop(&mut self) {
                self.0.add("task ended");
            }
        }
        self.0.add("start");
        self.1.clone().spawn(async move {
            let _ended = Ended(self.0.clone());
            self.0.add("task");
            std::future::pending::<()>().await;
        });
    }

    #[stop]
    async fn dry_up(&self) {
        self.0.add("stop");
    }
}

/// Needs water.
#[extension(requires = ["water"])]
struct Mill;

/// Can't do without.
#[extension(requires = ["water"], required)]
struct Bakery;

/// Starts once for all agents.
#[extension]
struct Belfry;

#[extension]
impl Belfry {
    #[start]
    fn ring() {
        HOST_WIDE.lock().unwrap().push("start");
    }

    #[stop]
    fn hush() {
        HOST_WIDE.lock().unwrap().push("stop");
    }
}

/// Has a tool of the workshop's name.
#[extension]
struct Rival;

#[extension]
impl Rival {
    /// Looks too.
    #[tool]
    fn look(&self) -> &'static str {
        "rival"
    }
}

/// Takes the place of the workshop's tool.
#[extension]
struct Heir;

#[extension]
impl Heir {
    /// Looks better.
    #[tool(replaces)]
    fn look(&self) -> &'static str {
        "heir"
    }
}

#[extension(name = "twin")]
struct Twin;

#[extension(name = "twin")]
struct OtherTwin;

fn spring(trace: &Trace) -> TestAgentBuilder {
    TestAgent::builder().extension::<Spring>().host(|host| host.resource(trace.clone()))
}

async fn refusal(agent: TestAgentBuilder) -> String {
    let error = agent.try_start().await.err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Configuration);
    error.to_string()
}

#[tokio::test]
async fn providers_load_first_and_an_inactive_extension_carries_its_reason() {
    let trace = Trace::default();
    let states = |agent: &TestAgent| -> Vec<String> {
        agent.extensions().iter().map(|it| format!("{} {}", it.name(), it.reason().unwrap_or("active"))).collect()
    };
    let village = || spring(&trace).extension::<Mill>().extension::<HandA>();
    assert_eq!(states(&village().start().await), ["hand-a active", "spring active", "mill active"]);
    let dry = village().config("spring", json!({"dry": true})).start().await;
    assert_eq!(
        states(&dry),
        ["hand-a active", "spring it has run dry", "mill it requires `water`, which no active extension provides"]
    );
    let off =
        village().capabilities(json!({"default": "off", "extensions": {"spring": {"enabled": true}}})).start().await;
    assert_eq!(off.extensions().iter().map(|it| it.is_active()).collect::<Vec<_>>(), [false, true, false]);
    assert!(refusal(TestAgent::builder().extension::<Bakery>()).await.contains("`bakery` is required"));
    let missing = village().capabilities(json!({"extensions": {"not-linked": {"enabled": true}}}));
    assert!(refusal(missing).await.contains("use crate_name as _;"));
}

#[tokio::test]
async fn mending_a_provider_brings_back_what_requires_it() {
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("config/ext/spring/config.json");
    std::fs::create_dir_all(config.parent().unwrap()).unwrap();
    std::fs::write(&config, r#"{"dry": true}"#).unwrap();
    let agent = spring(&Trace::default()).extension::<Mill>().folder(folder.path()).start().await;
    std::fs::write(&config, "{}").unwrap();
    agent.reload(Some("spring")).await.unwrap();
    assert!(agent.extensions().iter().all(|it| it.is_active()));
}

#[tokio::test]
async fn clashing_names_stop_start_up_unless_something_settles_them() {
    let twins = refusal(TestAgent::builder().extension::<Twin>().extension::<OtherTwin>()).await;
    assert_eq!(twins.matches("lifecycle.rs:").count(), 2, "{twins}");
    let rivals = || workshop(&Trace::default()).extension::<Rival>();
    let clash = refusal(rivals()).await;
    assert!(clash.contains("lifecycle.rs:") && clash.contains("workshop.rs:"), "{clash}");

    let prefixed = rivals().capabilities(json!({"extensions": {"rival": {"prefix": "r_"}}})).start().await;
    assert_eq!(prefixed.call("r_look", "").await.to_text(), "rival");
    let excluded = rivals().host(|host| host.exclude("workshop", ["lo*"])).start().await;
    assert_eq!(excluded.call("look", "").await.to_text(), "rival");
    let replaced = workshop(&Trace::default()).extension::<Heir>().start().await;
    assert_eq!(replaced.call("look", "").await.to_text(), "heir");
    assert_eq!(replaced.tools().entry("look").unwrap().replaced()[0].to_string(), "extension:workshop");
}

#[tokio::test]
async fn a_call_to_an_inactive_extensions_tool_says_why() {
    let agent = TestAgent::of::<Workshop>().await;
    assert_fails(&agent.call("look", "").await, Failure::UnknownTool, "Host::builder().resource");
}

#[tokio::test]
async fn each_agent_has_its_own_instances_and_the_host_starts_once() {
    let host = Host::builder().extension::<Belfry>().extension::<HandA>().build().unwrap();
    host.agent().purpose(Purpose::Listing).open().await.unwrap();
    assert!(HOST_WIDE.lock().unwrap().is_empty());
    let (one, other) = (host.agent().open().await.unwrap(), host.agent().open().await.unwrap());
    assert!(!Arc::ptr_eq(&one.service::<HandA>().unwrap(), &other.service::<HandA>().unwrap()));
    host.shutdown().await;
    assert_eq!(*HOST_WIDE.lock().unwrap(), ["start", "stop"]);
    assert!(one.service::<HandA>().is_none());
}

#[tokio::test]
async fn background_tasks_run_in_one_long_running_agent_at_a_time_and_end_with_it() {
    let folder = tempfile::tempdir().unwrap();
    let traces: [Trace; 4] = Default::default();
    let open = |which: usize, purpose| spring(&traces[which]).folder(folder.path()).purpose(purpose).start();
    let (listing, single) = (open(0, Purpose::Listing).await, open(1, Purpose::Single).await);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
    let first = open(2, Purpose::LongRunning).await;
    traces[2].until("task").await;
    let _second = open(3, Purpose::LongRunning).await;
    // Paused time moves on only once every task has done all that it can.
    tokio::time::pause();
    tokio::time::sleep(std::time::Duration::from_secs(10)).await;
    tokio::time::resume();
    assert_eq!(traces[3].all(), ["start"]);
    for agent in [listing, single, first] {
        agent.close().await;
    }
    traces[3].until("task").await;
    assert_eq!(
        traces[..3].iter().map(|trace| trace.all().join(", ")).collect::<Vec<_>>(),
        ["", "start, stop", "start, task, task ended, stop"]
    );
}

#[tokio::test]
async fn a_locked_private_folder_keeps_others_out_but_not_a_reload() {
    let folder = tempfile::tempdir().unwrap();
    let open = || spring(&Trace::default()).folder(folder.path()).config("spring", json!({"exclusive": true})).start();
    let first = open().await;
    assert!(open().await.extensions()[0].reason().unwrap().contains("locked"));
    first.reload(Some("spring")).await.unwrap();
    first.close().await;
    assert!(open().await.extensions()[0].is_active());
}

fn courier(model: &Script) -> TestAgentBuilder {
    TestAgent::builder().extension::<HandA>().model(model.clone()).purpose(Purpose::LongRunning)
}

#[tokio::test]
async fn a_delivery_goes_to_reply_to_else_the_channel_else_the_default_session() {
    let model = Script::new().say("one").say("two").say("three");
    let agent = courier(&model).start().await;
    let session = agent.conversation().await;
    let handle = agent.service::<HandA>().unwrap().0.clone();
    assert_eq!((handle.deliver("news").await.unwrap().as_str(), handle.has_channel()), ("one", false));
    assert_eq!(
        session.transcript().messages()[0].text(),
        "[Message from the extension hand-a, not from the user]\nnews"
    );

    let agent = courier(&model).capabilities(json!({"extensions": {"hand-a": {"channel": "inbox"}}})).start().await;
    let handle = agent.service::<HandA>().unwrap().0.clone();
    assert_eq!(handle.deliver("a").await.unwrap(), "two");
    assert_eq!(handle.deliver("b").reply_to("thread").await.unwrap(), "three");
    assert_eq!(handle.deliver("c").timing(Timing::NextTurn).await.unwrap(), "");
    agent.close().await;
    assert_eq!(agent.transcript("inbox").await.unwrap().messages().len(), 3);
    assert_eq!(agent.transcript("thread").await.unwrap().messages()[1].text(), "three");
}

#[tokio::test]
async fn deliveries_are_limited_and_fail_without_a_model() {
    let agent = TestAgent::builder()
        .extension::<HandA>()
        .settings(json!({"limits": {"deliveries_per_minute": 1}}))
        .start()
        .await;
    let handle = agent.service::<HandA>().unwrap().0.clone();
    assert!(handle.deliver("a").await.unwrap_err().to_string().contains("no model"));
    assert!(handle.deliver("b").await.unwrap_err().to_string().contains("limits.deliveries_per_minute"));
}

#[tokio::test]
async fn delivering_from_inside_a_tool_does_not_deadlock() {
    let model = Script::new().call("report", json!({})).say("called").say("delivered");
    let agent = courier(&model).start().await;
    let handle = agent.service::<HandA>().unwrap().0.clone();
    let inner = handle.clone();
    handle
        .register(ToolDefinition::raw("report", "Reports.", json!({}), move |_, _| {
            inner.deliver("from inside").into_future()
        }))
        .unwrap();
    assert_eq!(agent.run("go").await.reply(), "called");
    let session = agent.conversation().await;
    eventually(|| session.transcript().messages().last().unwrap().text() == "delivered").await;
}

#[tokio::test]
async fn delivering_while_a_session_opens_for_a_delivery_does_not_deadlock() {
    let slot: Arc<std::sync::Mutex<Option<Handle>>> = Arc::default();
    let once = slot.clone();
    let greets = helve::Hook::new(move |event: helve::events::SessionStart| {
        let handle = once.lock().unwrap().take();
        async move {
            if let Some(handle) = handle {
                handle.deliver("from the hook").await?;
            }
            Ok(event)
        }
    });
    let model = Script::new().say("one").say("two");
    let agent = courier(&model).settings(json!({"limits": {"hook_time": "1h"}}));
    let agent = agent.host(|host| host.contribute(Contribution::new().hook(greets))).start().await;
    let handle = agent.service::<HandA>().unwrap().0.clone();
    *slot.lock().unwrap() = Some(handle.clone());
    tokio::spawn(handle.deliver("first").into_future());
    eventually(|| model.requests().iter().flat_map(|it| it.messages()).any(|it| it.text().contains("from the hook")))
        .await;
}
