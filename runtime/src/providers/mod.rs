//! How a model is reached: its provider, its key, and what is known of it.

mod addressing;
mod apis;
mod ready;
mod tokens;

pub(crate) use apis::{check_media, dialect, max_tools};
pub(crate) use ready::ReadyModel;
