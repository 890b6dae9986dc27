//! Whether a workflow fits the tools that there are.

use std::collections::{BTreeMap, HashMap};

use helve::{Args, Port, PortType, ToolDefinition};
use serde_json::{Value, json};

use super::node::AGENT_PORT;
use super::{Node, NodeKind, Workflow, refuse_if_any};
use crate::Error;
use helve_core::agent::imported_names::is_imported;
use helve_core::schema::Checker;
use helve_core::text;

/// Tools by name.
pub(super) type Tools<'t> = BTreeMap<&'t str, &'t ToolDefinition>;

pub(super) fn by_name<'t>(tools: impl Iterator<Item = &'t ToolDefinition>) -> Tools<'t> {
    tools.map(|tool| (tool.name(), tool)).collect()
}

/// What to make of an MCP server's tool that isn't listed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Imported {
    MustExist,
    /// The server may just not have been started yet.
    MayBeAbsent,
}

pub(super) fn against(workflow: &Workflow, tools: &Tools, imported: Imported) -> Result<(), Error> {
    let mut faults = Vec::new();
    for node in &workflow.nodes {
        let mut check = NodeCheck { workflow, tools, node, faults: &mut faults };
        match &node.kind {
            NodeKind::Input { port, default } => check.input(*port, default.as_ref()),
            NodeKind::Agent { prompt } => check.agent(prompt),
            NodeKind::Tool { name, args } => match tools.get(name.as_str()) {
                Some(tool) => check.tool(tool, args),
                None if imported == Imported::MayBeAbsent && is_imported(name) => {}
                None => check.fault(text::unknown("tool", name, tools.keys().copied())),
            },
        }
    }
    refuse_if_any(&workflow.name, &faults)
}

pub(super) fn output_type(node: &Node, tools: &Tools) -> PortType {
    match &node.kind {
        NodeKind::Input { port, .. } => *port,
        NodeKind::Agent { .. } => PortType::Text,
        NodeKind::Tool { name, .. } => tools.get(name.as_str()).map_or(PortType::Any, |tool| tool.output_port()),
    }
}

struct NodeCheck<'a, 't> {
    workflow: &'a Workflow,
    tools: &'a Tools<'t>,
    node: &'a Node,
    faults: &'a mut Vec<String>,
}

impl<'a> NodeCheck<'a, '_> {
    fn fault(&mut self, reason: String) {
        self.faults.push(format!("node `{}`: {reason}", self.node.id));
    }

    fn port_fault(&mut self, port: &str, reason: impl std::fmt::Display) {
        self.faults.push(format!("node `{}`, port `{port}`: {reason}", self.node.id));
    }

    fn input(&mut self, port: PortType, default: Option<&Value>) {
        self.edges(&[], false);
        let schema = json!({ "type": "object", "properties": { "default": port.schema() } });
        if let (Some(default), Ok(checker)) = (default.filter(|default| !default.is_null()), Checker::new(&schema))
            && checker.validate(&json!({ "default": default })).is_err()
        {
            self.fault(format!("its `default` is not of the type {port}"));
        }
    }

    fn agent(&mut self, prompt: &str) {
        let joined = self.edges(&[Port::optional(AGENT_PORT, PortType::Text, "")], false);
        if prompt.trim().is_empty() && joined.is_empty() {
            self.port_fault(AGENT_PORT, "the prompt is empty, so this port needs an edge");
        }
    }

    fn tool(&mut self, tool: &ToolDefinition, args: &Args) {
        if let Some(reason) = tool.locked() {
            self.fault(format!("the tool `{}` is locked: {reason}", tool.name()));
        }
        let ports = tool.input_ports();
        let is_open = tool.input_schema()["additionalProperties"] != false;
        let joined = self.edges(&ports, is_open);
        for name in args.keys() {
            if joined.contains_key(name.as_str()) {
                self.port_fault(name, "it has both an edge and a value in `args`; remove one");
            } else if !is_open && !ports.iter().any(|port| port.name() == name) {
                self.port_fault(name, text::unknown("port", name, ports.iter().map(Port::name)));
            }
        }
        for port in ports.iter().filter(|port| port.is_required()) {
            if !joined.contains_key(port.name()) && !args.contains_key(port.name()) {
                self.port_fault(port.name(), "it is required; give it an edge, or a value in `args`");
            }
        }
        self.literals(tool, &ports, args);
    }

    fn literals(&mut self, tool: &ToolDefinition, ports: &[Port], args: &Args) {
        let checker = match Checker::of(tool) {
            Ok(checker) => checker,
            Err(reason) => return self.fault(format!("the tool `{}` can't be used: {reason}", tool.name())),
        };
        let mut given = Value::Object(args.clone());
        if args.is_empty() || checker.coerce(&mut given) {
            return;
        }
        let is_literal = |name: &String| args.contains_key(name) && ports.iter().any(|port| port.name() == name);
        for problem in checker.problems(&given) {
            if problem.path.first().is_some_and(is_literal) {
                self.port_fault(
                    &problem.path.join("."),
                    format_args!("the value in `args` must be {}", problem.expected),
                );
            }
        }
    }

    /// Checks the edges that arrive, and counts them by port.
    fn edges(&mut self, ports: &[Port], is_open: bool) -> HashMap<&'a str, usize> {
        let mut joined = HashMap::new();
        let workflow = self.workflow;
        for edge in self.node.incoming.iter().map(|&index| &workflow.edges[index]) {
            let Some(name) = edge.port() else { continue };
            let input = match ports.iter().find(|port| port.name() == name) {
                Some(port) => port.kind(),
                None if is_open => PortType::Any,
                None => {
                    self.port_fault(name, text::unknown("port", name, ports.iter().map(Port::name)));
                    continue;
                }
            };
            let source = &workflow.nodes[edge.from];
            let output = output_type(source, self.tools);
            if !output.connects_to(input) {
                let advice = if (output, input) == (PortType::Text, PortType::Json) { "; parse it first" } else { "" };
                self.port_fault(name, format_args!("it takes {input}, and `{}` gives {output}{advice}", source.id));
            }
            let count = joined.entry(name).or_insert(0);
            *count += 1;
            if *count == 2 && input != PortType::Text {
                self.port_fault(name, format_args!("it takes {input}, and only a text port takes several edges"));
            }
        }
        joined
    }
}
