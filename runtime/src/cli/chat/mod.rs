//! `chat`: a conversation at the terminal.

mod commands;
mod conversation;
mod keyboard;
mod view;

pub(super) use commands::is_built_in;
pub(super) use conversation::{Arguments, run};
