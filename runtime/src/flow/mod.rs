//! Workflows: tools and agents joined port to port, with no model in between.

mod check;
mod event;
mod fault;
mod format;
mod graph;
mod mermaid;
mod node;
mod reading;
mod run;
mod schedule;
mod tool;
mod workflow;

pub use event::{NodeEvent, NodeState};
#[cfg(feature = "cli")]
pub(crate) use node::NodeKind;
pub use run::WorkflowRun;
pub use workflow::Workflow;
