//! `cargo xtask bench`: Helve beside rmcp and rig, in one run. docs/performance.md has the method.

mod builds;
mod report;
mod runs;
mod sources;

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::workspace;
use report::Report;

#[derive(clap::Args)]
pub struct Options {
    /// The parts to run; all of them if none is named.
    parts: Vec<Part>,
    /// Measure nothing, and only run clippy on the benchmarks' sources.
    #[arg(long, conflicts_with = "parts")]
    lint: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// The crates under a minimal extension.
    Crates,
    /// A clean debug build of a minimal extension.
    Clean,
    /// The rebuild after editing one of 100 tools.
    Edit,
    /// The bytes of a schema.
    Schema,
    /// A call, from the text of its arguments to its result. This part and those below need a release build.
    Calls,
    /// 1,000 linked tools beside 10.
    Scale,
    /// Many sessions at once, and long ones.
    Sessions,
    /// An MCP server's throughput over stdio.
    Stdio,
}

#[derive(Clone, Copy)]
enum Peer {
    Helve,
    Rmcp,
    Rig,
}

impl Peer {
    const ALL: [Self; 3] = [Self::Helve, Self::Rmcp, Self::Rig];

    fn name(self) -> &'static str {
        ["helve", "rmcp", "rig"][self as usize]
    }

    fn package(self) -> String {
        format!("with-{}", self.name())
    }
}

pub fn run(options: &Options) -> Result<()> {
    if options.lint {
        sources::write_all()?;
        let linted =
            cargo("clippy").args(["--locked", "--workspace", "--all-targets", "--", "-D", "warnings"]).status()?;
        ensure!(linted.success(), "clippy finds fault with tests/bench");
        return Ok(());
    }
    let mut report = Report::default();
    for part in if options.parts.is_empty() { Part::value_variants() } else { &options.parts } {
        match part {
            Part::Crates => builds::crates(&mut report),
            Part::Clean => builds::clean(&mut report),
            Part::Edit => builds::edit(&mut report),
            Part::Schema => builds::schema(&mut report),
            Part::Calls => runs::calls(&mut report),
            Part::Scale => runs::scale(&mut report),
            Part::Sessions => runs::sessions(&mut report),
            Part::Stdio => runs::stdio(&mut report),
        }?;
    }
    report.print();
    Ok(())
}

fn folder() -> PathBuf {
    workspace::root().join("tests/bench")
}

fn cargo(subcommand: &str) -> Command {
    let mut cargo = workspace::cargo();
    cargo.current_dir(folder()).arg(subcommand);
    cargo
}
