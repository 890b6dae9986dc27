//! Both ends of the protocol between an agent and an extension in a process of its own.
//!
//! This crate is internal. `docs/extension-protocol.md` is what is promised.

#![allow(missing_docs, reason = "items are public for helve-runtime and the programs that it generates")]

pub mod child;
pub mod parent;
mod peer;
mod wire;

pub use wire::manifest::Manifest;
