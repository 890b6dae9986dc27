//! Runs the extensions that a program links, as an agent, an MCP server, a command line and a console.
//!
//! - Most programs need only `main()`, which is the whole command line.
//! - [`Host`] puts agents and their sessions inside a program of your own.
//! - [`testing`] calls an extension through the real pipeline, with a scripted model.
//!
//! The features `cli`, `providers`, `mcp`, `http`, `jwt`, `console` and `acp` are on by default. [`Host`] and [`testing`] need none.
//! `postgres` and `otel` are off.

mod address;
mod builtin;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "console")]
pub mod console;
mod dropped_in;
mod facilities;
pub mod flow;
mod host;
#[cfg(any(feature = "cli", feature = "console"))]
mod listing;
mod manual;
#[cfg(feature = "mcp")]
pub mod mcp;
#[cfg(feature = "mcp")]
mod mcp_client;
#[cfg(feature = "otel")]
pub mod otel;
mod plugins;
mod providers;
pub mod schema;
mod session;
pub mod store;
pub mod testing;
mod trust;
mod variables;
mod watch;

#[cfg(feature = "cli")]
pub use cli::{main, main_with};
pub use helve_core::agent::{ExtensionInfo, Purpose};
pub use helve_core::event::{Event, Events, NumberedEvent, NumberedEvents};
pub use helve_core::pipeline::{
    Answer, ApprovalRequest, Approver, Arguments, CallBuilder, PendingApproval, Reach, UserInterface,
};
pub use helve_core::{Error, ErrorKind, Reason};
pub use host::{Agent, AgentBuilder, Host, HostBuilder, PromptBuilder, Session, SessionBuilder};
pub use session::{Completion, FailedRun, SessionInfo, Stop, Transcript};
