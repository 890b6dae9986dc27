//! The limits of the MCP server, and of the agent in an editor.

use std::io::{Read, Write};
use std::net::TcpStream;

use helve::catalog::Resource;
use helve::prelude::*;
use helve_runtime::testing::{Script, TestAgent, json};

use super::{KIB, MIB, capped, gauge, of_size};
use crate::disk::{alone_under, assert_says};
use crate::mcp::app::{App, by_header, client};
use crate::mcp::http::Site;
use crate::mcp::wire::{OLD, hello};
use crate::process::Sandbox;

/// With one resource for all addresses `any://…`, and so many more.
async fn with_resources(count: usize) -> TestAgent {
    let any = Resource::raw("any://{+path}", "any", "Anything.", |_, _| async { Ok("there") });
    let numbered = (0..count).map(|number| Resource::text(format!("page://{number}"), format!("p{number}"), ""));
    let parts = numbered.fold(Contribution::new().item(any), Contribution::item);
    gauge(&Script::new()).host(|host| host.contribute(parts)).start().await
}

#[tokio::test]
async fn the_length_of_an_address() {
    if !capped() {
        return;
    }
    let agent = with_resources(0).await;
    let mut client = agent.mcp_client().connect().await;
    assert_eq!(client.read_text(&of_size("any://", "x", "", 64 * KIB)).await.unwrap(), "there");
    for size in [64 * KIB + 1, 15 * MIB] {
        let error = client.read_text(&of_size("any://", "x", "", size)).await.unwrap_err().to_string();
        assert!(error.len() < KIB, "{} bytes", error.len());
    }
}

#[tokio::test]
async fn the_items_on_a_page() {
    if !capped() {
        return;
    }
    let others = with_resources(0).await.mcp_client().connect().await.resources().await.len() - 1;
    for (count, is_all) in [(200, true), (201, false), (10_000, false)] {
        let agent = with_resources(count - others).await;
        let page = agent.mcp_client().connect().await.request("resources/list", json!({})).await.unwrap();
        assert_eq!((page["resources"].as_array().unwrap().len(), page["nextCursor"].is_null()), (200, is_all));
    }
}

#[tokio::test]
async fn the_addresses_of_a_subscriber() {
    if !capped() {
        return;
    }
    let agent = with_resources(0).await;
    let mut client = agent.mcp_client().protocol_version(OLD).connect().await;
    for number in 0..256 {
        client.subscribe(&format!("any://{number}")).await.unwrap();
    }
    assert_says(&client.subscribe("any://more").await.unwrap_err().to_string(), &["256"]);
}

#[tokio::test]
async fn the_sessions_of_a_user_and_of_a_server() {
    if !capped() {
        return;
    }
    let app = App::start(|server, _| by_header(server).extension::<super::Gauge>()).await;
    let client = client();
    let greeting = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello(&json!({}))});
    let open = async |user: &str| {
        let response = client.post(&app.url).header("x-user", user).json(&greeting).send().await.unwrap();
        (response.headers().contains_key("mcp-session-id"), response.text().await.unwrap())
    };
    for user in ["a", "b", "c", "d"] {
        for _ in 0..256 {
            assert!(open(user).await.0);
        }
        assert_says(&open(user).await.1, &["you have 256 sessions"]);
    }
    assert_says(&open("e").await.1, &["the server has 1024 sessions"]);
}

#[test]
fn the_connections() {
    if !alone_under(&["prlimit", &format!("--data={}", 512 * MIB), "--nofile=4200"], &[]) {
        return;
    }
    let sandbox = Sandbox::new("served");
    sandbox.configure("agent.json", json!({"limits": {"request_time": "1h"}}));
    let site = Site::start(&sandbox, &[]);
    let status_of = |request: &[u8]| {
        let (mut stream, mut start) = (TcpStream::connect(&site.address).unwrap(), [0; 12]);
        stream.write_all(request).and_then(|()| stream.read_exact(&mut start)).unwrap();
        (String::from_utf8_lossy(&start[9..]).into_owned(), stream)
    };
    let held: Vec<_> = (0..4096).map(|_| status_of(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")).collect();
    assert!(held.iter().all(|(status, _)| status == "200"));
    assert_eq!(status_of(b"").0, "503");
}

#[test]
fn the_size_of_a_message_from_an_editor() {
    if !capped() {
        return;
    }
    let start = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":1}"#;
    for (size, is_taken) in [(64 * MIB, true), (64 * MIB + 1, false)] {
        let sandbox = Sandbox::new("served");
        let mut agent = sandbox.start(&["acp"]);
        agent.child().stdin.as_mut().unwrap().write_all(of_size(start, " ", "}\n", size).as_bytes()).unwrap();
        let answers = serde_json::Deserializer::from_reader(agent.child().stdout.as_mut().unwrap());
        let answer: serde_json::Value = answers.into_iter().next().unwrap().unwrap();
        assert_eq!(answer["result"]["protocolVersion"] == 1, is_taken, "{answer}");
    }
}
