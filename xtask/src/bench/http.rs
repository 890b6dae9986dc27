//! A server of one tool over HTTP, mounted in an axum app.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use super::cargo;
use super::report::{Report, Rival, Target, in_turns, median};
use crate::process;

const ROUNDS: usize = 7;
const CALLS: usize = 32_000;

pub fn run(report: &mut Report) -> Result<()> {
    let client = cargo::release("client", "http_client")?;
    let servers = [cargo::release("http-helve", "http-helve")?, cargo::release("http-rmcp", "http-rmcp")?];
    for (version, what) in [
        ("2026-07-28", "HTTP, 2026-07-28, 64 in flight, calls a CPU second"),
        ("2025-11-25", "HTTP, 2025-11-25, 64 in flight, calls a CPU second"),
    ] {
        let rate = |server: &PathBuf, _| {
            let printed = process::run(Command::new(&client).args([version, &CALLS.to_string()]).arg(server))?;
            Ok(CALLS as f64 / printed.trim().parse::<f64>().context("the client gave no CPU seconds")?)
        };
        let rates: Vec<f64> = in_turns(&servers, ROUNDS, rate)?.into_iter().map(median).collect();
        report.compare(what, rates[0], Rival { name: "rmcp", figure: rates[1] }, Target::AtLeast(0.9));
    }
    Ok(())
}
