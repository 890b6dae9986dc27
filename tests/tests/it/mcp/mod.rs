//! MCP, in both roles.

mod approval;
mod client;
pub mod http;
mod stdio;
pub mod wire;
