//! A workflow, and what can be asked of it without an agent.

use super::node::{Edge, Node};

/// A graph of input, tool and agent nodes. One that exists has no cycle and no loose edge; whether it
/// fits an agent's tools is for [`check`](Self::check) to say.
///
/// ```
/// let workflow = helve_runtime::flow::Workflow::parse(
///     r#"{
///         "version": 1,
///         "name": "double",
///         "nodes": [{ "id": "n", "input": "number" }, { "id": "sum", "tool": "add" }],
///         "edges": [{ "from": "n", "to": "sum.a" }, { "from": "n", "to": "sum.b" }]
///     }"#,
/// )?;
/// assert!(workflow.mermaid().starts_with("flowchart"));
/// # Ok::<(), helve_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Workflow {
    pub(super) name: String,
    pub(super) description: String,
    pub(super) is_tool: bool,
    pub(super) nodes: Vec<Node>,
    pub(super) edges: Vec<Edge>,
    /// The nodes whose values are the result.
    pub(super) outputs: Vec<usize>,
    /// What it was read from, which a run that waits is stored with.
    pub(super) file: serde_json::Value,
}

impl Workflow {
    /// Its name, which is also its name as a tool.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it does. May be empty, unless it is a tool.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// Whether it becomes a tool when it is saved in an agent's `workflows` folder.
    pub(crate) fn is_tool(&self) -> bool {
        self.is_tool
    }

    /// The nodes, in the file's order.
    #[cfg(feature = "cli")]
    pub(crate) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The input nodes.
    #[cfg(feature = "cli")]
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| matches!(node.kind(), super::NodeKind::Input { .. }))
    }

    /// Whether a node calls a tool of an MCP server.
    pub(crate) fn uses_servers(&self) -> bool {
        self.nodes.iter().filter_map(Node::tool).any(helve_core::agent::imported_names::is_imported)
    }
}
