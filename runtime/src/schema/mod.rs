//! Rewrites a JSON Schema for the target that is to read it.
// Privately, it also holds values to a schema.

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
pub(crate) use node::{choices, referred};
