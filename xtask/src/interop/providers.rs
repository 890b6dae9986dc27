//! The built-in providers, against aimock's replies and the request types of the vendors' SDKs.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::aimock;
use super::report::Report;
use crate::process::{self, Server};
use crate::{peers, workspace};

struct Vendor {
    provider: &'static str,
    /// A model by whose name aimock chooses its behaviour.
    model: &'static str,
    key_variable: &'static str,
}

const VENDORS: [Vendor; 4] = [
    Vendor { provider: "openai", model: "gpt-5", key_variable: "OPENAI_API_KEY" },
    Vendor { provider: "openai-compatible", model: "gpt-5", key_variable: "OPENAI_API_KEY" },
    Vendor { provider: "anthropic", model: "claude-sonnet-4-5", key_variable: "ANTHROPIC_API_KEY" },
    Vendor { provider: "gemini", model: "gemini-2.5-flash", key_variable: "GEMINI_API_KEY" },
];

/// Enough of a PNG file to be taken for one.
const PICTURE: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\0\0\0\0";

pub fn run(report: &mut Report) -> Result<()> {
    let agent = workspace::example("add")?;
    let folder = tempfile::tempdir()?;
    let mock = aimock::start(&fixtures(), folder.path())?;

    for Vendor { provider, model, key_variable } in VENDORS {
        let working = folder.path().join(provider);
        let port = process::free_port()?;
        let record = working.join("requests.jsonl");
        prepare(&working, provider)?;
        let mut recorder = peers::python()?;
        recorder.arg(peers::script("record_requests.py")).args([port, mock.port()].map(|port| port.to_string()));
        let recorder = Server::start(recorder.arg(&record), port)?;
        let ask = |prompt: &str| {
            let mut run = Command::new(&agent);
            run.current_dir(&working).env(key_variable, "key-for-aimock").args(["--agent", "agent", "run", prompt]);
            run.args(["--session", "one", "--model", &format!("{provider}/{model}"), "--base-url", &recorder.url("")]);
            let finished = process::finish(&mut run, "")?;
            ensure!(finished.status.success() && !finished.stderr.contains("warning"), "{}", finished.stderr);
            Ok(finished.stdout)
        };
        report.check(&format!("{provider}: a call, its result and the answer"), || {
            let reply = ask("Add the numbers.")?;
            ensure!(reply.trim() == "The sum is 57590.", "the reply was {reply:?}");
            Ok(())
        });
        report.check(&format!("{provider}: a resumed session with an error and an image"), || {
            let reply = ask("Look at the picture.")?;
            ensure!(reply.trim() == "It is small.", "the reply was {reply:?}");
            Ok(())
        });
        report.check(&format!("{provider}: the requests pass the vendor's types"), || check_types(provider, &record));
    }
    Ok(())
}

/// aimock takes the first that matches. With `--strict`, a request that matches none fails.
fn fixtures() -> Value {
    let call = |name: &str, arguments: Value| json!({"name": name, "arguments": arguments.to_string()});
    let thought = |calls: Value| json!({"toolCalls": calls, "reasoning": "A tool can do that."});
    let look = json!([call("add", json!({"a": "one"})), call("read", json!({"path": "dot.png"}))]);
    json!({"fixtures": [
        {"match": {"userMessage": "images of the tool results"}, "response": {"content": "It is small."}},
        {"match": {"userMessage": "Look at"}, "response": thought(look)},
        {"match": {"toolResultContains": "57590"}, "response": {"content": "The sum is 57590."}},
        {"match": {"userMessage": "Add the", "toolName": "add", "hasToolResult": false},
         "response": thought(json!([call("add", json!({"a": 48213, "b": 9377}))]))},
    ]})
}

fn prepare(working: &Path, provider: &str) -> Result<()> {
    let mut settings = json!({"instructions": "Be brief.", "thinking": "low", "file_tools": ["read"]});
    if provider == "openai" {
        settings["providers"] = json!({"openai": {"dialect": "openai-strict"}});
    }
    fs::create_dir_all(working.join("agent"))?;
    fs::write(working.join("agent/agent.json"), settings.to_string())?;
    Ok(fs::write(working.join("dot.png"), PICTURE)?)
}

fn check_types(provider: &str, record: &Path) -> Result<()> {
    let recorded = fs::read_to_string(record)?;
    let mut bodies = recorded.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
    ensure!(bodies.len() == 4, "there were {} requests, not 4", bodies.len());
    // A server that streams `reasoning_content`, as aimock does and OpenAI doesn't, is sent it back.
    for message in bodies.iter_mut().filter_map(|body| body.get_mut("messages")?.as_array_mut()).flatten() {
        if let Some(fields) = message.as_object_mut() {
            fields.remove("reasoning_content");
        }
    }
    let check = |bodies: &[Value]| {
        let lines: String = bodies.iter().map(|body| format!("{body}\n")).collect();
        process::finish(peers::python()?.arg(peers::script("vendor_types.py")).arg(provider), &lines)
    };
    let checked = check(&bodies)?;
    ensure!(checked.status.success(), "{}", checked.stderr);

    // The types must be able to refuse, also inside a list.
    let last = &mut bodies[3];
    let list = ["messages", "input", "contents"].into_iter().find(|key| last.get(key).is_some());
    last[list.context("the request has no conversation")?][0]["unheard_of"] = true.into();
    ensure!(check(&bodies[3..])?.stderr.contains("unheard_of"), "an unknown field was not noticed");
    Ok(())
}
