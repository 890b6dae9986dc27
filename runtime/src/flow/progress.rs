//! What is kept of a run that waits for an approval.

use std::collections::BTreeMap;

use helve::{Args, Failure, Output};
use helve_core::pipeline::{HeldCall, PausedWorkflow};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// It is stored in a pending approval, so the fields' names are a format.
#[derive(Serialize, Deserialize)]
pub(super) struct Progress {
    /// The file as it was, so that an edit doesn't change a run that has begun.
    pub(super) file: Value,
    pub(super) inputs: Args,
    /// The name by which it was called, if it runs as a tool.
    pub(super) tool: Option<String>,
    pub(super) finished: BTreeMap<String, Finished>,
}

/// What a node gave. Of one that no other still needs, only the start of the text is kept.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Finished {
    Text(String),
    Value { text: String, value: Value },
    Failed(String),
}

impl Finished {
    pub(super) fn of(output: &Output) -> Self {
        match output.value() {
            Some(value) => Self::Value { text: output.to_text(), value: value.clone() },
            None => Self::Text(output.to_text()),
        }
    }

    pub(super) fn into_output(self) -> Output {
        match self {
            Self::Text(text) => Output::text(text),
            Self::Value { text, value } => Output::text(text).with_value(value),
            Self::Failed(reason) => Output::error(reason),
        }
    }
}

/// A run that has done all that it can without an approval.
pub(super) struct Pause {
    pub(super) call: HeldCall,
    /// What its caller is told.
    pub(super) message: String,
}

impl Pause {
    pub(super) fn new(mut call: HeldCall, workflow: PausedWorkflow, others: &[&str]) -> Self {
        let mut message = format!(
            "The workflow `{}` waits at node `{}`, which is pending approval {}. It goes on from there once that is \
             given, so don't start it again.",
            workflow.name,
            workflow.node,
            call.id()
        );
        if !others.is_empty() {
            message += &format!("\nUntil then, these are skipped: `{}`", others.join("`, `"));
        }
        call.keeps_waiting(workflow);
        Self { call, message }
    }
}

pub(super) fn pending(message: String) -> Output {
    Output::error(message).with_failure(Failure::Pending)
}
