//! How far a run has come: which nodes are ready, and what the finished ones gave.

use std::collections::{BTreeMap, VecDeque};

use helve::catalog::Catalog;
use helve::{Args, Output, PortType, ToolDefinition};
use helve_core::text;
use serde_json::Value;

use super::event::{Listener, NodeState, announce};
use super::fault::listed;
use super::node::NodeKind;
use super::progress::Finished;
use super::workflow::Workflow;
use crate::{Error, ErrorKind};

/// How much is kept, for a person to read, of a value that no node needs any more.
const SHOWN_CHARACTERS: usize = 400;

pub(super) struct Board<'a> {
    workflow: &'a Workflow,
    listener: &'a Listener,
    pub(super) ready: VecDeque<usize>,
    /// For each node, the edges whose source hasn't finished.
    waiting: Vec<usize>,
    /// For each node, the edges that have yet to read its output, and one more if it is part of the result.
    readers: Vec<usize>,
    outputs: Vec<Option<Output>>,
    /// For each node that has ended, the start of its value, or its error.
    ended: Vec<Option<Finished>>,
    skipped: Vec<bool>,
    failures: Vec<String>,
}

impl<'a> Board<'a> {
    pub(super) fn new(workflow: &'a Workflow, listener: &'a Listener) -> Self {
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
            ended: nodes.iter().map(|_| None).collect(),
            skipped: vec![false; nodes.len()],
            failures: Vec::new(),
        }
    }

    /// The arguments that a node's edges bring.
    pub(super) fn arrivals(&self, index: usize, tools: &Catalog<ToolDefinition>, most: usize) -> Result<Args, String> {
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
        }
        Ok(args)
    }

    /// Notes a node's end. An output is let go once its last reader has ended.
    pub(super) fn settle(&mut self, index: usize, output: Output) {
        let node = &self.workflow.nodes[index];
        for edge in node.incoming.iter().map(|&edge| &self.workflow.edges[edge]) {
            self.readers[edge.from] -= 1;
            if self.readers[edge.from] == 0 {
                self.outputs[edge.from] = None;
            }
        }
        if output.is_error() {
            let reason = output.to_text();
            self.failures.push(format!("node `{}` failed: {}", node.id, text::shortened(&reason, 2000)));
            self.ended[index] = Some(Finished::Failed(reason.clone()));
            announce(self.listener, node, NodeState::Failed, reason);
            return self.skip_dependants(index);
        }
        let shown = output.to_text();
        self.ended[index] = Some(Finished::Text(text::shortened(&shown, SHOWN_CHARACTERS).into_owned()));
        announce(self.listener, node, NodeState::Done, shown);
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

    /// Tells of the nodes that are left, and gives what the others gave.
    pub(super) fn pause(self, asking: usize) -> BTreeMap<String, Finished> {
        let (nodes, mut finished) = (&self.workflow.nodes, BTreeMap::new());
        for (index, ended) in self.ended.into_iter().enumerate() {
            if let Some(ended) = self.outputs[index].as_ref().map(Finished::of).or(ended) {
                finished.insert(nodes[index].id.clone(), ended);
            } else if !self.skipped[index] {
                announce(
                    self.listener,
                    &nodes[index],
                    NodeState::Waiting,
                    format!("`{}` needs approval", nodes[asking].id),
                );
            }
        }
        finished
    }

    pub(super) fn finish(mut self) -> Result<Output, Error> {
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
