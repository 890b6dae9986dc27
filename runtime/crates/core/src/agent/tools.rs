//! What is particular to the catalog of tools.

use std::sync::Arc;

use helve::__private::{Contributed, Occasion};
use helve::catalog::{Catalog, Entry, Origin, SubAgent};
use helve::{Approval, Args, FileTool, Label, Need, ToolDefinition};

use super::AgentCore;
use super::composition::Composition;
use super::imported_names::is_imported;
use super::mcp_client::ImportedTool;
use super::settings::AgentSettings;
use super::slot::Slot;
use super::view::View;
use crate::catalog::{Ledger, replay};
use crate::text::{matches_any, matches_pattern};

pub const PAGING_TOOL: &str = "read_result";
pub const SKILL_TOOL: &str = "load_skill";
pub const SPAWN_TOOL: &str = "spawn";
pub const FIND_TOOL: &str = "find_tools";
pub const USE_TOOL: &str = "use_tool";

/// What contributions and settings say of tools, whoever defines them.
pub(super) struct ToolRules {
    file_tools: Vec<FileTool>,
    read_only: Vec<Pattern>,
    self_asking: Vec<Pattern>,
    trusted_servers: Vec<String>,
    labels: Vec<(Pattern, Label)>,
}

/// A pattern for tools' names, and who wrote it.
struct Pattern {
    author: Origin,
    text: String,
}

impl Pattern {
    /// An extension knows its own tools without their prefix, but not those of others.
    fn covers(&self, tool: &ToolDefinition, origin: &Origin, own_name: &str) -> bool {
        matches_pattern(&self.text, tool.name()) || (self.author == *origin && matches_pattern(&self.text, own_name))
    }
}

impl ToolRules {
    pub(super) fn new(settings: &AgentSettings) -> Self {
        Self {
            file_tools: settings.file_tools.clone(),
            read_only: settings
                .read_only_tools
                .iter()
                .map(|name| Pattern { author: Origin::Settings, text: name.clone() })
                .collect(),
            self_asking: Vec::new(),
            trusted_servers: settings.read_only_hint_servers.clone(),
            labels: Vec::new(),
        }
    }

    pub(super) fn take(&mut self, origin: &Origin, part: &Contributed) {
        let pattern = |name: &String| Pattern { author: origin.clone(), text: name.clone() };
        match part {
            Contributed::FileTool(tool) => self.file_tools.push(*tool),
            Contributed::ReadOnly(name) => self.read_only.push(pattern(name)),
            Contributed::SelfAsking(name) => self.self_asking.push(pattern(name)),
            Contributed::TrustHints(server) => self.trusted_servers.push(server.clone()),
            Contributed::Label(tool, label) => self.labels.push((pattern(tool), label.clone())),
            _ => {}
        }
    }

    pub(super) fn build(&self, view: &mut View, agent: &AgentCore, composition: &Composition, ledger: &Ledger) {
        let mut tools = Catalog::default();
        for (origin, mut tool) in ledger.registered::<ToolDefinition>() {
            let slot = slot_of(origin, composition);
            let is_unasked = |file_tool: FileTool| !self.file_tools.contains(&file_tool);
            if *origin == Origin::BuiltIn && tool.name().parse().is_ok_and(is_unasked) {
                continue;
            }
            if *origin == Origin::BuiltIn && yields(tool.name(), ledger) {
                continue;
            }
            if *origin == Origin::BuiltIn && tool.name() == SPAWN_TOOL {
                let agents = view.sub_agents.clone();
                let only_reads = move |args: &Args| {
                    args.get("agent").and_then(|name| agents.get(name.as_str()?)).is_some_and(SubAgent::is_read_only)
                };
                tool = edited(tool, |tool| tool.with_concurrent_if(only_reads));
            }
            let own_name = tool.clone();
            match slot.map(|slot| slot.policy.publishes(own_name.name())) {
                Some(None) => continue,
                Some(Some(name)) if name != tool.name() => {
                    view.hooks.add_alias(&name, own_name.name());
                    tool = edited(tool, |tool| tool.with_name(name));
                }
                _ => {}
            }
            if let Some(holder) =
                tools.entry(tool.name()).map(Entry::origin).filter(|it| would_usurp(slot, &own_name, it, origin))
            {
                let advice = "rename it, mark it `replaces`, or give its extension a `prefix` in capabilities.json";
                view.faults
                    .push(format!("{origin}: `{}` is left out, as {holder} has that name; {advice}", tool.name()));
                continue;
            }
            if let Some(reason) = tool.needs().iter().find_map(|need| unmet(need, slot, agent)) {
                tool = edited(tool, |tool| tool.with_locked(reason));
            }
            tools.__stack(self.apply(tool, origin, own_name.name()), origin.clone());
        }
        for ImportedTool { server, tool, says_read_only } in agent.servers.tools() {
            let Some(entry) = view.servers.get(&server) else { continue };
            let is_trusted = entry.trusts_hints() || matches_any(&self.trusted_servers, &server);
            let origin = Origin::McpServer(server);
            let read_only =
                (says_read_only && is_trusted) || self.read_only.iter().any(|it| it.covers(&tool, &origin, ""));
            let tool = if read_only {
                tool.with_read_only(true).with_concurrent(true)
            } else {
                tool.with_approval(Approval::new())
            };
            tools.__stack(self.apply(Arc::new(tool), &origin, ""), origin);
        }
        let listed = Arc::new(tools.__filtered(|entry| !is_for_runs(entry)));
        view.tools = replay(&ledger.transforms, listed, &Occasion::default(), &mut view.faults);
        view.registered_tools = Arc::new(tools);
    }

    fn apply(&self, mut tool: Arc<ToolDefinition>, origin: &Origin, own_name: &str) -> Arc<ToolDefinition> {
        let names =
            |patterns: &[Pattern], tool: &ToolDefinition| patterns.iter().any(|it| it.covers(tool, origin, own_name));
        if names(&self.read_only, &tool) {
            tool = edited(tool, |tool| tool.with_read_only(true));
        }
        if names(&self.self_asking, &tool) {
            tool = edited(tool, |tool| tool.with_self_asking(true));
        }
        for (pattern, label) in &self.labels {
            if names(std::slice::from_ref(pattern), &tool) {
                tool = edited(tool, |tool| tool.with_label(label.clone()));
            }
        }
        tool
    }
}

impl View {
    /// Whether this is the tool of an MCP server, or a workflow that calls one.
    pub fn needs_servers(&self, tool: &str) -> bool {
        self.servers.list().next().is_some()
            && (is_imported(tool) || self.tools.get(tool).is_some_and(ToolDefinition::__uses_servers))
    }

    /// The unlisted tools that read its resources and fill in its templates.
    pub fn readers(&self) -> impl Iterator<Item = &ToolDefinition> {
        let of_resources = self.resources.list().map(|resource| &**resource.__reader());
        of_resources.chain(self.templates.list().map(|template| &**template.__reader()))
    }

    /// The tools of one run, with the transforms replayed for it. Some may not be for the model.
    pub fn tools_for_run(&self, profile: Option<&str>) -> Arc<Catalog<ToolDefinition>> {
        let occasion = Occasion { is_run: true, profile: profile.map(String::from) };
        let mut faults = Vec::new();
        let tools = replay(&self.transforms, self.registered_tools.clone(), &occasion, &mut faults);
        for fault in faults.iter().filter(|fault| !self.faults.contains(fault)) {
            tracing::warn!("{fault}");
        }
        tools
    }
}

/// Whether it is one of the built-in tools that make sense only to a model in a session.
pub fn is_for_runs(entry: &Entry<ToolDefinition>) -> bool {
    *entry.origin() == Origin::BuiltIn
        && [PAGING_TOOL, SKILL_TOOL, SPAWN_TOOL, FIND_TOOL, USE_TOOL].contains(&entry.item().name())
}

/// Linked extensions' names are checked before any runs. One that is dropped in must not stop the agent.
fn would_usurp(slot: Option<&Slot>, tool: &Arc<ToolDefinition>, holder: &Origin, origin: &Origin) -> bool {
    let Some(loaded) = slot.and_then(Slot::loaded).filter(|loaded| loaded.declared.dropped_in.is_some()) else {
        return false;
    };
    let replaces = loaded.replacing.iter().any(|other| std::ptr::addr_eq(Arc::as_ptr(other), Arc::as_ptr(tool)));
    holder != origin && !replaces
}

/// Whether a built-in tool leaves its name to another, and no trace in that one's provenance.
fn yields(name: &str, ledger: &Ledger) -> bool {
    let mut others = ledger.registered::<ToolDefinition>().filter(|(origin, _)| **origin != Origin::BuiltIn);
    [FIND_TOOL, USE_TOOL].contains(&name) && others.any(|(_, tool)| tool.name() == name)
}

fn edited(tool: Arc<ToolDefinition>, edit: impl FnOnce(ToolDefinition) -> ToolDefinition) -> Arc<ToolDefinition> {
    Arc::new(edit(Arc::unwrap_or_clone(tool)))
}

pub(super) fn slot_of<'a>(origin: &Origin, composition: &'a Composition) -> Option<&'a Slot> {
    let Origin::Extension(name) = origin else { return None };
    composition.slots.iter().find(|slot| slot.declared.name == *name)
}

fn unmet(need: &Need, slot: Option<&Slot>, agent: &AgentCore) -> Option<String> {
    match need {
        Need::Secret(key) if !slot.is_some_and(|slot| slot.has_secret(key)) => {
            let extension = slot.map_or("EXTENSION", |slot| &slot.declared.name);
            Some(format!("it needs the secret `{key}`; store it with `secret {extension} {key}`"))
        }
        Need::Program(program) if !agent.programs.is_found(program) => {
            Some(format!("it needs the program `{program}`, which is not on the PATH"))
        }
        Need::Feature(feature) if !agent.linked.features.contains(feature) => {
            Some(format!("it needs the feature `{feature}`, which this host doesn't offer"))
        }
        _ => None,
    }
}
