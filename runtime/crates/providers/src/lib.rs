//! The wire formats of Helve's built-in model providers.
//!
//! This crate is internal. `helve-runtime` pins it exactly, and turns it on with its feature `providers`.
//!
//! Each API has a folder: `request` writes a body, `stream` reads the reply, and `model` asks about a model. They
//! share the rest. There is no table of models: what one doesn't take is told by its provider, or learned from a
//! refusal (`learning`), after which the request is written again.

mod address;
mod anthropic;
mod chat;
mod client;
mod conversation;
mod extra_body;
mod failure;
mod frames;
mod gemini;
mod json;
mod learning;
mod lessons;
mod lookup;
mod media;
mod names;
mod ollama;
mod outgoing;
mod overflow;
mod provider;
mod reading;
mod responses;
mod shown;
mod subschemas;
mod think_tags;
mod trial;
mod waits;

pub use media::{UnusableMedia, check_media};
pub use provider::Adapters;
