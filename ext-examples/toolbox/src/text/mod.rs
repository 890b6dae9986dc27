//! Engines for text.

pub mod compare;
pub mod flow;
mod layout;
pub mod list;
mod pattern;
pub mod regex;
pub mod string;
