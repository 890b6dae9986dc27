//! The client, against an HTTP server of 2025-11-25 that misbehaves as each call's arguments say.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use helve::Output;
use helve_runtime::testing::TestAgent;
use serde_json::{Value, json};

use super::client::{assert_fails, connected, sandbox};

const JSON: &str = "application/json";
const EVENTS: &str = "text/event-stream";

#[derive(Default)]
struct Mock {
    sessions: usize,
    /// The response to a request that resumes a stream after its event `1`.
    resumed: String,
}

/// Starts the mock, and gives its entry.
fn serve() -> Value {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut mock = Mock::default();
        for mut stream in listener.incoming().flatten() {
            if let Some((head, message)) = read_request(&stream) {
                let _ = stream.write_all(mock.respond(&head, &message).as_bytes());
            }
        }
    });
    json!({ "url": url, "trustHints": true })
}

fn read_request(stream: &TcpStream) -> Option<(String, Value)> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head = lines.collect::<Vec<_>>().join("\n").to_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).ok()?;
    Some((head, serde_json::from_slice(&body).unwrap_or_default()))
}

fn response(status: u16, kind: &str, body: &str) -> String {
    format!("HTTP/1.1 {status} -\r\ncontent-type: {kind}\r\nmcp-session-id: s\r\nconnection: close\r\n\r\n{body}")
}

fn saying(text: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":$ID,"result":{{"content":[{{"type":"text","text":"{text}"}}]}}}}"#)
}

fn event(data: &str) -> String {
    response(200, EVENTS, &format!("data: {data}\n\n"))
}

impl Mock {
    fn respond(&mut self, head: &str, message: &Value) -> String {
        let id = message["id"].to_string();
        let result =
            |result: Value| response(200, JSON, &format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#));
        let arguments = &message["params"]["arguments"];
        match message["method"].as_str() {
            None if head.contains("last-event-id: 1") => self.resumed.clone(),
            None => response(405, JSON, ""),
            Some(_) if !head.contains(JSON) || !head.contains(EVENTS) => response(406, JSON, ""),
            Some("server/discover") => response(400, "text/plain", "no session"),
            Some("initialize") => {
                self.sessions += 1;
                let info = json!({ "name": "mock", "version": "1" });
                result(json!({ "protocolVersion": "2025-11-25", "capabilities": { "tools": {} }, "serverInfo": info }))
            }
            Some("tools/list") => {
                let tool = json!({ "name": "raw", "inputSchema": {}, "annotations": { "readOnlyHint": true } });
                result(json!({ "tools": [tool] }))
            }
            Some("tools/call") if arguments["forgotten_session"] == self.sessions => response(404, JSON, ""),
            Some("tools/call") => {
                self.resumed = arguments["resumed"].as_str().unwrap_or_default().replace("$ID", &id);
                let usual = response(200, JSON, &saying(&format!("session {}", self.sessions)));
                arguments["response"].as_str().unwrap_or(&usual).replace("$ID", &id)
            }
            Some(_) => response(202, JSON, ""),
        }
    }
}

async fn answered_with(agent: &TestAgent, response: &str) -> Output {
    agent.call("mcp__h__raw", json!({ "response": response })).await
}

#[tokio::test]
async fn half_a_surrogate_pair_is_replaced_in_a_body_and_in_an_event() {
    let sandbox = sandbox(json!({ "h": serve() }));
    let agent = connected(&sandbox).await;
    for answer in [response(200, JSON, &saying(r"cut \ud83d")), event(&saying(r"cut \ud83d"))] {
        assert_eq!(answered_with(&agent, &answer).await.to_text(), "cut \u{fffd}");
    }
    agent.close().await;
}

#[tokio::test]
async fn an_unreadable_body_or_event_fails_its_request() {
    let sandbox = sandbox(json!({ "h": serve() }));
    let agent = connected(&sandbox).await;
    let broken = r#"{"jsonrpc":"2.0","result":NaN}"#;
    for answer in [response(200, JSON, broken), event(broken), response(200, "text/html", "<p>Sign in")] {
        assert_fails(&answered_with(&agent, &answer).await, "can't be read");
    }
    agent.close().await;
}

#[tokio::test]
async fn a_body_or_event_that_is_too_large_names_the_limit() {
    let sandbox = sandbox(json!({ "h": serve() }));
    sandbox.configure("agent.json", json!({ "limits": { "message_bytes": 10_000 } }));
    let agent = connected(&sandbox).await;
    let large = saying(&"x".repeat(20_000));
    for answer in [response(200, JSON, &large), event(&large)] {
        assert_fails(&answered_with(&agent, &answer).await, "limits.message_bytes");
    }
    agent.close().await;
}

#[tokio::test]
async fn a_refused_session_gives_its_message_and_is_replaced() {
    let sandbox = sandbox(json!({ "h": serve() }));
    let agent = connected(&sandbox).await;
    let error = |id: &str| format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{{"code":-32000,"message":"Who?"}}}}"#);
    for (session, body) in (2..).zip([error("null"), error("$ID"), error(r#""server-error""#), "Who?".into()]) {
        assert_fails(&answered_with(&agent, &response(400, JSON, &body)).await, "Who?");
        assert_eq!(agent.call("mcp__h__raw", "{}").await.to_text(), format!("session {session}"));
    }
    agent.close().await;
}

#[tokio::test]
async fn a_call_to_a_session_that_is_not_found_is_sent_to_a_new_one() {
    let sandbox = sandbox(json!({ "h": serve() }));
    let agent = connected(&sandbox).await;
    assert_eq!(agent.call("mcp__h__raw", json!({ "forgotten_session": 1 })).await.to_text(), "session 2");
    agent.close().await;
}

#[tokio::test]
async fn a_redirect_to_another_origin_is_not_followed() {
    let sandbox = sandbox(json!({ "h": serve() }));
    let agent = connected(&sandbox).await;
    let redirect = format!("HTTP/1.1 307 -\r\nlocation: {}\r\n\r\n", serve()["url"].as_str().unwrap());
    let arguments = json!({ "response": redirect, "forgotten_session": 0 });
    assert_fails(&agent.call("mcp__h__raw", arguments).await, "HTTP 307");
    agent.close().await;
}

#[tokio::test]
async fn a_connection_that_drops_after_a_call_leaves_its_effects_unknown() {
    let sandbox = sandbox(json!({ "h": serve() }));
    let agent = connected(&sandbox).await;
    for answer in [
        String::new(),
        "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: 99\r\n\r\n{".into(),
        response(200, EVENTS, ""),
        response(200, EVENTS, "id: 1\nretry: 1\ndata:\n\n"),
        response(502, "text/html", ""),
    ] {
        assert_fails(&answered_with(&agent, &answer).await, "effects are unknown");
        assert_eq!(agent.call("mcp__h__raw", "{}").await.to_text(), "session 1");
    }
    agent.close().await;
}

#[tokio::test]
async fn a_stream_that_breaks_off_is_resumed() {
    let sandbox = sandbox(json!({ "h": serve() }));
    let agent = connected(&sandbox).await;
    let start = response(200, EVENTS, "id: 1\nretry: 1\ndata:\n\n");
    let output = agent.call("mcp__h__raw", json!({ "response": start, "resumed": event(&saying("late")) })).await;
    assert_eq!(output.to_text(), "late");
    agent.close().await;
}

#[test]
fn a_loopback_server_is_reached_without_the_proxy() {
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", proxy.local_addr().unwrap());
    std::thread::spawn(move || while proxy.accept().is_ok() {});
    let sandbox = sandbox(json!({ "h": serve() })).env("HTTP_PROXY", &address);
    assert_eq!(sandbox.run(&["call", "mcp__h__raw", "{}"]).ok(), "session 1");
}

#[test]
fn a_configured_accept_gives_way_to_the_protocols() {
    let mut entry = serve();
    entry["headers"] = json!({ "Accept": JSON });
    assert_eq!(sandbox(json!({ "h": entry })).run(&["call", "mcp__h__raw", "{}"]).ok(), "session 1");
}
