//! `cargo xtask released`: programs that were written against the release, built and run against today's crates.

mod exceptions;
mod mirror;
mod outcomes;
mod paths;
mod suites;

use std::process::Command;

use anyhow::{Context, Result, ensure};

use self::exceptions::Exceptions;
use self::mirror::Mirror;
use self::outcomes::Selection;
use crate::process;

#[derive(clap::Args)]
pub struct Options {
    /// Runs only the tests whose names contain this.
    filter: Option<String>,
    /// Builds and runs only this suite: a test target such as `it` or `notes`, or `doc`.
    #[arg(long = "test", value_name = "SUITE")]
    suite: Option<String>,
    /// Checks only that the released paths compile, with each feature alone.
    #[arg(long, conflicts_with_all = ["filter", "suite"])]
    paths: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let exceptions = Exceptions::read()?;
    let mirror = Mirror::create()?;
    if options.paths {
        return paths::check(&mirror);
    }

    let selection = Selection { suite: options.suite.as_deref(), filter: options.filter.as_deref() };
    if selection.is_everything() {
        check_programs(&mirror)?;
    }
    let outcomes = suites::run(&mirror, &selection, &exceptions)?;
    let mut problems = exceptions.problems(&outcomes, &selection);
    if selection.is_everything()
        && let Err(error) = paths::check(&mirror)
    {
        problems.push(format!("{error:#}"));
    }
    let listed = problems.join("\n  ");
    ensure!(problems.is_empty(), "the release is not kept, or {} is out of date:\n  {listed}", exceptions::FILE);
    println!("The release's tests: {}.", outcomes::summary(&outcomes));
    Ok(())
}

/// Builds every program of the release, and runs the one with which its README begins.
fn check_programs(mirror: &Mirror) -> Result<()> {
    let mut build = mirror.cargo_on_release("build");
    build.args(["--bins", "--examples", "--test", "*"]);
    ensure!(build.status().context("cannot start cargo")?.success(), "the release's programs no longer build");

    let folder = tempfile::tempdir()?;
    let mut add = Command::new(mirror.example("add"));
    add.arg("--agent").arg(folder.path()).args(["call", "add", "--a", "2", "--b", "3"]);
    let sum = process::run(&mut add)?;
    ensure!(sum.trim_end() == "5", "the release's `add` printed {sum:?} for 2 and 3");
    Ok(())
}
