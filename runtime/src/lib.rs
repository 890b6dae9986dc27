//! Runs Helve extensions.

mod error;
mod files;
mod guard;
mod limits;
mod plugins;
mod program;
mod providers;
mod redact;
mod schema;
mod servers;
mod settings;
pub mod store;
mod text;
mod trust;
mod watch;

pub use error::{Error, ErrorKind};
pub use limits::Limits;
pub use schema::{Lowered, lower};
