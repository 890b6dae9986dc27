//! A real server beside clients that are slow, leave early or don't read.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::http::Site;
use super::wire::{Client, NEW, OLD, meta, text};
use crate::process::{Sandbox, eventually};

fn calls(tool: &str, args: &Value, count: u32) -> String {
    let params = json!({"name": tool, "arguments": args, "_meta": meta(&json!({}))});
    let discover =
        json!({"jsonrpc": "2.0", "id": "hello", "method": "server/discover", "params": {"_meta": params["_meta"]}});
    let call = |id| json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params});
    [discover].into_iter().chain((0..count).map(call)).map(|message| format!("{message}\n")).collect()
}

#[test]
fn the_end_of_input_ends_a_server_that_has_more_calls_than_it_works_on() {
    let sandbox = Sandbox::new("served");
    sandbox.configure("agent.json", json!({"limits": {"call_time": "1h"}}));
    let ended = sandbox.run_with_input(&["mcp"], calls("hang", &json!({}), 300));
    let refused =
        ended.json_lines().into_iter().filter(|answer| answer["error"].to_string().contains("has done nothing"));
    assert!(refused.count() >= 300 - 256, "{ended:?}");
}

#[test]
fn large_answers_that_nobody_reads_stop_further_calls() {
    let sandbox = Sandbox::new("served");
    let mut server = sandbox.start(&["mcp"]);
    let mut input = server.child().stdin.take().unwrap();
    input.write_all(calls("bulk", &json!({"bytes": 4_000_000}), 300).as_bytes()).unwrap();
    let started = || std::fs::read_to_string(sandbox.working_dir().join("bulk.log")).unwrap_or_default().len();
    // Once a first answer has begun to arrive, the outbox is full, and nothing is taken up until it is read.
    server.child().stdout.as_mut().unwrap().read_exact(&mut [0; 10_000]).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(500));
    assert!((1..256).contains(&started()), "{} calls were started", started());
}

#[test]
fn as_many_slow_calls_as_the_limit_allows_come_to_run_at_once() {
    let sandbox = Sandbox::new("served");
    let mut client = Client::start(&sandbox, NEW, &[]);
    for _ in 0..255 {
        client.begin("tools/call", json!({"name": "hang"}));
    }
    assert!(eventually(|| text(&client.call("hanging", json!({}))) == "255"));
}

#[test]
fn null_arguments_are_none_over_stdio() {
    let sandbox = Sandbox::new("served");
    for version in [OLD, NEW] {
        let mut client = Client::start(&sandbox, version, &[]);
        assert_eq!(text(&client.call("hanging", Value::Null)), "0");
        assert_eq!(text(&client.result("tools/call", json!({"name": "hanging", "arguments": null, "more": 1}))), "0");
    }
}

#[test]
fn a_server_that_is_started_beside_an_untrusted_folder_serves_without_it() {
    let sandbox = Sandbox::new("served");
    sandbox.write(".helve/capabilities.json", json!({"extensions": {"served": {"exclude": ["sum"]}}}));
    sandbox.write(".helve/mcp.json", json!({"mcpServers": {"x": {"command": "touch", "args": ["ran"]}}}));
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_fixture"));
    let usual = sandbox.command(&[]);
    command.envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?)))).current_dir(sandbox.working_dir());
    let piped = std::process::Stdio::piped;
    let mut client = Client::of(
        command.args(["mcp", "--include", "*"]).stdin(piped()).stdout(piped()).stderr(piped()),
        NEW,
        json!({}),
    );
    assert!(client.tools().contains(&"sum".to_owned()));
    assert!(client.finish().stderr.contains("is not trusted, or has changed since it was, so it is left out"));
    assert!(!sandbox.working_dir().join("ran").exists());
}

fn half_sent(site: &Site, start: &str) -> TcpStream {
    let mut stream = TcpStream::connect(&site.address).unwrap();
    stream.write_all(start.as_bytes()).unwrap();
    stream
}

const HALVES: [&str; 3] =
    ["", "POST /mcp HTTP/1.1\r\nHo", "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{"];

#[cfg(unix)]
#[test]
fn a_signal_beside_half_sent_requests_ends_the_server_in_good_order() {
    let sandbox = Sandbox::new("served");
    sandbox.configure("agent.json", json!({"limits": {"call_time": "1h", "request_time": "1h"}}));
    let mut site = Site::start(&sandbox, &[]);
    let _streams = HALVES.map(|start| half_sent(&site, start));
    assert!(site.request("tools/list", json!({})).starts_with("HTTP/1.1 200"));
    site.process.signal(nix::sys::signal::Signal::SIGTERM);
    site.process.finish().ok();
}

#[test]
fn a_request_that_never_ends_loses_its_connection() {
    let sandbox = Sandbox::new("served");
    sandbox.configure("agent.json", json!({"limits": {"request_time": "100ms"}}));
    let site = Site::start(&sandbox, &[]);
    for start in HALVES {
        let mut response = String::new();
        half_sent(&site, start).read_to_string(&mut response).unwrap();
        assert!(response.is_empty() || response.starts_with("HTTP/1.1 408"), "{response}");
    }
}

#[test]
fn a_connection_beyond_the_limit_is_turned_away_until_one_closes() {
    let sandbox = Sandbox::new("served");
    sandbox.configure("agent.json", json!({"limits": {"connections": 2, "request_time": "1h"}}));
    let site = Site::start(&sandbox, &[]);
    let held = [half_sent(&site, ""), half_sent(&site, "")];
    let first_line = |request: &str| {
        let mut response = String::new();
        let _ = half_sent(&site, request).read_to_string(&mut response);
        response.lines().next().unwrap_or_default().to_owned()
    };
    assert_eq!(first_line(""), "HTTP/1.1 503 Service Unavailable");
    drop(held);
    assert!(eventually(
        || first_line("GET /health HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n") == "HTTP/1.1 200 OK"
    ));
}
