//! Types of every shape that serde derives. Each has an extension, whose tools take it and return it.
#![allow(missing_docs, reason = "a doc comment would be part of a shape's schema")]

mod collection;
mod enums;
mod shape;
mod structs;
mod unworkable;

pub use collection::SHAPES;
pub use shape::{Read, Shape, Usage};
