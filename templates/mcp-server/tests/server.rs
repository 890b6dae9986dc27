//! Starts the server as a client would, and calls its tool over stdio.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

const SERVER: &str = env!("CARGO_BIN_EXE_{{ project-name }}");

/// The result of one call.
fn call(tool: &str, arguments: Value) -> Value {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params = json!({ "name": tool, "arguments": arguments, "_meta": meta });
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });

    let mut command = Command::new(SERVER);
    command.args(["--agent", env!("CARGO_TARGET_TMPDIR")]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = command.spawn().unwrap();
    writeln!(server.stdin.take().unwrap(), "{request}").unwrap();
    let output = server.wait_with_output().unwrap();
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
    answer["result"].clone()
}

#[test]
fn adds() {
    let result = call("add", json!({ "a": 2, "b": 3 }));
    assert_eq!(result["content"][0]["text"], "5");
}

#[test]
fn refuses_a_sum_that_is_too_large() {
    let result = call("add", json!({ "a": i64::MAX, "b": 1 }));
    assert_eq!(result["isError"], true);
}
