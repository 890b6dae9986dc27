//! A bare MCP client, so that tests see exactly what the server writes.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, Command};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::process::{Ended, Running, Sandbox};

pub const OLD: &str = "2025-11-25";
pub const NEW: &str = "2026-07-28";

pub struct Client {
    pub process: Running,
    input: ChildStdin,
    lines: Receiver<String>,
    version: &'static str,
    capabilities: Value,
    last_id: u64,
    /// The server's answer to `initialize` or `server/discover`.
    pub greeting: Value,
    /// What came while a request waited for its answer.
    pub heard: Vec<Value>,
}

pub fn meta(capabilities: &Value) -> Value {
    json!({ "io.modelcontextprotocol/protocolVersion": NEW, "io.modelcontextprotocol/clientCapabilities": capabilities })
}

pub fn hello(capabilities: &Value) -> Value {
    json!({ "protocolVersion": OLD, "capabilities": capabilities, "clientInfo": { "name": "test", "version": "1" } })
}

#[track_caller]
pub fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no text in {result}"))
}

#[track_caller]
pub fn assert_error(result: &Value, words: &str) {
    assert!(result["isError"] == true && text(result).contains(words), "no error with `{words}`: {result}");
}

impl Client {
    pub fn start(sandbox: &Sandbox, version: &'static str, args: &[&str]) -> Self {
        Self::of(sandbox.command(&["mcp"]).args(args), version, json!({}))
    }

    pub fn with_forms(sandbox: &Sandbox, version: &'static str, args: &[&str]) -> Self {
        Self::of(sandbox.command(&["mcp"]).args(args), version, json!({ "elicitation": {} }))
    }

    pub fn of(command: &mut Command, version: &'static str, capabilities: Value) -> Self {
        let mut process = Running::of(command);
        let (input, output) = (process.child().stdin.take().unwrap(), process.child().stdout.take().unwrap());
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            for line in BufReader::new(output).lines() {
                if sender.send(line.unwrap()).is_err() {
                    break;
                }
            }
        });
        let mut client =
            Self { process, input, lines, version, capabilities, last_id: 0, greeting: Value::Null, heard: Vec::new() };
        if version == OLD {
            client.greeting = client.result("initialize", hello(&client.capabilities));
            client.send(json!({ "method": "notifications/initialized" }));
        } else {
            client.greeting = client.result("server/discover", json!({}));
        }
        client
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.input.write_all(&[bytes.as_ref(), b"\n"].concat()).unwrap();
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.write(message.to_string());
    }

    /// The next message. Any line that isn't one fails the test.
    pub fn next(&mut self) -> Value {
        let line = self.lines.recv_timeout(Duration::from_secs(90)).expect("a message from the server");
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("not a message: {line}"))
    }

    /// Sends a request and gives its id.
    pub fn begin(&mut self, method: &str, mut params: Value) -> u64 {
        if self.version == NEW {
            for (key, value) in meta(&self.capabilities).as_object().unwrap() {
                params["_meta"][key] = value.clone();
            }
        }
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": params }));
        self.last_id
    }

    pub fn answer_to(&mut self, id: u64) -> Value {
        self.until(|message| message["id"] == id && message["method"].is_null())
    }

    pub fn until(&mut self, is_it: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(at) = self.heard.iter().position(&is_it) {
                return self.heard.remove(at);
            }
            let message = self.next();
            self.heard.push(message);
        }
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.answer_to(id)
    }

    #[track_caller]
    pub fn result(&mut self, method: &str, params: Value) -> Value {
        let answer = self.request(method, params);
        answer.get("result").unwrap_or_else(|| panic!("{method}: {answer}")).clone()
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, args: Value) -> Value {
        self.result("tools/call", json!({ "name": tool, "arguments": args }))
    }

    pub fn tools(&mut self) -> Vec<String> {
        let listed = self.result("tools/list", json!({}));
        listed["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
    }

    /// Ends the server's input, and checks that it leaves in good order.
    pub fn finish(self) -> Ended {
        drop(self.input);
        let ended = self.process.finish();
        ended.ok();
        for line in self.lines {
            serde_json::from_str::<Value>(&line).unwrap();
        }
        ended
    }
}
