//! Runs the extensions that a program links, as an agent, an MCP server, a command line and a console.
//!
//! - Most programs need only `main()`, which is the whole command line.
//! - [`Host`] puts agents and their sessions inside a program of your own.
//! - [`testing`] calls an extension through the real pipeline, with a scripted model.
//!
//! The features `cli`, `providers`, `mcp`, `http` and `console` are on by default. [`Host`] and [`testing`] need none.

// Much of the core serves only an optional face. A build with every feature still finds what nothing uses.
#![cfg_attr(
    not(all(feature = "cli", feature = "providers", feature = "http", feature = "console")),
    allow(dead_code, unused_imports)
)]

mod agent;
mod builtin;
mod catalog;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "console")]
pub mod console;
mod disk;
mod error;
mod event;
mod files;
pub mod flow;
mod guard;
mod host;
mod ids;
mod limits;
#[cfg(any(feature = "cli", feature = "console"))]
mod listing;
mod manual;
#[cfg(feature = "mcp")]
pub mod mcp;
mod pipeline;
mod plugins;
mod program;
mod providers;
mod redact;
pub mod schema;
mod servers;
mod session;
mod settings;
pub mod store;
pub mod testing;
mod text;
mod trust;
mod watch;

pub use agent::Purpose;
#[cfg(feature = "cli")]
pub use cli::{main, main_with};
pub use error::{Error, ErrorKind};
pub use event::{Event, Events};

pub use host::{Agent, AgentBuilder, CallBuilder, ExtensionInfo, Host, HostBuilder, Session, SessionBuilder};
use limits::Limits;
pub use pipeline::{Answer, ApprovalRequest, Approver, Arguments, PendingApproval, UserInterface};

pub use session::{SessionInfo, Transcript};
