//! Anthropic's Messages.

mod messages;
mod model;
mod request;
mod schemas;
mod stream;

pub(crate) use model::look_up;
pub(crate) use request::write;
