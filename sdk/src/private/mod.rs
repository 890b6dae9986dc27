//! What generated code and the runtime use. None of it is public API: the published crates pin each other.
#![allow(missing_docs, reason = "none of it is public API")]

mod address;
mod causes;
mod completers;
mod contributed;
mod descriptor;
mod hosts;
mod invocation;
mod json_values;
mod judges;
mod members;
mod parameter;
mod readable;
mod returns;
mod sharing;
mod steps;
mod suitability;

pub use address::*;
pub use causes::*;
pub use completers::*;
pub use contributed::*;
pub use descriptor::*;
pub use hosts::*;
pub use inventory;
pub use invocation::*;
pub use json_values::*;
pub use judges::*;
pub use members::*;
pub use parameter::*;
pub use readable::*;
pub use returns::*;
pub use sharing::*;
pub use steps::*;
pub use suitability::*;

pub use crate::reading::{Complaint, ComplaintKind, Identifier, Misfit, Piece, Reader, Trace};
pub use crate::schema::{JSON_TYPES, branches, is_required, marks, of_settings, types};

/// Keeps a public trait from being implemented elsewhere.
pub trait Sealed {}

/// Whether every provider takes this as a tool's name.
pub fn is_tool_name(name: &str) -> bool {
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    starts_well && name.len() <= 64 && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}
