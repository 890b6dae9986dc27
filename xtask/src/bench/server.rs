//! A whole stdio server of one tool: what it costs to build and to run.

use std::ffi::OsString;

use anyhow::Result;

use super::cargo;
use super::client::{Call, Client, Load, MEBIBYTE, Usage};
use super::report::{Report, Rival, Target, in_turns, median};
use super::sources::{self, Peer};

const EDITS: usize = 5;
const STARTS: usize = 101;
const ROUNDS: usize = 7;
const CALLS: usize = 50_000;
const IN_FLIGHT: usize = 64;
const SINGLE_CALLS: usize = 5_000;
const ADD: Call = Call { tool: "add", arguments: r#"{"a":20,"b":22}"#, result: "42" };

/// A row of the report, with the targets for the ratio to each rival.
struct Measure {
    what: &'static str,
    rmcp: Target,
    turbomcp: Target,
}

impl Measure {
    fn new(what: &'static str, rmcp: Target) -> Self {
        Self { what, rmcp, turbomcp: Target::None }
    }

    /// The figures are Helve's, and then each rival's.
    fn report(&self, figures: &[f64], rivals: &[Peer], report: &mut Report) {
        for (peer, &figure) in rivals.iter().zip(&figures[1..]) {
            let target = if *peer == Peer::Rmcp { self.rmcp } else { self.turbomcp };
            report.compare(self.what, figures[0], Rival { name: peer.name(), figure }, target);
        }
    }
}

fn package(peer: Peer) -> String {
    format!("server-{}", peer.name())
}

fn with_helve(rivals: &[Peer]) -> Vec<Peer> {
    [&[Peer::Helve], rivals].concat()
}

pub fn clean(rivals: &[Peer], report: &mut Report) -> Result<()> {
    let mut crates = Vec::new();
    let mut seconds = Vec::new();
    for peer in with_helve(rivals) {
        crates.push(cargo::crates_under(&package(peer))?);
        seconds.push(cargo::clean_build(&package(peer))?);
    }
    Measure::new("Crates under a one-tool server", Target::None).report(&crates, rivals, report);
    let build =
        Measure { what: "Its clean debug build, CPU s", rmcp: Target::AtMost(2.0), turbomcp: Target::Below(1.0) };
    build.report(&seconds, rivals, report);
    Ok(())
}

pub fn edit(rivals: &[Peer], report: &mut Report) -> Result<()> {
    let builds = in_turns(&with_helve(rivals), EDITS + 1, |&peer, round| {
        sources::write_server(peer, round)?;
        Ok(cargo::debug("build", &package(peer), &[&format!("--example=edited-{}", peer.name())])?.cpu_seconds)
    })?;
    // The first build isn't an edit.
    let seconds: Vec<f64> = builds.iter().map(|seconds| median(seconds[1..].to_vec())).collect();
    Measure::new("Its rebuild after an edit, CPU s", Target::AtMost(1.2)).report(&seconds, rivals, report);
    Ok(())
}

pub fn run(rivals: &[Peer], report: &mut Report) -> Result<()> {
    let client = Client::build(ADD)?;
    let folder = tempfile::tempdir()?;
    let mut servers: Vec<Vec<OsString>> = Vec::new();
    let mut sizes = Vec::new();
    for peer in with_helve(rivals) {
        let program = cargo::release(&package(peer), &package(peer))?;
        sizes.push(program.metadata()?.len() as f64 / MEBIBYTE);
        servers.push(match peer {
            Peer::Helve => vec![program.into(), "--agent".into(), folder.path().into()],
            _ => vec![program.into()],
        });
    }
    Measure::new("Its stripped release build, MiB", Target::None).report(&sizes, rivals, report);

    let mut row = |what, target, runs: &[Vec<Usage>], figure: fn(&Usage) -> f64| {
        let medians: Vec<f64> = runs.iter().map(|runs| median(runs.iter().map(figure).collect())).collect();
        Measure::new(what, target).report(&medians, rivals, report);
    };
    let starts = in_turns(&servers, STARTS, |server, _| client.drive(server, Load::InFlight(1), 1))?;
    row("Start to first result, ms by the clock", Target::AtMost(1.5), &starts, |run| run.seconds * 1e3);
    row("Peak resident memory with one call, MiB", Target::AtMost(2.0), &starts, |run| run.peak_mebibytes);

    let busy = in_turns(&servers, ROUNDS, |server, _| client.drive(server, Load::InFlight(IN_FLIGHT), CALLS))?;
    row("Peak resident memory with 64 in flight, MiB", Target::AtMost(2.0), &busy, |run| run.peak_mebibytes);
    row("64 in flight, calls a CPU second", Target::AtLeast(0.9), &busy, |run| CALLS as f64 / run.cpu_seconds);
    row("64 in flight, calls a second", Target::AtLeast(0.9), &busy, |run| CALLS as f64 / run.seconds);

    let single = in_turns(&servers, ROUNDS, |server, _| client.drive(server, Load::InFlight(1), SINGLE_CALLS))?;
    row("One call at a time, CPU µs each", Target::None, &single, |run| run.cpu_seconds * 1e6 / SINGLE_CALLS as f64);
    Ok(())
}
