//! What the server offers one client at one moment: tools, resources, prompts and instructions.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use helve::ToolDefinition;
use helve::catalog::{Catalog, Entry, Resource, Skill, Template};
use helve_core::address;
use helve_core::pipeline::Reading;
use parking_lot::Mutex;
use rmcp::model::{self, Prompt, ResourceTemplate, Tool};
use serde_json::Value;

use crate::agent::ServedAgent;
use crate::client::Client;
use crate::listed::{self, Era};
use crate::selection::Selection;

pub(crate) const MARKDOWN: &str = "text/markdown";
/// Sets of scopes whose offers are kept. With more, all are made anew.
const MOST_NARROWED: usize = 256;

/// The offers of one generation of the catalogs.
pub(crate) struct Offers {
    pub(crate) generation: u64,
    /// For a client that has every scope.
    pub(crate) whole: Arc<Offer>,
    /// Every scope that something needs.
    pub(crate) scopes: BTreeSet<String>,
    /// By which of those scopes a client has.
    narrowed: Mutex<HashMap<Vec<bool>, Arc<Offer>>>,
}

pub(crate) struct Offer {
    /// Includes locked tools, so that a call to one is told the reason.
    pub(crate) callable: Arc<Catalog<ToolDefinition>>,
    /// The tools that the operator has given addresses. They are tried first, in their order.
    tools_as_resources: Vec<Entry<Resource>>,
    resources: Catalog<Resource>,
    pub(crate) templates: Catalog<Template>,
    pub(crate) skills: Arc<Catalog<Skill>>,
    documents: Arc<[Document]>,
    lists: Lists,
}

/// A manual or a skill. It is the same for everyone, and no code runs to read it.
#[derive(PartialEq)]
pub(crate) struct Document {
    listed: model::Resource,
    pub(crate) text: String,
}

/// Made on demand, as most derive schemas.
#[derive(Default)]
struct Lists {
    tools: OnceLock<Vec<Tool>>,
    tools_with_objects: OnceLock<Vec<Tool>>,
    resources: OnceLock<Vec<model::Resource>>,
    resource_templates: OnceLock<Vec<ResourceTemplate>>,
    prompts: OnceLock<Vec<Prompt>>,
}

impl Offers {
    pub(crate) fn of(agent: &ServedAgent, selection: &Selection) -> Self {
        // Read first: a change while the rest is gathered then makes these stale, not wrong.
        let generation = agent.generation();
        let whole = Offer::of(agent, selection);
        let readers = whole.resources.list().map(Resource::scopes).chain(whole.templates.list().map(Template::scopes));
        let scopes = whole.callable.list().map(ToolDefinition::scopes).chain(readers).flatten().cloned().collect();
        Self { generation, whole: Arc::new(whole), scopes, narrowed: Mutex::default() }
    }

    pub(crate) fn for_client(&self, client: &Client) -> Arc<Offer> {
        if self.scopes.iter().all(|scope| client.has_scope(scope)) {
            return self.whole.clone();
        }
        let held = self.scopes.iter().map(|scope| client.has_scope(scope)).collect();
        let mut narrowed = self.narrowed.lock();
        if narrowed.len() >= MOST_NARROWED {
            narrowed.clear();
        }
        narrowed.entry(held).or_insert_with(|| Arc::new(self.whole.narrowed_for(client))).clone()
    }
}

impl Offer {
    pub(crate) fn of(agent: &ServedAgent, selection: &Selection) -> Self {
        let view = agent.view();
        let callable = view.tools.__filtered(|entry| selection.serves_tool(entry));
        let mut tools_as_resources = Vec::new();
        for chosen in &selection.resources {
            let Some(entry) = callable.entry(&chosen.tool) else { continue };
            let resource = Resource::__of_tool(chosen.uri.clone(), ToolDefinition::clone(entry.item()));
            tools_as_resources.push(Entry::__new(Arc::new(resource), entry.origin().clone()));
        }
        let mut templates = view.templates.__filtered(|entry| selection.serves(entry.origin(), entry.item().name()));
        for entry in selection.prompts.iter().filter_map(|name| callable.entry(name)) {
            templates
                .__stack(Arc::new(Template::__of_tool(ToolDefinition::clone(entry.item()))), entry.origin().clone());
        }
        Self {
            callable: Arc::new(callable),
            tools_as_resources,
            resources: view.resources.__filtered(|entry| selection.serves(entry.origin(), entry.item().name())),
            templates,
            documents: manuals(agent).into_iter().chain(view.skills.list().map(skill_document)).collect(),
            skills: view.skills.clone(),
            lists: Lists::default(),
        }
    }

    fn narrowed_for(&self, client: &Client) -> Self {
        let may_read = |entry: &Entry<Resource>| client.may_use(entry.item().__reader());
        Self {
            callable: Arc::new(self.callable.__filtered(|entry| client.may_use(entry.item()))),
            tools_as_resources: self.tools_as_resources.iter().filter(|entry| may_read(entry)).cloned().collect(),
            resources: self.resources.__filtered(may_read),
            templates: self.templates.__filtered(|entry| client.may_use(entry.item().__reader())),
            skills: self.skills.clone(),
            documents: self.documents.clone(),
            lists: Lists::default(),
        }
    }

    /// Whether no extension or host has anything in it.
    #[cfg(feature = "http")]
    pub(crate) fn is_empty(&self) -> bool {
        self.callable.list().next().is_none()
            && self.all_resources().next().is_none()
            && self.templates.list().next().is_none()
    }

    pub(crate) fn document(&self, uri: &str) -> Option<&Document> {
        self.documents.iter().find(|document| document.listed.uri == uri)
    }

    pub(crate) fn reading(&self, uri: &str) -> Option<Reading> {
        let of_tool = |entry| Some(Reading::of_resource(entry, uri, address::arguments(Entry::item(entry), uri)?));
        self.tools_as_resources.iter().find_map(of_tool).or_else(|| Reading::of_address(&self.resources, uri))
    }

    pub(crate) fn all_resources(&self) -> impl Iterator<Item = &Entry<Resource>> {
        self.tools_as_resources.iter().chain(self.resources.entries())
    }

    pub(crate) fn tools(&self, era: Era) -> &[Tool] {
        let list = if era == Era::AnyValue { &self.lists.tools } else { &self.lists.tools_with_objects };
        let unlocked = self.callable.list().filter(|tool| tool.locked().is_none());
        list.get_or_init(|| unlocked.map(|tool| listed::tool(tool, era)).collect())
    }

    pub(crate) fn resources(&self) -> &[model::Resource] {
        self.lists.resources.get_or_init(|| {
            let fixed = self.all_resources().map(Entry::item).filter(|resource| resource.variables().next().is_none());
            let documents = self.documents.iter().map(|document| document.listed.clone());
            first_of_each(documents.chain(fixed.map(|resource| listed::resource(resource))), |listed| &listed.uri)
        })
    }

    pub(crate) fn resource_templates(&self) -> &[ResourceTemplate] {
        self.lists.resource_templates.get_or_init(|| {
            let varying =
                self.all_resources().map(Entry::item).filter(|resource| resource.variables().next().is_some());
            first_of_each(varying.map(|resource| listed::resource_template(resource)), |listed| &listed.uri_template)
        })
    }

    pub(crate) fn prompts(&self) -> &[Prompt] {
        self.lists.prompts.get_or_init(|| {
            let skills = self.skills.list().map(|skill| Prompt::new(skill.name(), Some(skill.description()), None));
            first_of_each(self.templates.list().map(listed::prompt).chain(skills), |listed| &listed.name)
        })
    }

    pub(crate) fn has_same_resources_as(&self, other: &Self) -> bool {
        self.documents == other.documents
            && self.resources() == other.resources()
            && self.resource_templates() == other.resource_templates()
    }

    /// The extensions' prompt sections, then what a person would have to mend.
    pub(crate) fn instructions(&self, agent: &ServedAgent) -> Option<String> {
        let mut parts = agent.prompt_sections();
        for extension in agent.extensions() {
            if let Some(reason) = extension.reason().filter(|_| extension.is_enabled()) {
                parts.push(format!("The extension `{}` is inactive: {reason}", extension.name()));
            }
        }
        for tool in self.callable.list() {
            if let Some(reason) = tool.locked() {
                parts.push(format!("The tool `{}` is locked: {reason}", tool.name()));
            }
        }
        (!parts.is_empty()).then(|| agent.redactor().text(&parts.join("\n\n")).into_owned())
    }
}

/// A later item of the same id could never be reached, and would make a cursor ambiguous.
fn first_of_each<T>(items: impl Iterator<Item = T>, id_of: impl Fn(&T) -> &String) -> Vec<T> {
    let mut seen = BTreeSet::new();
    items.filter(|item| seen.insert(id_of(item).clone())).collect()
}

fn manuals(agent: &ServedAgent) -> Vec<Document> {
    let mut manuals = Vec::new();
    for extension in agent.extensions() {
        let name = extension.name();
        if let Some(text) = agent.manual(name).filter(|_| extension.is_enabled()) {
            let listed = model::Resource::new(format!("manual://{name}/README.md"), format!("{name} manual"))
                .with_description(extension.description())
                .with_mime_type(MARKDOWN);
            manuals.push(Document { listed, text: text.to_owned() });
        }
    }
    manuals
}

fn skill_document(skill: &Skill) -> Document {
    let in_address: String = form_urlencoded::byte_serialize(skill.name().as_bytes()).collect();
    let listed = model::Resource::new(format!("skill://{in_address}/SKILL.md"), skill.name())
        .with_description(skill.description())
        .with_mime_type(MARKDOWN);
    // A JSON string is a YAML string too.
    let [name, description] = [skill.name(), skill.description()].map(Value::from);
    Document { listed, text: format!("---\nname: {name}\ndescription: {description}\n---\n\n{}", skill.body()) }
}
