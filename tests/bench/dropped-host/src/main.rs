//! Prints its samples as JSON. Its arguments are a copy of `dropped-add`, and the program `server-helve`.
//!
//! `XDG_CACHE_HOME` must be an empty folder, and `CARGO_TARGET_DIR` set.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use helve::Mode;
use helve_runtime::{Agent, Host, Purpose};
use serde_json::json;

const ROUNDS: usize = 7;
const CALLS: u32 = 3000;
const STARTS: u32 = 300;

#[tokio::main]
async fn main() -> Result<()> {
    let mut arguments = env::args().skip(1);
    let (package, server) =
        (PathBuf::from(arguments.next().context("no package")?), arguments.next().context("no server")?);
    let (host, folder) = (Host::builder().build()?, tempfile::tempdir()?);
    let servers = json!({ "mcpServers": { "plain": { "command": server } } });
    fs::write(folder.path().join("mcp.json"), servers.to_string())?;
    fs::write(folder.path().join("agent.json"), json!({ "read_only_tools": ["mcp__plain__add"] }).to_string())?;
    let agent = host.agent().folder(folder.path()).extension_folder(&package).mode(Mode::Plan).open().await?;
    agent.connect_servers().await;

    let (mut child, mut mcp, mut with, mut without) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        child.push(call_micros(&agent, "add").await?);
        mcp.push(call_micros(&agent, "mcp__plain__add").await?);
        with.push(start_micros(&host, Finding::On).await?);
        without.push(start_micros(&host, Finding::Off).await?);
    }
    let mut edits = Vec::new();
    for round in 1..=ROUNDS {
        let began = edit(&package, round)?;
        while agent.call("add", json!({ "a": 0, "b": 0 })).await.to_text() != round.to_string() {
            ensure!(began.elapsed() < Duration::from_secs(120), "the edit never came: {:?}", agent.warnings());
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        edits.push(began.elapsed().as_secs_f64());
    }
    agent.close().await;
    let builds: Vec<f64> = (1..=ROUNDS).map(|round| build_seconds(&package, ROUNDS + round)).collect::<Result<_>>()?;
    println!("{}", json!({ "call": [child, mcp], "start": [with, without], "edit": [edits, builds] }));
    Ok(())
}

async fn call_micros(agent: &Agent, tool: &str) -> Result<f64> {
    let began = Instant::now();
    for _ in 0..CALLS {
        let text = agent.call(tool, r#"{"a":2,"b":3}"#).await.to_text();
        ensure!(text == "5", "`{tool}` gave: {text}");
    }
    Ok(began.elapsed().as_secs_f64() * 1e6 / f64::from(CALLS))
}

#[derive(Clone, Copy, PartialEq)]
enum Finding {
    On,
    Off,
}

async fn start_micros(host: &Host, finding: Finding) -> Result<f64> {
    let (folder, began) = (tempfile::tempdir()?, Instant::now());
    for _ in 0..STARTS {
        let builder = host.agent().folder(folder.path()).purpose(Purpose::Single);
        builder.find_extensions(finding == Finding::On).open().await?.close().await;
    }
    Ok(began.elapsed().as_secs_f64() * 1e6 / f64::from(STARTS))
}

/// Makes the tool add so much more, and says when that was saved.
fn edit(package: &Path, more: usize) -> Result<Instant> {
    let original = include_str!("../../dropped-add/src/lib.rs");
    fs::write(package.join("src/lib.rs"), original.replace("a + b", &format!("a + b + {more}")))?;
    Ok(Instant::now())
}

/// Of the very program that the agent wrote around the package.
fn build_seconds(package: &Path, more: usize) -> Result<f64> {
    let cache = PathBuf::from(env::var("XDG_CACHE_HOME")?).join("helve/extensions");
    let wrapper = cache.read_dir()?.next().context("the agent wrote no program")??.path();
    let began = edit(package, more)?;
    ensure!(Command::new("cargo").args(["build", "--release", "--quiet"]).current_dir(wrapper).status()?.success());
    Ok(began.elapsed().as_secs_f64())
}
