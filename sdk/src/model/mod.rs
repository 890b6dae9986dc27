//! Requests to a model, its replies, and the [`Provider`] trait that turns one into the other.

mod message;
mod provider;
mod request;

pub use message::{Message, Part, Reasoning, Role, ToolCall, ToolResult};
pub use provider::{Delta, Provider, ProviderError, Reply, StopReason, Usage};
pub use request::{Dialect, OfferedTool, Request, Thinking};
