//! MCP, in both roles.

pub mod app;
mod approval;
mod blocking;
mod client;
mod client_answers;
mod client_connections;
mod client_entries;
mod client_forms;
mod client_http;
mod direct_calls;
pub mod http;
mod imported;
mod issuer;
mod jwt;
mod limits;
mod login;
mod mounted;
mod own_main;
mod scopes;
mod stdio;
pub mod wire;
