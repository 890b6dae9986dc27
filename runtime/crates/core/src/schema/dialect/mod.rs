//! Rewrites a schema into the subset that one target reads. `docs/schemas.md` has each target's rules.
//!
//! Calls are validated against the schema as it was, so a rule that is lowered away still holds.

mod lowered;
mod normal;
mod root;
mod strict;
mod subset;
mod unions;
mod visit;

pub use lowered::{Lowered, lower};
pub use unions::spelt_out;
