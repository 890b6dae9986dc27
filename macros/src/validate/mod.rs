//! Judges what was parsed, and builds the only types that expansion takes.
//!
//! Rust types aren't judged here, by their spelling, but by the SDK's traits.

mod approval;
mod block;
mod extension;
mod member;
mod parameter;
mod scopes;
mod signature;
mod template;
mod tool;
mod values;

pub use approval::{Approval, Preview};
pub use block::{Block, free_function, impl_block};
pub use extension::{Extension, extension};
pub use member::{Command, ContextType, Hook, Member, Role};
pub use parameter::{Argument, DefaultValue};
pub use signature::{Callee, Receiver};
pub use tool::{Concurrency, Folded, Need, Tool};
