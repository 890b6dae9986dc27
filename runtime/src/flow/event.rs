//! What a run tells of its nodes.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::node::Node;

pub(super) type Listener = Arc<dyn Fn(NodeEvent) + Send + Sync>;

/// Where a node stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NodeState {
    /// It has begun. Each report of progress repeats this state.
    Running,
    /// It gave its value.
    Done,
    /// It gave an error, or was refused.
    Failed,
    /// It didn't run, because a node that it depends on failed.
    Skipped,
    /// It needs an approval, or follows a node that does. The run goes on when that is given.
    Waiting,
}

impl fmt::Display for NodeState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Running => "running",
            Self::Done => "done",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
            Self::Waiting => "waiting",
        })
    }
}

/// News of one node. Every node of a run ends in exactly one event whose state is not `Running`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct NodeEvent {
    pub(super) node: String,
    pub(super) state: NodeState,
    pub(super) output: String,
}

impl NodeEvent {
    /// The node's id.
    pub fn node(&self) -> &str {
        &self.node
    }

    /// Where it stands now.
    pub fn state(&self) -> NodeState {
        self.state
    }

    /// By state: the latest progress (empty at the start), the value as text, the error, or why it didn't run.
    pub fn output(&self) -> &str {
        &self.output
    }
}

pub(super) fn announce(listener: &Listener, node: &Node, state: NodeState, output: String) {
    listener(NodeEvent { node: node.id.clone(), state, output });
}
