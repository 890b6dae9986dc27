//! What the operator asks for beyond the extensions' own tools.

use std::str::FromStr;

use helve::__private::{AddressPart, parse_address};
use helve::ToolDefinition;
use helve::catalog::{Catalog, Entry, Origin, Template};
use helve_core::text;

use crate::offer::Offer;

/// The built-in and imported tools to serve, and the tools that stand behind resources and prompts.
#[derive(Clone, Default)]
pub struct Selection {
    /// Patterns of built-in and imported tools' names.
    pub included: Vec<String>,
    /// The tools that are served as resources.
    pub resources: Vec<ResourceTool>,
    /// The tools that are served as prompts.
    pub prompts: Vec<String>,
}

/// A tool whose result is read at an address. On a command line it is `URI=TOOL`.
#[derive(Clone)]
pub struct ResourceTool {
    /// The address, in which each `{name}` is an argument.
    pub uri: String,
    /// The tool's name.
    pub tool: String,
}

/// Text that isn't `URI=TOOL`.
#[derive(Debug, thiserror::Error)]
#[error("write it like `notes://{{id}}=notes_get`")]
pub struct NotResourceTool;

#[derive(Debug, thiserror::Error)]
pub(crate) enum SelectionError {
    #[error("{}", text::unknown("served tool", .tool, .served.iter().map(String::as_str)))]
    Unknown { tool: String, served: Vec<String> },
    #[error("`{tool}` can't be a resource or a prompt, as it isn't read-only")]
    NotReadOnly { tool: String },
    #[error("{0}")]
    Address(helve::Error),
    #[error("`{uri}` names `{parameter}`, which is no parameter of `{tool}`")]
    NoParameter { uri: String, parameter: String, tool: String },
}

impl Selection {
    /// The options that ask for this.
    pub fn to_words(&self) -> Vec<String> {
        let mut words = Vec::new();
        for pattern in &self.included {
            words.extend(["--include".to_owned(), pattern.clone()]);
        }
        for ResourceTool { uri, tool } in &self.resources {
            words.extend(["--resource".to_owned(), format!("{uri}={tool}")]);
        }
        for tool in &self.prompts {
            words.extend(["--prompt".to_owned(), tool.clone()]);
        }
        words
    }

    pub(crate) fn may_include_imported(&self) -> bool {
        self.included.iter().any(|pattern| {
            let fixed = pattern.split('*').next().unwrap_or_default();
            fixed.starts_with("mcp__") || "mcp__".starts_with(fixed)
        })
    }

    pub(crate) fn serves_tool(&self, entry: &Entry<ToolDefinition>) -> bool {
        entry.item().is_offered() && self.serves(entry.origin(), entry.item().name())
    }

    pub(crate) fn serves(&self, origin: &Origin, name: &str) -> bool {
        !matches!(origin, Origin::BuiltIn | Origin::McpServer(_)) || text::matches_any(&self.included, name)
    }

    pub(crate) fn check(&self, offer: &Offer) -> Result<(), SelectionError> {
        let served = &offer.callable;
        for pattern in &self.included {
            let resources = offer.all_resources().map(|entry| entry.item().name());
            let others = offer.templates.list().map(Template::name).chain(resources);
            if !served.list().map(ToolDefinition::name).chain(others).any(|name| text::matches_pattern(pattern, name)) {
                tracing::warn!("no tool matches `{pattern}`; file tools also need `file_tools` in agent.json");
            }
        }
        for resource in &self.resources {
            resource.check_parameters(read_only_tool(served, &resource.tool)?)?;
        }
        for tool in &self.prompts {
            read_only_tool(served, tool)?;
        }
        Ok(())
    }
}

fn read_only_tool<'a>(served: &'a Catalog<ToolDefinition>, name: &str) -> Result<&'a ToolDefinition, SelectionError> {
    match served.get(name) {
        Some(tool) if tool.is_read_only() => Ok(tool),
        Some(_) => Err(SelectionError::NotReadOnly { tool: name.to_owned() }),
        None => {
            let served = served.list().map(|tool| tool.name().to_owned()).collect();
            Err(SelectionError::Unknown { tool: name.to_owned(), served })
        }
    }
}

impl ResourceTool {
    fn check_parameters(&self, tool: &ToolDefinition) -> Result<(), SelectionError> {
        let parts = parse_address(&self.uri).map_err(SelectionError::Address)?;
        for variable in parts.iter().flat_map(AddressPart::variables) {
            if tool.input_schema()["properties"].get(&variable.name).is_none() {
                let Self { uri, tool } = self.clone();
                return Err(SelectionError::NoParameter { uri, parameter: variable.name.clone(), tool });
            }
        }
        Ok(())
    }
}

impl FromStr for ResourceTool {
    type Err = NotResourceTool;

    fn from_str(text: &str) -> Result<Self, NotResourceTool> {
        match text.rsplit_once('=') {
            Some((uri, tool)) if uri.contains(':') => Ok(Self { uri: uri.into(), tool: tool.into() }),
            _ => Err(NotResourceTool),
        }
    }
}
