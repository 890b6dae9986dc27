use helve::{Args, PortType};
use serde_json::Value;

/// The one input port of an agent node.
pub(super) const AGENT_PORT: &str = "text";

/// One step of a [`Workflow`](super::Workflow).
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(super) id: String,
    pub(super) description: String,
    pub(super) kind: NodeKind,
    /// Positions in the workflow's edges.
    pub(super) incoming: Vec<usize>,
    pub(super) outgoing: Vec<usize>,
}

/// What a [`Node`] does.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum NodeKind {
    /// Gives a value that the caller supplies.
    Input {
        /// The value's type.
        port: PortType,
        /// The value when the caller leaves it out. Without one, the input is required.
        default: Option<Value>,
    },
    /// Calls a tool.
    Tool {
        /// The tool's name.
        name: String,
        /// The arguments that no edge supplies.
        args: Args,
    },
    /// Runs a session that isn't saved, and gives its reply.
    Agent {
        /// What the model is asked. The text that arrives at the node follows it.
        prompt: String,
    },
}

impl Node {
    /// Its id, which is unique in the workflow.
    pub(crate) fn id(&self) -> &str {
        &self.id
    }

    /// What it is for. May be empty.
    pub(crate) fn description(&self) -> &str {
        &self.description
    }

    /// What it does.
    #[cfg(feature = "cli")]
    pub(crate) fn kind(&self) -> &NodeKind {
        &self.kind
    }

    /// A few words on what it does: the tool's name, `agent`, or `input` and the type.
    pub(crate) fn summary(&self) -> String {
        match &self.kind {
            NodeKind::Input { port, .. } => format!("input: {port}"),
            NodeKind::Tool { name, .. } => name.clone(),
            NodeKind::Agent { .. } => "agent".to_owned(),
        }
    }

    pub(super) fn tool(&self) -> Option<&str> {
        match &self.kind {
            NodeKind::Tool { name, .. } => Some(name),
            _ => None,
        }
    }
}

/// A joint between two nodes.
#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) port: Option<String>,
}

impl Edge {
    /// The target's port. An edge that stands for `after` has none: it only makes the target wait.
    pub(crate) fn port(&self) -> Option<&str> {
        self.port.as_deref()
    }
}
