//! `chat`: a conversation at the terminal.
//!
//! `conversation` is its loop. It takes lines from the `keyboard`, which on a terminal is an `editor`, and shows
//! events through the `view`.

mod commands;
mod completion;
mod conversation;
mod draft;
mod editor;
mod highlight;
mod history;
mod keyboard;
mod layout;
mod markdown;
mod message;
mod picker;
mod recall;
mod session_settings;
mod view;
mod waiting;

pub(super) use commands::is_built_in;
pub(super) use conversation::run;
