//! What a tool is.

mod approval;
mod build;
mod definition;
mod label;
mod port;
mod preset;

pub use approval::{Approval, Decision};
pub(crate) use definition::{Body, Signature};
pub use definition::{Need, ToolDefinition};
pub use label::Label;
pub use port::{Port, PortType};
pub use preset::{Engine, Inputs, Preset};
