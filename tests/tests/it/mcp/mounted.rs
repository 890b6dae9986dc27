//! The server as a tower service in someone's app, with users of its own.

use std::time::Duration;

use helve::prelude::*;
use helve_mcp::Answer;
use helve_runtime::testing::TestAgent;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::app::{App, Desk, answer, by_header, header, said, status};
use super::wire::{NEW, meta};
use crate::forms::{Restaurant, acts};

const KEY: &str = "a-key-that-replicas-share-0123456789";

async fn desk() -> App {
    App::start(|server, _| by_header(server.extension::<Desk>().allow_origin("https://app.example:443"))).await
}

async fn desk_with(limits: Value) -> App {
    App::start(|server, _| server.extension::<Desk>().settings(json!({"limits": limits}))).await
}

fn names(listed: &Value) -> Vec<&str> {
    listed["result"]["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn each_request_has_its_own_identity() {
    let app = desk().await;
    assert_eq!(said(app.call("who", json!({})).header("x-user", "a")).await, "a");
    assert_eq!(said(app.call("who", json!({})).header("x-user", "b")).await, "b");
    let listed = async |user: &str| answer(app.request("tools/list", json!({})).header("x-user", user)).await;
    assert_eq!(names(&listed("a").await), ["who", "shred", "paper"]);
    assert_eq!(names(&listed("a clerk").await), ["who", "stamp", "shred", "paper"]);
    assert_eq!(listed("a").await["result"]["cacheScope"], "private");
    assert!(said(app.call("stamp", json!({})).header("x-user", "a")).await.contains("clerk"));
}

#[tokio::test]
async fn nobody_is_a_401_and_a_failure_a_500_that_tells_nothing() {
    let app = desk().await;
    let nobody = app.call("who", json!({})).send().await.unwrap();
    assert_eq!((nobody.status().as_u16(), header(&nobody, "www-authenticate")), (401, "Bearer"));
    let broken = app.call("who", json!({})).header("x-user", "broken").send().await.unwrap();
    assert_eq!(broken.status(), 500);
    assert!(!broken.text().await.unwrap().contains("database"));
}

#[tokio::test]
async fn a_user_named_like_the_owner_is_not_the_owner() {
    let app = desk().await;
    assert!(said(app.call("stamp", json!({})).header("x-user", "owner")).await.contains("clerk"));
    assert!(said(app.call("shred", json!({})).header("x-user", "owner")).await.contains("Only the agent's owner"));
}

#[tokio::test]
async fn a_session_is_its_openers_alone_and_follows_their_scopes() {
    let app = desk().await;
    let session = app.session("a").await;
    let list = |user: &str| {
        app.post(json!({"id": 1, "method": "tools/list"})).header("mcp-session-id", &session).header("x-user", user)
    };
    assert_eq!(status(list("b")).await, 404);
    for method in [Method::GET, Method::DELETE] {
        assert_eq!(status(app.http(method, "").header("mcp-session-id", &session).header("x-user", "b")).await, 404);
    }
    assert!(names(&answer(list("a clerk")).await).contains(&"stamp"));
    assert!(!names(&answer(list("a")).await).contains(&"stamp"));
}

#[tokio::test]
async fn a_session_that_is_deleted_has_ended() {
    let app = desk().await;
    let session = app.session("a").await;
    let as_opener =
        |request: reqwest::RequestBuilder| status(request.header("mcp-session-id", &session).header("x-user", "a"));
    assert_eq!(as_opener(app.http(Method::DELETE, "")).await, 204);
    assert_eq!(as_opener(app.post(json!({"id": 1, "method": "tools/list"}))).await, 404);
}

#[tokio::test]
async fn null_arguments_and_any_accept_are_served() {
    let app = desk().await;
    assert_eq!(said(app.call("who", Value::Null).header("x-user", "a")).await, "a");
    let session = app.session("a").await;
    let call = json!({"id": 1, "method": "tools/call", "params": {"name": "who", "arguments": null}});
    for accept in ["*/*", "application/*;q=0.9, text/*", "application/json, text/event-stream"] {
        let request = app.post(call.clone()).header("mcp-session-id", &session).header("accept", accept);
        assert_eq!(said(request.header("x-user", "a")).await, "a", "{accept}");
    }
}

#[tokio::test]
async fn other_hosts_and_origins_are_refused_before_anyone_is_identified() {
    let app = desk().await;
    let own = app.url.trim_end_matches("/api/mcp");
    for (name, value, expected) in [
        ("host", "evil.example", 403),
        ("origin", "https://evil.example", 403),
        ("origin", "https://app.example:444", 403),
        ("origin", "http://127.0.0.1:1", 403),
        ("origin", "null", 403),
        ("origin", "https://app.example", 401),
        ("origin", own, 401),
    ] {
        let response = app.call("who", json!({})).header(name, value).send().await.unwrap();
        assert_eq!(response.status(), expected, "{value}");
        assert_eq!(header(&response, "access-control-allow-origin"), if expected == 403 { "" } else { value });
    }
}

#[tokio::test]
async fn an_allowed_origin_gets_its_preflight_without_credentials() {
    let app = desk().await;
    let asking = app.http(Method::OPTIONS, "").header("origin", "https://app.example");
    let response = asking.header("access-control-request-headers", "authorization, mcp-param-x").send().await.unwrap();
    assert_eq!(response.status(), 204);
    assert_eq!(header(&response, "access-control-allow-headers"), "authorization, mcp-param-x");
    assert!(header(&response, "access-control-expose-headers").contains("Mcp-Session-Id"));
    assert_eq!(header(&response, "access-control-allow-credentials"), "");
}

#[tokio::test]
async fn a_large_body_and_a_slow_one_are_refused() {
    let app = desk_with(json!({"message_bytes": 2000, "request_time": "50ms"})).await;
    let mut stream = TcpStream::connect(app.url.split('/').nth(2).unwrap()).await.unwrap();
    stream
        .write_all(b"POST /api/mcp HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: 100\r\n\r\n{")
        .await
        .unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).await.unwrap();
    assert!(response.starts_with("HTTP/1.1 408") && response.contains("request_time"), "{response}");
    let app = desk_with(json!({"message_bytes": 2000})).await;
    assert_eq!(status(app.call("who", json!({"padding": "x".repeat(2000)}))).await, 413);
}

#[tokio::test]
async fn open_streams_count_towards_the_limit_and_end_on_close() {
    let app = desk_with(json!({"connections": 1})).await;
    let listening =
        app.request("subscriptions/listen", json!({"notifications": {"toolsListChanged": true}})).send().await.unwrap();
    assert_eq!(status(app.call("who", json!({}))).await, 503);
    assert_eq!(status(app.http(Method::GET, "/health")).await, 200);
    app.service.close().await;
    assert!(listening.text().await.unwrap().contains("acknowledged"));
    assert_eq!(status(app.http(Method::GET, "/health")).await, 503);
}

#[tokio::test]
async fn unread_answers_hold_back_further_calls_until_they_are_read() {
    let app = desk_with(json!({"message_bytes": 100_000})).await;
    let unread = app.call("paper", json!({"bytes": 40_000_000})).send().await.unwrap();
    assert_eq!(status(app.call("who", json!({}))).await, 503);
    drop(unread);
    while status(app.call("who", json!({}))).await != 200 {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

/// Fails as it is created.
#[extension]
struct NeverReady;

#[extension]
impl NeverReady {
    #[create]
    fn new() -> Result<Self> {
        Err("the password is wrong".into())
    }

    /// Would do nothing.
    #[tool]
    fn never_served(&self) {}
}

#[tokio::test]
async fn a_server_whose_only_extension_failed_is_not_ready() {
    let app = App::start(|server, _| server.extension::<NeverReady>()).await;
    let health = app.http(Method::GET, "/health").send().await.unwrap();
    assert_eq!(health.status(), 503);
    assert!(!health.text().await.unwrap().contains("password"));
    let app = App::start(|server, _| server.extension::<NeverReady>().extension::<Desk>()).await;
    assert_eq!(status(app.http(Method::GET, "/health")).await, 200);
}

#[tokio::test]
async fn clients_are_told_the_title_website_and_icons() {
    let described = |server: helve_mcp::ServerBuilder| {
        server.title("Desk").website("https://desk.example").icon("https://desk.example/i.png")
    };
    let app = App::start(|server, _| described(server.extension::<Desk>())).await;
    let greeting =
        answer(app.post(json!({"id": 0, "method": "initialize", "params": super::wire::hello(&json!({}))}))).await;
    let expected = json!({
        "name": "mounted", "version": "1.0.0", "title": "Desk",
        "websiteUrl": "https://desk.example", "icons": [{"src": "https://desk.example/i.png"}],
    });
    assert_eq!(greeting["result"]["serverInfo"], expected);
}

/// A replica of an agent whose store is in this folder.
async fn restaurant(folder: &std::path::Path) -> (TestAgent, App) {
    let agent = TestAgent::builder().extension::<Restaurant>().folder(folder).start().await;
    let server =
        helve_runtime::mcp::Server::new(helve_runtime::Agent::clone(&agent), "restaurant", "1").sealing_key(KEY);
    let server = server
        .authenticate(|parts| async move { Some(helve::Identity::new(parts.headers.get("x-user")?.to_str().ok()?)) });
    (agent, App::of(server.service().await.unwrap()).await)
}

/// The round of `pay` that answers the question in `last`.
async fn pay(app: &App, user: &str, bill: u32, last: &Value, fields: Value) -> Value {
    let mut params = json!({"name": "pay", "arguments": {"bill": bill}});
    for key in last["result"]["inputRequests"].as_object().into_iter().flat_map(|questions| questions.keys()) {
        params["inputResponses"] = json!({key: {"action": "accept", "content": fields}});
        params["requestState"] = last["result"]["requestState"].clone();
    }
    answer(app.request("tools/call", params).header("x-user", user)).await
}

fn asks_for_approval(round: &Value) -> bool {
    round["result"]["inputRequests"]["approval"].is_object()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sealed_approval_runs_once_across_replicas_that_share_a_store() {
    let folder = tempfile::tempdir().unwrap();
    let ((first, one), (second, other)) = (restaurant(folder.path()).await, restaurant(folder.path()).await);
    let asked = pay(&one, "a", 100, &Value::Null, json!({})).await;
    let approved = pay(&other, "a", 100, &asked, json!({"ok": true})).await;
    assert!(asks_for_approval(&pay(&one, "a", 100, &asked, json!({"ok": true})).await));
    let tipped = pay(&one, "a", 100, &approved, json!({"value": 1})).await;
    let replays =
        futures_util::future::join_all((0..8).map(|_| pay(&one, "a", 100, &tipped, json!({"value": 2})))).await;
    assert_eq!(replays.iter().filter(|round| asks_for_approval(round)).count(), 7);
    assert!(asks_for_approval(&pay(&other, "a", 100, &tipped, json!({"value": 2})).await));
    assert_eq!(acts(&first) + acts(&second), 1);
}

#[tokio::test]
async fn sealed_answers_are_bound_to_their_user_and_arguments() {
    let folder = tempfile::tempdir().unwrap();
    let (agent, app) = restaurant(folder.path()).await;
    let asked = pay(&app, "a", 100, &Value::Null, json!({})).await;
    let stolen = pay(&app, "b", 100, &asked, json!({"ok": true})).await;
    assert!(stolen["error"]["message"].as_str().unwrap().contains("another caller's"), "{stolen}");
    assert!(asks_for_approval(&pay(&app, "a", 999, &asked, json!({"ok": true})).await));
    let unsealed = json!({"name": "pay", "arguments": {"bill": 1}, "inputResponses": {"approval": {"action": "accept", "content": {"ok": true}}}});
    assert!(asks_for_approval(&answer(app.request("tools/call", unsealed).header("x-user", "a")).await));
    assert_eq!(acts(&agent), 0);
}

#[tokio::test]
async fn a_spent_approval_of_version_1_is_known_and_an_expired_one_swept() {
    let folder = tempfile::tempdir().unwrap();
    let spent = folder.path().join("spent-approvals-1");
    let (_agent, app) = restaurant(folder.path()).await;
    std::fs::create_dir(&spent).unwrap();
    for name in ["1700000000-00ff-aa", "99999999999-00ff-bb"] {
        std::fs::write(spent.join(name), "").unwrap();
    }
    pay(&app, "a", 1, &pay(&app, "a", 1, &Value::Null, json!({})).await, json!({"ok": true})).await;
    assert!(!spent.join("1700000000-00ff-aa").exists() && spent.join("99999999999-00ff-bb").exists());
}

#[tokio::test]
async fn the_hosts_approver_is_asked_when_the_client_cannot_be() {
    let call = json!({"id": 1, "method": "tools/call", "params": {"name": "pay", "arguments": {"bill": 1}, "_meta": meta(&json!({}))}});
    for (approver, expected) in
        [(Some(Answer::Once), "null"), (Some(Answer::No), "said no"), (None, "give the server an approver")]
    {
        let agent = approver
            .into_iter()
            .fold(TestAgent::builder().extension::<Restaurant>(), |agent, answer| agent.answer(answer));
        let agent = agent.start().await;
        let service =
            helve_runtime::mcp::Server::new(helve_runtime::Agent::clone(&agent), "r", "1").service().await.unwrap();
        let request = App::of(service).await.post(call.clone()).header("MCP-Protocol-Version", NEW);
        let result = said(request.header("Mcp-Method", "tools/call").header("Mcp-Name", "pay")).await;
        assert!(result.contains(expected) && !result.contains("--yes"), "{result}");
    }
}
