//! Calls without a progress token, which the stdio transport takes to the handler itself.

use serde_json::{Value, json};

use super::wire::{Client, NEW, OLD, assert_error, text};
use crate::process::{Sandbox, eventually};

/// A client whose first request is behind it, as that one settles the protocol version.
fn settled(sandbox: &Sandbox, version: &'static str) -> Client {
    let mut client = Client::start(sandbox, version, &[]);
    client.tools();
    client
}

fn hanging(client: &mut Client) -> String {
    text(&client.call("hanging", json!({}))).to_owned()
}

#[test]
fn an_answer_is_the_same_with_and_without_a_progress_token() {
    let calls = [
        ("sum", json!({ "a": 1, "b": 2 })),
        ("sum", json!({ "a": "1", "b": 2.0 })),
        ("sum", json!({ "a": 1, "c": 2 })),
        ("point", json!({ "x": 2 })),
        ("media", json!({})),
        ("erase", json!({ "name": "a.txt" })),
        ("explode", json!({})),
        ("summ", json!({})),
    ];
    for version in [OLD, NEW] {
        let sandbox = Sandbox::new("served");
        let mut client = settled(&sandbox, version);
        for (name, arguments) in &calls {
            let followed = json!({ "name": name, "arguments": arguments, "_meta": { "progressToken": 1 } });
            assert_eq!(client.call(name, arguments.clone()), client.result("tools/call", followed), "{name}");
        }
    }
}

#[test]
fn a_call_that_lacks_its_versions_metadata_is_refused() {
    let sandbox = Sandbox::new("served");
    let mut client = settled(&sandbox, NEW);
    client.send(json!({ "id": 70, "method": "tools/call", "params": { "name": "hanging" } }));
    assert_eq!(client.answer_to(70)["error"]["code"], -32602);
}

#[test]
fn null_arguments_are_none() {
    let sandbox = Sandbox::new("served");
    assert_eq!(text(&settled(&sandbox, OLD).call("hanging", Value::Null)), "0");
}

#[test]
fn arguments_that_are_no_object_are_a_protocol_error() {
    let sandbox = Sandbox::new("served");
    let answer = settled(&sandbox, OLD).request("tools/call", json!({ "name": "sum", "arguments": [1, 2] }));
    assert_eq!(answer["error"]["code"], -32602);
}

#[test]
fn spaces_do_not_count_against_the_limit_on_arguments() {
    let sandbox = Sandbox::new("served");
    sandbox.configure("agent.json", json!({ "limits": { "argument_bytes": 100 } }));
    let mut client = settled(&sandbox, OLD);
    let arguments = format!(r#"{{"a":1,{}"b":2}}"#, " ".repeat(200));
    client.write(format!(
        r#"{{"jsonrpc":"2.0","id":70,"method":"tools/call","params":{{"name":"sum","arguments":{arguments}}}}}"#
    ));
    assert_eq!(text(&client.answer_to(70)["result"]), "3");
    assert_error(&client.call("erase", json!({ "name": "x".repeat(200) })), "limits.argument_bytes");
}

#[test]
fn a_cancelled_call_is_stopped_and_never_answered() {
    let sandbox = Sandbox::new("served");
    let mut client = settled(&sandbox, OLD);
    let id = client.begin("tools/call", json!({ "name": "hang" }));
    assert!(eventually(|| hanging(&mut client) == "1"));
    client.send(json!({ "method": "notifications/cancelled", "params": { "requestId": id } }));
    assert!(eventually(|| hanging(&mut client) == "0"));
    assert_eq!(client.heard, [] as [Value; 0]);
}

#[test]
fn an_id_that_is_under_way_is_refused() {
    let sandbox = Sandbox::new("served");
    let mut client = settled(&sandbox, OLD);
    let id = client.begin("tools/call", json!({ "name": "hang" }));
    client.send(json!({ "id": id, "method": "ping" }));
    assert!(client.answer_to(id)["error"]["message"].as_str().unwrap().contains("still under way"));
}

#[test]
fn calls_beyond_the_limit_run_in_turn() {
    let sandbox = Sandbox::new("served");
    sandbox.configure("agent.json", json!({ "limits": { "calls_in_flight": 1 } }));
    let mut client = settled(&sandbox, OLD);
    client.begin("tools/call", json!({ "name": "await_file", "arguments": { "name": "go" } }));
    let second = client.begin("tools/call", json!({ "name": "sum", "arguments": { "a": 1, "b": 2 } }));
    assert!(eventually(|| sandbox.working_dir().join("started.log").exists()));
    sandbox.write("go", "");
    assert_eq!(text(&client.next()["result"]), "found");
    assert_eq!(client.next()["id"], second);
}
