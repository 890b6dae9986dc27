//! The README's first command, as someone with a fresh clone runs it.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::cargo;
use super::report::{Report, Rival, Target};
use crate::{process, workspace};

const RELEASED: &str = "c5c2672";
const WHAT: &str = "The README's first command, CPU s";

pub fn alone(report: &mut Report) -> Result<()> {
    report.state(WHAT, first_command(workspace::root())?, Target::None);
    Ok(())
}

pub fn beside_released(report: &mut Report) -> Result<()> {
    let released = tempfile::tempdir()?;
    let archive = released.path().join("released.tar");
    process::run(Command::new("git").current_dir(workspace::root()).args(["archive", RELEASED, "-o"]).arg(&archive))?;
    process::run(Command::new("tar").current_dir(&released).arg("-xf").arg(&archive))?;
    let ours = first_command(workspace::root())?;
    report.compare(WHAT, ours, Rival { name: RELEASED, figure: first_command(released.path())? }, Target::AtMost(0.5));
    Ok(())
}

/// The CPU seconds of the first `cargo run` in a checkout's README, with an empty target folder.
fn first_command(checkout: &Path) -> Result<f64> {
    let readme = std::fs::read_to_string(checkout.join("README.md"))?;
    let line = readme.lines().find_map(|line| line.strip_prefix("cargo run ")).context("the README runs nothing")?;
    let words = line.split_whitespace().take_while(|word| !word.starts_with('#'));

    process::run(workspace::cargo().current_dir(checkout).arg("fetch"))?;
    let target = tempfile::tempdir()?;
    let mut command = workspace::cargo();
    command.current_dir(checkout).args(["run", "--quiet"]).args(words).env("XDG_DATA_HOME", target.path());
    let ran = cargo::timed(&mut command, target.path()).with_context(|| format!("`cargo run {line}` failed"))?;
    ensure!(ran.stdout.trim() == "5", "`cargo run {line}` printed {:?}", ran.stdout);
    Ok(ran.cpu_seconds)
}
