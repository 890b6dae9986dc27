//! The example agent's console in headless Chromium. Screenshots go to `target/console`.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};

use super::report::Report;
use crate::process::{self, Server, free_port};
use crate::{peers, workspace};

pub fn run(report: &mut Report) -> Result<()> {
    let chromium = peers::debian("chromium", "chromium")?;
    let helve = workspace::binary("helve")?;
    let home = tempfile::tempdir()?;
    let shots = workspace::root().join("target/console");
    let folder = home.path().join("agent");
    let example = workspace::root().join("ext-examples/toolbox/workflows/column-summary.json");
    fs::create_dir_all(folder.join("workflows"))?;
    fs::copy(example, folder.join("workflows/column-summary.json"))?;
    let port = free_port()?;
    let mut console = Command::new(&helve);
    console.env_clear().env("HOME", home.path()).current_dir(home.path());
    let mut console =
        Server::start(console.arg("--agent").arg(&folder).args(["console", "--port", &port.to_string()]), port)?;
    console.wait_until(|console| console.log().contains("Open this address"))?;
    let log = console.log();
    let url = log.lines().find(|line| line.starts_with("http://")).context("the console printed no address")?;
    report.check("sets up feeds, connects, tests a tool, approves a call and runs a workflow", || {
        process::run(
            peers::node()?.arg(peers::script("console.cjs")).arg(chromium).arg(url).arg(helve).arg(folder).arg(shots),
        )
        .map(drop)
    });
    Ok(())
}
