//! `async` tools that block their threads, in servers with fewer workers than such calls.

use serde_json::json;

use super::wire::{Client, OLD, assert_error, text};
use crate::process::{Sandbox, eventually};

/// An agent's `mcp`, `helve_mcp::main_with`, and the builder's `stdio`.
fn on_each_server(test: impl Fn(&Sandbox, Client)) {
    for program in [None, Some("main_with"), Some("stdio")] {
        let mut sandbox = Sandbox::new("ledger,stubborn").env("TOKIO_WORKER_THREADS", "2");
        if let Some(program) = program {
            sandbox = sandbox.env("FIXTURE_PROGRAM", program);
        }
        test(&sandbox, Client::start(&sandbox, OLD, &[]));
    }
}

fn block_three(sandbox: &Sandbox, client: &mut Client) {
    for _ in 0..3 {
        client.begin("tools/call", json!({ "name": "block" }));
    }
    assert!(eventually(|| sandbox.ledger().len() == 3));
}

#[test]
fn ping_is_answered() {
    on_each_server(|sandbox, mut client| {
        block_three(sandbox, &mut client);
        assert_eq!(client.result("ping", json!({})), json!({}));
    });
}

#[test]
fn other_tools_run() {
    on_each_server(|sandbox, mut client| {
        block_three(sandbox, &mut client);
        assert_eq!(text(&client.call("sum", json!({ "a": 1, "b": 2 }))), "3");
    });
}

#[test]
fn each_times_out() {
    on_each_server(|sandbox, mut client| {
        block_three(sandbox, &mut client);
        let ids = [(); 2].map(|()| client.begin("tools/call", json!({ "name": "block_briefly" })));
        for id in ids {
            assert_error(&client.answer_to(id)["result"], "200ms");
        }
    });
}

#[test]
fn calls_of_one_tool_that_arrive_together_all_start() {
    const CALLS: usize = 40;
    on_each_server(|sandbox, mut client| {
        let call = |id| json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": { "name": "block" } });
        client.write((0..CALLS).map(|id| call(id).to_string()).collect::<Vec<_>>().join("\n"));
        assert!(eventually(|| sandbox.ledger().len() == CALLS));
    });
}
