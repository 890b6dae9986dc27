//! Runs the release's tests, one suite at a time.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::exceptions::Exceptions;
use super::mirror::Mirror;
use super::outcomes::{self, DOC_SUITE, Outcome, Outcomes, Selection, TestId};
use crate::metadata::Package;
use crate::process;

pub fn run(mirror: &Mirror, selection: &Selection, exceptions: &Exceptions) -> Result<Outcomes> {
    let mut suites: Vec<&str> = mirror.released_packages().iter().flat_map(Package::test_targets).collect();
    suites.push(DOC_SUITE);
    ensure!(
        suites.iter().any(|suite| selection.has_suite(suite)),
        "the release has no such suite; the suites are {}",
        suites.join(", ")
    );

    let mut outcomes = Outcomes::new();
    for suite in suites.into_iter().filter(|suite| selection.has_suite(suite)) {
        let skipped: Vec<TestId> = exceptions.skipped().filter(|test| test.suite == suite).collect();
        outcomes.extend(run_suite(mirror, suite, selection, &skipped)?);
        for test in existing(mirror, suite, skipped)? {
            if selection.has(&test) {
                outcomes.insert(test, Outcome::Skipped);
            }
        }
    }
    Ok(outcomes)
}

fn run_suite(mirror: &Mirror, suite: &str, selection: &Selection, skipped: &[TestId]) -> Result<Outcomes> {
    let mut cargo = cargo_test(mirror, suite);
    cargo.args(["--format=pretty", "--color=never"]).args(selection.filter);
    for test in skipped {
        cargo.args(["--skip", &test.name]);
    }

    let mut child = cargo.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().context("cannot start cargo")?;
    let mut printed = String::new();
    for line in BufReader::new(child.stdout.take().expect("stdout is piped")).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        println!("{line}");
        printed.push_str(&line);
        printed.push('\n');
    }
    let status = child.wait()?;

    let outcomes = outcomes::parse(suite, &printed)?;
    let is_explained = status.success() || outcomes::count(&outcomes, Outcome::Failed) > 0;
    ensure!(is_explained, "the release's suite `{suite}` does not build, or ended with {status}; see above");
    Ok(outcomes)
}

/// Those of `tests` that the suite has.
fn existing(mirror: &Mirror, suite: &str, mut tests: Vec<TestId>) -> Result<Vec<TestId>> {
    if !tests.is_empty() {
        let listing = process::run(cargo_test(mirror, suite).arg("--list"))?;
        tests.retain(|test| listing.lines().any(|line| line.strip_suffix(": test") == Some(&test.name)));
    }
    Ok(tests)
}

/// `cargo test` for one suite, ready for the harness's arguments.
fn cargo_test(mirror: &Mirror, suite: &str) -> Command {
    let mut cargo = mirror.cargo_on_release("test");
    if suite == DOC_SUITE {
        cargo.arg("--doc");
    } else {
        cargo.args(["--test", suite]);
    }
    cargo.args(["--no-fail-fast", "--"]);
    // With these a test would rewrite what it expects, or print among the results.
    for name in ["HELVE_UPDATE_MANUAL", "TRYBUILD", "RUST_TEST_NOCAPTURE"] {
        cargo.env_remove(name);
    }
    cargo.env("INSTA_UPDATE", "no");
    cargo
}
