//! Holds values to a JSON Schema, and rewrites a schema for the target that is to read it.

mod arguments;
mod checker;
mod coerce;
mod dialect;
mod explain;
mod faults;
mod node;
mod parameters;
mod phrase;

pub(crate) use arguments::{accept_arguments, parse_arguments};
pub(crate) use checker::Checker;
#[cfg(feature = "mcp")]
pub(crate) use dialect::spelt_out;
pub use dialect::{Lowered, lower};
pub(crate) use explain::Problem;
pub(crate) use faults::faults;
