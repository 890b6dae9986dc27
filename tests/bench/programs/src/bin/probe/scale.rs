//! An agent of 1,000 tools beside one of 10.

use std::io::read_to_string;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use programs::{ARGUMENTS, RESULT, TOOL};
use serde_json::{Value, json};

pub fn figures() -> Result<Value> {
    let both = |measure: fn(&str) -> Result<f64>, rounds: usize| -> Result<Value> {
        let rounds: Result<Vec<_>> = (0..rounds).map(|_| Ok([measure("ten")?, measure("thousand")?])).collect();
        let [ten, thousand] = crate::medians(&rounds?);
        Ok(json!({"ten": ten, "thousand": thousand}))
    };
    Ok(json!({"call": both(call_nanoseconds, 21)?, "start": both(start_milliseconds, 101)?}))
}

fn call_nanoseconds(agent: &str) -> Result<f64> {
    let output = crate::program(agent)?.arg("time-calls").stderr(Stdio::inherit()).output()?;
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}

/// The whole process of one `call`.
fn start_milliseconds(agent: &str) -> Result<f64> {
    let folder = tempfile::tempdir()?;
    let mut command = crate::program(agent)?;
    command.args(["call", TOOL, ARGUMENTS, "--agent"]).arg(folder.path());
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
    let answer = read_to_string(child.stdout.take().context("no stdout")?)?;
    let usage = crate::usage(child)?;
    ensure!(answer.trim() == RESULT, "`{agent}` answered {answer}");
    Ok(crate::cpu_seconds(usage) * 1e3)
}
