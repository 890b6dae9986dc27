//! What an extension costs to compile, in Cargo's default debug profile, and the schema that it gives.

use anyhow::{Result, ensure};

use super::cargo;
use super::report::{Report, Rival, Target, in_turns, median};
use super::sources::{self, Library, Peer};

const EDITS: usize = 5;

fn package(peer: Peer) -> String {
    format!("with-{}", peer.name())
}

pub fn crates(report: &mut Report) -> Result<()> {
    let what = "Crates under a minimal extension";
    let ours = cargo::crates_under(&package(Peer::Helve))?;
    report.state(what, ours, Target::AtMost(25.0));
    for peer in [Peer::Rmcp, Peer::Rig] {
        report.compare(
            what,
            ours,
            Rival { name: peer.name(), figure: cargo::crates_under(&package(peer))? },
            Target::None,
        );
    }
    Ok(())
}

pub fn clean(report: &mut Report) -> Result<()> {
    let mut seconds = Vec::new();
    for library in Library::ALL {
        seconds.push(cargo::clean_build(&package(library.peer))?);
    }
    against_peers("Clean build of a minimal extension, CPU s", &seconds, Target::AtMost(0.3), report);
    Ok(())
}

pub fn edit(report: &mut Report) -> Result<()> {
    // The first build isn't an edit. The last puts back the source that the other sections have built.
    let builds = in_turns(&Library::ALL, EDITS + 1, |library, round| {
        sources::write_library(library, 100, EDITS - round)?;
        Ok(cargo::debug("build", &package(library.peer), &["--features=hundred"])?.cpu_seconds)
    })?;
    let seconds: Vec<f64> = builds.iter().map(|seconds| median(seconds[1..].to_vec())).collect();
    against_peers("Rebuild after editing one of 100 tools, CPU s", &seconds, Target::AtMost(0.3), report);
    Ok(())
}

pub fn schema(report: &mut Report) -> Result<()> {
    let mut bytes = Vec::new();
    for Library { peer, .. } in Library::ALL {
        let example = format!("--example={}-schema", peer.name());
        let schema = cargo::debug("run", &package(peer), &["--features=workloads", &example])?.stdout;
        ensure!(schema.contains("\"since\""), "`{}` gave an incomplete schema: {schema}", package(peer));
        bytes.push(schema.len() as f64);
    }
    against_peers("Schema of `search`, bytes", &bytes, Target::AtMost(0.8), report);
    Ok(())
}

/// The figures are in the order of [`Library::ALL`], and the target is for the ratio to rmcp's.
fn against_peers(what: &str, figures: &[f64], target: Target, report: &mut Report) {
    report.compare(what, figures[0], Rival { name: "rmcp", figure: figures[1] }, target);
    report.compare(what, figures[0], Rival { name: "rig", figure: figures[2] }, Target::None);
}
