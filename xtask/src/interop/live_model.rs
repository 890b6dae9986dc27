//! A real model, through llama.cpp and through Ollama: it calls a tool, fills a struct, and outgrows its window.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::report::Report;
use crate::process::{self, Server};
use crate::{peers, workspace};

/// The smallest model found to call tools.
const MODEL: &str = "HuggingFaceTB/SmolLM2-1.7B-Instruct";
const WINDOW: u64 = 4096;
const PROMPT: &str = "Use the add tool to add 48213 and 9377.";
const SUM: &str = "57590";

pub fn run(report: &mut Report) -> Result<()> {
    let weights = peers::install("smol.gguf", &[MODEL], |file| {
        let mut python = peers::venv("gguf", &["gguf==0.19.0", "huggingface_hub==2.8.0"])?;
        process::run(python.arg(peers::script("to_gguf.py")).arg(MODEL).arg(file))
    })?;
    // One at a time, as each takes both cores.
    check_all(report, "llama-cpp/smol", &llama_cpp(&weights)?)?;
    check_all(report, "ollama/smol", &ollama(&weights)?)
}

fn check_all(report: &mut Report, model: &str, server: &Server) -> Result<()> {
    let agent = Agent { program: workspace::example("add")?, folder: tempfile::tempdir()?, model, url: server.url("") };
    report.check(&format!("{model}: `check --model` learns the window"), || agent.tells_its_window());
    report.check(&format!("{model}: calls `add` and answers from its result"), || agent.calls_a_tool());
    report.check(&format!("{model}: fills a struct"), || agent.fills_a_struct());
    report
        .check(&format!("{model}: goes on after the conversation outgrows the window"), || agent.outgrows_the_window());
    Ok(())
}

fn llama_cpp(weights: &Path) -> Result<Server> {
    let port = process::free_port()?;
    let mut llama = Command::new(peers::conda("llama", &["llama.cpp=9222=cpu*"])?.join("llama-server"));
    llama.arg("--model").arg(weights).args(["--host", "127.0.0.1", "--port", &port.to_string()]);
    llama.args(["--jinja", "--chat-template-file"]).arg(peers::script("tools.jinja"));
    llama.args(["--offline", "--no-ui", "--parallel", "1", "--threads", "2", "--temp", "0"]);
    llama.args(["--flash-attn", "off"]);
    let mut server = Server::start(llama.args(["--ctx-size", &WINDOW.to_string()]), port)?;
    // It listens at once, and answers 503 until the model is in memory.
    server.wait_until(|server| server.log().contains("model loaded")).context("llama-server did not load the model")?;
    Ok(server)
}

fn ollama(weights: &Path) -> Result<Server> {
    let (program, port) = (peers::conda("ollama", &["ollama=0.24.0=cpu*"])?.join("ollama"), process::free_port()?);
    let home = peers::install("ollama-home", &[MODEL], |folder| Ok(fs::create_dir(folder)?))?;
    let command = || {
        let mut ollama = Command::new(&program);
        ollama.env("HOME", &home).env("OLLAMA_HOST", format!("127.0.0.1:{port}")).env("OLLAMA_NO_CLOUD", "1");
        ollama
    };
    let server = Server::start(command().arg("serve"), port)?;
    let modelfile = weights.with_file_name("Modelfile");
    fs::copy(peers::script("Modelfile"), &modelfile)?;
    process::run(command().args(["create", "smol", "--file"]).arg(modelfile))?;
    Ok(server)
}

/// The example `add`, as a user runs it.
struct Agent<'a> {
    program: PathBuf,
    folder: TempDir,
    model: &'a str,
    url: String,
}

impl Agent<'_> {
    fn printed(&self, mut settings: Value, arguments: &[&str]) -> Result<String> {
        // Two cores take minutes to read a full window.
        settings["limits"] = json!({"model_silence": "20m"});
        fs::create_dir_all(self.folder.path().join("agent"))?;
        fs::write(self.folder.path().join("agent/agent.json"), settings.to_string())?;
        let mut command = Command::new(&self.program);
        command.current_dir(&self.folder).args(["--agent", "agent", "--model", self.model, "--base-url", &self.url]);
        process::run(command.args(arguments))
    }

    fn events(&self, settings: Value, arguments: &[&str]) -> Result<Vec<Value>> {
        let printed = self.printed(settings, &[&["run", "--json"], arguments].concat())?;
        Ok(printed.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
    }

    fn tells_its_window(&self) -> Result<()> {
        let printed = self.printed(json!({}), &["check"])?;
        print!("{printed}");
        ensure!(printed.contains(&format!("{WINDOW} tokens (told by the provider)")), "the window was not told");
        Ok(())
    }

    fn calls_a_tool(&self) -> Result<()> {
        let events = self.events(json!({}), &[PROMPT])?;
        let (call, result, end) =
            (first(&events, "call_start")?, first(&events, "call_end")?, first(&events, "run_end")?);
        println!("person: {PROMPT}\ncall:   {} {}", call["tool"], call["args"]);
        println!("result: {}\nmodel:  {}", result["text"], end["reply"]);
        ensure!(call["tool"] == "add" && result["text"] == SUM, "the tool did not give {SUM}");
        let reply = end["reply"].as_str().unwrap_or_default().replace(',', "");
        ensure!(reply.contains(SUM), "the reply does not hold {SUM}");
        Ok(())
    }

    fn fills_a_struct(&self) -> Result<()> {
        let fields = json!({"city": {"type": "string"}, "bridges": {"type": "integer"}});
        let schema = json!({"type": "object", "properties": fields, "required": ["city", "bridges"]});
        fs::write(self.folder.path().join("schema.json"), schema.to_string())?;
        let prompt = "Bergen has 12 bridges. Which city is this about, and how many bridges has it?";
        let printed = self.printed(json!({"max_output_tokens": 100}), &["run", prompt, "--schema", "schema.json"])?;
        let value: Value = serde_json::from_str(&printed)?;
        println!("person: {prompt}\nmodel:  {value}");
        ensure!(value["city"] == "Bergen" && value["bridges"] == 12, "the values are wrong");
        Ok(())
    }

    /// Each digit is a token, so these lists have far more than they seem to, and the second one overflows.
    fn outgrows_the_window(&self) -> Result<()> {
        // So small a model calls any tool that it has, and may write on for ever.
        let (provider, name) = self.model.split_once('/').context("a model is written PROVIDER/MODEL")?;
        let body =
            if provider == "ollama" { json!({"options": {"num_predict": 40}}) } else { json!({"max_tokens": 40}) };
        let settings = json!({"providers": {provider: {"body": body, "models": [{"name": name, "capabilities": []}]}}});
        let run = |prompt: &str| self.events(settings.clone(), &[prompt, "--session", "long"]);
        let (mut notices, mut most) = (Vec::new(), 0);
        for (part, count) in [(1, 262), (2, 262)] {
            let numbers: Vec<String> =
                (0..count).map(|number| (1_000_003 + number * 7919 * part).to_string()).collect();
            let events =
                run(&format!("Here are some serial numbers: {}. Do not repeat them. Just say OK.", numbers.join(" ")))?;
            let used = first(&events, "run_end")?["usage"]["input"].as_u64().unwrap_or(0);
            println!("part {part}: {used} tokens in");
            most = most.max(used);
            notices
                .extend(events.into_iter().filter(|event| event["type"] == "notice").map(|it| it["text"].to_string()));
        }
        let reply = first(&run("What is the capital of France?")?, "run_end")?["reply"].to_string();
        println!("notices: {}\nmodel:   {reply}", notices.join(" "));
        ensure!(most > WINDOW / 2 && notices.iter().any(|it| it.contains("Older messages")), "nothing was compacted");
        ensure!(reply.contains("Paris"), "the model did not answer afterwards");
        Ok(())
    }
}

fn first<'a>(events: &'a [Value], kind: &str) -> Result<&'a Value> {
    let found = events.iter().find(|event| event["type"] == kind);
    found.with_context(|| format!("no `{kind}` among the events: {}", json!(events)))
}
