//! The ways in which other clients write `mcp.json`.

use helve::catalog::McpServer;
use helve_runtime::Purpose;
use helve_runtime::testing::TestAgent;
use serde_json::{Value, json};

use crate::process::Sandbox;

async fn reading(sandbox: &Sandbox, file: &Value) -> TestAgent {
    sandbox.configure("mcp.json", file);
    let builder = TestAgent::builder().host(|host| host.no_extensions()).folder(sandbox.agent_dir());
    builder.purpose(Purpose::Listing).start().await
}

#[tokio::test]
async fn the_workspace_folder_is_the_working_folder() {
    let sandbox = Sandbox::new("served");
    let entry = json!({ "command": "x", "args": ["${workspaceFolder}/data"] });
    let agent = reading(&sandbox, &json!({ "servers": { "s": entry } })).await;
    let expected = format!("{}/data", agent.working_dir().display());
    assert_eq!(agent.catalog::<McpServer>().get("s").unwrap().args(), [expected]);
}

#[tokio::test]
async fn an_input_is_named_as_needing_a_value() {
    let sandbox = Sandbox::new("served");
    let entry = json!({ "command": "x", "env": { "TOKEN": "${input:pat}" } });
    let agent = reading(&sandbox, &json!({ "servers": { "s": entry } })).await;
    assert!(agent.catalog::<McpServer>().get("s").is_none());
    assert!(agent.warnings().join("\n").contains("`${input:pat}` needs a value"), "{:?}", agent.warnings());
}

#[tokio::test]
async fn an_address_is_found_under_other_clients_keys() {
    let url = "https://mcp.invalid/mcp";
    for file in [
        json!({ "mcpServers": { "s": { "serverUrl": url } } }),
        json!({ "mcpServers": { "s": { "httpUrl": url } } }),
        json!({ "mcp": { "inputs": [], "servers": { "s": { "url": url } } } }),
        json!({ "mcp": { "s": { "type": "remote", "url": url } } }),
    ] {
        let sandbox = Sandbox::new("served");
        let agent = reading(&sandbox, &file).await;
        assert_eq!(agent.catalog::<McpServer>().get("s").and_then(|server| server.url()), Some(url), "{file}");
    }
}

#[tokio::test]
async fn a_command_may_be_a_list() {
    let sandbox = Sandbox::new("served");
    let entry = json!({ "type": "local", "command": ["x", "-y"], "environment": { "TEAM": "{env:UNSET_NAME:-red}" } });
    let agent = reading(&sandbox, &json!({ "mcp": { "s": entry } })).await;
    let catalog = agent.catalog::<McpServer>();
    let server = catalog.get("s").unwrap();
    assert_eq!(server.command(), Some("x"));
    assert_eq!(server.args(), ["-y"]);
    assert_eq!(server.env(), [("TEAM".to_owned(), "red".to_owned())]);
}
