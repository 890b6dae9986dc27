//! Judges what was parsed, and builds the only types that expansion takes.
//!
//! Rust types aren't judged here, by their spelling, but by the SDK's traits. A spelling only chooses the wording of an
//! error, or leaves out a question whose answer is plain.

mod address;
mod approval;
mod block;
mod extension;
mod judge;
mod member;
mod parameter;
mod readable;
mod scopes;
mod signature;
mod suitability;
mod template;
mod tool;
mod values;

pub use approval::{Approval, Preview};
pub use block::{Block, free_function, impl_block};
pub use extension::{Extension, extension};
pub use judge::{Judge, JudgeParameter, ListedArgument, ListedValue, Source};
pub use member::{Command, ContextType, Hook, Member, Role};
pub use parameter::{Argument, DefaultValue};
pub use readable::Resource;
pub use signature::{Callee, Receiver};
pub use suitability::{ArgKey, DoubtfulKey};
pub use tool::{Concurrency, Folded, Hints, Need, Tool};
