//! Asks a parameter's Rust type what its schema can't tell.
//!
//! The only question that a `Deserialize` answers is whether it takes a piece of JSON, and with which complaints on
//! the way. So each file here has it read edited forms of an argument, and compares what it did.

mod aliases;
mod blame;
mod dropped;
mod examine;
mod nulls;
mod pieces;
mod samples;
mod tour;
mod unworkable;

pub(super) use aliases::rename_aliases;
pub(super) use examine::examine;
pub(super) use unworkable::unworkable_shapes;
