//! OpenAI's Chat Completions, as the many servers that speak it do.

mod calls;
mod fields;
mod messages;
mod model;
mod request;
mod stream;

pub(crate) use model::look_up;
pub(crate) use request::{tool, write};
