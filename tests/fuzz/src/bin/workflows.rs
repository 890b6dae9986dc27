//! A workflow is refused, or it can be drawn, and each node of a run ends exactly once.
#![no_main]

use std::collections::HashSet;
use std::sync::{LazyLock, mpsc};

use helve::Args;
use helve_fuzz::{agent_with, block_on, echo};
use helve_runtime::flow::{NodeState, Workflow};
use helve_runtime::{Agent, ErrorKind};
use serde_json::{Value, json};

static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    let ports = json!({"text": {"type": "string"}, "n": {"type": "number"}, "any": {}});
    block_on(agent_with(echo(json!({"properties": ports}))))
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(workflow) = Workflow::parse(text) else { return };
    assert!(!workflow.mermaid().contains(|c: char| c.is_control() && c != '\n'));
    let (sender, events) = mpsc::channel();
    let run = workflow.run(&AGENT, Args::new()).on_event(move |event| sender.send(event).unwrap());
    let has_run = block_on(run.into_future()).err().is_none_or(|error| error.kind() != ErrorKind::Usage);
    let ends: Vec<_> = events.try_iter().filter(|event| event.state() != NodeState::Running).collect();
    assert_eq!(ends.iter().map(|event| event.node()).collect::<HashSet<_>>().len(), ends.len());
    if let Ok(file) = serde_json::from_str::<Value>(text) {
        assert_eq!(ends.len(), if has_run { file["nodes"].as_array().unwrap().len() } else { 0 });
    }
});
