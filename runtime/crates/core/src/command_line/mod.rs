//! What the command lines of an agent and of a server do alike. Nothing here prints.

pub mod environment;
pub mod flags;
pub mod help;
pub mod json;
pub mod program;
pub mod result;
pub mod signals;
pub mod stdin;
pub mod stdio;
