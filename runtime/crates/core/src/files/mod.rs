//! The file gate: which files tools may read and write.

mod draft;
mod gate;
mod resolved;

pub use gate::{Gate, Survey};
pub use resolved::resolve;
