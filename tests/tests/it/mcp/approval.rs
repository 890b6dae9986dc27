//! Approval and questions, as the server puts them to a client.

use serde_json::{Value, json};

use super::wire::{Client, NEW, OLD, assert_error, text};
use crate::process::{Sandbox, eventually};

const KEY: &str = "a key that is thirty-two bytes long";

fn accept(content: Value) -> Value {
    json!({ "action": "accept", "content": content })
}

fn refusals() -> [Value; 4] {
    [accept(json!({ "ok": false })), accept(json!({})), json!({ "action": "decline" }), json!({ "action": "cancel" })]
}

/// Makes a call, answers the question that it brings, and gives the question and the result.
fn converse(client: &mut Client, tool: &str, args: Value, answer: Value) -> (String, Value) {
    let id = client.begin("tools/call", json!({ "name": tool, "arguments": args }));
    let question = client.next();
    assert_eq!(question["method"], "elicitation/create");
    client.send(json!({ "id": question["id"], "result": answer }));
    (question["params"].to_string(), client.answer_to(id)["result"].clone())
}

fn erase_again(client: &mut Client, name: &str, state: &Value, answer: &Value) -> Value {
    let arguments = json!({ "name": name });
    let call = json!({ "name": "erase", "arguments": arguments, "requestState": state, "inputResponses": { "approval": answer } });
    client.request("tools/call", call)
}

#[test]
fn an_older_client_is_asked_in_mid_call() {
    let sandbox = Sandbox::new("served");
    let mut client = Client::with_forms(&sandbox, OLD, &[]);
    let (question, result) = converse(&mut client, "erase", json!({ "name": "a.txt" }), accept(json!({ "ok": true })));
    assert!(question.contains("Erase b.txt") && !question.contains("a.txt"), "{question}");
    assert_eq!(text(&result), "erased b.txt");
    for refusal in refusals() {
        assert_error(&converse(&mut client, "erase", json!({ "name": "c" }), refusal).1, "said no");
    }
    assert_eq!(text(&converse(&mut client, "pick", json!({}), accept(json!({ "answer": "blue" }))).1), "blue");
}

#[test]
fn a_client_that_cannot_ask_is_told_how_to_allow_the_call() {
    let sandbox = Sandbox::new("served");
    for version in [OLD, NEW] {
        let erase = |args| Client::start(&sandbox, version, args).call("erase", json!({ "name": "c" }));
        assert_error(&erase(&[]), "add `--yes`");
        assert_eq!(text(&erase(&["--yes"])), "erased c");
    }
}

#[test]
fn a_newer_client_gets_a_sealed_question_that_any_replica_honours() {
    let sandbox = Sandbox::new("served").env("HELVE_MCP_KEY", KEY);
    let [mut first, mut second] = [(); 2].map(|()| Client::with_forms(&sandbox, NEW, &[]));
    assert_eq!(text(&first.call("pick", json!({}))), "nobody");
    let asked = first.call("erase", json!({ "name": "a.txt" }));
    assert_eq!(asked["resultType"], "input_required");
    assert!(asked["inputRequests"]["approval"]["params"]["message"].as_str().unwrap().contains("Erase b.txt"));
    let (state, yes) = (&asked["requestState"], accept(json!({ "ok": true })));

    assert_eq!(text(&erase_again(&mut second, "a.txt", state, &yes)["result"]), "erased b.txt");
    for refusal in refusals() {
        assert_error(&erase_again(&mut second, "a.txt", state, &refusal)["result"], "said no");
    }
    assert_eq!(erase_again(&mut second, "other.txt", state, &yes)["result"]["resultType"], "input_required");
    let altered = json!(format!("{}A", state.as_str().unwrap()));
    assert_eq!(erase_again(&mut second, "a.txt", &altered, &yes)["error"]["code"], -32602);
    let unsealed = json!({ "name": "erase", "arguments": { "name": "c" }, "inputResponses": { "approval": yes } });
    assert_eq!(second.result("tools/call", unsealed)["resultType"], "input_required");

    let keyless = Sandbox::new("served");
    assert_eq!(erase_again(&mut Client::with_forms(&keyless, NEW, &[]), "a.txt", state, &yes)["error"]["code"], -32602);
    keyless.env("HELVE_MCP_KEY", "short").run(&["mcp"]).fails(2, "32 bytes");
}

#[test]
fn a_sealed_question_expires() {
    let sandbox = Sandbox::new("served");
    sandbox.configure("agent.json", json!({ "limits": { "approval_time": "1s" } }));
    let mut client = Client::with_forms(&sandbox, NEW, &[]);
    let state = client.call("erase", json!({ "name": "c" }))["requestState"].clone();
    assert!(state.is_string());
    let no = json!({ "action": "decline" });
    assert!(eventually(|| erase_again(&mut client, "c", &state, &no)["error"].to_string().contains("expired")));
}
