//! Manuals: the tables that come from the code, and whether a README still agrees with them.

mod problems;
mod readme;
mod tables;
mod wording;

pub(crate) use problems::{mend_hint, problems, skill_problem, tools_from};
pub(crate) use readme::Readme;
pub(crate) use tables::{Table, Tables};
