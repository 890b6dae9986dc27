//! The command line that every agent binary has.
//!
//! `process` runs one `subcommand`. All output goes through `screen`.

mod activity;
mod approvals;
mod call;
mod catalog;
mod chat;
mod check;
#[cfg(feature = "console")]
mod console;
mod environment;
mod exit;
mod extensions;
mod flow;
mod folder;
#[cfg(feature = "http")]
mod login;
mod logs;
#[cfg(feature = "mcp")]
mod mcp;
mod model_check;
mod options;
mod parameters;
mod person;
mod process;
mod run;
mod run_files;
mod screen;
mod sessions;
mod setup;
mod stdin;
mod store;
mod subcommand;
mod tools;
mod tty;

pub use process::{main, main_with};
