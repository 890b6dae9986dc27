//! The command line of a server. It does without clap, which would take as long to build as this whole crate.

mod arguments;
mod call;
mod executor;
mod logs;
mod person;
mod printer;
mod process;
mod serve;
mod setup;
mod tools;
#[cfg(feature = "otel")]
mod traces;

pub use process::{main, main_with};
