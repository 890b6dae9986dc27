//! A skill's text in a conversation: loaded by the model, typed by the person, and kept through compaction.

use helve::catalog::{Catalog, Skill};
use helve::model::{Message, Part, Role};
use helve_core::agent::SKILL_TOOL;
use serde_json::Value;

use crate::plugins::filled;

/// What parts a summary from the skills that follow it.
const KEPT: &str = "\n\n[Skills that were loaded before this summary, and still apply:]";

/// The message for `/name`.
pub(super) fn typed(skill: &Skill, arguments: &str) -> String {
    heading(skill) + &filled(&loaded(skill), arguments)
}

fn heading(skill: &Skill) -> String {
    format!("Skill {}:\n", skill.name())
}

/// What the model gets for loading it.
pub(crate) fn loaded(skill: &Skill) -> String {
    let mut text = skill.body().to_owned();
    if !skill.allowed_tools().is_empty() {
        text += &format!("\n\nThis skill expects to use: {}", skill.allowed_tools().join(", "));
    }
    if let Some(folder) = skill.folder() {
        text += &format!("\n\nIts files are in {}", helve_core::launching::plain_text(folder));
    }
    if has_other_files(skill) {
        text += &format!("\nTo read one, give `{SKILL_TOOL}` its path there as `file`.");
    }
    text
}

pub(super) fn has_other_files(skill: &Skill) -> bool {
    skill.folder().and_then(|folder| folder.read_dir().ok()?.nth(1)).is_some()
}

/// A summary without the skills that [`after_summary`] gave it.
pub(super) fn summary_alone(text: &str) -> &str {
    text.split_once(KEPT).map_or(text, |(summary, _)| summary)
}

/// The skills that these messages loaded, the latest first. Those past `room` bytes are only named.
pub(super) fn after_summary<'a>(
    messages: impl DoubleEndedIterator<Item = &'a Message>,
    skills: &Catalog<Skill>,
    mut room: usize,
) -> String {
    let mut used: Vec<&Skill> = Vec::new();
    for (role, part) in messages.rev().flat_map(|message| message.parts().iter().map(|part| (message.role(), part))) {
        let skill = match part {
            Part::Call(call) if call.name() == SKILL_TOOL => {
                let args: Value = serde_json::from_str(call.arguments()).unwrap_or_default();
                args["name"].as_str().and_then(|name| skills.get(name)).filter(|skill| skill.is_for_model())
            }
            Part::Text(text) if role == Role::User => {
                text.strip_prefix("Skill ").and_then(|rest| skills.get(rest.split_once(":\n")?.0))
            }
            _ => None,
        };
        used.extend(skill.filter(|skill| used.iter().all(|other| other.name() != skill.name())));
    }
    let mut text = if used.is_empty() { String::new() } else { KEPT.to_owned() };
    for skill in used {
        let body = loaded(skill);
        let fits = body.len() <= room;
        room -= if fits { body.len() } else { 0 };
        text += &format!(
            "\n\n{}{}",
            heading(skill),
            if fits { &body } else { "[Left out for room. Load it again if you need it.]" }
        );
    }
    text
}
