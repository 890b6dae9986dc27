//! Gives JSON to a parameter's `Deserialize`, as serde_json would, and notes what the type does with it.
//!
//! serde hides much of that. It tries the variants of an untagged enum and an optional flattened struct in silence,
//! and it tells no schema of an alias. But it makes every error through the deserializer's error type, so with
//! one of our own the runtime can ask a type what it takes.
#![allow(missing_docs, reason = "none of it is public API")]

mod misfit;
mod piece;
mod reader;
mod trace;

pub use misfit::Misfit;
pub use piece::Piece;
pub use reader::Reader;
pub(crate) use trace::complaints_made;
pub use trace::{Complaint, ComplaintKind, Identifier, Trace};
