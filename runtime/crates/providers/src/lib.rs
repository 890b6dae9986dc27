//! The wire formats of Helve's built-in model providers.
//!
//! This crate is internal. `helve-runtime` pins it exactly, and turns it on with its feature `providers`.

mod address;
mod conversation;
mod failure;
mod frames;
mod names;
mod options;
mod provider;
mod reply;
mod responses;

pub use provider::speak;
