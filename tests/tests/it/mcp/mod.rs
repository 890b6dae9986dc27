//! MCP, in both roles.

mod approval;
mod blocking;
mod client;
mod client_entries;
mod client_forms;
mod direct_calls;
pub mod http;
mod own_main;
mod scopes;
mod stdio;
pub mod wire;
