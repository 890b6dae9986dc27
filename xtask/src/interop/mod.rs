//! Checks against outside programs. A suite is a file here and a row in [`SUITES`].

mod aimock;
mod coding;
mod console;
mod dropped_in;
mod live_model;
mod mcp;
mod mcp_conformance;
mod mcp_replicas;
mod mcp_users;
mod nginx;
mod other_systems;
mod packages;
mod postgres;
mod providers;
mod report;
mod scripts;
mod service;
mod template;
mod tutorial;

use anyhow::{Result, bail};

use self::report::Report;

#[derive(Clone, Copy)]
struct Suite {
    name: &'static str,
    /// Sets up what its checks share, and runs each with [`Report::check`]. Its own error counts as a failure.
    run: fn(&mut Report) -> Result<()>,
}

/// What runs when no name is given.
const SUITES: &[Suite] = &[
    Suite { name: "scripts", run: scripts::run },
    Suite { name: "other-systems", run: other_systems::run },
    Suite { name: "template", run: template::run },
    Suite { name: "tutorial", run: tutorial::run },
    Suite { name: "dropped-in", run: dropped_in::run },
    Suite { name: "providers", run: providers::run },
    Suite { name: "mcp", run: mcp::run },
    Suite { name: "mcp-client-conformance", run: mcp_conformance::client },
    Suite { name: "mcp-server-conformance", run: mcp_conformance::server },
    Suite { name: "mcp-users", run: mcp_users::run },
    Suite { name: "mcp-replicas", run: mcp_replicas::run },
    Suite { name: "postgres", run: postgres::run },
    Suite { name: "service", run: service::run },
    Suite { name: "coding", run: coding::run },
    Suite { name: "console", run: console::run },
];

/// For a release. It builds Helve four times over, so it runs only when it is named.
const PACKAGES: Suite = Suite { name: "packages", run: packages::run };

/// Too slow and large to run unasked.
const LIVE_MODEL: Suite = Suite { name: "live-model", run: live_model::run };

#[derive(clap::Args)]
pub struct Options {
    /// The suites to run. Without any, all but `packages` run.
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Tries a real local model through llama.cpp and Ollama (a 3.4 GB download). Other suites then run only if named.
    #[arg(long)]
    live_model: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let mut report = Report::default();
    for suite in chosen(options)? {
        report.suite = suite.name;
        if let Err(error) = (suite.run)(&mut report) {
            report.check("setting up", || Err(error));
        }
    }
    report.finish()
}

fn chosen(options: &Options) -> Result<Vec<Suite>> {
    if options.names.is_empty() && !options.live_model {
        return Ok(SUITES.to_vec());
    }
    let mut chosen = Vec::new();
    for name in &options.names {
        let Some(suite) = SUITES.iter().chain([&PACKAGES]).find(|suite| suite.name == name) else {
            let known: Vec<&str> = SUITES.iter().chain([&PACKAGES]).map(|suite| suite.name).collect();
            bail!("there is no suite `{name}`; the suites are: {}", known.join(", "));
        };
        chosen.push(*suite);
    }
    if options.live_model {
        chosen.push(LIVE_MODEL);
    }
    Ok(chosen)
}
