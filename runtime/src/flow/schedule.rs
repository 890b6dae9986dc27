//! Runs a checked workflow. Each node and edge is visited a fixed number of times.

use std::collections::VecDeque;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use helve::catalog::Catalog;
use helve::{Args, Output, PortType, ToolDefinition};
use serde_json::Value;
use tokio::sync::RwLock;

use super::event::{Listener, NodeEvent, NodeState};
use super::fault::listed;
use super::node::{AGENT_PORT, Node, NodeKind};
use super::workflow::Workflow;
use crate::{Error, ErrorKind, Event};
use helve_core::pipeline::{self, NestedCalls, may_run_beside_others};
use helve_core::text;

pub(super) async fn run(
    workflow: &Workflow,
    calls: &NestedCalls,
    inputs: &Args,
    listener: Listener,
) -> Result<Output, Error> {
    let (tools, limits) = (calls.context().view().tools.clone(), &calls.context().agent().limits);
    let steps = Steps { calls, inputs, tools: &tools, listener: &listener, turn: RwLock::new(()) };
    let mut board = Board::new(workflow, &listener);
    let mut running = FuturesUnordered::new();
    loop {
        while running.len() < limits.concurrent_calls
            && let Some(index) = board.ready.pop_front()
        {
            let (steps, arrived) = (&steps, board.arrivals(index, &tools, limits.argument_bytes));
            running.push(async move {
                match arrived {
                    Ok(args) => (index, steps.run(&workflow.nodes[index], args).await),
                    Err(reason) => (index, Output::error(reason)),
                }
            });
        }
        match running.next().await {
            Some((index, output)) => board.settle(index, output),
            None => return board.finish(),
        }
    }
}

fn announce(listener: &Listener, node: &Node, state: NodeState, output: String) {
    listener(NodeEvent { node: node.id.clone(), state, output });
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
    async fn run(&self, node: &Node, mut arrived: Args) -> Output {
        match &node.kind {
            NodeKind::Input { default, .. } => Output::json(&self.inputs.get(&node.id).or(default.as_ref())),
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
                self.calls.call(name, arrived, Some(progress_listener(self.listener, node))).await
            }
            NodeKind::Agent { prompt } => {
                let _turn = self.turn.read().await;
                announce(self.listener, node, NodeState::Running, String::new());
                let text = arrived.get(AGENT_PORT).and_then(Value::as_str).unwrap_or_default();
                let parts: Vec<&str> = [prompt, text].into_iter().filter(|part| !part.is_empty()).collect();
                self.calls.prompt(&parts.join("\n\n")).await.map_or_else(Output::error, Output::text)
            }
        }
    }
}

/// How far the run has come.
struct Board<'a> {
    workflow: &'a Workflow,
    listener: &'a Listener,
    ready: VecDeque<usize>,
    /// For each node, the edges whose source hasn't finished.
    waiting: Vec<usize>,
    /// For each node, the edges that have yet to read its output, and one more if it is part of the result.
    readers: Vec<usize>,
    outputs: Vec<Option<Output>>,
    skipped: Vec<bool>,
    failures: Vec<String>,
}

impl<'a> Board<'a> {
    fn new(workflow: &'a Workflow, listener: &'a Listener) -> Self {
        let nodes = &workflow.nodes;
        let mut readers: Vec<usize> = nodes.iter().map(|node| node.outgoing.len()).collect();
        for &index in &workflow.outputs {
            readers[index] += 1;
        }
        Self {
            workflow,
            listener,
            ready: (0..nodes.len()).filter(|&index| nodes[index].incoming.is_empty()).collect(),
            waiting: nodes.iter().map(|node| node.incoming.len()).collect(),
            readers,
            outputs: vec![None; nodes.len()],
            skipped: vec![false; nodes.len()],
            failures: Vec::new(),
        }
    }

    /// The arguments that a node's edges bring. An output is let go once its last reader has it.
    fn arrivals(&mut self, index: usize, tools: &Catalog<ToolDefinition>, most: usize) -> Result<Args, String> {
        let node = &self.workflow.nodes[index];
        let ports = node.tool().and_then(|name| tools.get(name)).map(ToolDefinition::input_ports).unwrap_or_default();
        let mut args = Args::new();
        for edge in node.incoming.iter().map(|&edge| &self.workflow.edges[edge]) {
            if let (Some(name), Some(output)) = (edge.port(), &self.outputs[edge.from]) {
                let port = match node.kind {
                    NodeKind::Agent { .. } => PortType::Text,
                    _ => ports.iter().find(|port| port.name() == name).map_or(PortType::Any, |port| port.kind()),
                };
                match (args.get_mut(name), convert(output, port)) {
                    (None, value) => drop(args.insert(name.to_owned(), value)),
                    (Some(Value::String(text)), Value::String(more)) if text.len() + more.len() <= most => {
                        *text += "\n\n";
                        *text += &more;
                    }
                    (Some(Value::String(_)), Value::String(_)) => {
                        return Err(format!(
                            "the text for port `{name}` is over {most} bytes (`limits.argument_bytes`)"
                        ));
                    }
                    _ => return Err(format!("port `{name}` has several edges, and only text can be joined")),
                }
            }
            self.readers[edge.from] -= 1;
            if self.readers[edge.from] == 0 {
                self.outputs[edge.from] = None;
            }
        }
        Ok(args)
    }

    fn settle(&mut self, index: usize, output: Output) {
        let node = &self.workflow.nodes[index];
        if output.is_error() {
            let reason = output.to_text();
            self.failures.push(format!("node `{}` failed: {}", node.id, text::shortened(&reason, 2000)));
            announce(self.listener, node, NodeState::Failed, reason);
            return self.skip_dependants(index);
        }
        announce(self.listener, node, NodeState::Done, output.to_text());
        self.outputs[index] = (self.readers[index] > 0).then_some(output);
        for edge in node.outgoing.iter().map(|&edge| &self.workflow.edges[edge]) {
            self.waiting[edge.to] -= 1;
            if self.waiting[edge.to] == 0 {
                self.ready.push_back(edge.to);
            }
        }
    }

    fn skip_dependants(&mut self, failed: usize) {
        let Workflow { nodes, edges, .. } = self.workflow;
        let mut reached = VecDeque::from([failed]);
        while let Some(from) = reached.pop_front() {
            for to in nodes[from].outgoing.iter().map(|&edge| edges[edge].to) {
                if !std::mem::replace(&mut self.skipped[to], true) {
                    announce(self.listener, &nodes[to], NodeState::Skipped, format!("`{}` failed", nodes[failed].id));
                    reached.push_back(to);
                }
            }
        }
    }

    fn finish(mut self) -> Result<Output, Error> {
        let Workflow { name, nodes, outputs, .. } = self.workflow;
        if !self.failures.is_empty() {
            let mut report = listed(&format!("the workflow `{name}` failed:"), &self.failures);
            let skipped = nodes.iter().zip(&self.skipped).filter(|(_, skipped)| **skipped);
            let skipped: Vec<&str> = skipped.map(|(node, _)| node.id()).collect();
            if !skipped.is_empty() {
                report += &format!("\nskipped: `{}`", skipped.join("`, `"));
            }
            return Err(ErrorKind::Failed.because(report));
        }
        let mut take = |index: usize| self.outputs[index].take().unwrap_or_default();
        if let [only] = outputs[..] {
            return Ok(take(only));
        }
        let values = outputs.iter().map(|&index| (nodes[index].id.clone(), convert(&take(index), PortType::Any)));
        Ok(Output::json(&values.collect::<Args>()))
    }
}

/// An output as the value for a port. Reading text as a number is left to the pipeline, which is strict about it.
fn convert(output: &Output, port: PortType) -> Value {
    match (port, output.value()) {
        (PortType::Text, Some(Value::Null)) => "".into(),
        (PortType::Text, Some(Value::String(text))) => text.as_str().into(),
        (PortType::Text, Some(value)) => value.to_string().into(),
        (PortType::Number, None) => output.to_text().trim().into(),
        (_, Some(value)) => value.clone(),
        (_, None) => output.to_text().into(),
    }
}
