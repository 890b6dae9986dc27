//! Gemini's `generateContent`.

mod model;
mod request;
mod stream;

pub(crate) use model::look_up;
pub(crate) use request::{UNSIGNED, write};
