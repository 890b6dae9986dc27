//! The server over HTTP, and our client against it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::wire::{NEW, OLD, hello, meta};
use crate::process::{Running, Sandbox, eventually};

const TOKEN: &str = "a-token-of-some-length";

pub struct Site {
    pub process: Running,
    pub address: String,
}

impl Site {
    pub fn start(sandbox: &Sandbox, args: &[&str]) -> Self {
        let mut process = Running::of(sandbox.command(&["mcp", "--http", "0"]).args(args));
        let mut lines = BufReader::new(process.child().stderr.take().unwrap()).lines().map(Result::unwrap);
        let url = lines.find_map(|line| Some(line.split_once("at http://")?.1.to_owned())).expect("an address");
        std::thread::spawn(move || lines.count());
        Self { process, address: url.trim_end_matches("/mcp").into() }
    }

    fn open(&self, request: &str, headers: &[(&str, &str)], body: &str) -> TcpStream {
        let usual = [
            ("Host", self.address.as_str()),
            ("Accept", "application/json, text/event-stream"),
            ("Content-Type", "application/json"),
            ("Connection", "close"),
        ];
        let usual = usual.iter().filter(|(name, _)| headers.iter().all(|(given, _)| given != name));
        let head: String = usual.chain(headers).map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let message = format!("{request} HTTP/1.1\r\n{head}Content-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(message.as_bytes()).unwrap();
        stream
    }

    fn begin_call(&self, tool: &str, args: Value, headers: &[(&str, &str)]) -> TcpStream {
        let params = json!({ "name": tool, "arguments": args, "_meta": meta(&json!({})) });
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
        self.send_call(tool, &request.to_string(), headers)
    }

    pub fn send_call(&self, tool: &str, request: &str, headers: &[(&str, &str)]) -> TcpStream {
        let routing = [("MCP-Protocol-Version", NEW), ("Mcp-Method", "tools/call"), ("Mcp-Name", tool)];
        self.open("POST /mcp", &[&routing, headers].concat(), request)
    }

    /// The whole response to a request of 2026-07-28.
    pub fn request(&self, method: &str, mut params: Value) -> String {
        params["_meta"] = meta(&json!({}));
        let mut headers = vec![("MCP-Protocol-Version", NEW), ("Mcp-Method", method)];
        headers.extend(params["name"].as_str().or(params["uri"].as_str()).map(|name| ("Mcp-Name", name)));
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        response(self.open("POST /mcp", &headers, &request.to_string()))
    }

    fn sum(&self, headers: &[(&str, &str)]) -> String {
        response(self.begin_call("sum", json!({ "a": 20, "b": 22 }), headers))
    }

    /// Opens a session of 2025-11-25, and gives its id.
    fn session(&self) -> String {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello(&json!({})) });
        let opened = response(self.open("POST /mcp", &[], &request.to_string()));
        let id = opened.lines().find_map(|line| line.strip_prefix("mcp-session-id: ")).unwrap().to_owned();
        let ready = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;
        assert_is(&response(self.open("POST /mcp", &[("Mcp-Session-Id", &id)], ready)), 202, "");
        id
    }
}

pub fn response(mut stream: TcpStream) -> String {
    let mut all = Vec::new();
    // A refusal may be followed by a reset, as the request wasn't read to its end.
    let _ = stream.read_to_end(&mut all);
    String::from_utf8(all).unwrap()
}

#[track_caller]
pub fn assert_is(response: &str, status: u16, words: &str) {
    assert!(response.starts_with(&format!("HTTP/1.1 {status}")) && response.contains(words), "{response}");
}

#[test]
fn both_versions_are_served_on_loopback() {
    let sandbox = Sandbox::new("served");
    let site = Site::start(&sandbox, &[]);
    assert!(site.address.starts_with("127.0.0.1:"));
    assert_is(&response(site.open("GET /health", &[], "")), 200, "ok");
    assert_is(&site.sum(&[]), 200, r#""text":"42""#);
    let call = r#"{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"sum","arguments":{"a":1,"b":2}}}"#;
    let headers = [("Mcp-Session-Id", &*site.session()), ("MCP-Protocol-Version", OLD)];
    assert_is(&response(site.open("POST /mcp", &headers, call)), 200, r#""text":"3""#);
}

#[test]
fn host_origin_and_token_are_checked() {
    let sandbox = Sandbox::new("served").env("HELVE_MCP_TOKEN", TOKEN);
    let site = Site::start(&sandbox, &["--allow-host", "tools.example", "--allow-origin", "https://app.example:443"]);
    let bearer = format!("Bearer {TOKEN}");
    let with = |name, value| site.sum(&[("Authorization", &bearer), (name, value)]);
    assert_is(&site.sum(&[]), 401, "Bearer");
    assert_is(&site.sum(&[("Authorization", &bearer[..bearer.len() - 1])]), 401, "Bearer");
    assert_is(&with("Host", "other.example"), 403, "--allow-host");
    assert_is(&with("Origin", "https://other.example"), 403, "--allow-origin");
    assert_is(&with("Origin", "null"), 403, "--allow-origin");
    assert_is(&with("Host", "tools.example"), 200, "42");
    assert_is(&with("Origin", "https://app.example"), 200, "42");
    assert_is(&response(site.open("GET /health", &[], "")), 200, "ok");
}

#[test]
fn another_address_needs_a_real_token() {
    let sandbox = Sandbox::new("served");
    // Refused before anything is bound.
    sandbox.run(&["mcp", "--http", "0.0.0.0:0"]).fails(2, "HELVE_MCP_TOKEN");
    sandbox.env("HELVE_MCP_TOKEN", "short").run(&["mcp", "--http", "0"]).fails(2, "16 characters");
}

#[test]
fn size_and_calls_in_flight_are_limited() {
    let sandbox = Sandbox::new("served");
    sandbox.configure("agent.json", json!({ "limits": { "message_bytes": 1000, "calls_in_flight": 1 } }));
    let site = Site::start(&sandbox, &[]);
    assert_is(&response(site.open("POST /mcp", &[], &" ".repeat(1001))), 413, "limits.message_bytes");
    assert_is(&response(site.open("POST /mcp", &[], "{\"jsonrpc\":")), 400, "-32700");
    let waiting = site.begin_call("await_file", json!({ "name": "never" }), &[]);
    assert!(eventually(|| sandbox.working_dir().join("started.log").exists()));
    assert_is(&site.sum(&[]), 503, "limits.calls_in_flight");
    drop(waiting);
    assert!(eventually(|| site.sum(&[]).contains(r#""text":"42""#)), "hanging up cancels the call");
}

#[cfg(unix)]
#[test]
fn stopping_lets_calls_finish_and_ends_standing_streams() {
    let sandbox = Sandbox::new("served");
    let mut site = Site::start(&sandbox, &[]);
    let mut standing = site.open("GET /mcp", &[("Mcp-Session-Id", &site.session())], "");
    standing.read_exact(&mut [0; 12]).unwrap();
    let waiting = site.begin_call("await_file", json!({ "name": "go" }), &[]);
    assert!(eventually(|| sandbox.working_dir().join("started.log").exists()));
    site.process.signal(nix::sys::signal::SIGTERM);
    response(standing);
    assert!(eventually(|| TcpStream::connect(&site.address).is_err()));
    sandbox.write("go", "");
    assert_is(&response(waiting), 200, "found");
    site.process.finish().ok();
}

#[test]
fn our_client_sends_its_headers_and_never_shows_them() {
    let remote = Sandbox::new("served").env("HELVE_MCP_TOKEN", TOKEN);
    let site = Site::start(&remote, &[]);
    let call = |token| {
        let sandbox = Sandbox::new("served").env("TOKEN", token);
        let url = format!("http://{}/mcp", site.address);
        let server = json!({ "url": url, "headers": { "Authorization": "Bearer ${TOKEN}" } });
        sandbox.configure("mcp.json", json!({ "mcpServers": { "far": server } }));
        sandbox.run(&["--yes", "call", "mcp__far__sum", r#"{"a":20,"b":22}"#])
    };
    assert_eq!(call(TOKEN).ok(), "42");
    let refused = call("the-wrong-token");
    assert!(refused.status != Some(0) && refused.stderr.contains("`far`"), "{refused:?}");
    assert!(!refused.stderr.contains("the-wrong-token"), "{refused:?}");
}
