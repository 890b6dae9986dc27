//! A client of the real binary's MCP server, which sends arguments as the text that it is given.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::oracle::Answer;

pub struct Server {
    child: Child,
    answers: Lines<BufReader<ChildStdout>>,
    _folder: TempDir,
}

pub fn command(shape: &str, folder: &TempDir) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shapes"));
    command.env("SHAPE", shape).env("XDG_CONFIG_HOME", folder.path()).arg("--agent").arg(folder.path());
    command
}

pub fn request(method: &str, params: &str) -> String {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{{{params}"_meta":{meta}}}}}"#)
}

pub fn call_params(tool: &str, args: &str) -> String {
    format!(r#""name":"{tool}","arguments":{args},"#)
}

impl Server {
    pub fn of(shape: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut child =
            command(shape, &folder).arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap()).lines();
        Self { child, answers, _folder: folder }
    }

    pub fn result(&mut self, method: &str, params: &str) -> Value {
        let line = request(method, params) + "\n";
        self.child.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
        let mut answer: Value = serde_json::from_str(&self.answers.next().unwrap().unwrap()).unwrap();
        assert!(answer.get("result").is_some(), "{line} gave {answer}");
        answer["result"].take()
    }

    pub fn call(&mut self, tool: &str, args: &str) -> Answer {
        let result = self.result("tools/call", &call_params(tool, args));
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        self.child.wait().unwrap();
    }
}
