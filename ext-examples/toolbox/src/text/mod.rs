//! Engines for text.

pub mod compare;
pub mod flow;
pub mod list;
pub mod regex;
pub mod string;
