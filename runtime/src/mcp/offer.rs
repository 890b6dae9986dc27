//! What the server offers at one moment: tools, prompts, resources and instructions.

use std::sync::{Arc, OnceLock};

use helve::catalog::{Catalog, Entry, Origin, Skill};
use helve::{Args, ToolDefinition};
use rmcp::model::{Prompt, PromptArgument, Resource, ResourceTemplate, Tool, ToolAnnotations};

use crate::Agent;
use helve_core::text;

pub(super) const MARKDOWN: &str = "text/markdown";

/// What the operator asked for beyond the extensions' own tools.
#[derive(Default)]
pub(super) struct Choice {
    pub(super) included: Vec<String>,
    /// Addresses, each with its tool.
    pub(super) resources: Vec<(String, String)>,
    pub(super) prompts: Vec<String>,
}

impl Choice {
    pub(super) fn may_include_imported(&self) -> bool {
        self.included.iter().any(|pattern| {
            let fixed = pattern.split('*').next().unwrap_or_default();
            fixed.starts_with("mcp__") || "mcp__".starts_with(fixed)
        })
    }

    fn serves(&self, entry: &Entry<ToolDefinition>) -> bool {
        let is_foreign = matches!(entry.origin(), Origin::BuiltIn | Origin::McpServer(_));
        entry.item().is_offered() && (!is_foreign || text::matches_any(&self.included, entry.item().name()))
    }

    pub(super) fn check(&self, offer: &Offer) -> Result<(), String> {
        let names = || offer.callable.list().map(ToolDefinition::name);
        for pattern in self.included.iter().filter(|pattern| !names().any(|name| text::matches_pattern(pattern, name)))
        {
            tracing::warn!("no tool matches `{pattern}`; file tools also need `file_tools` in agent.json");
        }
        let resources = self.resources.iter().map(|(uri, tool)| (uri.as_str(), tool));
        for (uri, name) in resources.chain(self.prompts.iter().map(|tool| ("", tool))) {
            let tool = offer.callable.get(name).ok_or_else(|| text::unknown("served tool", name, names()))?;
            if !tool.is_read_only() {
                return Err(format!("`{name}` can't be a resource or a prompt, as it isn't read-only"));
            }
            for hole in uri.split('{').skip(1) {
                let (parameter, _) = hole.split_once('}').ok_or_else(|| format!("`{uri}` lacks a closing brace"))?;
                if tool.input_schema()["properties"].get(parameter).is_none() {
                    return Err(format!("`{uri}` names `{parameter}`, which is no parameter of `{name}`"));
                }
            }
        }
        Ok(())
    }
}

pub(super) struct Offer {
    pub(super) generation: u64,
    /// Includes locked tools, so that a call to one is told the reason.
    pub(super) callable: Arc<Catalog<ToolDefinition>>,
    /// Made on demand, as it derives every schema.
    tools: OnceLock<Vec<Tool>>,
    pub(super) skills: Arc<Catalog<Skill>>,
    pub(super) prompts: Vec<Prompt>,
    /// Each with its text, unless a tool supplies that.
    pub(super) resources: Vec<(Resource, Option<String>)>,
    pub(super) templates: Vec<ResourceTemplate>,
}

impl Offer {
    pub(super) fn of(agent: &Agent, choice: &Choice) -> Self {
        // Read first: a change while the rest is gathered then makes this offer stale, not wrong.
        let generation = agent.generation();
        let callable = Arc::new(agent.catalog::<ToolDefinition>().__filtered(|entry| choice.serves(entry)));
        let skills = agent.catalog::<Skill>();
        let mut prompts: Vec<Prompt> =
            choice.prompts.iter().filter_map(|name| callable.get(name)).map(prompt).collect();
        let own = skills.list().filter(|skill| !choice.prompts.iter().any(|name| name == skill.name()));
        prompts.extend(own.map(|skill| Prompt::new(skill.name(), Some(skill.description()), None)));
        let mut resources: Vec<_> = manuals(agent).into_iter().chain(skills.list().map(skill_resource)).collect();
        let mut templates = Vec::new();
        for (uri, tool) in choice.resources.iter().filter_map(|(uri, name)| Some((uri, callable.get(name)?))) {
            if uri.contains('{') {
                templates.push(ResourceTemplate::new(uri, tool.name()).with_description(tool.description()));
            } else {
                resources.push((Resource::new(uri, tool.name()).with_description(tool.description()), None));
            }
        }
        Self { generation, callable, tools: OnceLock::new(), skills, prompts, resources, templates }
    }

    pub(super) fn tools(&self) -> &[Tool] {
        self.tools.get_or_init(|| self.callable.list().filter(|tool| tool.locked().is_none()).map(listed).collect())
    }
}

fn listed(tool: &ToolDefinition) -> Tool {
    let object = |schema: &serde_json::Value| {
        Arc::new(helve_core::schema::spelt_out(schema).as_object().cloned().unwrap_or_default())
    };
    let hints = ToolAnnotations::new().read_only(tool.is_read_only()).destructive(tool.is_destructive());
    let mut listed = Tool::new(tool.name().to_owned(), tool.description().to_owned(), object(tool.input_schema()));
    listed.title = tool.title().map(str::to_owned);
    listed.output_schema = tool.output_schema().map(object);
    listed.with_annotations(hints)
}

fn prompt(tool: &ToolDefinition) -> Prompt {
    let schema = tool.input_schema();
    let arguments = schema["properties"].as_object().into_iter().flatten().map(|(name, property)| {
        let required = helve::__private::is_required(schema, name);
        let mut argument = PromptArgument::new(name).with_required(required);
        argument.description = property["description"].as_str().map(str::to_owned);
        argument
    });
    Prompt::new(tool.name(), Some(tool.description()), Some(arguments.collect()))
}

fn manuals(agent: &Agent) -> Vec<(Resource, Option<String>)> {
    let extensions = agent.extensions();
    let is_on = |name: &str| extensions.iter().any(|extension| extension.name() == name && extension.is_enabled());
    let manuals = agent.core().linked.declared.iter().filter(|declared| is_on(&declared.name)).filter_map(|declared| {
        let resource =
            Resource::new(format!("manual://{}/README.md", declared.name), format!("{} manual", declared.name));
        let resource = resource.with_description(declared.description.to_string()).with_mime_type(MARKDOWN);
        Some((resource, Some(declared.manual_file("README.md")?.to_owned())))
    });
    manuals.collect()
}

fn skill_resource(skill: &Skill) -> (Resource, Option<String>) {
    let name: String = url::form_urlencoded::byte_serialize(skill.name().as_bytes()).collect();
    let resource = Resource::new(format!("skill://{name}/SKILL.md"), skill.name());
    // A JSON string is a YAML string too.
    let [name, description] = [skill.name(), skill.description()].map(serde_json::Value::from);
    let text = format!("---\nname: {name}\ndescription: {description}\n---\n\n{}", skill.body());
    (resource.with_description(skill.description()).with_mime_type(MARKDOWN), Some(text))
}

/// The extensions' prompt sections, then what a person would have to mend.
pub(super) fn instructions(agent: &Agent, offer: &Offer) -> Option<String> {
    let mut parts: Vec<String> = agent.core().prompt_sections().into_iter().map(|(_, section)| section).collect();
    for extension in agent.extensions().iter().filter(|extension| extension.is_enabled() && !extension.is_active()) {
        parts.push(format!("The extension `{}` is inactive: {}", extension.name(), extension.reason().unwrap_or("")));
    }
    let locked = offer.callable.list().filter_map(|tool| Some((tool.name(), tool.locked()?)));
    parts.extend(locked.map(|(name, reason)| format!("The tool `{name}` is locked: {reason}")));
    (!parts.is_empty()).then(|| agent.core().linked.redactor.text(&parts.join("\n\n")).into_owned())
}

/// The arguments in an address, if it has the template's form. A value stays within one path segment.
pub(super) fn arguments_in(template: &str, uri: &str) -> Option<Args> {
    let mut holes = template.split('{');
    let (mut rest, mut args) = (uri.strip_prefix(holes.next()?)?, Args::new());
    for hole in holes {
        let (name, then) = hole.split_once('}')?;
        let (value, after) = if then.is_empty() { (rest, "") } else { rest.split_once(then)? };
        if value.is_empty() || value.contains('/') {
            return None;
        }
        args.insert(name.into(), percent_encoding::percent_decode_str(value).decode_utf8().ok()?.into());
        rest = after;
    }
    rest.is_empty().then_some(args)
}
