//! A local workbench for an agent: its extensions, tools, chats and workflows. It is built from the catalogs, the
//! schemas and the manuals, so an extension needs no code for it.
//!
//! Work belongs to the console and not to a request (`job`, `chat`). A page only asks how it stands, in short requests,
//! because a browser keeps no more than six connections to a server.

mod access;
mod approvals;
mod assets;
mod attempts;
mod canvas;
mod catalogs;
mod chat;
mod chat_message;
mod chat_page;
mod conversation;
mod extensions;
mod field;
mod filters;
mod following;
mod form;
mod job;
mod jobs;
#[cfg(feature = "http")]
mod login;
mod markdown;
mod page;
mod person;
mod readings;
mod rendering;
mod server;
mod servers;
mod session_index;
mod sessions;
mod settings;
mod site;
mod tools;
mod workflow_files;
mod workflows;

pub use server::Console;
