//! Small utilities for text, formats and values, and a script tool.
//!
//! Each engine is a module with a table of presets. Adding a tool is adding a row.

mod formats;
mod ports;
mod random;
mod room;
mod script;
mod text;
mod values;

use helve::Preset;
use helve::prelude::*;

helve::manual!();

/// Offers small utilities for text, formats and values, and a script tool.
#[extension]
pub struct Toolbox {
    tools: Vec<ToolDefinition>,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Config {
    /// The groups that a model is offered. The others are still there for `call` and workflows.
    #[serde(default)]
    groups: Vec<String>,
    /// Lets a model look up the tools of the other groups with `find_tools`, which keeps its requests small.
    #[serde(default)]
    defer: bool,
    #[serde(flatten)]
    script: script::Limits,
}

#[extension]
impl Toolbox {
    #[create]
    fn new(cx: Context<Config>) -> Result<Self> {
        let Config { groups, defer, script } = cx.config();
        let tools: Vec<_> = presets().into_iter().chain([script::tool(*script)]).collect();
        let mut known: Vec<&str> = tools.iter().filter_map(ToolDefinition::group).collect();
        known.dedup();
        if let Some(wrong) = groups.iter().find(|group| !known.contains(&group.as_str())) {
            return Err(format!("`groups` names `{wrong}`, which is not one of: {}", known.join(", ")).into());
        }
        let offer = |tool: ToolDefinition| {
            let is_named = groups.iter().any(|group| tool.group() == Some(group));
            tool.with_offered(is_named || *defer).with_deferred(!is_named && *defer)
        };
        Ok(Self { tools: tools.into_iter().map(offer).collect() })
    }

    #[contribute]
    fn tools(&self) -> Contribution {
        self.tools.iter().cloned().fold(Contribution::new(), Contribution::tool)
    }
}

/// Every preset as a tool, group by group.
pub fn presets() -> Vec<ToolDefinition> {
    fn tools<P: Sync>(table: &'static [Preset<P>]) -> Vec<ToolDefinition> {
        table.iter().map(Preset::to_tool).collect()
    }
    let groups = [
        tools(text::string::TABLE),
        tools(text::list::TABLE),
        tools(text::regex::TABLE),
        tools(text::compare::TABLE),
        tools(text::flow::TABLE),
        tools(formats::json::TABLE),
        tools(formats::csv::TABLE),
        tools(formats::html::TABLE),
        tools(formats::markdown::TABLE),
        tools(formats::encoding::TABLE),
        tools(values::math::TABLE),
        tools(values::digits::TABLE),
        tools(values::date::TABLE),
        tools(values::hash::TABLE),
        tools(values::validate::TABLE),
        tools(values::generate::TABLE),
    ];
    groups.into_iter().flatten().collect()
}
