//! Filters and previews that take the tool's parameters.

use std::net::Ipv4Addr;
use std::sync::atomic::{AtomicU32, Ordering};

use helve::prelude::*;
use helve::{Approval, Failure, Hook};
use helve_runtime::testing::{TestAgent, json};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::workshop::assert_fails;

#[derive(Debug, Deserialize, JsonSchema)]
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

/// Has a schema that says less than its type asks.
#[derive(Deserialize, JsonSchema)]
struct Server(#[schemars(with = "String")] Ipv4Addr);

#[extension]
struct Teller;

#[extension]
impl Teller {
    /// Pays.
    #[tool(approval(filter = is_large, preview = describe))]
    fn teller_pay(&self, #[arg(rename = "payeeName")] payee: String, #[arg(default = 900)] cents: u64) -> String {
        format!("{cents} to {payee}")
    }

    fn is_large(&self, cents: u64) -> bool {
        cents >= 500
    }

    fn describe(call: &Call, cents: &u64, payee: &str) -> String {
        format!("{} pays {cents} to {payee}", call.participant())
    }

    /// Says what it got, as its preview does.
    #[tool(approval(preview = show))]
    fn teller_roll(
        #[arg(flatten)] first: Option<Rollout>,
        then: &[Rollout],
        #[arg(default = next_ticket())] ticket: u32,
        note: Option<&str>,
    ) -> String {
        Self::show(first, then, ticket, note)
    }

    fn show(first: Option<Rollout>, then: &[Rollout], ticket: u32, note: Option<&str>) -> String {
        let percents: Vec<u8> = then.iter().map(|step| step.percent).collect();
        format!("{first:?} {percents:?} {note:?} {ticket}")
    }

    /// Has parameters named as a filter's usually are.
    #[tool(approval(preview = whole))]
    fn teller_run(_args: Args, _call: u8) {}

    fn whole(args: &Args, call: &Call) -> String {
        format!("{} by {}", args["call"], call.participant())
    }

    /// Pings.
    #[tool(approval(filter = is_remote))]
    fn teller_ping(_server: Server) {}

    fn is_remote(server: Server) -> bool {
        !server.0.is_loopback()
    }

    /// Has two parameters of one type, and a filter that the macro can't see.
    #[tool(approval(filter = self::not_to_vault(to)))]
    fn teller_move(from: &str, to: &str) -> String {
        format!("{from} to {to}")
    }
}

fn not_to_vault(account: &str) -> Decision {
    if account == "vault" { Decision::Block("the vault is closed".into()) } else { Decision::Run }
}

async fn teller(more: Contribution) -> TestAgent {
    TestAgent::builder().extension::<Teller>().host(|host| host.contribute(more)).start().await
}

struct Approved {
    preview: String,
    result: String,
}

/// Makes a call that has to become pending, and approves it.
async fn approved(agent: &TestAgent, tool: &str, args: Value) -> Approved {
    assert_fails(&agent.conversation().await.call(tool, args).await, Failure::Pending, "pending approval");
    let pending = agent.approvals("owner").await.unwrap().remove(0);
    let result = agent.approve(pending.id(), "owner").await.unwrap().to_text();
    Approved { preview: pending.preview().to_owned(), result }
}

#[tokio::test]
async fn a_filter_that_says_false_lets_the_call_run() {
    let agent = TestAgent::of::<Teller>().await;
    assert_eq!(agent.call("teller_pay", json!({"payeeName": "Ann", "cents": 499})).await.to_text(), "499 to Ann");
}

#[tokio::test]
async fn a_filter_and_a_preview_get_the_default() {
    let agent = TestAgent::of::<Teller>().await;
    let paid = approved(&agent, "teller_pay", json!({"payeeName": "Ann"})).await;
    assert_eq!([paid.preview, paid.result], ["owner pays 900 to Ann", "900 to Ann"]);
}

#[tokio::test]
async fn they_get_what_a_hook_has_left_after_coercion() {
    let raises = Hook::new(|mut event: BeforeTool| async {
        event.args_mut().insert("cents".into(), "700".into());
        Ok(event)
    });
    let agent = teller(Contribution::new().hook(raises)).await;
    let paid = approved(&agent, "teller_pay", json!({"payeeName": "Ann", "cents": 1})).await;
    assert_eq!([paid.preview, paid.result], ["owner pays 700 to Ann", "700 to Ann"]);
}

#[tokio::test]
async fn a_preview_gets_just_what_the_tool_will() {
    let agent = TestAgent::of::<Teller>().await;
    let cases = [
        (json!({"then": [{}]}), "None [100] None"),
        (json!({"then": [], "percent": 5, "note": "a"}), r#"Some(Rollout { percent: 5 }) [] Some("a")"#),
    ];
    for (args, expected) in cases {
        let rolled = approved(&agent, "teller_roll", args).await;
        assert!(rolled.preview.starts_with(expected), "{}", rolled.preview);
        assert_eq!(rolled.preview, rolled.result);
    }
}

#[tokio::test]
async fn args_and_call_keep_their_meaning_beside_parameters_of_those_names() {
    let agent = TestAgent::of::<Teller>().await;
    let ran = approved(&agent, "teller_run", json!({"args": {"call": 1}, "call": 2})).await;
    assert_eq!(ran.preview, "2 by owner");
}

#[tokio::test]
async fn an_argument_that_its_type_refuses_is_the_callers_mistake() {
    let agent = TestAgent::of::<Teller>().await;
    assert_fails(&agent.call("teller_ping", json!({"server": "home"})).await, Failure::BadArguments, "`server`");
}

#[tokio::test]
async fn a_list_passes_the_parameters_that_it_names() {
    let agent = TestAgent::of::<Teller>().await;
    assert_eq!(agent.call("teller_move", json!({"from": "vault", "to": "till"})).await.to_text(), "vault to till");
    let refused = agent.call("teller_move", json!({"from": "till", "to": "vault"})).await;
    assert_fails(&refused, Failure::Refused, "the vault is closed");
}

fn built(approval: Approval) -> Contribution {
    let tool = ToolDefinition::new("built", "Rolls.", |rollout: Rollout, _| async move { Ok(rollout.percent) });
    Contribution::new().tool(tool.with_approval(approval))
}

#[tokio::test]
async fn a_built_tools_filter_and_preview_take_a_struct() {
    let approval = Approval::new()
        .with_typed_filter(|it: Rollout, _| Ok(if it.percent > 10 { Decision::Ask } else { Decision::Run }))
        .with_typed_preview(|it: Rollout, _| Ok(format!("Roll out to {}%", it.percent)));
    let agent = teller(built(approval)).await;
    assert_eq!(agent.call("built", json!({"percent": 10})).await.to_text(), "10");
    assert_eq!(approved(&agent, "built", json!({})).await.preview, "Roll out to 100%");
}

#[tokio::test]
async fn an_approval_that_is_given_to_another_tool_reads_its_arguments_by_name() {
    let original = TestAgent::of::<Teller>().await;
    let approval = crate::signatures::definition(&original, "teller_pay").approval().unwrap().clone();
    let schema = json!({"properties": {"cents": {"type": "integer"}}});
    let other = ToolDefinition::raw("other", "Tips.", schema, |_, _| async { Ok("tipped") });
    let agent = teller(Contribution::new().tool(other.with_approval(approval))).await;
    assert_eq!(agent.call("other", json!({"cents": 5})).await.to_text(), "tipped");
}
