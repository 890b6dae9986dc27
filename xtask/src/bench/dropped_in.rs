//! What it costs to drop an extension in. `tests/bench/dropped-host` takes the samples.

use std::collections::HashMap;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::cargo;
use super::report::{Report, Rival, Target, median};
use super::runs::NOISE;
use crate::{process, workspace};

pub fn run(report: &mut Report) -> Result<()> {
    let (host, server) =
        (cargo::release("dropped-host", "dropped-host")?, cargo::release("server-helve", "server-helve")?);
    let (scratch, source) = (tempfile::tempdir()?, cargo::folder().join("dropped-add"));
    let (package, sdk) = (scratch.path().join("add"), Value::from(workspace::root().join("sdk").to_string_lossy()));
    fs::create_dir_all(package.join("src"))?;
    fs::copy(source.join("src/lib.rs"), package.join("src/lib.rs"))?;
    fs::copy(cargo::folder().join("Cargo.lock"), package.join("Cargo.lock"))?;
    let manifest = fs::read_to_string(source.join("Cargo.toml"))?;
    fs::write(package.join("Cargo.toml"), manifest.replace("\"../../../sdk\"", &sdk.to_string()))?;

    let mut command = Command::new(host);
    command.arg(package).arg(server).env("XDG_CACHE_HOME", scratch.path().join("cache"));
    command.env("CARGO_TARGET_DIR", cargo::folder().join("target/dropped-in")).envs(cargo::BUILD_ENVIRONMENT);
    let mut samples: HashMap<String, [Vec<f64>; 2]> = serde_json::from_str(&process::run(&mut command)?)?;
    let mut medians =
        |key: &str| samples.remove(key).map(|both| both.map(median)).with_context(|| format!("no `{key}`"));

    let [edit, build] = medians("edit")?;
    let allowance = Rival { name: "`cargo build` + 0.5 s", figure: build + 0.5 };
    report.compare("From saving an edit to its answer, s", edit, allowance, Target::AtMost(1.0));
    let [child, figure] = medians("call")?;
    report.compare("A call to a child, µs", child, Rival { name: "an MCP server's", figure }, Target::AtMost(2.0));
    let [finding, figure] = medians("start")?;
    report.compare(
        "Opening an agent that finds none, µs",
        finding,
        Rival { name: "not looking", figure },
        Target::AtMost(NOISE),
    );
    Ok(())
}
