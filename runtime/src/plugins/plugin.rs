//! What is found in a plugin, or in one of its parts.

use helve::catalog::{McpServer, Skill};
use helve_core::agent::FoundPlugin;

use super::error::Note;
use super::markdown_files::Plain;

pub(crate) struct Plugin {
    pub(crate) name: String,
    pub(crate) skills: Vec<Skill>,
    pub(crate) servers: Vec<McpServer>,
    pub(crate) plain: Plain,
    pub(crate) notes: Vec<Note>,
}

impl From<Plugin> for FoundPlugin {
    fn from(Plugin { name, skills, servers, plain, notes }: Plugin) -> Self {
        let others = plain.into_items(|_, own| own.to_owned());
        Self { name, skills, servers, others, skipped: notes.iter().map(Note::to_string).collect() }
    }
}

/// The skills or servers that can be used, and what was passed over.
pub(crate) struct Found<T> {
    pub(crate) items: Vec<T>,
    pub(crate) notes: Vec<Note>,
}

impl<T> Found<T> {
    pub(crate) fn nothing() -> Self {
        Self { items: Vec::new(), notes: Vec::new() }
    }

    pub(super) fn only(note: Note) -> Self {
        Self { items: Vec::new(), notes: vec![note] }
    }
}
