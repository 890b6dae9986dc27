//! The program around a dropped-in extension.

mod actor;
mod handle;
mod instance;
mod logs;
mod serve;
mod table;

pub use serve::main;
