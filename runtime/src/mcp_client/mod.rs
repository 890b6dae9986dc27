//! The MCP client: the servers whose tools an agent uses.
//!
//! `Servers` has a `Link` for each server. A link opens a `Connection` when one is needed, which calls share
//! and a `ConnectionOwner` ends.

mod child;
mod connection;
mod context;
mod error;
#[cfg(feature = "http")]
mod events;
mod forms;
mod handler;
#[cfg(feature = "http")]
mod http;
mod import;
mod lifecycle;
mod link;
mod patterns;
mod probe;
mod results;
mod servers;
mod unreadable;

pub(crate) use servers::Servers;
