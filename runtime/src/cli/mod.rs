//! The command line that every agent binary has.
//!
//! `process` runs one `subcommand`. All output goes through `screen`.

#[cfg(feature = "acp")]
mod acp;
mod activity;
mod approvals;
mod call;
mod catalog;
mod chat;
mod check;
#[cfg(feature = "console")]
mod console;
mod diffs;
mod dock;
mod environment;
mod exit;
mod extensions;
mod flow;
mod folder;
mod install;
mod last_session;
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
mod stream;
mod subcommand;
mod table;
mod theme;
mod tone;
mod tools;
mod tty;

pub use process::{main, main_with};
