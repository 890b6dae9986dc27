//! Engines for numbers, times and identifiers.

mod calendar;
pub mod date;
pub mod digits;
mod expression;
pub mod generate;
pub mod hash;
pub mod math;
pub mod validate;
