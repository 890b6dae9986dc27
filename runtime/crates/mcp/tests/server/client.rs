//! A client of 2026-07-28 with no elicitation.

use std::io::{BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::thread::JoinHandle;

use helve_mcp::{Error, ServerBuilder, Streams};
use serde_json::{Value, json};

pub struct Client {
    requests: PipeWriter,
    answers: BufReader<PipeReader>,
    server: JoinHandle<Result<(), Error>>,
}

impl Client {
    pub fn of(server: ServerBuilder) -> Self {
        let (input, requests) = std::io::pipe().unwrap();
        let (answers, output) = std::io::pipe().unwrap();
        let serving = async { server.build().await?.serve(Streams::new(input, output), std::future::pending()).await };
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let server = std::thread::spawn(move || runtime.block_on(serving));
        Self { requests, answers: BufReader::new(answers), server }
    }

    pub fn result(&mut self, method: &str, mut params: Value) -> Value {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        writeln!(self.requests, "{request}").unwrap();
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        let answer: Value = serde_json::from_str(&line).unwrap();
        answer.get("result").unwrap_or_else(|| panic!("{method}: {answer}")).clone()
    }

    /// The text of a call's result.
    pub fn call(&mut self, tool: &str) -> String {
        self.result("tools/call", json!({ "name": tool }))["content"][0]["text"].as_str().unwrap().to_owned()
    }

    /// The text at an address.
    pub fn read(&mut self, uri: &str) -> String {
        self.result("resources/read", json!({ "uri": uri }))["contents"][0]["text"].as_str().unwrap().to_owned()
    }

    pub fn finish(self) -> Result<(), Error> {
        drop(self.requests);
        self.server.join().unwrap()
    }
}
