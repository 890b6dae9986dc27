//! The server over stdio.

use std::io::{BufRead, BufReader, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::wire::{Client, NEW, OLD, assert_error, meta, text};
use crate::process::{Sandbox, eventually};

fn served() -> Sandbox {
    Sandbox::new("served")
}

fn in_both_versions(test: impl Fn(Client)) {
    for version in [OLD, NEW] {
        let sandbox = served();
        test(Client::start(&sandbox, version, &[]));
    }
}

fn limited(limits: Value) -> Sandbox {
    let sandbox = served();
    sandbox.configure("agent.json", json!({ "limits": limits }));
    sandbox
}

#[test]
fn tools_carry_titles_hints_schemas_and_every_kind_of_content() {
    in_both_versions(|mut client| {
        assert!(client.greeting["instructions"].as_str().unwrap().contains("Prefer `sum`"));
        assert!(client.greeting.to_string().contains(r#""name":"fixture","version":"0.1.0""#), "{}", client.greeting);
        let tools = client.result("tools/list", json!({}))["tools"].clone();
        let tool = |name| tools.as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap();
        assert_eq!((&tool("sum")["title"], &tool("sum")["annotations"]["readOnlyHint"]), (&json!("Sum"), &json!(true)));
        assert_eq!(tool("erase")["annotations"], json!({ "readOnlyHint": false, "destructiveHint": true }));
        assert_eq!(tool("point")["outputSchema"]["required"], json!(["x", "y"]));
        assert_eq!(text(&client.call("sum", json!({ "a": "2", "b": 3 }))), "5");
        assert_eq!(client.call("point", json!({ "x": 2 }))["structuredContent"], json!({ "x": 2, "y": -2 }));
        let content = json!([
            { "type": "text", "text": "text" },
            { "type": "image", "data": "AQ==", "mimeType": "image/png" },
            { "type": "audio", "data": "Ag==", "mimeType": "audio/wav" },
            { "type": "resource", "resource": { "uri": "t://text", "mimeType": "text/csv", "text": "a,b" } },
            { "type": "resource", "resource": { "uri": "t://blob", "mimeType": "font/ttf", "blob": "Aw==" } },
            { "type": "resource_link", "uri": "t://link", "name": "link" },
        ]);
        assert_eq!(client.call("media", json!({}))["content"], content);
        assert_error(&client.call("summ", json!({})), "`sum`");
        client.finish();
    });
}

#[test]
fn hidden_tools_are_neither_listed_nor_run_until_included() {
    let sandbox = served();
    sandbox.write("a.txt", "contents");
    let mock = json!({ "command": env!("CARGO_BIN_EXE_fixture"), "args": ["mcp-mock"], "trustHints": true });
    sandbox.configure("mcp.json", json!({ "mcpServers": { "mock": mock } }));
    let mut client = Client::start(&sandbox, NEW, &[]);
    for hidden in ["unoffered", "shut", "read", "mcp__mock__echo"] {
        assert!(!client.tools().contains(&hidden.into()), "{hidden}");
        assert_error(&client.call(hidden, json!({})), if hidden == "shut" { "Sunday" } else { "no tool" });
    }
    client.finish();
    assert!(!sandbox.working_dir().join("mock.log").exists(), "a server was started for nothing");

    let mut client = Client::start(&sandbox, NEW, &["--include", "read", "--include", "mcp__mock__e*"]);
    assert!(text(&client.call("read", json!({ "path": "a.txt" }))).contains("contents"));
    assert_eq!(text(&client.call("mcp__mock__echo", json!({ "a": 1 }))), r#"{"a":1}"#);
    assert_error(&client.call("mcp__mock__die", json!({})), "no tool");
    client.finish();
}

#[cfg(unix)]
#[test]
fn prints_and_children_leave_the_protocol_alone() {
    in_both_versions(|mut client| {
        assert_eq!(text(&client.call("noisy", json!({}))), "0");
        assert_eq!(text(&client.call("sum", json!({ "a": 1, "b": 1 }))), "2");
        let stderr = client.finish().stderr;
        for line in ["printed while starting", "printed by a tool", "printed by a child"] {
            assert!(stderr.contains(line), "{stderr}");
        }
    });
}

#[test]
fn a_panic_a_hang_and_a_cancellation_each_end_one_call() {
    in_both_versions(|mut client| {
        assert_error(&client.call("explode", json!({})), "on purpose");
        let id = client.begin("tools/call", json!({ "name": "hang", "_meta": { "progressToken": 1 } }));
        client.until(|message| message["params"]["message"] == "hanging");
        assert_eq!(text(&client.call("hanging", json!({}))), "1");
        client.send(json!({ "method": "notifications/cancelled", "params": { "requestId": id } }));
        assert!(eventually(|| text(&client.call("hanging", json!({}))) == "0"));
        assert_eq!(client.heard, [] as [Value; 0], "a cancelled call isn't answered");
    });
    let sandbox = limited(json!({ "call_time": "200ms" }));
    let mut client = Client::start(&sandbox, NEW, &[]);
    assert_error(&client.call("hang", json!({})), "200ms");
    assert!(eventually(|| client.call("hanging", json!({}))["content"][0]["text"] == "0"));
}

#[test]
fn progress_rises_and_comes_before_the_result() {
    in_both_versions(|mut client| {
        client.call("steps", json!({}));
        assert!(client.heard.is_empty());
        client.result("tools/call", json!({ "name": "steps", "_meta": { "progressToken": "t" } }));
        let done: Vec<f64> = client.heard.iter().map(|news| news["params"]["progress"].as_f64().unwrap()).collect();
        assert!(done.len() == 4 && done[3] == 3.0 && done.is_sorted_by(|a, b| a < b), "{done:?}");
        assert_eq!(client.heard[1]["params"]["message"], "thinking");
    });
}

#[test]
fn a_change_to_the_list_is_announced() {
    for version in [OLD, NEW] {
        let sandbox = served();
        let mut client = Client::start(&sandbox, version, &[]);
        if version == NEW {
            client.begin("subscriptions/listen", json!({ "notifications": { "toolsListChanged": true } }));
            assert_eq!(client.next()["method"], "notifications/subscriptions/acknowledged");
        }
        client.call("grow", json!({}));
        client.until(|message| message["method"] == "notifications/tools/list_changed");
        assert!(client.tools().contains(&"grown".into()));
        assert_eq!(text(&client.call("grown", json!({}))), "grown");
        client.finish();
    }
}

#[test]
fn skills_and_chosen_tools_are_prompts_and_resources() {
    let sandbox = served();
    let mut client = Client::start(&sandbox, NEW, &["--prompt", "sum", "--resource", "sum://{a}/and/{b}=sum"]);
    let mut prompt = |name, args| client.request("prompts/get", json!({ "name": name, "arguments": args }));
    assert_eq!(prompt("tidy", json!({}))["result"]["messages"][0]["content"]["text"], "Rotate, then trim.");
    assert_eq!(prompt("sum", json!({ "a": "1", "b": "2" }))["result"]["messages"][0]["content"]["text"], "3");
    assert_eq!(prompt("sum", json!({ "a": "1" }))["error"]["code"], -32602);
    assert_eq!(prompt("point", json!({ "x": "1" }))["error"]["code"], -32602);
    let mut read = |uri| client.request("resources/read", json!({ "uri": uri }));
    assert!(read("skill://tidy/SKILL.md")["result"]["contents"][0]["text"].as_str().unwrap().starts_with("---\nname"));
    assert_eq!(read("sum://%34/and/5")["result"]["contents"][0]["text"], "9");
    for wrong in ["sum://4/and/", "sum://4/and/5/6", "sum://4/or/5", "file:///a.txt"] {
        assert_eq!(read(wrong)["error"]["data"]["uri"], wrong);
    }
    sandbox.run(&["mcp", "--prompt", "erase"]).fails(2, "isn't read-only");
    sandbox.run(&["mcp", "--resource", "sum://{c}=sum"]).fails(2, "no parameter of `sum`");
}

#[test]
fn started_in_the_root_it_uses_the_users_folder_and_says_what_is_missing() {
    let sandbox = Sandbox::new("served,served-vault");
    let start = || Client::of(sandbox.command(&["mcp"]).current_dir("/"), OLD, json!({}));
    let client = start();
    let instructions = client.greeting["instructions"].to_string();
    for told in [instructions, client.finish().stderr] {
        assert!(told.contains("served-vault") && told.contains("vault_key"), "{told}");
    }
    sandbox.configure("config/ext/served-vault/secrets.json", json!({ "vault_key": "a good key" }));
    assert!(!start().greeting.to_string().contains("served-vault"));
}

#[test]
fn bad_messages_get_an_error_or_a_log_line() {
    let sandbox = limited(json!({ "message_bytes": 4096 }));
    let mut client = Client::start(&sandbox, OLD, &[]);
    let (long, deep) = ("x".repeat(10_000), "[".repeat(300) + &"]".repeat(300));
    for (id, code, line) in [
        (101, -32700, r#"{"jsonrpc":"2.0","id":101,"method":"tools/call","params":{"na"#.to_owned()),
        (102, -32600, r#"{"id":102,"method":"ping"}"#.into()),
        (103, -32602, r#"{"jsonrpc":"2.0","id":103,"method":"tools/call","params":{"name":5}}"#.into()),
        (104, -32601, r#"{"jsonrpc":"2.0","id":104,"method":"dance"}"#.into()),
        (105, -32600, format!(r#"{{"jsonrpc":"2.0","id":105,"method":"ping","params":{{"a":"{long}"}}}}"#)),
        (106, -32600, format!(r#"{{"method":"ping","params":{{"a":"{long}"}},"jsonrpc":"2.0","id":106}}"#)),
        (107, -32700, format!(r#"{{"jsonrpc":"2.0","id":107,"method":"ping","params":{{"a":{deep}}}}}"#)),
    ] {
        client.write(line);
        let answer = client.next();
        assert_eq!((&answer["id"], &answer["error"]["code"]), (&json!(id), &json!(code)), "{answer}");
    }
    for unanswerable in
        [&b"hello"[..], b"\xff\xfe", b"[]", b"", long.as_bytes(), br#"{"jsonrpc":"2.0","id":9,"result":{}}"#]
    {
        client.write(unanswerable);
    }
    client.write("\u{feff}{\"jsonrpc\":\"2.0\",\"id\":\"last\",\"method\":\"ping\"}\r");
    assert_eq!(client.next(), json!({ "jsonrpc": "2.0", "id": "last", "result": {} }));
    let stderr = client.finish().stderr;
    assert!(stderr.matches("ignored").count() == 5 && stderr.contains("limits.message_bytes"), "{stderr}");
}

#[test]
fn mangled_requests_never_stop_the_server() {
    let sandbox = served();
    let mut command = sandbox.command(&["mcp"]);
    let mut client = Client::of(command.stderr(std::process::Stdio::null()), OLD, json!({}));
    let whole =
        br#"{"jsonrpc":"2.0","id":"m","method":"tools/call","params":{"name":"sum","arguments":{"a":1,"b":2}}}"#;
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..2000 {
        let (mut line, at) = (whole.to_vec(), random.usize(..whole.len()));
        match random.u8(..3) {
            0 => line.truncate(at),
            1 => line[at] = random.u8(..),
            _ => drop(line.drain(at..random.usize(at..whole.len()))),
        }
        client.write(line);
    }
    assert_eq!(text(&client.call("sum", json!({ "a": 20, "b": 22 }))), "42");
}

#[test]
fn calls_beyond_the_limit_wait_and_can_be_cancelled() {
    let sandbox = limited(json!({ "calls_in_flight": 2 }));
    let mut client = Client::start(&sandbox, NEW, &[]);
    let hangs: Vec<u64> = (0..5)
        .map(|token| client.begin("tools/call", json!({ "name": "hang", "_meta": { "progressToken": token } })))
        .collect();
    for token in 0..2 {
        client.until(|message| message["params"]["progressToken"] == token);
    }
    let sum = client.begin("tools/call", json!({ "name": "sum", "arguments": { "a": 1, "b": 2 } }));
    for id in hangs.iter().rev().take(4) {
        client.send(json!({ "method": "notifications/cancelled", "params": { "requestId": id } }));
    }
    assert_eq!(text(&client.answer_to(sum)["result"]), "3");
    assert_eq!(client.heard, [] as [Value; 0], "a call that waited was started");
}

#[test]
fn a_client_that_does_not_read_is_made_to_wait_and_loses_nothing() {
    const CALLS: usize = 6000;
    let sandbox = served();
    let mut server = sandbox.start(&["mcp"]);
    let (mut input, output) = (server.child().stdin.take().unwrap(), server.child().stdout.take().unwrap());
    let sent = Arc::new(AtomicUsize::new(0));
    let counter = sent.clone();
    std::thread::spawn(move || {
        let params = json!({ "name": "media", "_meta": meta(&json!({})) });
        for id in 0..CALLS {
            // Each answer repeats its id, which makes both directions fill up soon.
            let id = format!("\"{id:0>1000}\"");
            let line = format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"method\":\"tools/call\",\"params\":{params}}}\n");
            input.write_all(line.as_bytes()).unwrap();
            counter.fetch_add(1, Ordering::Relaxed);
        }
    });
    // A server that read without limit could pause too, but a bounded one can never get further.
    let mut before = 0;
    assert!(eventually(|| {
        std::thread::sleep(std::time::Duration::from_millis(500));
        let now = sent.load(Ordering::Relaxed);
        now > 500 && std::mem::replace(&mut before, now) == now
    }));
    assert!(before < CALLS * 2 / 3, "{before} requests were taken in");
    assert_eq!(
        BufReader::new(output).lines().filter(|line| line.as_ref().unwrap().contains("t://link")).count(),
        CALLS
    );
    server.finish().ok();
}

#[test]
fn modes_apply() {
    let sandbox = served();
    let mut client = Client::start(&sandbox, NEW, &["--mode", "plan", "--yes"]);
    assert_error(&client.call("grow", json!({})), "plan mode");
    assert_eq!(text(&client.call("sum", json!({ "a": 1, "b": 2 }))), "3");
}

#[test]
fn the_printed_entry_starts_the_same_server_from_anywhere() {
    let sandbox = served();
    sandbox.write("mine/agent.json", json!({ "mode": "plan" }));
    let printed = sandbox.run(&["--agent", "mine", "mcp", "--print-config"]).json();
    let entry = &printed["mcpServers"]["fixture"];
    assert_eq!(entry["command"], env!("CARGO_BIN_EXE_fixture"));
    let args: Vec<&str> = entry["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
    let mut client = Client::of(sandbox.command(&args).current_dir("/"), OLD, json!({}));
    assert_error(&client.call("grow", json!({})), "plan mode");

    let sandbox = sandbox.env("HELVE_MCP_TOKEN", "0123456789abcdef");
    let headers = json!({ "Authorization": "Bearer ${HELVE_MCP_TOKEN}" });
    assert_eq!(
        sandbox.run(&["mcp", "--http", "8080", "--print-config"]).json()["mcpServers"]["fixture"],
        json!({ "type": "http", "url": "http://127.0.0.1:8080/mcp", "headers": headers }),
    );
}

#[tokio::test]
async fn a_host_can_serve_on_a_task_of_its_own() {
    use helve_runtime::mcp::{Http, Server, Streams};

    let agent = helve_runtime::testing::TestAgent::builder().host(|host| host.no_extensions()).start().await;
    let server = || Server::new(helve_runtime::Agent::clone(&agent), "test", "1");
    let streams = Streams::new(std::io::empty(), std::io::sink());
    tokio::spawn(server().serve(streams, std::future::pending())).await.unwrap().unwrap();
    let http = Http::bind(([127, 0, 0, 1], 0).into(), None).unwrap();
    tokio::spawn(server().serve_http(http, async {})).await.unwrap().unwrap();
}
