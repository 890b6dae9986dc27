//! The tasks of this repository: `cargo xtask --help`.

mod bench;
mod interop;
mod manuals;
mod metadata;
mod new;
mod peers;
mod postgres;
mod process;
mod released;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

/// The tasks of the Helve repository.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Makes ext-examples/NAME from a template, builds it and calls its tool.
    New(new::Options),
    /// Rewrites the generated tables in the examples' manuals.
    Manuals,
    /// Builds and runs the release's examples and tests against today's crates.
    Released(released::Options),
    /// Checks Helve against outside programs, installing them into target/peers when first needed.
    Interop(interop::Options),
    /// Measures build cost, calls, sessions and MCP throughput, beside rmcp, turbomcp and rig.
    Bench(bench::Options),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::New(options) => new::run(&options),
        Task::Manuals => manuals::run(),
        Task::Released(options) => released::run(&options),
        Task::Interop(options) => interop::run(&options),
        Task::Bench(options) => bench::run(&options),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
