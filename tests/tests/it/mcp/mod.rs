//! MCP, in both roles.

mod approval;
mod client;
mod direct_calls;
pub mod http;
mod own_main;
mod stdio;
pub mod wire;
