//! Requests to a model, its replies, and the [`Provider`] trait that turns one into the other.

mod error;
mod message;
mod provider;
mod request;

pub use error::{ProviderError, ProviderErrorKind};
pub use message::{Message, Part, Reasoning, Role, ToolCall, ToolResult};
pub use provider::{Delta, Provider, Reply, StopReason, Usage};
pub use request::{Dialect, OfferedTool, OutputSchema, Request, Thinking, ToolChoice};
