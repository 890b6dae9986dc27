//! The palette of tools, and the inspector with its Test form.

use std::sync::Arc;

use askama::Template;
use axum::Form;
use axum::extract::{Query, State};
use helve::ToolDefinition;
use helve::catalog::{Entry, Origin};
use helve::model::Dialect;
use helve_core::schema::lower;
use helve_core::text;

use super::field::{Control, Field, Posted};
use super::filters;
use super::page::{Client, Named, Problem, Reply, Shared, render};
use super::site::Site;
use super::{form, jobs};

#[derive(Template)]
#[template(path = "tools.html")]
struct Palette {
    groups: Vec<ToolGroup>,
}

struct ToolGroup {
    name: String,
    tools: Vec<Arc<ToolDefinition>>,
}

#[derive(Template)]
#[template(path = "tool.html")]
struct Inspector {
    tool: Arc<ToolDefinition>,
    origin: Origin,
    fields: Vec<Field>,
    schemas: Vec<ShownSchema>,
}

struct ShownSchema {
    dialect: Dialect,
    text: String,
    /// What was changed on the way into the dialect.
    notes: Vec<String>,
}

pub(super) async fn palette(State(site): Shared) -> Reply {
    let mut groups: Vec<ToolGroup> = Vec::new();
    for entry in site.agent.tools().entries() {
        let name =
            entry.item().group().map_or_else(|| helve_core::catalog::name_of(entry.origin()).to_string(), String::from);
        match groups.iter_mut().find(|group| group.name == name) {
            Some(group) => group.tools.push(entry.item().clone()),
            None => groups.push(ToolGroup { name, tools: vec![entry.item().clone()] }),
        }
    }
    render(&site, &Palette { groups })
}

fn find(site: &Site, name: &str) -> Result<Entry<ToolDefinition>, Problem> {
    let tools = site.agent.tools();
    tools
        .entry(name)
        .cloned()
        .ok_or_else(|| Problem::missing(text::unknown("tool", name, tools.list().map(ToolDefinition::name))))
}

pub(super) async fn inspect(State(site): Shared, Query(Named { name }): Query<Named>) -> Reply {
    let entry = find(&site, &name)?;
    let schema = entry.item().input_schema();
    let schemas = Dialect::ALL.iter().map(|dialect| {
        let lowered = lower(schema, *dialect);
        ShownSchema { dialect: *dialect, text: site.show_schema(&lowered.schema), notes: lowered.notes }
    });
    let (tool, origin) = (entry.item().clone(), entry.origin().clone());
    render(&site, &Inspector { tool, origin, fields: form::argument_fields(schema), schemas: schemas.collect() })
}

pub(super) async fn test(
    State(site): Shared,
    client: Client,
    Query(Named { name }): Query<Named>,
    Form(posted): Form<Posted>,
) -> Reply {
    let args = form::arguments(find(&site, &name)?.item().input_schema(), &posted);
    Ok(jobs::start(&site, client, format!("tool:{name}"), args, async move |agent, job, args| {
        job.attend(agent.call(&name, serde_json::Value::from(args))).await
    }))
}
