//! Runs a checked workflow. Each node and edge is visited a fixed number of times.

use std::collections::BTreeMap;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use helve::catalog::Catalog;
use helve::{Args, Output, ToolDefinition};
use helve_core::pipeline::{self, NestedCalls, NodeResult, PausedWorkflow, may_run_beside_others};
use serde_json::{Value, json};
use tokio::sync::RwLock;

use super::board::Board;
use super::event::{Listener, NodeEvent, NodeState, announce};
use super::node::{AGENT_PORT, Node, NodeKind};
use super::progress::{Pause, Progress};
use super::workflow::Workflow;
use crate::{Error, Event};

/// What a run starts from.
pub(super) struct Start<'a> {
    pub(super) inputs: &'a Args,
    /// The name by which it was called, if it runs as a tool.
    pub(super) tool: Option<&'a str>,
    /// What nodes gave before it waited. They don't run again.
    pub(super) known: BTreeMap<String, Output>,
}

pub(super) enum Ending {
    Finished(Output),
    Paused(Pause),
}

pub(super) async fn run(
    workflow: &Workflow,
    calls: &NestedCalls,
    Start { inputs, tool, mut known }: Start<'_>,
    listener: Listener,
) -> Result<Ending, Error> {
    let (tools, limits) = (calls.context().view().tools.clone(), &calls.context().agent().limits);
    let steps = Steps { calls, inputs, tools: &tools, listener: &listener, turn: RwLock::new(()) };
    let mut board = Board::new(workflow, &listener);
    let mut running = FuturesUnordered::new();
    // One approval is asked for at a time. The other nodes that need one are tried again after it.
    let mut first_held = None;
    loop {
        while running.len() < limits.concurrent_calls
            && let Some(index) = board.ready.pop_front()
        {
            if let Some(output) = known.remove(workflow.nodes[index].id()) {
                board.settle(index, output);
                continue;
            }
            let (steps, arrived) = (&steps, board.arrivals(index, &tools, limits.argument_bytes));
            running.push(async move {
                match arrived {
                    Ok(args) => (index, steps.run(&workflow.nodes[index], args).await),
                    Err(reason) => (index, NodeResult::Ended(Output::error(reason))),
                }
            });
        }
        match running.next().await {
            Some((index, NodeResult::Ended(output))) => board.settle(index, output),
            Some((index, NodeResult::Held(call))) => first_held = first_held.or(Some((index, call))),
            None => break,
        }
    }
    let Some((index, call)) = first_held else { return board.finish().map(Ending::Finished) };
    let (file, finished) = (workflow.file.clone(), board.pause(index));
    let is_left = |id: &&str| !finished.contains_key(*id) && *id != workflow.nodes[index].id();
    let others: Vec<&str> = workflow.nodes.iter().map(Node::id).filter(is_left).collect();
    let is_indirect = |name: &str| tools.get(name).is_some_and(|tool| tool.__uses_servers());
    let paused = PausedWorkflow {
        name: workflow.name.clone(),
        node: workflow.nodes[index].id.clone(),
        uses_servers: workflow.uses_servers() || workflow.nodes.iter().filter_map(Node::tool).any(is_indirect),
        progress: json!(Progress { file, inputs: inputs.clone(), tool: tool.map(String::from), finished }),
    };
    Ok(Ending::Paused(Pause::new(call, paused, &others)))
}

/// Passes a call's progress on as news of its node.
fn progress_listener(listener: &Listener, node: &Node) -> pipeline::Listener {
    let (listener, id) = (listener.clone(), node.id.clone());
    std::sync::Arc::new(move |event| {
        if let Event::Progress { progress, .. } = &*event {
            let counted = progress.done().zip(progress.total()).map(|(done, total)| format!("{done} of {total}"));
            let output = progress.message().map(str::to_owned).or(counted).unwrap_or_default();
            listener(NodeEvent { node: id.clone(), state: NodeState::Running, output });
        }
    })
}

struct Steps<'a> {
    calls: &'a NestedCalls,
    inputs: &'a Args,
    tools: &'a Catalog<ToolDefinition>,
    listener: &'a Listener,
    /// Held alone by a tool that writes and doesn't say that it is safe beside others.
    turn: RwLock<()>,
}

impl Steps<'_> {
    async fn run(&self, node: &Node, mut arrived: Args) -> NodeResult {
        match &node.kind {
            NodeKind::Input { default, .. } => {
                NodeResult::Ended(Output::json(&self.inputs.get(&node.id).or(default.as_ref())))
            }
            NodeKind::Tool { name, args } => {
                arrived.extend(args.clone());
                let arrived = Value::Object(arrived);
                let may_share = |tool: &ToolDefinition| tool.is_read_only() || may_run_beside_others(tool, &arrived);
                let may_share = self.tools.get(name).is_some_and(may_share);
                let _shared_turn;
                let _own_turn;
                if may_share {
                    _shared_turn = self.turn.read().await;
                } else {
                    _own_turn = self.turn.write().await;
                }
                announce(self.listener, node, NodeState::Running, String::new());
                self.calls.call_node(name, arrived, Some(progress_listener(self.listener, node))).await
            }
            NodeKind::Agent { prompt } => {
                let _turn = self.turn.read().await;
                announce(self.listener, node, NodeState::Running, String::new());
                let text = arrived.get(AGENT_PORT).and_then(Value::as_str).unwrap_or_default();
                let parts: Vec<&str> = [prompt, text].into_iter().filter(|part| !part.is_empty()).collect();
                NodeResult::Ended(self.calls.prompt(&parts.join("\n\n")).await.map_or_else(Output::error, Output::text))
            }
        }
    }
}
