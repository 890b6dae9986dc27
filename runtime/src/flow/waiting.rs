//! What is kept of a run that waits for an approval, and how it goes on.

use std::collections::BTreeMap;

use helve::{Args, Failure, Output};
use helve_core::pipeline::{CallContext, HeldCall, NestedCalls, PausedWorkflow, Resume};
use helve_core::settings::Document;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::event::Listener;
use super::format;
use super::schedule::{self, Ending, Start};
use crate::{Error, ErrorKind};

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

    fn into_output(self) -> Output {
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

/// Goes on with the workflows that waited for a call, innermost first. `listener` hears of the outermost.
pub(crate) fn resumer(listener: Listener) -> Resume {
    Box::new(move |context, workflows, output| Box::pin(resume(context, workflows, output, listener.clone())))
}

async fn resume(
    context: CallContext,
    workflows: Vec<PausedWorkflow>,
    mut output: Output,
    listener: Listener,
) -> Output {
    let calls = NestedCalls::new(context);
    let mut workflows = workflows.into_iter();
    while let Some(paused) = workflows.next() {
        let listener = if workflows.len() == 0 { listener.clone() } else { std::sync::Arc::new(drop) };
        output = match go_on(&calls, paused, output, listener).await {
            Ok(Ending::Finished(output)) => output,
            Ok(Ending::Paused(Pause { mut call, message })) => {
                for outer in workflows {
                    call.keeps_waiting(outer);
                }
                let stored = call.store(calls.context(), calls.context().parent_id().unwrap_or_default()).await;
                return stored.map_or_else(Output::error, |()| pending(message));
            }
            Err(error) => Output::error(error),
        };
    }
    output
}

async fn go_on(
    calls: &NestedCalls,
    paused: PausedWorkflow,
    output: Output,
    listener: Listener,
) -> Result<Ending, Error> {
    let Progress { file, inputs, tool, finished } = serde_json::from_value(paused.progress).map_err(|error| {
        ErrorKind::Storage.because(format!("what was kept of the workflow `{}` is damaged: {error}", paused.name))
    })?;
    let workflow = format::decode(&Document::from_value(&paused.name, file), &paused.name)?;
    let mut known: BTreeMap<String, Output> = finished.into_iter().map(|(id, it)| (id, it.into_output())).collect();
    known.insert(paused.node, output);
    let start = Start { inputs: &inputs, tool: tool.as_deref(), known };
    let output = match schedule::run(&workflow, calls, start, listener).await {
        Ok(Ending::Finished(output)) => output,
        Ok(paused) => return Ok(paused),
        Err(error) => Output::error(error),
    };
    Ok(Ending::Finished(match tool {
        Some(tool) => calls.through_after_hooks(&tool, inputs, output).await,
        None => output,
    }))
}
