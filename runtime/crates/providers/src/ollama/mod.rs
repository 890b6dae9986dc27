//! Ollama's own API.

mod model;
mod request;
mod stream;

pub(crate) use model::look_up;
pub(crate) use request::write;
