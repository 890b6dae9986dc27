//! Cargo in the benchmarks' workspace, and what its builds cost.

use std::collections::BTreeSet;
use std::io::read_to_string;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

use crate::{process, workspace};

/// Cargo's defaults. With a compiler cache, that would be measured instead of the compiler.
pub const BUILD_ENVIRONMENT: [(&str, &str); 2] = [("RUSTC_WRAPPER", ""), ("CARGO_INCREMENTAL", "1")];

/// What a command printed, and the CPU seconds of it and all that it started.
pub struct Timed {
    pub stdout: String,
    pub cpu_seconds: f64,
}

pub fn folder() -> PathBuf {
    workspace::root().join("tests/bench")
}

pub fn command(subcommand: &str) -> Command {
    let mut cargo = workspace::cargo();
    cargo.current_dir(folder()).arg(subcommand);
    cargo
}

/// The distinct crates under a package, build dependencies included.
pub fn crates_under(package: &str) -> Result<f64> {
    let tree = process::run(command("tree").args(["--edges=no-dev", "--prefix=none", "-p", package]))?;
    let crates: BTreeSet<Vec<&str>> = tree.lines().skip(1).map(|line| line.split(' ').take(2).collect()).collect();
    Ok(crates.len() as f64)
}

/// Each package has a target folder of its own, so that none finds its dependencies built by another.
fn debug_target(package: &str) -> PathBuf {
    folder().join("target").join(package)
}

/// Runs `cargo build` or `cargo run` on a package, in the default debug profile.
pub fn debug(subcommand: &str, package: &str, arguments: &[&str]) -> Result<Timed> {
    let mut cargo = command(subcommand);
    cargo.args(["--quiet", "-p", package]).args(arguments);
    timed(&mut cargo, &debug_target(package)).with_context(|| format!("`{package}` does not build"))
}

/// The CPU seconds of a debug build into an empty folder.
pub fn clean_build(package: &str) -> Result<f64> {
    process::run(&mut command("fetch"))?;
    let target = debug_target(package);
    if target.exists() {
        std::fs::remove_dir_all(&target)?;
    }
    Ok(debug("build", package, &[])?.cpu_seconds)
}

pub fn timed(cargo: &mut Command, target: &Path) -> Result<Timed> {
    cargo.envs(BUILD_ENVIRONMENT).env("CARGO_TARGET_DIR", target).stdin(Stdio::null()).stdout(Stdio::piped());
    let mut child = cargo.spawn().context("cannot start cargo")?;
    let stdout = read_to_string(child.stdout.take().context("no stdout")?)?;
    let ended = child.wait4()?;
    ensure!(ended.status.success(), "cargo ended with {}", ended.status);
    Ok(Timed { stdout, cpu_seconds: (ended.rusage.utime + ended.rusage.stime).as_secs_f64() })
}

/// Builds a package in the release profile, which strips it, and gives one of its programs.
pub fn release(package: &str, program: &str) -> Result<PathBuf> {
    let target = folder().join("target");
    let built = command("build").args(["--release", "-p", package, "--target-dir"]).arg(&target).status()?;
    ensure!(built.success(), "`{package}` does not build");
    Ok(target.join("release").join(format!("{program}{}", std::env::consts::EXE_SUFFIX)))
}
