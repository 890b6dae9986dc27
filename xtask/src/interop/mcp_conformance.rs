//! The official conformance suite: the scenarios that each version requires, in both roles.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::mcp;
use super::report::Report;
use crate::{peers, process, workspace};

const PACKAGE: &str = "@modelcontextprotocol/conformance";

const NO_LOGGING: &str = "the logging capability is not declared";
const NO_SAMPLING: &str = "tools can't use the client's model";
const NO_ROOTS: &str = "tools can't ask for the client's roots";

/// Server scenarios that must fail, and why. After a colon comes the one check that may.
const EXPECTED_FAILURES: &[(&str, &str)] = &[
    ("logging-set-level", NO_LOGGING),
    ("tools-call-with-logging", NO_LOGGING),
    ("tools-call-sampling", NO_SAMPLING),
    ("server-stateless:sep-2575-server-rejects-undeclared-capability", NO_SAMPLING),
    ("server-stateless:sep-2575-missing-capability-http-400", NO_SAMPLING),
    ("input-required-result-basic-sampling", NO_SAMPLING),
    ("input-required-result-basic-list-roots", NO_ROOTS),
    ("input-required-result-multiple-input-requests", "it needs both sampling and roots"),
    ("input-required-result-capability-check", NO_SAMPLING),
];

pub fn client(report: &mut Report) -> Result<()> {
    let (plain, with_login) = (client_command("mcp_scenario.py")?, client_command("linted/mcp_login.py")?);
    for version in mcp::VERSIONS {
        for scenario in &required(version, "client")? {
            let command = if scenario.starts_with("auth/") { &with_login } else { &plain };
            report.check(&format!("{version} {scenario}"), || {
                let outcome = attempt(&["client", "--command", command, "--timeout", "120000"], scenario, version)?;
                ensure!(outcome.succeeded && outcome.passed > 0 && outcome.failed.is_empty(), "{}", outcome.log);
                Ok(())
            });
        }
    }
    Ok(())
}

/// For the suite's shell.
fn client_command(script: &str) -> Result<String> {
    let words = [peers::python()?.get_program().into(), peers::script(script), workspace::binary("fixture")?];
    Ok(words.map(|word| format!("'{}'", word.display().to_string().replace('\'', r"'\''"))).join(" "))
}

pub fn server(report: &mut Report) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut fixture = Command::new(workspace::binary("fixture")?);
    fixture.env("FIXTURE_EXTENSIONS", "conformance").arg("mcp");
    let server = mcp::serve(&mut fixture, folder.path(), process::free_port()?)?;
    for version in mcp::VERSIONS {
        let scenarios = required(version, "server")?;
        let mut whole = 0;
        for scenario in &scenarios {
            let excuses = excuses_for(scenario);
            let remark = excuses.first().map(|excuse| format!(" fails as expected: {}", excuse.reason));
            report.check(&format!("{version} {scenario}{}", remark.unwrap_or_default()), || {
                let outcome = attempt(&["server", "--url", &server.url("/mcp")], scenario, version)?;
                let is_excused = |check: &String| excuses.iter().any(|excuse| excuse.covers(check));
                ensure!(outcome.failed.iter().all(is_excused), "{}", outcome.log);
                if excuses.is_empty() {
                    ensure!(outcome.succeeded && outcome.passed > 0, "{}", outcome.log);
                    whole += 1;
                } else {
                    ensure!(outcome.failed.len() >= excuses.len(), "it passes now; take it off the expected failures");
                }
                Ok(())
            });
        }
        println!("{version}: {whole} of {} required server scenarios pass", scenarios.len());
    }
    Ok(())
}

/// One of a scenario's [`EXPECTED_FAILURES`].
struct Excuse {
    /// The one check that may fail, unless all may.
    check: Option<&'static str>,
    reason: &'static str,
}

impl Excuse {
    fn covers(&self, check: &str) -> bool {
        self.check.is_none_or(|excused| excused == check)
    }
}

fn excuses_for(scenario: &str) -> Vec<Excuse> {
    let mut excuses = Vec::new();
    for &(name, reason) in EXPECTED_FAILURES {
        let mut parts = name.splitn(2, ':');
        if parts.next() == Some(scenario) {
            excuses.push(Excuse { check: parts.next(), reason });
        }
    }
    excuses
}

/// The scenarios that the suite lists for a version under `server:` or `client:`.
fn required(version: &str, role: &str) -> Result<Vec<String>> {
    let list = fs::read_to_string(peers::node_modules(&format!("{PACKAGE}/requirements/{version}.yaml"))?)?;
    let section = list.lines().skip_while(|line| line.strip_suffix(':') != Some(role)).skip(1);
    let section = section.take_while(|line| !line.starts_with(char::is_alphabetic));
    let names: Vec<String> = section.filter_map(|line| Some(line.trim().strip_prefix("- ")?.into())).collect();
    ensure!(!names.is_empty(), "the suite lists no {role} scenarios for {version}");
    Ok(names)
}

struct Outcome {
    succeeded: bool,
    passed: usize,
    /// The ids of the checks that failed or warned.
    failed: Vec<String>,
    log: String,
}

fn attempt(role: &[&str], scenario: &str, version: &str) -> Result<Outcome> {
    let results = tempfile::tempdir()?;
    let mut suite = peers::node()?;
    suite.arg("--require").arg(peers::script("mcp_listen.cjs"));
    suite.arg(peers::node_modules(&format!("{PACKAGE}/dist/index.js"))?).args(role).current_dir(&results);
    let ended = process::finish(suite.args(["--scenario", scenario, "--spec-version", version, "-o", "."]), "")?;
    let log = ended.stdout + &ended.stderr;
    // The results of `auth/NAME` are in a folder `auth`.
    let group = Path::new(scenario).parent().unwrap_or(Path::new(""));
    let checks = checks_in(&results.path().join(group)).with_context(|| format!("the suite left no results\n{log}"))?;
    let with =
        |statuses: &'static [&str]| checks.iter().filter(|check| statuses.iter().any(|it| check["status"] == *it));
    let failed = with(&["FAILURE", "WARNING"]).map(|check| check["id"].as_str().unwrap_or_default().into()).collect();
    Ok(Outcome { succeeded: ended.status.success(), passed: with(&["SUCCESS"]).count(), failed, log })
}

fn checks_in(results: &Path) -> Result<Vec<Value>> {
    let run = fs::read_dir(results)?.next().context("the folder is empty")??;
    Ok(serde_json::from_slice(&fs::read(run.path().join("checks.json"))?)?)
}
