//! Runs Helve extensions.

mod error;
mod guard;
mod limits;
mod redact;
mod servers;
mod text;

pub use error::{Error, ErrorKind};
pub use limits::Limits;
