//! Our MCP server and client against the official client, servers and inspector.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::aimock;
use super::report::Report;
use crate::process::{self, Server};
use crate::{peers, workspace};

pub const VERSIONS: [&str; 2] = ["2025-11-25", "2026-07-28"];

pub fn run(report: &mut Report) -> Result<()> {
    let fixture = workspace::binary("fixture")?;
    let agent = workspace::binary("helve")?;
    for version in VERSIONS {
        report.check(&format!("the Python client over stdio, {version}"), || python_client(&fixture, version));
    }
    report.check("a session uses server-filesystem and server-everything", || session(&agent));
    report.check("the inspector's strict lint is silent on the example tools", || lint(&agent));
    Ok(())
}

/// Serves an agent over HTTP, working in this folder and with its own inside it.
pub fn serve(command: &mut Command, folder: &Path, port: u16) -> Result<Server> {
    Server::start(command.current_dir(folder).args(["--agent", "agent", "--http", &port.to_string()]), port)
}

fn python_client(fixture: &Path, version: &str) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut python = peers::python()?;
    python.current_dir(&folder).arg(peers::script("mcp_client.py")).arg(version);
    python.args(["env", "FIXTURE_EXTENSIONS=served"]).arg(fixture).args(["--agent", "agent", "mcp"]);
    process::run(&mut python).map(drop)
}

fn node_server(name: &str, args: &[&str]) -> Result<Command> {
    let mut node = peers::node()?;
    node.arg(peers::node_modules(&format!("@modelcontextprotocol/{name}/dist/index.js"))?).args(args);
    Ok(node)
}

fn entry(command: &Command) -> Value {
    let args: Vec<_> = command.get_args().map(|word| word.to_string_lossy()).collect();
    json!({ "command": command.get_program().to_string_lossy(), "args": args })
}

fn session(agent: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let work = folder.path().canonicalize()?;
    let port = process::free_port()?;
    let web =
        Server::start(node_server("server-everything", &["streamableHttp"])?.env("PORT", port.to_string()), port)?;
    let servers = json!({ "mcpServers": {
        "files": entry(&node_server("server-filesystem", &["."])?),
        "all": entry(&node_server("server-everything", &["stdio"])?),
        "web": { "url": web.url("/mcp") },
    }});
    fs::create_dir(work.join("agent"))?;
    fs::write(work.join("agent/mcp.json"), servers.to_string())?;
    fs::write(work.join("agent/agent.json"), json!({ "limits": { "server_wait": "2m" } }).to_string())?;
    let note = work.join("note.txt");
    let calls = [
        ("mcp__files__write_file", json!({ "path": note, "content": "oak and ash" }), "note.txt"),
        ("mcp__files__read_text_file", json!({ "path": note }), "oak and ash"),
        ("mcp__all__get-sum", json!({ "a": "48213", "b": 9377 }), "57590"),
        ("mcp__all__get-tiny-image", json!({}), "image/png"),
        ("mcp__web__trigger-long-running-operation", json!({ "duration": 1, "steps": 2 }), "completed"),
    ];
    let model = model(&work, calls.iter().map(|(name, args, _)| json!({ "name": name, "arguments": args })).collect())?;
    let mut run = Command::new(agent);
    run.current_dir(&work).args(["--agent", "agent", "--yes", "run", "Use the servers.", "--json"]);
    run.args(["--model", "openai-compatible/mock", "--base-url", &model.url("/v1")]);
    let events = process::run(&mut run)?.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
    for (tool, _, expected) in calls {
        let end = events.iter().find(|event| event["type"] == "call_end" && event["tool"] == tool);
        let end = end.with_context(|| format!("`{tool}` has no result among {}", json!(events)))?;
        ensure!(end["failure"].is_null() && end["text"].to_string().contains(expected), "no `{expected}` in {end}");
    }
    ensure!(events.iter().any(|event| event["type"] == "progress"), "no progress came through");
    ensure!(fs::read_to_string(note)? == "oak and ash", "the file holds something else");
    Ok(())
}

/// A model that makes these calls and then stops.
fn model(folder: &Path, calls: Vec<Value>) -> Result<Server> {
    let fixtures = json!({ "fixtures": [
        { "match": { "turnIndex": 0 }, "response": { "toolCalls": calls } },
        { "match": { "turnIndex": 1 }, "response": { "content": "Done." } },
    ]});
    aimock::start(&fixtures, folder)
}

/// Switches on every example, and gives the names of their tools.
fn offer_all_examples(agent: &Path, folder: &Path, port: u16) -> Result<Vec<Value>> {
    let list = |what: &str| -> Result<Vec<Value>> {
        let mut listing = Command::new(agent);
        Ok(serde_json::from_str(&process::run(
            listing.current_dir(folder).args(["--agent", "agent", what, "--json"]),
        )?)?)
    };
    fs::create_dir(folder.join("agent"))?;
    fs::write(folder.join("empty.db"), "")?;
    let settings = json!({ "file_tools": ["read", "write", "edit", "glob", "grep"] });
    fs::write(folder.join("agent/agent.json"), settings.to_string())?;
    let presets = list("tools")?.into_iter().filter(|tool| tool["origin"] == "extension:toolbox");
    let groups: Vec<Value> = presets.map(|tool| tool["group"].clone()).filter(Value::is_string).collect();
    for (extension, config) in [
        ("catalog-tour", json!({ "active": true })),
        ("feeds", json!({ "feeds": [format!("http://127.0.0.1:{port}/health")] })),
        ("project-research", json!({ "active": true })),
        ("shell", json!({ "active": true })),
        ("sqlite", json!({ "path": "empty.db" })),
        ("test-runner", json!({ "command": ["true"] })),
        ("toolbox", json!({ "groups": groups })),
    ] {
        let settings = folder.join("agent/config/ext").join(extension);
        fs::create_dir_all(&settings)?;
        fs::write(settings.join("config.json"), config.to_string())?;
    }
    for extension in list("extensions")? {
        ensure!(extension["active"] == true, "an example is inactive: {extension}");
    }
    let authored = list("tools")?.into_iter().filter(|tool| tool["origin"].to_string().contains("extension:"));
    Ok(authored.map(|tool| tool["name"].clone()).collect())
}

fn lint(agent: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let port = process::free_port()?;
    let names = offer_all_examples(agent, folder.path(), port)?;
    let server = serve(Command::new(agent).args(["mcp", "--include", "*"]), folder.path(), port)?;
    let mut inspector = peers::node()?;
    inspector.env("HOME", folder.path()).arg(peers::node_modules(".bin/mcp-inspector")?);
    inspector.args(["--cli", &server.url("/mcp"), "--transport", "http", "--method", "tools/list", "--strict"]);
    let ended = process::finish(&mut inspector, "")?;
    ensure!(ended.status.success() && ended.stderr.trim().is_empty(), "{}\n{}", ended.status, ended.stderr);
    let seen: Value = serde_json::from_str(&ended.stdout)?;
    let seen = seen["tools"].as_array().context("the inspector listed nothing")?;
    println!("linted {} tools", seen.len());
    let missed: Vec<_> = names.iter().filter(|name| seen.iter().all(|tool| tool["name"] != **name)).collect();
    ensure!(!names.is_empty() && missed.is_empty(), "it didn't see {missed:?}");
    Ok(())
}
