//! The agent's end: a program as an extension.
//!
//! A `build` is started as a `process`. The `link` of an instance keeps one running, and `callbacks` and
//! `handle_calls` answer it.

mod build;
mod callbacks;
mod handle_calls;
mod link;
mod process;
mod served;

pub use build::Build;
pub use process::Launch;
