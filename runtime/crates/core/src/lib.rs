//! What `helve-runtime` and `helve-mcp` share: catalogs, extensions' lives, schemas and the pipeline.
//!
//! This crate is internal. The crates above it pin it exactly, and only what they re-export is promised.

#![allow(missing_docs, reason = "items are public for Helve's other crates; what those re-export has docs")]

pub mod address;
pub mod agent;
pub mod catalog;
pub mod command_line;
pub mod diffs;
pub mod disk;
pub mod drafts;
pub mod error;
pub mod event;
mod file_names;
pub mod files;
pub mod forms;
pub mod guard;
pub mod ids;
pub mod launching;
pub mod limits;
pub mod permissions;
pub mod pipeline;
pub mod process_tree;
pub mod program;
pub mod redact;
pub mod schema;
pub mod settings;
pub mod store;
pub mod text;
pub mod trace;

pub use error::{Error, ErrorKind, Reason};
pub use limits::Limits;
