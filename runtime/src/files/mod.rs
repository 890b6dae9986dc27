//! The file gate: which files tools may read and write.

mod gate;
mod resolved;

pub(crate) use gate::{Gate, Survey};
pub(crate) use resolved::resolve;
