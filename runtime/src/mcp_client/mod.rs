//! The MCP client: the servers whose tools an agent uses.
//!
//! `Servers` has a `Link` for each server. A link opens a `Connection` when one is needed, which calls share
//! and a `ConnectionOwner` ends.

mod child;
mod connection;
mod context;
mod error;
mod forms;
mod handler;
mod import;
mod lifecycle;
mod link;
mod servers;

pub(crate) use servers::Servers;
