//! Serves the tools that a program links to [MCP](https://modelcontextprotocol.io) clients.
//!
//! ```no_run
//! use helve::prelude::*;
//!
//! /// Adds two integers.
//! #[tool(read_only)]
//! fn add(a: i64, b: i64) -> i64 {
//!     a + b
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     helve_mcp::main()
//! }
//! ```
//!
//! That is a whole server, for clients of 2025-11-25 (and earlier) and of 2026-07-28.
//!
//! ```sh
//! my-server                         # serves stdio
//! my-server --print-config          # the entry to paste into a client
//! my-server tools                   # what it serves
//! my-server call add --a 2 --b 3    # one call, with no client
//! my-server --http 8080             # streamable HTTP, with the feature `http`
//! ```
//!
//! Each call is validated, passes the extensions' hooks and approvals, and has a time limit. A panic ends only that
//! call, secrets are redacted from its result, and what it prints goes to stderr. Extensions' resources, templates, manuals
//! and skills are served as MCP's resources and prompts.
//!
//! A program with flags or a runtime of its own uses [`Server::builder`]. With the feature `http` that also gives a tower
//! service to mount in a web app, and tells users apart; the feature `jwt` makes it an OAuth resource server.
//!
//! This crate has no models, sessions, plugins or MCP client, and reads its settings once. `helve-runtime` has those,
//! and serves the same extensions with its subcommand `mcp`.

mod agent;
mod builder;
mod cli;
mod client;
mod client_call;
mod content;
mod elicitation;
mod handler;
#[cfg(feature = "http")]
mod http;
mod launch;
mod listed;
mod message;
mod news;
mod offer;
mod progress;
mod reads;
mod rounds;
mod selection;
mod server;
mod size;
mod span;
mod spent;
mod state;
mod stdio;

#[cfg(feature = "jwt")]
pub use self::http::Claims;
#[cfg(feature = "http")]
pub use self::http::{Authenticated, Http, HttpBody, HttpService};
pub use builder::ServerBuilder;
pub use cli::{main, main_with};
pub use helve_core::pipeline::{Answer, ApprovalRequest, Approver, Reach};
pub use helve_core::{Error, ErrorKind, Reason};
pub use server::Server;
pub use stdio::Streams;

/// What `helve-runtime` builds its own server and subcommand from. No part of the public API.
#[doc(hidden)]
pub mod __private {
    pub use crate::launch::{KEY_VARIABLE, stdio_entry};
    #[cfg(feature = "http")]
    pub use crate::launch::{TOKEN_VARIABLE, web::WebOptions, web::parse_address};
    pub use crate::selection::{ResourceTool, Selection};
    pub use crate::server::{of_open_agent, serve_in_process};
    pub use crate::state::Description;
}
