//! Turns tokens into the parts that the macros read. Nothing here judges them.

mod docs;
mod entry;
mod function;
mod item;
mod keys;
mod marker;
mod tokens;

pub use docs::description;
pub use entry::{Entry, WrongForm};
pub use function::{Function, Parameter};
pub use item::{ImplBlock, Item};
pub use keys::{Key, Keys};
pub use marker::{Kind, Marker};
