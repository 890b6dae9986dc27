//! A real model, served by llama.cpp, calls an annotated tool and answers from its result.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::report::Report;
use crate::process::{self, Server};
use crate::{peers, workspace};

/// The smallest model found to call tools.
const MODEL: &str = "HuggingFaceTB/SmolLM2-1.7B-Instruct";
const PROMPT: &str = "Use the add tool to add 48213 and 9377.";
const SUM: &str = "57590";

pub fn run(report: &mut Report) -> Result<()> {
    let agent = workspace::example("add")?;
    let server = serve()?;
    report.check("the model calls `add` and answers from its result", || converse(&agent, &server));
    Ok(())
}

fn serve() -> Result<Server> {
    let model = peers::install("smol.gguf", &[MODEL], |file| {
        let mut python = peers::venv("gguf", &["gguf==0.19.0", "huggingface_hub==2.8.0"])?;
        process::run(python.arg(peers::script("to_gguf.py")).arg(MODEL).arg(file))
    })?;
    let port = process::free_port()?;
    let mut llama = Command::new(peers::conda("llama", "llama.cpp=9222=cpu*")?.join("llama-server"));
    llama.arg("--model").arg(model).args(["--host", "127.0.0.1", "--port", &port.to_string()]);
    llama.args(["--jinja", "--chat-template-file"]).arg(peers::script("tools.jinja"));
    llama.args(["--offline", "--no-ui", "--ctx-size", "4096", "--parallel", "1", "--threads", "2", "--temp", "0"]);
    let mut server = Server::start(&mut llama, port)?;
    // It listens at once, and answers 503 until the model is in memory.
    server.wait_until(|server| server.log().contains("model loaded")).context("llama-server did not load the model")?;
    Ok(server)
}

fn converse(agent: &Path, server: &Server) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut run = Command::new(agent);
    run.current_dir(&folder).args(["--agent", "agent", "run", PROMPT, "--json"]);
    run.args(["--model", "openai-compatible/smollm2", "--base-url", &server.url("/v1")]);
    let events = process::run(&mut run)?.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
    let event = |kind: &str| {
        let found = events.iter().find(|event| event["type"] == kind);
        found.with_context(|| format!("no `{kind}` among the events: {}", json!(events)))
    };
    let call = event("call_start")?;
    let result = event("call_end")?;
    let end = event("run_end")?;
    println!("person: {PROMPT}\ncall:   {} {}", call["tool"], call["args"]);
    println!("result: {}\nmodel:  {}", result["text"], end["reply"]);
    ensure!(call["tool"] == "add" && result["text"] == SUM, "the tool did not give {SUM}");
    let reply = end["reply"].as_str().unwrap_or_default().replace(',', "");
    ensure!(reply.contains(SUM), "the reply does not hold {SUM}");
    Ok(())
}
