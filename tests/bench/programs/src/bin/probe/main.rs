//! Takes one measurement, and prints its figures as a JSON object. Each checks the answers it gets.

mod calls;
mod model_server;
mod models;
mod scale;
mod sessions;

use std::process::{Child, Command};

use anyhow::{Result, bail, ensure};
use wait4::{ResourceUsage, Wait4};

fn main() -> Result<()> {
    let figures = match std::env::args().nth(1).unwrap_or_default().as_str() {
        "calls" => programs::on_one_thread(calls::times()),
        "scale" => scale::figures(),
        "sessions" => sessions::memory(),
        "hold-sessions" => programs::on_one_thread(sessions::hold()),
        "session-call" => programs::on_one_thread(sessions::call()),
        "log" => programs::on_one_thread(sessions::log()),
        "tool-loop" => programs::on_one_thread(models::tool_loop()),
        "streams" => programs::on_one_thread(models::streams()),
        "serve-model" => model_server::serve(),
        other => bail!("there is no measurement `{other}`; run `cargo xtask bench`"),
    }?;
    println!("{figures}");
    Ok(())
}

/// Another program of this package.
fn program(name: &str) -> Result<Command> {
    Ok(Command::new(std::env::current_exe()?.with_file_name(name)))
}

/// Waits for a child that must succeed.
fn usage(child: Child) -> Result<ResourceUsage> {
    let ended = child.wait4()?;
    ensure!(ended.status.success(), "a measured program ended with {}", ended.status);
    Ok(ended.rusage)
}

fn cpu_seconds(usage: ResourceUsage) -> f64 {
    (usage.utime + usage.stime).as_secs_f64()
}

fn peak_mebibytes(usage: ResourceUsage) -> f64 {
    usage.maxrss as f64 / f64::from(1 << 20)
}

/// The median of each figure over several rounds. Rivals are measured within one round, so that a
/// change in the machine's speed meets them all.
fn medians<const N: usize>(rounds: &[[f64; N]]) -> [f64; N] {
    std::array::from_fn(|figure| {
        let mut samples: Vec<f64> = rounds.iter().map(|round| round[figure]).collect();
        samples.sort_by(f64::total_cmp);
        samples[samples.len() / 2]
    })
}
