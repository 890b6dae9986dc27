//! `acp`: the agent in an editor, by the Agent Client Protocol.
//!
//! `server` takes the editor's requests, and gives each session a `thread`. That sends the session's events as
//! `updates`, and its questions through the `person`.

mod calls;
mod errors;
mod person;
mod prompt;
mod server;
mod thread;
mod transport;
mod updates;
mod workspaces;

pub(super) use server::{Arguments, run};
