//! What release builds cost to run. The probe in tests/bench/programs takes the figures.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::report::{Report, Target};
use super::{cargo, folder, sources};
use crate::process;

/// Timings this close are the same, as far as a shared machine can tell.
const NOISE: f64 = 1.15;

pub fn calls(report: &mut Report) -> Result<()> {
    let figures = probe("calls")?;
    let targets = [("rmcp", Target::AtMost(1.0)), ("rig", Target::AtMost(0.4))];
    let each = |tool| compare(report, &format!("A call of `{tool}`, CPU ns"), &figures[tool], &targets);
    ["add", "echo", "search"].into_iter().try_for_each(each)
}

pub fn scale(report: &mut Report) -> Result<()> {
    let figures = probe("scale")?;
    let rows = [
        ("call", "A call among 1,000 tools, CPU ns", NOISE),
        ("start", "One `call` process with 1,000 tools, CPU ms", 2.0),
    ];
    for (key, what, most) in rows {
        let (ten, thousand) = (figure(&figures[key], "ten")?, figure(&figures[key], "thousand")?);
        report.compare(what, thousand, ("10 tools", ten), Target::AtMost(most));
    }
    Ok(())
}

pub fn sessions(report: &mut Report) -> Result<()> {
    report.state("1,000 sessions at once, peak MiB", figure(&probe("sessions")?, "peak")?, Target::AtMost(250.0));
    let log = probe("log")?;
    let rows = [
        ("append", "An append after 100,000 entries, CPU µs", "after 10,000", NOISE),
        ("resume", "Resuming 100,000 entries, CPU ms", "10,000", 10.0 * NOISE),
    ];
    for (key, what, other, most) in rows {
        report.compare(what, figure(&log[key], "long")?, (other, figure(&log[key], "short")?), Target::AtMost(most));
    }
    Ok(())
}

pub fn stdio(report: &mut Report) -> Result<()> {
    let (figures, targets) = (probe("stdio")?, [("rmcp", Target::AtLeast(0.9))]);
    compare(report, "100 tools over stdio, calls a second", &figures["rate"], &targets)?;
    compare(report, "100 tools over stdio, calls a CPU second", &figures["cpu_rate"], &targets)?;
    let (what, flood) = ("A flood of 200,000 calls, peak MiB", &figures["flood"]);
    report.compare(what, figure(flood, "helve")?, ("20,000 calls", figure(flood, "small")?), Target::AtMost(NOISE));
    compare(report, what, flood, &[("rmcp", Target::None)])
}

fn compare(report: &mut Report, what: &str, figures: &Value, targets: &[(&str, Target)]) -> Result<()> {
    for &(peer, target) in targets {
        report.compare(what, figure(figures, "helve")?, (peer, figure(figures, peer)?), target);
    }
    Ok(())
}

fn figure(figures: &Value, key: &str) -> Result<f64> {
    figures[key].as_f64().with_context(|| format!("the probe gave no `{key}` in {figures}"))
}

fn probe(measurement: &str) -> Result<Value> {
    sources::write_all()?;
    let target = folder().join("target");
    let built = cargo("build").args(["--release", "-p", "programs", "--target-dir"]).arg(&target).status()?;
    ensure!(built.success(), "the programs in tests/bench do not build");
    let printed = process::run(std::process::Command::new(target.join("release/probe")).arg(measurement))?;
    Ok(serde_json::from_str(&printed)?)
}
