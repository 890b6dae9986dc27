//! A Markdown file as a sub-agent.

use helve::catalog::SubAgent;
use serde::Deserialize;
use serde_json::Value;

use super::error::{Note, SkillError};
use super::front_matter::{self, Page, tool_names, usable_name};

/// Claude Code's names for tools that have their like here.
const ALIKE: [(&str, &str); 10] = [
    ("Read", "read"),
    ("Write", "write"),
    ("Edit", "edit"),
    ("MultiEdit", "edit"),
    ("Glob", "glob"),
    ("LS", "glob"),
    ("Grep", "grep"),
    ("Bash", "shell"),
    ("Task", "spawn"),
    ("Agent", "spawn"),
];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Front {
    name: Option<String>,
    description: Option<String>,
    tools: Value,
    #[serde(alias = "read-only")]
    read_only: Value,
    model: Option<String>,
    #[serde(rename = "disallowedTools")]
    disallowed_tools: Value,
}

pub(super) fn read(text: &str, stem: &str, notes: &mut Vec<Note>) -> Result<SubAgent, SkillError> {
    let Page { front, body, has_cut_description, .. } = front_matter::read_optional::<Front>(text)?;
    let name = usable_name(front.name.as_deref().unwrap_or(stem).trim()).ok_or(SkillError::Name)?;
    let first_line = body.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    let first_line = first_line.ok_or(SkillError::Empty)?;
    // It would otherwise have tools that its author kept from it.
    if !tool_names(&front.disallowed_tools)?.is_empty() {
        return Err(SkillError::DisallowedTools);
    }
    let description = front.description.as_deref().map(str::trim).filter(|text| !text.is_empty());
    let is_read_only = !(front.read_only.is_null() || front.read_only == false || front.read_only == "false");
    let mut agent = SubAgent::new(&name, description.unwrap_or(first_line), &body).with_read_only(is_read_only);
    let mut pass_over = |part: String| notes.push(Note::PassedOver(format!("{part} of the sub-agent `{name}`")));
    if !front.tools.is_null() {
        let (known, unknown): (Vec<String>, Vec<String>) = tool_names(&front.tools)?
            .iter()
            .map(|tool| ours(tool).to_owned())
            .partition(|tool| !tool.starts_with(char::is_uppercase) && !tool.contains('('));
        if !unknown.is_empty() {
            pass_over(format!("the tools {}", unknown.join(", ")));
        }
        agent = agent.with_tools(known);
    }
    match front.model.as_deref().map(str::trim) {
        None | Some("inherit" | "") => {}
        Some(model) if model.contains('/') => agent = agent.with_model(model),
        Some(alias) => pass_over(format!("the model `{alias}`, which isn't PROVIDER/MODEL,")),
    }
    if has_cut_description {
        pass_over("what follows ` # ` in the description".into());
    }
    Ok(agent)
}

fn ours(tool: &str) -> &str {
    ALIKE.iter().find(|(theirs, _)| *theirs == tool).map_or(tool, |(_, ours)| ours)
}

/// Of all that a sub-agent can have, this keeps what a file can say.
pub(super) fn renamed(agent: &SubAgent, name: String) -> SubAgent {
    let mut renamed = SubAgent::new(name, agent.description(), agent.prompt()).with_read_only(agent.is_read_only());
    if let Some(tools) = agent.tools() {
        renamed = renamed.with_tools(tools.to_vec());
    }
    agent.model().into_iter().fold(renamed, SubAgent::with_model)
}
