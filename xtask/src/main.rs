//! The tasks of this repository: `cargo xtask --help`.

mod interop;
mod peers;
mod process;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

/// The tasks of the Helve repository.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Checks Helve against outside programs, installing them into target/peers when first needed.
    Interop(interop::Options),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Interop(options) => interop::run(&options),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
