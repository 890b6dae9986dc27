//! `cargo xtask bench`: Helve beside rmcp, turbomcp and rig, in one run. docs/performance.md has the method.

mod cargo;
mod client;
mod dropped_in;
mod http;
mod library;
mod readme;
mod report;
mod runs;
mod server;
mod service;
mod sources;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use report::Report;
use sources::Peer;

#[derive(clap::Args)]
pub struct Options {
    /// The sections to run; all of them if none is named.
    sections: Vec<Section>,
    /// Run each section this often, and give the medians and the range of the ratios.
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    repeat: u16,
    /// Leave out a rival that takes minutes to build; may be repeated.
    #[arg(long, value_name = "RIVAL")]
    without: Vec<CostlyRival>,
    /// Measure nothing, and only run clippy on the benchmarks' sources.
    #[arg(long, conflicts_with_all = ["sections", "repeat", "without"])]
    lint: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Section {
    /// The crates under a minimal extension.
    Crates,
    /// A clean debug build of a minimal extension.
    Clean,
    /// The rebuild after editing one of 100 tools.
    Edit,
    /// The bytes of a schema.
    Schema,
    /// `server-clean`, `server-edit` and `server-run`.
    Server,
    /// The crates and the clean debug build of a whole stdio server of one tool.
    ServerClean,
    /// Its rebuild after an edit.
    ServerEdit,
    /// Its release build's start, memory, size and calls.
    ServerRun,
    /// The same tool over HTTP, mounted in an axum app.
    Http,
    /// Replicas on PostgreSQL, and one participant's listings.
    Service,
    /// An extension that is dropped in: an edit, a call, and an agent's start.
    DroppedIn,
    /// The README's first command, beside that of the first release.
    Readme,
    /// A call, from the text of its arguments to its result. This and those below share a release build of the runtime.
    Calls,
    /// 1,000 linked tools beside 10.
    Scale,
    /// Many sessions at once, and long ones.
    Sessions,
    /// A tool loop beside rig's agent, and long streams.
    Models,
    /// A whole agent's throughput as a stdio server.
    Stdio,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum CostlyRival {
    Turbomcp,
    /// The README's command at the first release.
    Released,
}

pub fn run(options: &Options) -> Result<()> {
    if options.lint {
        return lint();
    }
    let mut sections = options.sections.clone();
    if sections.is_empty() {
        sections.extend(Section::value_variants().iter().filter(|section| **section != Section::Server));
    }
    let mut report = Report::default();
    for section in sections {
        for _ in 0..options.repeat {
            measure(section, &options.without, &mut report)?;
        }
    }
    report.print();
    Ok(())
}

fn measure(section: Section, without: &[CostlyRival], report: &mut Report) -> Result<()> {
    let server_rivals: &[Peer] =
        if without.contains(&CostlyRival::Turbomcp) { &[Peer::Rmcp] } else { &[Peer::Rmcp, Peer::Turbomcp] };
    match section {
        Section::Crates => library::crates(report),
        Section::Clean => library::clean(report),
        Section::Edit => library::edit(report),
        Section::Schema => library::schema(report),
        Section::Server => {
            server::clean(server_rivals, report)?;
            server::edit(server_rivals, report)?;
            server::run(server_rivals, report)
        }
        Section::ServerClean => server::clean(server_rivals, report),
        Section::ServerEdit => server::edit(server_rivals, report),
        Section::ServerRun => server::run(server_rivals, report),
        Section::Service => service::run(report),
        Section::DroppedIn => dropped_in::run(report),
        Section::Http => http::run(report),
        Section::Readme if without.contains(&CostlyRival::Released) => readme::alone(report),
        Section::Readme => readme::beside_released(report),
        Section::Calls => runs::calls(report),
        Section::Scale => runs::scale(report),
        Section::Sessions => runs::sessions(report),
        Section::Models => runs::models(report),
        Section::Stdio => runs::stdio(report),
    }
}

/// turbomcp's server is left out: its version is pinned, it uses nothing of ours, and it has many crates of its own.
fn lint() -> Result<()> {
    sources::write_all()?;
    let mut clippy = cargo::command("clippy");
    clippy.args(["--locked", "--workspace", "--exclude", "server-turbomcp", "--all-targets", "--", "-D", "warnings"]);
    ensure!(clippy.status()?.success(), "clippy finds fault with tests/bench");
    Ok(())
}
