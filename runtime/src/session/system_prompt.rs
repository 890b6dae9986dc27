//! What a model is told before the conversation.

#[cfg(feature = "cli")]
use std::sync::Arc;

use helve::ToolDefinition;
use helve::catalog::{Origin, Skill};
use helve_core::agent::{SKILL_TOOL, SPAWN_TOOL};
use helve_core::pipeline::CallContext;

use super::core::SessionCore;
use super::deferred;

impl SessionCore {
    /// The size of the next run's system prompt, before any hook edits it.
    #[cfg(feature = "cli")]
    pub(crate) fn prompt_bytes(self: &Arc<Self>) -> usize {
        let context = self.run_context();
        let skills: Vec<&Skill> = context.view().skills.list().collect();
        self.system_prompt(&context).len() + skills_section(&skills, &context).len()
    }

    /// The agent's instructions, which extensions are on, each one's section, then what concerns the tools.
    pub(super) fn system_prompt(&self, context: &CallContext) -> String {
        let view = context.view();
        let mut parts: Vec<String> = Vec::new();
        match self.delegated.as_ref().and_then(|delegated| delegated.agent.as_ref()) {
            Some(agent) => parts.push(agent.prompt().to_owned()),
            None => parts.extend(view.settings.agent.instructions.clone()),
        }
        parts.extend(self.chosen_profile(view).map(|profile| profile.prompt().to_owned()));
        // What a server says of its tools is for a model that has some of them.
        let has_tools_of = |origin: &Origin| context.tools().entries().any(|tool| tool.origin() == origin);
        let of_use = view
            .instructions
            .entries()
            .filter(|it| !matches!(it.origin(), Origin::McpServer(_)) || has_tools_of(it.origin()));
        let own = of_use.map(|it| it.item()).filter(|it| it.session().is_none_or(|session| session == self.header.id));
        parts.extend(own.map(|instruction| instruction.text().to_owned()));
        let on = view.active.iter().map(|loaded| &loaded.declared).filter(|declared| !declared.built_in);
        parts.push(listed(
            "These extensions are on:",
            on.map(|it| described(&it.name, it.description.lines().next().unwrap_or(""))),
        ));
        parts.extend(view.prompt_sections().into_iter().map(|(_, section)| section));
        let usable = || deferred::sent(context.tools()).map(|entry| &**entry.item());
        parts.push(listed("Tools:", usable().filter_map(|tool| Some(described(tool.name(), tool.snippet()?)))));
        let mut seen = std::collections::HashSet::new();
        parts.push(listed(
            "Guidelines:",
            usable().flat_map(ToolDefinition::guidelines).filter(|it| seen.insert(*it)).cloned(),
        ));
        parts.extend(deferred::section(context.tools()));
        if context.tools().entry(SPAWN_TOOL).is_some_and(|entry| *entry.origin() == Origin::BuiltIn) {
            let agents = view.sub_agents.list().map(|agent| described(agent.name(), agent.description()));
            parts.push(listed(&format!("Sub-agents, for the `{SPAWN_TOOL}` tool:"), agents));
        }
        parts.push(listed("Facts about this session:", view.help.iter().cloned()));
        paragraphs(parts)
    }
}

pub(super) fn skills_section(skills: &[&Skill], context: &CallContext) -> String {
    let (loaded, on_demand): (Vec<&Skill>, Vec<&Skill>) =
        skills.iter().filter(|skill| skill.is_for_model()).partition(|skill| skill.is_auto_invoked());
    let on_demand = on_demand.iter().filter(|_| context.tools().get(SKILL_TOOL).is_some());
    let heading = format!("Skills. Load one with `{SKILL_TOOL}` before a task that it covers:");
    let list = listed(&heading, on_demand.map(|skill| described(skill.name(), skill.description())));
    paragraphs(
        std::iter::once(list).chain(loaded.iter().map(|skill| format!("Skill {}:\n{}", skill.name(), skill.body()))),
    )
}

fn described(name: &str, description: &str) -> String {
    if description.is_empty() { name.to_owned() } else { format!("{name}: {description}") }
}

fn listed(heading: &str, lines: impl Iterator<Item = String>) -> String {
    let lines: String = lines.flat_map(|line| ["\n- ".to_owned(), line]).collect();
    if lines.is_empty() { lines } else { format!("{heading}{lines}") }
}

pub(super) fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    let parts: Vec<String> =
        parts.into_iter().map(|part| part.trim().to_owned()).filter(|part| !part.is_empty()).collect();
    parts.join("\n\n")
}
