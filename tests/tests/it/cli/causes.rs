//! What goes wrong elsewhere is named where the operator meets it.

use serde_json::json;

use crate::process::Sandbox;

#[test]
fn a_repeated_flag_gives_what_the_list_would() {
    let sandbox = Sandbox::new("mirror");
    assert_eq!(sandbox.run(&["call", "mirror", "--items", "10", "--items", "x"]).json(), json!([10, "x"]));
    assert_eq!(
        sandbox.run(&["call", "mirror_raw", "--items", "10", "--items", "x"]).json(),
        json!({"items": [10, "x"]})
    );
}

#[test]
fn a_server_that_is_skipped_or_fails_is_a_fault_and_the_reason_for_its_missing_tools() {
    let sandbox = Sandbox::new("mirror");
    sandbox.configure("mcp.json", json!({"mcpServers": {"x": {"comand": "anything"}}}));
    sandbox.run(&["check"]).fails(1, "1 fault");
    sandbox.configure("mcp.json", json!({"mcpServers": {"x": {"command": "no-such-program-anywhere"}}}));
    sandbox.run(&["call", "mcp__x__any"]).fails(1, "as the MCP server `x` failed");
}

#[test]
fn an_unknown_profile_is_reported_and_the_context_counts_the_instructions() {
    let sandbox = Sandbox::new("mirror");
    sandbox.configure("agent.json", json!({"profile": "nope", "instructions": "word".repeat(5000)}));
    assert!(sandbox.run(&["check"]).ok().contains("no profile `nope`"));
    let ended = sandbox.run_with_input(&["chat"], "/context\n");
    let row = ended.ok().lines().find(|line| line.starts_with("System prompt")).unwrap().to_owned();
    assert!(row.contains("about 50"), "{row}");
}
