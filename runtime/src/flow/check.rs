//! Whether a workflow fits the tools that there are.

use std::collections::{BTreeMap, HashMap};

use helve::{Args, Port, PortType, ToolDefinition};
use helve_core::agent::imported_names::is_imported;
use helve_core::schema::Checker;
use serde_json::Value;

use super::fault::{Fault, Place, Reason, refusal};
use super::node::{AGENT_PORT, Node, NodeKind};
use super::workflow::Workflow;
use crate::{Agent, Error};

impl Workflow {
    /// Checks tools, ports, types and literal arguments against an agent, and lists every fault.
    ///
    /// The tools of MCP servers count only after [`Agent::connect_servers`].
    pub fn check(&self, agent: &Agent) -> Result<(), Error> {
        against(self, &by_name(agent.tools().list()), Imported::MustExist)
    }
}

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
                None => check.fault(Reason::unknown("tool", name, tools.keys().copied())),
            },
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(refusal(&workflow.name, faults)) }
}

pub(super) fn output_type(node: &Node, tools: &Tools) -> PortType {
    match &node.kind {
        NodeKind::Input { port, .. } => *port,
        NodeKind::Agent { .. } => PortType::Text,
        NodeKind::Tool { name, .. } => tools.get(name.as_str()).map_or(PortType::Any, |tool| tool.output_port()),
    }
}

/// Whether a node takes ports beside those that it lists.
#[derive(Clone, Copy, PartialEq)]
enum OtherPorts {
    Taken,
    Refused,
}

struct NodeCheck<'a, 't> {
    workflow: &'a Workflow,
    tools: &'a Tools<'t>,
    node: &'a Node,
    faults: &'a mut Vec<Fault>,
}

impl<'a> NodeCheck<'a, '_> {
    fn fault(&mut self, reason: Reason) {
        self.faults.push(reason.at(Place::Node(self.node.id.clone())));
    }

    fn port_fault(&mut self, port: &str, reason: Reason) {
        self.faults.push(reason.at(Place::Port { node: self.node.id.clone(), port: port.into() }));
    }

    fn input(&mut self, port: PortType, default: Option<&Value>) {
        self.edges(&[], OtherPorts::Refused);
        if let Some(default) = default.filter(|default| !default.is_null())
            && Checker::new(&port.schema()).is_ok_and(|checker| !checker.fits(default))
        {
            self.fault(Reason::DefaultType(port));
        }
    }

    fn agent(&mut self, prompt: &str) {
        let joined = self.edges(&[Port::optional(AGENT_PORT, PortType::Text, "")], OtherPorts::Refused);
        if prompt.trim().is_empty() && joined.is_empty() {
            self.port_fault(AGENT_PORT, Reason::EmptyPrompt);
        }
    }

    fn tool(&mut self, tool: &ToolDefinition, args: &Args) {
        if let Some(reason) = tool.locked() {
            self.fault(Reason::LockedTool { tool: tool.name().into(), reason: reason.into() });
        }
        let ports = tool.input_ports();
        let is_closed = tool.input_schema()["additionalProperties"] == false;
        let joined = self.edges(&ports, if is_closed { OtherPorts::Refused } else { OtherPorts::Taken });
        for name in args.keys() {
            if joined.contains_key(name.as_str()) {
                self.port_fault(name, Reason::EdgeAndValue);
            } else if is_closed && !ports.iter().any(|port| port.name() == name) {
                self.port_fault(name, Reason::unknown("port", name, ports.iter().map(Port::name)));
            }
        }
        for port in ports.iter().filter(|port| port.is_required()) {
            if !joined.contains_key(port.name()) && !args.contains_key(port.name()) {
                self.port_fault(port.name(), Reason::NoValue);
            }
        }
        self.literals(tool, &ports, args);
    }

    fn literals(&mut self, tool: &ToolDefinition, ports: &[Port], args: &Args) {
        let checker = match Checker::of(tool) {
            Ok(checker) => checker,
            Err(error) => return self.fault(Reason::UnusableTool { tool: tool.name().into(), source: error.clone() }),
        };
        let mut given = Value::Object(args.clone());
        if args.is_empty() || checker.coerce_for(tool, &mut given) {
            return;
        }
        let is_literal = |name: &String| args.contains_key(name) && ports.iter().any(|port| port.name() == name);
        for problem in checker.problems(&given) {
            if problem.path.first().is_some_and(is_literal) {
                self.port_fault(&problem.path.join("."), Reason::BadValue { expected: problem.expected });
            }
        }
    }

    /// Checks the edges that arrive, and counts them by port.
    fn edges(&mut self, ports: &[Port], others: OtherPorts) -> HashMap<&'a str, usize> {
        let mut joined = HashMap::new();
        let workflow = self.workflow;
        for edge in self.node.incoming.iter().map(|&index| &workflow.edges[index]) {
            let Some(name) = edge.port() else { continue };
            let input = match ports.iter().find(|port| port.name() == name) {
                Some(port) => port.kind(),
                None if others == OtherPorts::Taken => PortType::Any,
                None => {
                    self.port_fault(name, Reason::unknown("port", name, ports.iter().map(Port::name)));
                    continue;
                }
            };
            let source = &workflow.nodes[edge.from];
            let output = output_type(source, self.tools);
            if !output.connects_to(input) {
                self.port_fault(name, Reason::Mismatch { input, from: source.id.clone(), output });
            }
            let count = joined.entry(name).or_insert(0);
            *count += 1;
            if *count == 2 && input != PortType::Text {
                self.port_fault(name, Reason::SeveralEdges(input));
            }
        }
        joined
    }
}
