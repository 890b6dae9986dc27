//! A server mounted in an axum app of this process, and a bare HTTP client of it.

use axum::Router;
use helve::Identity;
use helve_mcp::{HttpService, Server, ServerBuilder};
use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::wire::{NEW, hello, meta};

pub struct App {
    pub url: String,
    pub service: HttpService,
}

pub async fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    (listener, origin)
}

pub fn client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().build().unwrap()
}

/// `X-User: NAME SCOPE…` says who calls.
pub fn by_header(server: ServerBuilder) -> ServerBuilder {
    server.authenticate(|parts: axum::http::request::Parts| async move {
        let Some(user) = parts.headers.get("x-user") else { return Ok(None) };
        let mut words = user.to_str().unwrap().split(' ');
        match words.next().unwrap() {
            "broken" => Err("the database is away"),
            name => Ok(Some(Identity::new(name).with_scopes(words))),
        }
    })
}

impl App {
    /// `describe` is also given the endpoint's address.
    pub async fn start(describe: impl FnOnce(ServerBuilder, &str) -> ServerBuilder) -> Self {
        let (listener, origin) = listen().await;
        let url = format!("{origin}/api/mcp");
        let service = describe(Server::builder("mounted", "1.0.0"), &url).build().await.unwrap().service();
        Self::serve(listener, url, service)
    }

    pub async fn of(service: HttpService) -> Self {
        let (listener, origin) = listen().await;
        Self::serve(listener, format!("{origin}/api/mcp"), service)
    }

    fn serve(listener: TcpListener, url: String, service: HttpService) -> Self {
        tokio::spawn(axum::serve(listener, Router::new().nest_service("/api/mcp", service.clone())).into_future());
        Self { url, service }
    }

    pub fn http(&self, method: Method, path: &str) -> RequestBuilder {
        client().request(method, format!("{}{path}", self.url))
    }

    /// It sends `Accept: */*`, as most libraries do.
    pub fn post(&self, mut message: Value) -> RequestBuilder {
        message["jsonrpc"] = "2.0".into();
        self.http(Method::POST, "").json(&message)
    }

    /// A request of 2026-07-28, from a client that has forms.
    pub fn request(&self, method: &str, mut params: Value) -> RequestBuilder {
        params["_meta"] = meta(&json!({"elicitation": {}}));
        let name = params["name"].as_str().or(params["uri"].as_str()).map(String::from);
        let request = self.post(json!({"id": 1, "method": method, "params": params}));
        let request = request.header("MCP-Protocol-Version", NEW).header("Mcp-Method", method);
        name.into_iter().fold(request, |request, name| request.header("Mcp-Name", name))
    }

    pub fn call(&self, tool: &str, args: Value) -> RequestBuilder {
        self.request("tools/call", json!({"name": tool, "arguments": args}))
    }

    /// Opens a session of 2025-11-25, and gives its id.
    pub async fn session(&self, user: &str) -> String {
        let greeting = self.post(json!({"id": 0, "method": "initialize", "params": hello(&json!({}))}));
        let id = header(&greeting.header("x-user", user).send().await.unwrap(), "mcp-session-id").to_owned();
        let ready = self.post(json!({"method": "notifications/initialized"})).header("mcp-session-id", &id);
        assert_eq!(status(ready.header("x-user", user)).await, 202);
        id
    }
}

pub async fn status(request: RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

/// The answer, whether it comes as JSON or as the last of some events.
pub async fn answer(request: RequestBuilder) -> Value {
    let body = request.send().await.unwrap().text().await.unwrap();
    let last = body.lines().filter_map(|line| line.strip_prefix("data: ")).next_back().unwrap_or(&body);
    serde_json::from_str(last).unwrap_or_else(|_| panic!("no answer in: {body}"))
}

pub async fn said(request: RequestBuilder) -> String {
    super::wire::text(&answer(request).await["result"]).to_owned()
}

pub fn header<'a>(response: &'a Response, name: &str) -> &'a str {
    response.headers().get(name).map_or("", |value| value.to_str().unwrap())
}

/// Has a tool and a resource that tell who calls.
#[helve::extension]
pub struct Desk;

#[helve::extension]
impl Desk {
    /// Says who calls.
    #[helve::tool(read_only)]
    fn who(&self, call: &helve::Call) -> String {
        let team = call.data::<helve_mcp::Claims>().and_then(|claims| claims.get("team").cloned());
        format!("{}{}", call.participant(), team.map(|team| format!(" of {team}")).unwrap_or_default())
    }

    /// Is only for clerks.
    #[helve::tool(read_only, scopes = ["clerk"])]
    fn stamp(&self) -> &'static str {
        "stamped"
    }

    /// Is only for the owner to approve.
    #[helve::tool(approval(approver = "owner"))]
    fn shred(&self) {}

    /// Gives so many bytes.
    #[helve::tool(read_only)]
    fn paper(&self, bytes: usize) -> String {
        "x".repeat(bytes)
    }

    #[helve::resource(uri = "desk://drawer/{name}", scopes = ["keys"])]
    fn drawer(&self, #[arg(complete = drawers)] name: &str, call: &helve::Call) -> Option<String> {
        (name != "missing").then(|| format!("{name} of {}", call.participant()))
    }

    /// Asks for a letter.
    #[helve::template]
    fn letter(&self, to: &str) -> String {
        format!("Write to {to}.")
    }

    #[helve::prompt]
    fn manners(&self) -> &'static str {
        "Knock first."
    }

    fn drawers(&self) -> [&'static str; 2] {
        ["top", "bottom"]
    }
}
