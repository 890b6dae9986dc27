//! All that an agent's extensions add up to at one moment.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::Arc;

use helve::__private::{Shared, Transform};
use helve::catalog::{
    Account, Catalog, Command, Instruction, McpServer, Model, Origin, Profile, ProviderDefinition, Resource, Skill,
    SubAgent, Template,
};
use helve::{Mode, Namespace, ToolDefinition};

use super::hooks::Hooks;
use super::loaded::Loaded;
use super::settings::AgentFiles;
use crate::files::Gate;
use crate::guard;

type PromptText = Arc<dyn Fn() -> Option<String> + Send + Sync>;

/// Immutable, so that readers never see half a replay, and a run keeps the one that it began with.
pub struct View {
    pub(super) generation: u64,
    pub settings: Arc<AgentFiles>,
    pub mode: Mode,
    pub active: Vec<Arc<Loaded>>,
    pub tools: Arc<Catalog<ToolDefinition>>,
    /// With those that only runs have, and before any transform.
    pub registered_tools: Arc<Catalog<ToolDefinition>>,
    pub(super) transforms: Vec<(Origin, Transform)>,
    pub resources: Arc<Catalog<Resource>>,
    pub templates: Arc<Catalog<Template>>,
    pub commands: Arc<Catalog<Command>>,
    pub instructions: Arc<Catalog<Instruction>>,
    pub skills: Arc<Catalog<Skill>>,
    pub profiles: Arc<Catalog<Profile>>,
    pub sub_agents: Arc<Catalog<SubAgent>>,
    pub providers: Arc<Catalog<ProviderDefinition>>,
    pub accounts: Arc<Catalog<Account>>,
    pub models: Arc<Catalog<Model>>,
    pub servers: Arc<Catalog<McpServer>>,
    /// The account in use, by provider.
    pub active_accounts: HashMap<String, Arc<Account>>,
    pub hooks: Hooks,
    pub gate: Gate,
    pub help: Vec<String>,
    pub apis: HashMap<String, Shared>,
    pub namespaces: Vec<(Arc<str>, Namespace)>,
    pub(super) prompts: Vec<(Arc<str>, PromptText)>,
    pub faults: Vec<String>,
}

impl View {
    pub fn catalog_of(&self, item: TypeId) -> Option<Shared> {
        let all: [(TypeId, Shared); 12] = [
            keyed(&self.tools),
            keyed(&self.resources),
            keyed(&self.templates),
            keyed(&self.commands),
            keyed(&self.instructions),
            keyed(&self.skills),
            keyed(&self.profiles),
            keyed(&self.sub_agents),
            keyed(&self.providers),
            keyed(&self.accounts),
            keyed(&self.models),
            keyed(&self.servers),
        ];
        all.into_iter().find_map(|(kind, catalog)| (kind == item).then_some(catalog))
    }

    /// Each extension's name, and what it tells the model now.
    pub fn prompt_sections(&self) -> Vec<(String, String)> {
        let mut sections: Vec<(String, String)> = Vec::new();
        for (name, text) in &self.prompts {
            let _span = guard::span(name).entered();
            let text = guard::catch(|| text()).inspect_err(|panic| tracing::error!("its prompt panicked: {panic}"));
            let Some(text) = text.ok().flatten().filter(|text| !text.trim().is_empty()) else { continue };
            match sections.last_mut() {
                Some((last, section)) if **last == **name => *section += &format!("\n\n{}", text.trim()),
                _ => sections.push((name.to_string(), text.trim().to_owned())),
            }
        }
        sections
    }
}

fn keyed<T: Send + Sync + 'static>(catalog: &Arc<Catalog<T>>) -> (TypeId, Shared) {
    (TypeId::of::<T>(), catalog.clone())
}
