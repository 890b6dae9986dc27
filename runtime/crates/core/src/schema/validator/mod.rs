//! Says whether a value fits a JSON Schema of draft 4, 7, 2019-09 or 2020-12.
//!
//! It only judges: `explain` finds the words. A schema is surveyed (are its keywords well formed, and what has which
//! address?), compiled into rules once, and then evaluated for each value. `format`, `contentEncoding` and
//! `contentMediaType` are hints under every draft.

mod address;
mod compile;
mod compiled;
mod draft;
mod equality;
mod evaluate;
mod fault;
mod keywords;
mod number;
mod pattern;
mod rule;
mod survey;

pub(super) use compiled::{Validator, Verdict};
pub(super) use draft::Draft;
pub use fault::MalformedSchema;
pub(super) use rule::SchemaId;
