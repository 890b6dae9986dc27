//! Hooks, filters, previews and the person see the arguments that will run.

use std::sync::atomic::{AtomicU32, Ordering};

use helve::prelude::*;
use helve::{Failure, Hook};
use helve_runtime::testing::{TestAgent, TestAgentBuilder, json};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::shop::defer;
use crate::workshop::{Trace, assert_fails};

#[derive(Deserialize, JsonSchema)]
struct Rollout {
    #[serde(default = "all")]
    percent: u8,
}

fn all() -> u8 {
    100
}

fn next_ticket() -> u32 {
    static TICKETS: AtomicU32 = AtomicU32::new(0);
    TICKETS.fetch_add(1, Ordering::Relaxed)
}

/// Deploys.
#[extension]
struct Deployer;

#[extension]
impl Deployer {
    /// Deploys somewhere.
    #[tool(approval(filter = judge, preview = describe))]
    async fn deploy(&self, #[arg(default = "production")] target: &str) -> String {
        format!("deployed to {target}")
    }

    fn judge(args: &Args) -> Decision {
        if args.get("target").is_some_and(|target| target == "production") { Decision::Ask } else { Decision::Run }
    }

    fn describe(args: &Args) -> String {
        format!("Deploy to {}", args.get("target").and_then(Value::as_str).unwrap_or("somewhere"))
    }

    /// Has serde's defaults, flattened and nested.
    #[tool]
    async fn roll(&self, #[arg(flatten)] first: Option<Rollout>, then: Vec<Rollout>) -> String {
        format!("{:?} {}", first.map(|first| first.percent), then[0].percent)
    }

    /// Has a default that differs each time.
    #[tool(approval)]
    async fn queue(&self, #[arg(default = next_ticket())] ticket: u32) -> u32 {
        ticket
    }
}

fn deployer(hooks: impl IntoIterator<Item = Hook>) -> TestAgentBuilder {
    let hooks = hooks.into_iter().fold(Contribution::new(), Contribution::hook);
    TestAgent::builder().extension::<Deployer>().host(|host| host.contribute(hooks))
}

fn watching(trace: &Trace) -> [Hook; 2] {
    let (before, after) = (trace.clone(), trace.clone());
    [
        Hook::new(move |event: BeforeTool| {
            before.add(json!(event.args()).to_string());
            async { Ok(event) }
        }),
        Hook::new(move |event: AfterTool| {
            after.add(json!(event.args()).to_string());
            async { Ok(event) }
        }),
    ]
}

#[tokio::test]
async fn hooks_filters_previews_and_the_pending_record_see_a_default() {
    let trace = Trace::default();
    let agent = deployer(watching(&trace)).start().await;
    let id = defer(&agent, agent.conversation().await, "deploy", json!({})).await;
    let pending = agent.approvals("owner").await.unwrap().remove(0);
    assert_eq!((pending.args(), pending.preview()), (&json!({"target": "production"}), "Deploy to production"));
    assert_eq!(agent.approve(&id, "owner").await.unwrap().to_text(), "deployed to production");
    assert_eq!(trace.all(), [r#"{"target":"production"}"#; 3]);
}

#[tokio::test]
async fn serdes_defaults_are_shown_and_still_left_to_serde() {
    let trace = Trace::default();
    let agent = deployer(watching(&trace)).start().await;
    assert_eq!(agent.call("roll", json!({"then": [{}]})).await.to_text(), "None 100");
    assert_eq!(trace.all()[0], r#"{"then":[{"percent":100}],"percent":100}"#);
}

#[tokio::test]
async fn a_guard_sees_the_default_of_an_argument_that_an_earlier_hook_removed() {
    let removes = Hook::new(|mut event: BeforeTool| async {
        event.args_mut().remove("target");
        Ok(event)
    });
    let guards = Hook::new(|mut event: BeforeTool| async {
        if event.args()["target"] == "production" {
            event.block("not production");
        }
        Ok(event)
    });
    let agent = deployer([removes, guards]).start().await;
    assert_fails(&agent.call("deploy", json!({"target": "staging"})).await, Failure::Refused, "not production");
}

#[tokio::test]
async fn a_default_that_differs_each_time_runs_as_it_was_shown() {
    let agent = deployer([]).start().await;
    let id = defer(&agent, agent.conversation().await, "queue", json!({})).await;
    let shown = agent.approvals("owner").await.unwrap()[0].args()["ticket"].to_string();
    assert_eq!(agent.approve(&id, "owner").await.unwrap().to_text(), shown);
}

#[tokio::test]
async fn a_call_that_was_stored_without_its_defaults_can_still_be_approved() {
    let agent = deployer(watching(&Trace::default())).start().await;
    let id = defer(&agent, agent.conversation().await, "deploy", json!({})).await;
    let path = agent.agent_dir().join(format!("approvals/{id}.json"));
    let mut record: Args = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    record.retain(|key, _| key != "defaults" && key != "files");
    // The digest is that of `{}`.
    let as_in_version_1 = json!({
        "version": 1, "args": {}, "original_args": {}, "preview": "Deploy to somewhere",
        "args_hash": "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a",
    });
    record.extend(as_in_version_1.as_object().unwrap().clone());
    std::fs::write(path, json!(record).to_string()).unwrap();
    assert_eq!(agent.approve(&id, "owner").await.unwrap().to_text(), "deployed to production");
}

#[tokio::test]
async fn a_tool_with_its_own_schema_gets_a_value_that_a_hook_sets_to_its_default() {
    let schema = json!({"properties": {"dry_run": {"type": "boolean", "default": true}}});
    let raw = ToolDefinition::raw("raw", "Gives its arguments back.", schema, |args, _| async { Ok(args) });
    let cautious = Hook::new(|mut event: BeforeTool| async {
        event.args_mut().insert("dry_run".into(), true.into());
        Ok(event)
    });
    let agent = deployer([cautious]).host(|host| host.contribute(Contribution::new().tool(raw))).start().await;
    assert_eq!(agent.call("raw", "").await.to_text(), r#"{"dry_run":true}"#);
}
