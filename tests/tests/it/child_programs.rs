//! `Call::run_program`.
#![cfg(target_os = "linux")]

use std::time::Duration;

use helve::Program;
use helve::prelude::*;
use helve_runtime::testing::TestAgent;
use serde_json::{Value, json};

use crate::disk::{alone, assert_says};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Keys {
    #[expect(dead_code, reason = "only its being a secret matters")]
    token: Secret,
}

/// Runs programs.
#[extension(name = "launcher")]
struct Launcher;

#[extension]
impl Launcher {
    #[create]
    fn new(_: Context<(), Keys>) -> Result<Self> {
        Ok(Self)
    }

    /// Runs one, and reports each line as progress.
    #[tool]
    async fn launch(&self, program: &str, args: Vec<String>, call: &Call) -> Result<Value> {
        let reporter = call.clone();
        let output =
            call.run_program(Program::new(program).args(args).on_line(move |line| reporter.progress(line))).await?;
        Ok(json!({ "code": output.status().code(), "out": output.stdout(), "err": output.stderr() }))
    }

    /// Runs a script, and tells what was left out of its output.
    #[tool]
    async fn launch_limited(&self, script: &str, limit: Option<usize>, call: &Call) -> Result<Value> {
        let mut program = Program::new("sh").args(["-c", script]);
        if let Some(limit) = limit {
            program = program.output_limit(limit);
        }
        let output = call.run_program(program).await?;
        Ok(json!({
            "out": output.stdout(),
            "err": output.stderr(),
            "omitted": [output.stdout_omitted(), output.stderr_omitted()],
        }))
    }
}

async fn agent() -> TestAgent {
    TestAgent::builder().extension::<Launcher>().secrets("launcher", json!({ "token": "zq-marker-7731" })).start().await
}

fn script(text: &str) -> Value {
    json!({ "program": "sh", "args": ["-c", text] })
}

async fn run(agent: &TestAgent, text: &str) -> Value {
    serde_json::from_str(&agent.call("launch", script(text)).await.to_text()).unwrap()
}

async fn assert_dies(pid: &str) {
    for _ in 0..3000 {
        if std::fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, |stat| stat.contains(") Z ")) {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("process {pid} lives on");
}

#[tokio::test]
async fn it_runs_in_the_working_folder_with_no_input_and_keeps_the_last_mebibyte() {
    let agent = agent().await;
    crate::disk::put(agent.working_dir(), "here", "out");
    assert_eq!(
        run(&agent, "cat - here; printf err >&2; exit 3").await,
        json!({ "code": 3, "out": "out", "err": "err" })
    );
    let flood = run(&agent, "head -c 3000000 /dev/zero | tr '\\0' x; printf end").await;
    assert!(flood["out"].as_str().is_some_and(|out| out.len() == 1 << 20 && out.ends_with("xend")));
    let missing = agent.call("launch", json!({ "program": "no-such-program", "args": [] })).await;
    assert_says(&missing.to_text(), &["`no-such-program`", "not installed"]);
}

#[tokio::test]
async fn secrets_are_kept_from_its_environment() {
    if alone(&[("IN_URL", "db://me:zq-marker-7731@here"), ("HELVE_OFF_KEY", "unknown"), ("PLAIN", "kept")]) {
        assert_eq!(run(&agent().await, "printf %s \"$IN_URL,$HELVE_OFF_KEY,$PLAIN\"").await["out"], ",,kept");
    }
}

#[tokio::test]
async fn what_it_started_dies_when_it_ends_or_is_cancelled() {
    let agent = agent().await;
    assert_dies(run(&agent, "sleep 600 & printf $!").await["out"].as_str().unwrap()).await;

    let (sender, mut events) = tokio::sync::mpsc::unbounded_channel();
    let call =
        agent.call("launch", script("sleep 600 & echo $!; wait")).on_event(move |event| drop(sender.send(event)));
    let event = tokio::select! {
        output = call.into_future() => panic!("{}", output.to_text()),
        event = events.recv() => serde_json::to_value(event).unwrap(),
    };
    assert_dies(event["progress"]["message"].as_str().unwrap()).await;
}

const TWO_MEGABYTES: &str = "head -c 2000000 /dev/zero | tr '\\0' x";

async fn run_limited(script: &str, limit: Option<usize>) -> Value {
    let output = agent().await.call("launch_limited", json!({ "script": script, "limit": limit })).await;
    output.value().unwrap().clone()
}

#[tokio::test]
async fn what_is_cut_from_its_output_is_counted() {
    assert_eq!(run_limited(TWO_MEGABYTES, None).await["omitted"], json!([2_000_000 - (1 << 20), 0]));
}

#[tokio::test]
async fn a_higher_limit_keeps_all_of_its_output() {
    let ended = run_limited(TWO_MEGABYTES, Some(usize::MAX)).await;
    assert_eq!(ended["out"].as_str().unwrap().len(), 2_000_000);
    assert_eq!(ended["omitted"], json!([0, 0]));
}

#[tokio::test]
async fn a_cut_leaves_no_part_of_a_character_in_either_stream() {
    let ended = run_limited("printf 'a€bc'; printf 'one two' >&2", Some(4)).await;
    assert_eq!(ended, json!({ "out": "bc", "err": " two", "omitted": [4, 3] }));
}

#[tokio::test]
async fn a_limit_of_nothing_only_counts() {
    assert_eq!(run_limited("echo one", Some(0)).await, json!({ "out": "", "err": "", "omitted": [4, 0] }));
}
