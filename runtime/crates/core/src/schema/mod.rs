//! Holds values to a JSON Schema, and rewrites a schema for the target that is to read it.

mod arguments;
mod checker;
mod coerce;
mod dialect;
mod explain;
mod faults;
mod formats;
mod hazards;
mod literal;
mod node;
mod parameters;
mod path;
mod phrase;
mod place;
mod spelling;
mod typed;
mod validator;

pub use arguments::{UnreadableArguments, accept_arguments, nests_beyond, parse_arguments};
pub use checker::{Checker, SchemaError};
pub use dialect::{Lowered, lower, spelt_out};
pub use explain::{InvalidArguments, Problem};
pub use faults::faults;
pub use node::{choices, referred};
pub use spelling::{is_same_word, meant_choice, meant_flag};
