//! How a model is reached: its provider, its key, and what is known of it.

mod addressing;
mod apis;
mod ready;
mod tokens;

pub(crate) use apis::{dialect, max_tools, unusable_media};
pub(crate) use ready::ReadyModel;
