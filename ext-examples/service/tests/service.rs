//! The real program on the file store. `cargo xtask interop service` runs it on PostgreSQL.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};

struct Service {
    child: Child,
    origin: String,
    _folder: tempfile::TempDir,
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Service {
    fn start(daily_tokens: u64) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_service"));
        command.env_clear().current_dir(&folder).env("SERVICE_ADDRESS", "127.0.0.1:0").env("HELVE_LOG", "warn");
        let mut child =
            command.env("SERVICE_DAILY_TOKENS", daily_tokens.to_string()).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { child, origin: line.strip_prefix("Listening on ").unwrap().to_owned(), _folder: folder }
    }

    fn request(&self, user: &str, method: Method, path: &str) -> RequestBuilder {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        client.request(method, format!("{}{path}", self.origin)).header("x-user", user)
    }

    async fn ask(&self, user: &str, method: Method, path: &str, body: Value) -> (u16, Value) {
        let response = self.request(user, method, path).json(&body).send().await.unwrap();
        (response.status().as_u16(), response.json().await.unwrap_or_default())
    }

    async fn say(&self, user: &str, session: &str, text: &str) -> (u16, Value) {
        self.ask(user, Method::POST, &format!("/sessions/{session}/messages"), json!({ "text": text })).await
    }
}

/// The ids and the events of a stream, up to the first of this type.
async fn events_until(stream: &mut Response, kind: &str) -> Vec<(u64, Value)> {
    let (mut text, mut events) = (String::new(), Vec::new());
    loop {
        text += std::str::from_utf8(&stream.chunk().await.unwrap().unwrap()).unwrap();
        while let Some((frame, rest)) = text.clone().split_once("\n\n") {
            rest.clone_into(&mut text);
            let field = |name: &str| frame.lines().find_map(|line| line.strip_prefix(name));
            let Some((id, data)) = field("id: ").zip(field("data: ")) else { continue };
            let event: Value = serde_json::from_str(data).unwrap();
            let is_last = event["type"] == kind;
            events.push((id.parse().unwrap(), event));
            if is_last {
                return events;
            }
        }
    }
}

#[tokio::test]
async fn a_refund_is_approved_by_another_request_and_a_stream_that_rejoins_misses_nothing() {
    let service = Service::start(100_000);
    let events = || service.request("ann", Method::GET, "/sessions/s/events");
    let mut first = events().send().await.unwrap();
    assert_eq!(service.say("ann", "s", "refund 17").await.0, 200);
    let (last, pending) = events_until(&mut first, "approval_pending").await.pop().unwrap();
    assert_eq!(pending["preview"], "Refund order 17");

    let path = format!("/approvals/{}", pending["id"].as_str().unwrap());
    let approve = |user| service.ask(user, Method::POST, &path, json!({ "approve": true }));
    assert_eq!(approve("bob").await.0, 404);
    assert_eq!(approve("ann").await, (200, json!({ "result": "Order 17 is refunded." })));
    assert_eq!(approve("ann").await.0, 404);

    let mut second = events().header("last-event-id", last).send().await.unwrap();
    let rest = events_until(&mut second, "approval_answered").await;
    assert!(rest.iter().map(|(id, _)| *id).eq((last + 1..).take(rest.len())), "{rest:?}");
    assert_eq!((&rest.last().unwrap().1["id"], &rest.last().unwrap().1["approved"]), (&pending["id"], &json!(true)));
}

#[tokio::test]
async fn users_see_only_their_own_sessions() {
    let service = Service::start(100_000);
    assert_eq!(service.say("ann", "s", "order 5").await, (200, json!({ "reply": "Order 5 is on its way." })));
    assert_eq!(service.say("bob", "s", "order 5").await.0, 403);
    for (method, path) in
        [(Method::GET, "/sessions/s"), (Method::GET, "/sessions/s/events"), (Method::DELETE, "/sessions/s")]
    {
        assert_eq!(service.ask("bob", method, path, Value::Null).await.0, 403, "{path}");
    }
    for (user, status, count) in
        [("ann", 200, Some(1)), ("bob", 200, Some(0)), ("owner", 200, Some(0)), ("the operator", 401, None)]
    {
        let (answered, listed) = service.ask(user, Method::GET, "/sessions", Value::Null).await;
        assert_eq!((answered, listed.as_array().map(Vec::len)), (status, count), "{user}");
    }
    assert_eq!(service.ask("ann", Method::DELETE, "/sessions/s", Value::Null).await.0, 204);
    assert_eq!(service.ask("ann", Method::GET, "/sessions/s", Value::Null).await.0, 404);
}

#[tokio::test]
async fn a_ticket_is_typed() {
    let service = Service::start(100_000);
    service.say("ann", "s", "I want a refund").await;
    let ticket = service.ask("ann", Method::POST, "/sessions/s/ticket", Value::Null).await;
    assert_eq!(ticket, (200, json!({ "title": "I want a refund", "urgent": true })));
}

#[tokio::test]
async fn a_budget_is_for_all_of_one_users_sessions() {
    let service = Service::start(70);
    let mut statuses = Vec::new();
    for (user, session) in [("ann", "a"), ("ann", "b"), ("ann", "c"), ("bob", "d")] {
        statuses.push(service.say(user, session, "hello").await.0);
    }
    assert_eq!(statuses, [200, 200, 429, 200]);
}
