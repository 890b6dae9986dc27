//! What the server offers at one moment: tools, prompts, resources and instructions.

use std::sync::{Arc, OnceLock};

use helve::ToolDefinition;
use helve::catalog::{Catalog, Skill};
use rmcp::model::{JsonObject, Prompt, PromptArgument, Resource, ResourceTemplate, Tool, ToolAnnotations};
use serde_json::Value;

use crate::agent::ServedAgent;
use crate::selection::{ResourceTool, Selection};

pub(crate) const MARKDOWN: &str = "text/markdown";

pub(crate) struct Offer {
    pub(crate) generation: u64,
    /// Includes locked tools, so that a call to one is told the reason.
    pub(crate) callable: Arc<Catalog<ToolDefinition>>,
    /// Made on demand, as it derives every schema.
    tools: OnceLock<Vec<Tool>>,
    pub(crate) skills: Arc<Catalog<Skill>>,
    pub(crate) prompts: Vec<Prompt>,
    pub(crate) resources: Vec<OfferedResource>,
    pub(crate) templates: Vec<ResourceTemplate>,
}

#[derive(PartialEq)]
pub(crate) struct OfferedResource {
    pub(crate) listed: Resource,
    /// `None` if a tool supplies it.
    pub(crate) text: Option<String>,
}

impl Offer {
    pub(crate) fn of(agent: &ServedAgent, selection: &Selection) -> Self {
        // Read first: a change while the rest is gathered then makes this offer stale, not wrong.
        let generation = agent.generation();
        let callable = Arc::new(agent.tools_where(|entry| selection.serves(entry)));
        let skills = agent.skills();

        let mut prompts: Vec<Prompt> =
            selection.prompts.iter().filter_map(|name| callable.get(name)).map(prompt).collect();
        for skill in skills.list() {
            if !selection.prompts.iter().any(|name| name == skill.name()) {
                prompts.push(Prompt::new(skill.name(), Some(skill.description()), None));
            }
        }

        let mut resources = manuals(agent);
        resources.extend(skills.list().map(skill_resource));
        let mut templates = Vec::new();
        for ResourceTool { uri, tool } in &selection.resources {
            let Some(tool) = callable.get(tool) else { continue };
            if uri.contains('{') {
                templates.push(ResourceTemplate::new(uri, tool.name()).with_description(tool.description()));
            } else {
                let listed = Resource::new(uri, tool.name()).with_description(tool.description());
                resources.push(OfferedResource { listed, text: None });
            }
        }
        Self { generation, callable, tools: OnceLock::new(), skills, prompts, resources, templates }
    }

    pub(crate) fn tools(&self) -> &[Tool] {
        self.tools.get_or_init(|| self.callable.list().filter(|tool| tool.locked().is_none()).map(listed).collect())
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

fn listed(tool: &ToolDefinition) -> Tool {
    let hints = ToolAnnotations::new().read_only(tool.is_read_only()).destructive(tool.is_destructive());
    let mut listed = Tool::new(tool.name().to_owned(), tool.description().to_owned(), for_clients(tool.input_schema()));
    listed.title = tool.title().map(str::to_owned);
    listed.output_schema = tool.output_schema().map(for_clients);
    listed.with_annotations(hints)
}

fn for_clients(schema: &Value) -> Arc<JsonObject> {
    Arc::new(helve_core::schema::spelt_out(schema).as_object().cloned().unwrap_or_default())
}

fn prompt(tool: &ToolDefinition) -> Prompt {
    let schema = tool.input_schema();
    let mut arguments = Vec::new();
    if let Some(properties) = schema["properties"].as_object() {
        for (name, property) in properties {
            let mut argument = PromptArgument::new(name).with_required(helve::__private::is_required(schema, name));
            argument.description = property["description"].as_str().map(str::to_owned);
            arguments.push(argument);
        }
    }
    Prompt::new(tool.name(), Some(tool.description()), Some(arguments))
}

fn manuals(agent: &ServedAgent) -> Vec<OfferedResource> {
    let mut manuals = Vec::new();
    for extension in agent.extensions() {
        let name = extension.name();
        if let Some(text) = agent.manual(name).filter(|_| extension.is_enabled()) {
            let listed = Resource::new(format!("manual://{name}/README.md"), format!("{name} manual"))
                .with_description(extension.description())
                .with_mime_type(MARKDOWN);
            manuals.push(OfferedResource { listed, text: Some(text.to_owned()) });
        }
    }
    manuals
}

fn skill_resource(skill: &Skill) -> OfferedResource {
    let in_address: String = form_urlencoded::byte_serialize(skill.name().as_bytes()).collect();
    let listed = Resource::new(format!("skill://{in_address}/SKILL.md"), skill.name())
        .with_description(skill.description())
        .with_mime_type(MARKDOWN);
    // A JSON string is a YAML string too.
    let [name, description] = [skill.name(), skill.description()].map(Value::from);
    let text = format!("---\nname: {name}\ndescription: {description}\n---\n\n{}", skill.body());
    OfferedResource { listed, text: Some(text) }
}
