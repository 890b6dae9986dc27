//! The MCP client: the servers whose tools an agent uses.
//!
//! `Servers` has a `Link` for each server. A link opens a `Connection` when one is needed, which calls share
//! and a `ConnectionOwner` ends.

mod asked;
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
#[cfg(feature = "http")]
mod oauth;
mod other_items;
mod patterns;
mod probe;
pub(crate) mod results;
mod servers;
mod unreadable;
mod user;

#[cfg(feature = "http")]
pub use oauth::Login;
pub(crate) use servers::Servers;
