//! The regular expressions of `pattern` and `patternProperties`, in the syntax of ECMA-262.
//!
//! No crate has look-around and back-references with a bound on its time, and the nearest one takes a quarter as long
//! to build as a whole MCP server. So the matching is ours, and `regex-syntax` supplies what Unicode defines.

mod class;
mod error;
mod escape;
mod parse;
mod program;
mod search;
mod tree;

pub(super) use error::PatternError;
pub(super) use search::{Outcome, Pattern};
