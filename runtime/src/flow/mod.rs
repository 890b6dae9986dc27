//! Workflows: tools and agents joined port to port, with no model in between.

mod approving;
mod board;
mod check;
mod event;
mod fault;
mod format;
mod graph;
mod mermaid;
mod node;
mod progress;
mod reading;
mod run;
mod schedule;
mod tool;
mod waiting;
mod workflow;

pub use event::{NodeEvent, NodeState};
pub use fault::{Fault, FaultKind};
#[cfg(feature = "cli")]
pub(crate) use node::NodeKind;
pub use run::WorkflowRun;
#[cfg(feature = "console")]
pub(crate) use waiting::resumer;
pub use workflow::Workflow;
