//! How a run goes on that has waited for an approval.

use std::collections::BTreeMap;

use helve::Output;
use helve_core::pipeline::{CallContext, NestedCalls, PausedWorkflow, Resume};
use helve_core::settings::Document;

use super::event::Listener;
use super::format;
use super::progress::{Pause, Progress, pending};
use super::schedule::{self, Ending, Start};
use crate::{Error, ErrorKind};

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
