//! Engines for numbers, times and identifiers.

pub mod date;
pub mod generate;
pub mod hash;
pub mod math;
pub mod validate;
