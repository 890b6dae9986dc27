//! `tools`: the tools, for people or as JSON.

use helve::ToolDefinition;
use helve::catalog::Entry;
use helve::model::Dialect;
use helve_core::schema;
use serde_json::{Value, json};

use super::exit::Outcome;
use super::options::one_of;
use super::screen::{self, Stream, Tone};
use super::setup::Setup;
use super::table;
use super::{catalog, extensions};
use crate::Purpose;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Print JSON, with the schemas
    #[arg(long)]
    json: bool,
    /// Give the schemas as this target gets them
    #[arg(long, value_name = "D", value_parser = one_of(Dialect::ALL, Dialect::name))]
    dialect: Option<Dialect>,
}

pub(super) async fn list(setup: &Setup, Arguments { json, dialect }: Arguments) -> Outcome {
    let agent = setup.open(Purpose::Listing).await?;
    screen::warn_of_each(extensions::problems(&agent));
    catalog::connect_servers(&agent).await;
    let tools = agent.tools();
    if json {
        screen::json(&tools.entries().map(|entry| describe(entry, dialect)).collect::<Vec<_>>());
        return Ok(());
    }
    print(tools.list(), |tool| match dialect {
        Some(dialect) => schema::lower(tool.input_schema(), dialect).notes,
        None => Vec::new(),
    });
    Ok(())
}

fn describe(entry: &Entry<ToolDefinition>, dialect: Option<Dialect>) -> Value {
    let tool = entry.item();
    let mut described = json!({
        "name": tool.name(),
        "description": tool.description(),
        "inputSchema": tool.input_schema(),
        "annotations": { "readOnlyHint": tool.is_read_only(), "destructiveHint": tool.is_destructive() },
        "origin": entry.origin().to_string(),
        "group": tool.group(),
        "offered": tool.is_offered() && tool.locked().is_none(),
        "locked": tool.locked(),
    });
    if let Some(title) = tool.title() {
        described["annotations"]["title"] = title.into();
    }
    if let Some(schema) = tool.output_schema() {
        described["outputSchema"] = schema.clone();
    }
    if let Some(dialect) = dialect {
        let lowered = schema::lower(tool.input_schema(), dialect);
        described["inputSchema"] = lowered.schema;
        described["strict"] = lowered.strict.into();
        described["notes"] = lowered.notes.into();
    }
    described
}

/// Prints tools under their groups' headings, each with any further `remarks`.
pub(super) fn print<'a>(
    tools: impl Iterator<Item = &'a ToolDefinition>,
    remarks: impl Fn(&ToolDefinition) -> Vec<String>,
) {
    let mut tools: Vec<&ToolDefinition> = tools.collect();
    if tools.is_empty() {
        return screen::note("There are no tools.");
    }
    tools.sort_by_key(|tool| tool.group());
    let row = |tool: &&ToolDefinition| {
        let locked = tool.locked().map(|reason| format!("locked: {reason}"));
        let remarks: String = locked.into_iter().chain(remarks(tool)).map(|remark| format!(" [{remark}]")).collect();
        [tool.name().to_owned(), effect(tool).to_owned(), format!("{}{remarks}", screen::summary(tool.description()))]
    };
    for (number, group) in tools.chunk_by(|a, b| a.group() == b.group()).enumerate() {
        if let Some(heading) = group[0].group() {
            screen::line(
                Stream::Out,
                &[Tone::Plain.name(if number > 0 { "\n" } else { "" }), Tone::Good.name(heading)],
            );
        }
        table::print(&group.iter().map(row).collect::<Vec<_>>());
    }
}

fn effect(tool: &ToolDefinition) -> &'static str {
    if tool.is_read_only() {
        "reads"
    } else if tool.is_destructive() {
        "destroys"
    } else {
        "writes"
    }
}
