//! `acp`, where an editor errs or goes. `cargo xtask interop coding` has real clients do the rest.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::model::Model;
use crate::model_server::Turn;
use crate::process::{Running, Sandbox};

struct Editor {
    agent: Running,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    passed_over: String,
}

impl Editor {
    fn start(sandbox: &Sandbox) -> Self {
        let mut agent = Running::of(sandbox.command(&["acp"]).stdin(Stdio::piped()));
        let (input, output) = (agent.child().stdin.take().unwrap(), agent.child().stdout.take().unwrap());
        let mut editor = Self { agent, input, output: BufReader::new(output), passed_over: String::new() };
        let capabilities = json!({ "elicitation": { "form": {} } });
        editor.ask("initialize", json!({ "protocolVersion": 1, "clientCapabilities": capabilities }));
        editor
    }

    /// The next message that is no notification.
    fn exchange(&mut self, message: Value) -> Value {
        writeln!(self.input, "{message}").unwrap();
        loop {
            let mut line = String::new();
            self.output.read_line(&mut line).unwrap();
            let message: Value = serde_json::from_str(&line).unwrap();
            if message.get("id").is_some() {
                return message;
            }
            self.passed_over += &line;
        }
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.exchange(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }))
    }

    fn answer(&mut self, request: &Value, result: Value) -> Value {
        self.exchange(json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }))
    }

    fn prompt(&mut self, sandbox: &Sandbox, text: &str) -> Value {
        let made = self.ask("session/new", json!({ "cwd": sandbox.working_dir(), "mcpServers": [] }));
        self.ask(
            "session/prompt",
            json!({ "sessionId": made["result"]["sessionId"], "prompt": [{ "type": "text", "text": text }] }),
        )
    }
}

fn paying() -> Model {
    Model::calling(&[vec![("pay", json!({ "to": "grocer" }))]])
}

fn selected(option: &str) -> Value {
    json!({ "outcome": { "outcome": "selected", "optionId": option } })
}

#[test]
fn wrong_requests_are_answered_and_the_agent_goes_on() {
    let sandbox = Sandbox::new("ledger");
    let mut editor = Editor::start(&sandbox);
    let load = json!({ "sessionId": "none", "cwd": sandbox.working_dir(), "mcpServers": [] });
    for (method, params, words) in [
        ("session/new", json!({ "cwd": "relative", "mcpServers": [] }), "absolute path"),
        ("session/new", json!({}), "cwd"),
        ("session/load", load, "none"),
        ("session/prompt", json!({ "sessionId": "none", "prompt": [] }), "no session `none`"),
        ("session/other", json!({}), "-32601"),
    ] {
        let answer = editor.ask(method, params);
        assert!(answer["error"].to_string().contains(words), "{method}: {answer}");
    }
    assert!(editor.prompt(&sandbox, "hello")["error"].to_string().contains("no model"));
}

#[test]
fn an_option_that_was_not_offered_is_a_no() {
    let model = paying();
    let sandbox = model.sandbox("ledger");
    let mut editor = Editor::start(&sandbox);
    let request = editor.prompt(&sandbox, "go");
    assert_eq!(editor.answer(&request, selected("sure"))["result"]["stopReason"], "end_turn");
    assert!(sandbox.ledger().is_empty());
}

#[test]
fn an_editor_with_forms_can_give_a_reason() {
    let model = paying();
    let sandbox = model.sandbox("ledger");
    let mut editor = Editor::start(&sandbox);
    let request = editor.prompt(&sandbox, "go");
    let form = editor.answer(&request, selected("why"));
    editor.answer(&form, json!({ "action": "accept", "content": { "answer": "Too dear." } }));
    assert!(model.bodies()[1].to_string().contains("reason: Too dear."));
}

#[test]
fn an_editor_that_goes_during_a_question_leaves_nothing_run_and_the_session_free() {
    let model = paying();
    let sandbox = model.sandbox("ledger");
    let mut editor = Editor::start(&sandbox);
    let request = editor.prompt(&sandbox, "go");
    drop(editor.input);
    assert_eq!(editor.agent.child().wait().unwrap().code(), Some(0));
    assert!(sandbox.ledger().is_empty());
    sandbox.run(&["sessions", "delete", request["params"]["sessionId"].as_str().unwrap()]).ok();
}

#[test]
fn an_untrusted_folder_is_named_and_control_characters_stay_text() {
    let model = Model::scripted([Turn::say("\u{1b}[2J")]);
    let sandbox = model.sandbox("ledger");
    sandbox.write(".helve/agent.json", json!({ "model": "other/model" }));
    let mut editor = Editor::start(&sandbox);
    assert_eq!(editor.prompt(&sandbox, "go")["result"]["stopReason"], "end_turn");
    assert!(
        editor.passed_over.contains("trust`") && editor.passed_over.contains(r"\\u{1b}["),
        "{}",
        editor.passed_over
    );
}

#[test]
fn the_entry_for_zed_starts_this_program() {
    let printed = Sandbox::new("ledger").run(&["acp", "--print-config", "--mode", "plan"]).json();
    let entry = &printed["agent_servers"]["fixture"];
    assert_eq!((&entry["type"], &entry["args"]), (&json!("custom"), &json!(["acp", "--mode", "plan"])));
    assert!(std::path::Path::new(entry["command"].as_str().unwrap()).is_file());
}
