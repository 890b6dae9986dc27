//! Checks against outside programs. A suite is a file here and a row in [`SUITES`].

mod console;
mod live_model;
mod mcp;
mod mcp_conformance;
mod mcp_replicas;
mod providers;
mod template;

use std::time::Instant;

use anyhow::{Result, bail, ensure};

/// Sets up what its checks share, and runs each with [`Report::check`]. Its own error counts as a failure.
type Suite = fn(&mut Report) -> Result<()>;

/// What runs when no name is given.
#[rustfmt::skip]
const SUITES: &[(&str, Suite)] = &[
    ("template", template::run),
    ("providers", providers::run),
    ("mcp", mcp::run),
    ("mcp-client-conformance", mcp_conformance::client),
    ("mcp-server-conformance", mcp_conformance::server),
    ("mcp-replicas", mcp_replicas::run),
    ("console", console::run),
];

/// Too slow and large to run unasked.
const LIVE_MODEL: (&str, Suite) = ("live-model", live_model::run);

#[derive(clap::Args)]
pub struct Options {
    /// The suites to run. Without any, all of them run.
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Has a real local model call a tool (a 3.4 GB download). Other suites then run only if named.
    #[arg(long)]
    live_model: bool,
}

/// Counts checks and prints each as it ends.
#[derive(Default)]
pub struct Report {
    suite: &'static str,
    passed: usize,
    failed: usize,
}

impl Report {
    /// Runs one check. A failure doesn't stop those after it.
    pub fn check(&mut self, name: &str, check: impl FnOnce() -> Result<()>) {
        let start = Instant::now();
        match check() {
            Ok(()) => {
                self.passed += 1;
                println!("ok      {}: {name} ({:.1} s)", self.suite, start.elapsed().as_secs_f64());
            }
            Err(error) => {
                self.failed += 1;
                println!("FAILED  {}: {name}\n{error:#}\n", self.suite);
            }
        }
    }
}

pub fn run(options: &Options) -> Result<()> {
    let mut report = Report::default();
    for (name, suite) in chosen(options)? {
        report.suite = name;
        if let Err(error) = suite(&mut report) {
            report.check("setting up", || Err(error));
        }
    }
    println!("{} passed, {} failed", report.passed, report.failed);
    ensure!(report.failed == 0, "some checks failed");
    ensure!(report.passed > 0, "no check ran");
    Ok(())
}

fn chosen(options: &Options) -> Result<Vec<(&'static str, Suite)>> {
    if options.names.is_empty() && !options.live_model {
        return Ok(SUITES.to_vec());
    }
    let named = options.names.iter().map(|name| match SUITES.iter().find(|suite| suite.0 == name) {
        Some(suite) => Ok(*suite),
        None => {
            let known: Vec<&str> = SUITES.iter().map(|suite| suite.0).collect();
            bail!("there is no suite `{name}`; the suites are: {}", known.join(", "))
        }
    });
    named.chain(options.live_model.then_some(Ok(LIVE_MODEL))).collect()
}
