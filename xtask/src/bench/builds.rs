//! What an extension costs to compile, in Cargo's default debug profile, and the schema that it gives.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

use super::report::{Report, Target};
use super::{Peer, cargo, folder, sources};
use crate::process;

const EDITS: usize = 5;
/// Cargo's defaults. With a compiler cache, that would be measured instead of the compiler.
const BUILD_ENVIRONMENT: [(&str, &str); 2] = [("RUSTC_WRAPPER", ""), ("CARGO_INCREMENTAL", "1")];

pub fn crates(report: &mut Report) -> Result<()> {
    let count = |peer: Peer| -> Result<f64> {
        let tree = process::run(cargo("tree").args(["--edges=no-dev", "--prefix=none", "-p", &peer.package()]))?;
        let crates: BTreeSet<Vec<&str>> = tree.lines().skip(1).map(|line| line.split(' ').take(2).collect()).collect();
        Ok(crates.len() as f64)
    };
    let (what, ours) = ("Crates under a minimal extension", count(Peer::Helve)?);
    report.state(what, ours, Target::AtMost(25.0));
    for peer in [Peer::Rmcp, Peer::Rig] {
        report.compare(what, ours, (peer.name(), count(peer)?), Target::None);
    }
    Ok(())
}

pub fn clean(report: &mut Report) -> Result<()> {
    process::run(&mut cargo("fetch"))?;
    let mut seconds = [0.0; 3];
    for (peer, seconds) in Peer::ALL.into_iter().zip(&mut seconds) {
        let target = target(peer);
        if target.exists() {
            std::fs::remove_dir_all(&target)?;
        }
        *seconds = build(peer, "")?;
    }
    against_peers("Clean build of a minimal extension, CPU s", seconds, report);
    Ok(())
}

/// The peers take turns, so that a change in the machine's speed meets them all.
pub fn edit(report: &mut Report) -> Result<()> {
    let mut samples: [Vec<f64>; 3] = Default::default();
    // The first build isn't an edit. The last puts back the source that the other parts have built.
    for (round, edit) in (0..=EDITS).rev().enumerate() {
        for (peer, samples) in Peer::ALL.into_iter().zip(&mut samples) {
            sources::write(peer, 100, edit)?;
            let seconds = build(peer, "hundred")?;
            samples.extend((round > 0).then_some(seconds));
        }
    }
    let medians = samples.map(|mut samples| {
        samples.sort_by(f64::total_cmp);
        samples[EDITS / 2]
    });
    against_peers("Rebuild after editing one of 100 tools, CPU s", medians, report);
    Ok(())
}

pub fn schema(report: &mut Report) -> Result<()> {
    let bytes = |peer: Peer| -> Result<f64> {
        let mut command = cargo("run");
        command.args(["-p", &peer.package(), "--features=workloads", "--example", &format!("{}-schema", peer.name())]);
        let schema = process::run(command.arg("--target-dir").arg(target(peer)).envs(BUILD_ENVIRONMENT))?;
        ensure!(schema.contains("\"since\""), "`{}` gave an incomplete schema: {schema}", peer.package());
        Ok(schema.len() as f64)
    };
    let (what, ours) = ("Schema of `search`, bytes", bytes(Peer::Helve)?);
    report.compare(what, ours, ("rmcp", bytes(Peer::Rmcp)?), Target::AtMost(0.8));
    report.compare(what, ours, ("rig", bytes(Peer::Rig)?), Target::None);
    Ok(())
}

/// Each peer has a target folder of its own, so that none finds its dependencies built by another.
fn target(peer: Peer) -> PathBuf {
    folder().join("target").join(peer.name())
}

fn against_peers(what: &str, [ours, rmcp, rig]: [f64; 3], report: &mut Report) {
    report.compare(what, ours, ("rmcp", rmcp), Target::AtMost(0.3));
    report.compare(what, ours, ("rig", rig), Target::None);
}

/// The CPU seconds of Cargo and all that it starts.
fn build(peer: Peer, features: &str) -> Result<f64> {
    let mut command = cargo("build");
    command.args(["--quiet", "-p", &peer.package(), "--features", features]).arg("--target-dir").arg(target(peer));
    command.envs(BUILD_ENVIRONMENT);
    let ended = command.spawn().context("cannot start cargo")?.wait4()?;
    ensure!(ended.status.success(), "`{}` does not build", peer.package());
    Ok((ended.rusage.utime + ended.rusage.stime).as_secs_f64())
}
