//! The service's and an MCP server's spans, as OpenTelemetry's own Python classes decode them.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::client::Client;
use crate::process::{self, Server};
use crate::{peers, workspace};

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
const CALLER: &str = "b7ad6b7169203331";
const HEADER: &str = "traceparent: 00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01\r\n";
/// An argument, which no span may show unasked.
const CONTENT: &str = "90210417";

pub fn check(service: &Path) -> Result<()> {
    let spans = spans_of_a_request(service, "false")?;
    let tool = named(&spans, "execute_tool add")?;
    let above = std::iter::successors(Some(tool), |span| spans.iter().find(|other| other["id"] == span["parent"]));
    let above: Vec<&Value> = above.filter(|span| span["name"] != "extension").collect();
    let chain: Vec<Value> = above.iter().map(|span| json!([span["service"], span["kind"], span["name"]])).collect();
    let expected = json!([
        ["sums", "internal", "execute_tool add"],
        ["sums", "server", "tools/call add"],
        ["bot", "client", "tools/call add"],
        ["bot", "internal", "execute_tool mcp__sums__add"],
        ["bot", "internal", "invoke_agent"],
        ["bot", "server", "POST /sessions/{id}/messages"],
    ]);
    ensure!(json!(chain) == expected, "the tool's span and those above it are {chain:#?}");
    ensure!(above.iter().all(|span| span["trace"] == TRACE) && above[5]["parent"] == CALLER, "{above:#?}");

    let request = named(&spans, "chat rules")?;
    let tokens = request["attributes"]["gen_ai.usage.output_tokens"].as_u64();
    ensure!(request["trace"] == TRACE && request["kind"] == "client" && tokens == Some(20), "{request}");
    let approval = named(&spans, "approval refund")?;
    ensure!(approval["trace"] == TRACE && approval["attributes"]["helve.approval.id"].is_string(), "{approval}");
    let failed: Vec<&Value> = spans.iter().filter(|span| span["failed"] == true).map(|span| &span["name"]).collect();
    ensure!(failed == ["execute_tool nothing"], "the spans that failed are {failed:?}");
    ensure!(!json!(spans).to_string().contains(CONTENT), "a span shows content");

    let spans = spans_of_a_request(service, "true")?;
    for (span, field) in
        [("execute_tool mcp__sums__add", "gen_ai.tool.call.arguments"), ("chat rules", "gen_ai.input.messages")]
    {
        ensure!(named(&spans, span)?["attributes"][field].to_string().contains(CONTENT), "`{span}` lacks {field}");
    }
    Ok(())
}

fn named<'a>(spans: &'a [Value], name: &str) -> Result<&'a Value> {
    spans.iter().find(|span| span["name"] == name).with_context(|| format!("no span is `{name}` among {spans:#?}"))
}

fn spans_of_a_request(service: &Path, shows_content: &str) -> Result<Vec<Value>> {
    let (folder, add, port) = (tempfile::tempdir()?, workspace::binary("add")?, process::free_port()?);
    let collector =
        Server::start(peers::python()?.arg(peers::script("linted/otlp_receiver.py")).arg(port.to_string()), port)?;
    let env = json!({ "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url(""), "OTEL_SERVICE_NAME": "sums", "NO_PROXY": "127.0.0.1" });
    let entry =
        json!({ "command": add, "args": ["--agent", folder.path().join("sums")], "trustHints": true, "env": env });
    fs::write(folder.path().join("mcp.json"), json!({ "mcpServers": { "sums": entry } }).to_string())?;

    let (mut command, port) = (Command::new(service), process::free_port()?);
    command.env("SERVICE_FOLDER", folder.path()).env("SERVICE_ADDRESS", format!("127.0.0.1:{port}"));
    command
        .env("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url(""))
        .env("OTEL_SERVICE_NAME", "bot")
        .env("NO_PROXY", "127.0.0.1");
    let service =
        Server::start(command.env("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", shows_content), port)?;
    let client = Client { port, user: "user-17".to_owned(), headers: HEADER };
    for text in [&format!(r#"use mcp__sums__add {{"a": {CONTENT}, "b": 0}}"#), "refund 3", "use nothing {}"] {
        let answer = client.post("/sessions/s/messages", &json!({ "text": text }))?;
        ensure!(answer.status == 200, "{}\n{}", answer.body, service.log());
    }
    // Both programs send their last spans as they stop.
    drop(service);
    collector.log().lines().map(|line| serde_json::from_str(line).context(line.to_owned())).collect()
}
