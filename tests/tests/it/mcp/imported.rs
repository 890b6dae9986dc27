//! What our client takes from a server beside its tools.

use std::time::Duration;

use helve::catalog::{McpServer, Origin, Resource};
use helve::{Contribution, Failure};
use helve_runtime::testing::{Script, TestAgent, TestAgentBuilder};
use serde_json::json;

use super::app::{App, Desk, by_header};
use super::wire::{Client, NEW};
use crate::forms::Restaurant;
use crate::process::Sandbox;

async fn desk() -> (App, McpServer) {
    let app = App::start(|server, _| by_header(server.extension::<Desk>())).await;
    let server = McpServer::http("desk", &app.url).with_headers([("x-user".to_owned(), "agent keys".to_owned())]);
    (app, server.with_trust_hints(true))
}

fn with(contribution: Contribution) -> TestAgentBuilder {
    TestAgent::builder().extension::<Restaurant>().host(|host| host.contribute(contribution))
}

#[tokio::test]
async fn a_servers_resources_are_read_at_their_own_addresses() {
    let (_app, server) = desk().await;
    let agent = with(Contribution::new().mcp_server(server)).start().await;
    assert_eq!(agent.read("desk://drawer/a:b").await.to_text(), "[desk://drawer/a:b]\na:b of agent");
    assert_eq!(agent.read("desk://drawer/missing").await.failure(), Some(Failure::NotFound));
    assert_eq!(
        *agent.catalog::<Resource>().entry("desk://drawer/{name}").unwrap().origin(),
        Origin::McpServer("desk".into())
    );
}

#[tokio::test]
async fn a_server_cannot_take_an_address_of_ours() {
    let (_app, server) = desk().await;
    let own = Resource::raw("desk://drawer/{name}", "own", "", |_, _| async { Ok("ours") });
    let agent = with(Contribution::new().mcp_server(server).item(own)).start().await;
    agent.connect_servers().await;
    assert!(agent.read("desk://drawer/top").await.to_text().ends_with("ours"));
}

#[tokio::test]
async fn a_session_has_a_servers_prompts_resources_and_instructions() {
    let ((_app, server), model) = (desk().await, Script::new().say("Written.").say("Seen."));
    let agent = with(Contribution::new().mcp_server(server)).model(model.clone()).start().await;
    let session = agent.conversation().await;
    session.template("mcp__desk__letter", "the board").await.unwrap();
    session.prompt("Tidy @desk://drawer/top").with_mentions().await.unwrap();
    let requests = model.requests();
    assert!(requests[0].system().contains("The MCP server `desk` says of its tools:\nKnock first."));
    assert_eq!(requests[0].messages()[0].text(), "Write to the board.");
    assert!(requests[1].messages()[2].text().contains("top of agent"));
}

#[tokio::test(flavor = "multi_thread")]
async fn they_are_served_again_only_if_included() {
    let ((app, _), sandbox) = (desk().await, Sandbox::new("served"));
    sandbox
        .configure("mcp.json", json!({"mcpServers": {"desk": {"url": app.url, "headers": {"x-user": "agent keys"}}}}));
    let completion = json!({"ref": {"type": "ref/resource", "uri": "desk://drawer/{name}"}, "argument": {"name": "name", "value": "b"}});
    let mut client = Client::start(&sandbox, NEW, &["--include", "mcp__desk__drawer"]);
    assert_eq!(client.result("completion/complete", completion)["completion"]["values"], json!(["bottom"]));
    assert!(!client.result("prompts/list", json!({})).to_string().contains("letter"));
    assert_eq!(sandbox.run(&["catalog", "templates", "--json"]).json()[0]["id"], "mcp__desk__letter");
}

#[tokio::test]
async fn a_deferred_servers_tools_are_looked_up() {
    let model = Script::new().call("use_tool", json!({"name": "mcp__desk__who"})).say("Done.");
    let (_app, server) = desk().await;
    let agent = with(Contribution::new().mcp_server(server.with_deferred(true))).model(model.clone()).start().await;
    assert_eq!(agent.run("Who?").await.results(), ["agent"]);
    assert!(model.requests()[0].tools().iter().all(|tool| !tool.name().starts_with("mcp__")));
}

#[test]
fn one_call_has_a_time_limit_apart_from_connecting() {
    let sandbox = Sandbox::new("served");
    sandbox.run(&["call", "--timeout", "50ms", "hang"]).fails(1, "timed out after 50ms (its caller)");
    let inner = json!({
        "command": env!("CARGO_BIN_EXE_fixture"), "args": ["--agent", "inner", "mcp"], "env": {"FIXTURE_EXTENSIONS": "served"},
        "timeout": "1h", "callTimeout": "50ms", "defer": true,
    });
    sandbox.configure("mcp.json", json!({"mcpServers": {"inner": inner}}));
    sandbox.run(&["call", "--yes", "mcp__inner__hang"]).fails(1, "timed out after 50ms");
}

#[tokio::test(start_paused = true)]
async fn a_hosts_time_limit_wins_over_the_tools_own() {
    let slow = helve::ToolDefinition::raw("slow", "Takes a while.", json!({"type": "object"}), |_, _| async {
        tokio::time::sleep(Duration::from_secs(10)).await;
        Ok("done")
    });
    let agent = with(Contribution::new().tool(slow.with_timeout(Duration::from_secs(1)))).start().await;
    assert_eq!(agent.call("slow", json!({})).timeout(Duration::from_secs(60)).await.to_text(), "done");
}
