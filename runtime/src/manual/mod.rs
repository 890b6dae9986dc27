//! Manuals: the tables that come from the code, and whether a README still agrees with them.

#[cfg(feature = "cli")]
mod embedded;
mod problems;
mod readme;
mod tables;
mod wording;

#[cfg(feature = "cli")]
pub(crate) use embedded::problems;
pub(crate) use problems::{mend_hint, skill_problem, tools_from};
pub(crate) use readme::Readme;
pub(crate) use tables::{Table, Tables};
