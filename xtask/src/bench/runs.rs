//! What release builds of the whole runtime cost to run. The programs are in tests/bench/programs.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::client::{Call, Client, Load, Usage};
use super::report::{Report, Rival, Target, in_turns, median};
use super::{cargo, sources};
use crate::process;

/// Timings this close are the same, as far as a shared machine can tell.
pub const NOISE: f64 = 1.15;
const CALLS: usize = 50_000;
/// A call that every generated library answers.
const SEARCH: Call =
    Call { tool: "tool_7", arguments: r#"{"query":"rust","limit":5,"exact":true}"#, result: "rust Some(5) true 7" };

pub fn calls(report: &mut Report) -> Result<()> {
    let figures = probe("calls")?;
    for tool in ["add", "echo", "search"] {
        let what = format!("A call of `{tool}`, CPU ns");
        let ours = figure(&figures[tool], "helve")?;
        for (name, most) in [("rmcp", 1.0), ("rig", 0.4)] {
            report.compare(&what, ours, Rival { name, figure: figure(&figures[tool], name)? }, Target::AtMost(most));
        }
    }
    Ok(())
}

pub fn scale(report: &mut Report) -> Result<()> {
    let figures = probe("scale")?;
    let rows = [
        ("call", "A call among 1,000 tools, CPU ns", NOISE),
        ("start", "One `call` process with 1,000 tools, CPU ms", 2.0),
    ];
    for (key, what, most) in rows {
        let ten = Rival { name: "10 tools", figure: figure(&figures[key], "ten")? };
        report.compare(what, figure(&figures[key], "thousand")?, ten, Target::AtMost(most));
    }
    Ok(())
}

pub fn sessions(report: &mut Report) -> Result<()> {
    report.state("1,000 sessions at once, peak MiB", figure(&probe("sessions")?, "peak")?, Target::AtMost(250.0));
    report.state(
        "A model's call of `add` in a session, CPU µs",
        figure(&probe("session-call")?, "call")?,
        Target::None,
    );
    let log = probe("log")?;
    let rows = [
        ("append", "An append after 100,000 entries, CPU µs", "after 10,000", NOISE),
        ("resume", "Resuming 100,000 entries, CPU ms", "10,000", 10.0 * NOISE),
    ];
    for (key, what, name, most) in rows {
        let short = Rival { name, figure: figure(&log[key], "short")? };
        report.compare(what, figure(&log[key], "long")?, short, Target::AtMost(most));
    }
    Ok(())
}

pub fn models(report: &mut Report) -> Result<()> {
    let figures = probe("tool-loop")?;
    let rig = Rival { name: "rig", figure: figure(&figures, "rig")? };
    report.compare("A tool loop of 100 turns, CPU ms", figure(&figures, "helve")?, rig, Target::AtMost(1.0));
    let streams = probe("streams")?;
    let rows = [("frame", "One frame of 10 MiB, CPU ms", "1 MiB"), ("frames", "100,000 frames, CPU ms", "10,000")];
    for (key, what, name) in rows {
        let short = Rival { name, figure: figure(&streams[key], "short")? };
        report.compare(what, figure(&streams[key], "long")?, short, Target::AtMost(10.0 * NOISE));
    }
    Ok(())
}

pub fn stdio(report: &mut Report) -> Result<()> {
    let client = Client::build(SEARCH)?;
    let folder = tempfile::tempdir()?;
    let helve: Vec<OsString> = vec![program("hundred")?.into(), "mcp".into(), "--agent".into(), folder.path().into()];
    let rmcp: Vec<OsString> = vec![program("rmcp_hundred")?.into()];

    let runs = in_turns(&[&helve, &rmcp], 7, |server, _| client.drive(server, Load::InFlight(64), CALLS))?;
    let mut rate = |what, seconds: fn(&Usage) -> f64| {
        let rate_of = |runs: &[Usage]| CALLS as f64 / median(runs.iter().map(seconds).collect());
        report.compare(
            what,
            rate_of(&runs[0]),
            Rival { name: "rmcp", figure: rate_of(&runs[1]) },
            Target::AtLeast(0.9),
        );
    };
    rate("An agent of 100 tools over stdio, calls a second", |run| run.seconds);
    rate("An agent of 100 tools over stdio, calls a CPU second", |run| run.cpu_seconds);

    let what = "A flood of 200,000 calls, peak MiB";
    let peak = |server, calls| client.drive(server, Load::Flood, calls).map(|run| run.peak_mebibytes);
    let ours = peak(&helve, 200_000)?;
    report.compare(what, ours, Rival { name: "20,000 calls", figure: peak(&helve, 20_000)? }, Target::AtMost(NOISE));
    report.compare(what, ours, Rival { name: "rmcp", figure: peak(&rmcp, 200_000)? }, Target::None);
    Ok(())
}

fn figure(figures: &Value, key: &str) -> Result<f64> {
    figures[key].as_f64().with_context(|| format!("the probe gave no `{key}` in {figures}"))
}

fn program(name: &str) -> Result<PathBuf> {
    sources::write_all()?;
    cargo::release("programs", name)
}

fn probe(measurement: &str) -> Result<Value> {
    let printed = process::run(Command::new(program("probe")?).arg(measurement))?;
    Ok(serde_json::from_str(&printed)?)
}
