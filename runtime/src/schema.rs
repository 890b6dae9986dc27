//! Rewrites a JSON Schema for the target that is to read it.

pub use helve_core::schema::{Lowered, lower};
