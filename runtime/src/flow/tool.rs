//! A workflow as a tool.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use helve::{Args, Call, Output, PortType, Progress, ToolDefinition};
use serde_json::{Value, json};

use super::check::{self, Imported, Tools};
use super::event::{NodeEvent, NodeState};
use super::node::{Node, NodeKind};
use super::progress::{self, Pause};
use super::schedule::{self, Ending, Start};
use super::workflow::Workflow;
use crate::{Agent, Error};
use helve_core::pipeline::{NestedCalls, state_of};

impl Workflow {
    /// The JSON Schema of its inputs: an object with a property for each input node.
    pub fn input_schema(&self) -> Value {
        let (mut properties, mut required) = (Args::new(), Vec::new());
        for node in &self.nodes {
            let NodeKind::Input { port, default } = &node.kind else { continue };
            let mut property = port.schema();
            if !node.description.is_empty() {
                property["description"] = node.description().into();
            }
            match default {
                Some(Value::Null) => {}
                Some(default) => property["default"] = default.clone(),
                None => required.push(node.id()),
            }
            properties.insert(node.id.clone(), property);
        }
        let mut schema = json!({ "type": "object", "properties": properties });
        if !required.is_empty() {
            schema["required"] = required.into();
        }
        schema["additionalProperties"] = false.into();
        schema
    }

    /// A tool whose parameters are the input nodes. Each call checks the workflow and then runs it with
    /// the caller's participant, mode and approver. It is taken to write, and its result may have any type.
    pub fn into_tool(self) -> ToolDefinition {
        let (name, description, schema) = (self.name.clone(), self.description.clone(), self.input_schema());
        let (uses_servers, workflow) = (self.uses_servers(), Arc::new(self));
        let run = move |inputs, call| {
            let workflow = workflow.clone();
            async move { Ok(workflow.serve(inputs, call).await?) }
        };
        ToolDefinition::raw(name, description, schema, run).with_group("workflows").__with_servers(uses_servers)
    }

    /// As [`into_tool`](Self::into_tool), but checked now. The tool has the type of its result, and is
    /// read-only if all its nodes are.
    pub fn to_tool(&self, agent: &Agent) -> Result<ToolDefinition, Error> {
        Ok(self.fit(agent.tools().list())?.apply(self.clone().into_tool()))
    }

    /// Checks the workflow, and says what follows for its tool from the tools that it calls.
    pub(crate) fn fit<'t>(&self, tools: impl Iterator<Item = &'t ToolDefinition>) -> Result<Fit, Error> {
        let tools = &check::by_name(tools);
        check::against(self, tools, Imported::MayBeAbsent)?;
        let read_only = self.nodes.iter().all(|node| match &node.kind {
            NodeKind::Input { .. } => true,
            NodeKind::Tool { name, .. } => tools.get(name.as_str()).is_some_and(|tool| tool.is_read_only()),
            NodeKind::Agent { .. } => false,
        });
        let is_indirect = |name: &str| tools.get(name).is_some_and(|tool| tool.__uses_servers());
        let uses_servers = self.uses_servers() || self.nodes.iter().filter_map(Node::tool).any(is_indirect);
        Ok(Fit { read_only, uses_servers, output: self.output_schema(tools) })
    }

    fn output_schema(&self, tools: &Tools) -> Value {
        let [only] = self.outputs[..] else { return PortType::Json.schema() };
        let node = &self.nodes[only];
        let declared = node.tool().and_then(|name| tools.get(name)?.output_schema()).cloned();
        declared.unwrap_or_else(|| check::output_type(node, tools).schema())
    }

    /// Whether a node calls this tool.
    pub(crate) fn calls(&self, tool: &str) -> bool {
        self.nodes.iter().any(|node| node.tool() == Some(tool))
    }

    async fn serve(&self, inputs: Args, call: Call) -> Result<Output, Error> {
        let calls = NestedCalls::new(state_of(&call).nested_context());
        check::against(self, &check::by_name(calls.context().view().tools.list()), Imported::MayBeAbsent)?;
        let (reporter, finished, total) = (call.clone(), AtomicU32::new(0), self.nodes.len() as f64);
        let listener = move |event: NodeEvent| {
            if !matches!(event.state, NodeState::Running | NodeState::Waiting) {
                let done = finished.fetch_add(1, Ordering::Relaxed) + 1;
                reporter.progress(Progress::new(done, total).with_message(format!("{}: {}", event.node, event.state)));
            }
        };
        let start = Start { inputs: &inputs, tool: Some(&self.name), known: Default::default() };
        match schedule::run(self, &calls, start, Arc::new(listener)).await? {
            Ending::Finished(output) => Ok(output),
            Ending::Paused(Pause { call: held, message }) => {
                held.pass_up(state_of(&call)).await?;
                Ok(progress::pending(message))
            }
        }
    }
}

pub(crate) struct Fit {
    read_only: bool,
    uses_servers: bool,
    output: Value,
}

impl Fit {
    pub(crate) fn apply(self, tool: ToolDefinition) -> ToolDefinition {
        tool.with_read_only(self.read_only).with_output_schema(self.output).__with_servers(self.uses_servers)
    }
}
