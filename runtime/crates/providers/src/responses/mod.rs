//! OpenAI's Responses. Nothing is stored with the vendor, so each request has the whole conversation.

mod request;
mod stream;

pub(crate) use request::write;
