//! MCP, in both roles.

mod approval;
mod client;
mod http;
mod stdio;
mod wire;
