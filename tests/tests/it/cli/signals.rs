//! The process ends when it is told to, whatever its tools and its readers do, and leaves no program behind.

use std::io::{BufRead, BufReader};
use std::process::{ChildStdout, Command, Stdio};

use nix::sys::signal::Signal;
use serde_json::json;

use super::model::Model;
use crate::process::{Ended, Running, Sandbox, eventually};

const WORKERS: usize = 2;

fn sandbox() -> Sandbox {
    Sandbox::new("stubborn").env("TOKIO_WORKER_THREADS", &WORKERS.to_string())
}

/// Waits for the process without closing any of its pipes, which could itself end it.
#[track_caller]
fn ended(mut running: Running) -> Ended {
    assert!(eventually(|| running.child().try_wait().unwrap().is_some()), "the process lives on");
    running.finish()
}

/// The process id of the program that `run_until_go` has started.
#[track_caller]
fn program(sandbox: &Sandbox) -> String {
    assert!(eventually(|| !sandbox.ledger().is_empty()), "the program didn't start");
    sandbox.ledger().remove(0)
}

#[track_caller]
fn assert_dies(process_id: &str) {
    let is_gone = || match std::fs::read_to_string(format!("/proc/{process_id}/stat")) {
        Ok(stat) => stat.contains(") Z "),
        Err(_) => true,
    };
    assert!(eventually(is_gone), "the program {process_id} lives on");
}

/// A `run --json` whose program is running, and which is in the middle of writing more than its pipe holds.
struct BlockedRun {
    sandbox: Sandbox,
    running: Running,
    _unread: BufReader<ChildStdout>,
    _model: Model,
}

impl BlockedRun {
    fn start() -> Self {
        let model = Model::calling(&[vec![("run_until_go", json!({ "noise": 2_000_000 }))]]);
        let sandbox = model.sandbox("stubborn");
        let mut running = sandbox.start(&["run", "go", "--json"]);
        let mut unread = BufReader::new(running.child().stdout.take().unwrap());
        let mut seen = Vec::new();
        while !seen.ends_with(b"xxxxxxxx") {
            assert_ne!(unread.read_until(b'x', &mut seen).unwrap(), 0, "{}", String::from_utf8_lossy(&seen));
        }
        Self { sandbox, running, _unread: unread, _model: model }
    }
}

#[test]
fn two_interrupts_end_a_run_whose_output_nobody_reads() {
    let mut run = BlockedRun::start();
    run.running.signal(Signal::SIGINT);
    run.running.signal(Signal::SIGINT);
    assert_eq!(ended(run.running).status, Some(130));
    assert_dies(&program(&run.sandbox));
}

#[test]
fn one_termination_ends_a_run_whose_output_nobody_reads() {
    let mut run = BlockedRun::start();
    run.running.signal(Signal::SIGTERM);
    assert_eq!(ended(run.running).status, Some(143));
    assert_dies(&program(&run.sandbox));
}

#[test]
fn interrupts_end_a_chat_whose_output_nobody_reads() {
    let sandbox = Sandbox::new("ledger");
    let mut running = sandbox.start(&["chat"]);
    let line = b"/call repeat --text xxxxxxxx --times 5000\n".repeat(20);
    std::io::Write::write_all(running.child().stdin.as_mut().unwrap(), &line).unwrap();
    let mut unread = BufReader::new(running.child().stdout.take().unwrap());
    assert!(!unread.fill_buf().unwrap().is_empty());
    let has_ended = eventually(|| {
        running.signal(Signal::SIGINT);
        running.child().try_wait().unwrap().is_some()
    });
    assert!(has_ended, "the chat lives on");
}

/// Under `nohup` a child would inherit that the signal is ignored. That it is handled is not inherited.
fn let_children_hear_hang_ups() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap();
    let _inside = runtime.enter();
    drop(tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup()).unwrap());
}

#[test]
fn every_signal_that_ends_a_call_ends_its_program() {
    let_children_hear_hang_ups();
    for (signal, status) in [(Signal::SIGHUP, 129), (Signal::SIGINT, 130), (Signal::SIGTERM, 143)] {
        let sandbox = sandbox();
        let mut running = sandbox.start(&["call", "run_until_go"]);
        let program = program(&sandbox);
        running.signal(signal);
        assert_eq!(ended(running).status, Some(status));
        assert_dies(&program);
    }
}

#[test]
fn a_hang_up_ends_a_run_and_its_program() {
    let_children_hear_hang_ups();
    let model = Model::calling(&[vec![("run_until_go", json!({}))]]);
    let sandbox = model.sandbox("stubborn");
    let mut running = sandbox.start(&["run", "go"]);
    let program = program(&sandbox);
    running.signal(Signal::SIGHUP);
    assert_eq!(ended(running).status, Some(129));
    assert_dies(&program);
}

#[test]
fn under_nohup_a_hang_up_is_ignored() {
    let sandbox = sandbox();
    let fixture = sandbox.command(&["call", "run_until_go"]);
    let mut nohup = Command::new("nohup");
    nohup.arg(fixture.get_program()).args(fixture.get_args()).current_dir(sandbox.working_dir()).env_clear();
    nohup.envs(fixture.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let mut running = Running::of(nohup.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()));
    program(&sandbox);
    running.signal(Signal::SIGHUP);
    sandbox.write("go.txt", "");
    assert_eq!(ended(running).ok(), "it went");
}

/// A workflow with a node of this tool for each worker thread.
fn write_workflow(sandbox: &Sandbox, tool: &str) {
    let nodes: Vec<_> = (0..WORKERS).map(|number| json!({ "id": format!("n{number}"), "tool": tool })).collect();
    sandbox.write("all.json", json!({ "version": 1, "nodes": nodes }));
}

#[test]
fn a_call_that_blocks_its_thread_times_out() {
    let sandbox = sandbox().env("TOKIO_WORKER_THREADS", "1");
    ended(sandbox.start(&["call", "block_briefly"])).fails(1, "`timeout`");
}

#[test]
fn a_workflow_that_blocks_every_worker_times_out() {
    let sandbox = sandbox();
    write_workflow(&sandbox, "block_briefly");
    ended(sandbox.start(&["flow", "all.json"])).fails(1, "`timeout`");
}

#[test]
fn one_interrupt_ends_a_call_that_blocks_its_thread() {
    let sandbox = sandbox().env("TOKIO_WORKER_THREADS", "1");
    let mut running = sandbox.start(&["call", "block"]);
    assert!(eventually(|| sandbox.ledger() == ["blocking"]));
    running.signal(Signal::SIGINT);
    assert_eq!(ended(running).status, Some(130));
}

#[test]
fn one_interrupt_ends_a_workflow_that_blocks_every_worker() {
    let sandbox = sandbox();
    write_workflow(&sandbox, "block");
    let mut running = sandbox.start(&["flow", "all.json"]);
    assert!(eventually(|| sandbox.ledger().len() == WORKERS));
    running.signal(Signal::SIGINT);
    assert_eq!(ended(running).status, Some(130));
}
