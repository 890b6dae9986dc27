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

pub use arguments::{accept_arguments, parse_arguments};
pub use checker::Checker;
pub use dialect::spelt_out;
pub use dialect::{Lowered, lower};
pub use explain::Problem;
pub use faults::faults;
pub use node::{choices, referred};
