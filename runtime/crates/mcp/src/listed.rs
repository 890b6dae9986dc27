//! Tools, resources and templates as MCP's lists have them, and the pages of a list.

use std::sync::Arc;

use helve::ToolDefinition;
use helve::catalog::{Resource, Template};
use rmcp::ErrorData;
use rmcp::model::{
    self, JsonObject, PaginatedRequestParams, Prompt, PromptArgument, ResourceTemplate, Tool, ToolAnnotations,
};
use serde_json::{Value, json};

/// The one key of the object that a result is wrapped in, for a client that takes only objects.
pub(crate) const WRAPPER: &str = "result";
/// A cursor names the first item of its page, so it holds on any replica, and while other items come and go.
const CURSOR: &str = "from:";

/// The versions of the protocol that differ in what a structured result can be.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Era {
    /// 2025-11-25 and earlier.
    OnlyObjects,
    AnyValue,
}

/// A result that is sometimes an object is sent as it is then, and has no schema.
pub(crate) fn is_wrapped(schema: &Value, era: Era) -> bool {
    era == Era::OnlyObjects
        && matches!(&helve::__private::types(schema)[..], types @ [_, ..] if !types.contains(&"object"))
}

pub(crate) fn tool(tool: &ToolDefinition, era: Era) -> Tool {
    let destructive = tool.destructive_hint().unwrap_or(tool.is_destructive());
    let mut hints = ToolAnnotations::new().read_only(tool.is_read_only()).destructive(destructive);
    hints.idempotent_hint = tool.idempotent_hint();
    hints.open_world_hint = tool.open_world_hint();
    let mut listed = Tool::new(tool.name().to_owned(), tool.description().to_owned(), for_clients(tool.input_schema()));
    listed.title = tool.title().map(str::to_owned);
    listed.output_schema = tool
        .output_schema()
        .map(|schema| if is_wrapped(schema, era) { for_clients(&wrapped(schema)) } else { for_clients(schema) });
    listed.with_annotations(hints)
}

fn for_clients(schema: &Value) -> Arc<JsonObject> {
    Arc::new(helve_core::schema::spelt_out(schema).as_object().cloned().unwrap_or_default())
}

fn wrapped(schema: &Value) -> Value {
    let mut inner = schema.clone();
    move_references(&mut inner);
    json!({ "type": "object", "properties": { WRAPPER: inner }, "required": [WRAPPER] })
}

fn move_references(schema: &mut Value) {
    if let Some(Value::String(reference)) = schema.get_mut("$ref")
        && (reference == "#" || reference.starts_with("#/"))
    {
        reference.insert_str(1, &format!("/properties/{WRAPPER}"));
    }
    match schema {
        Value::Object(fields) => {
            for field in fields.values_mut() {
                move_references(field);
            }
        }
        Value::Array(items) => {
            for item in items {
                move_references(item);
            }
        }
        _ => {}
    }
}

pub(crate) fn resource(resource: &Resource) -> model::Resource {
    let mut listed = model::Resource::new(resource.uri(), resource.name());
    listed.title = resource.title().map(String::from);
    listed.description = described(resource.description());
    listed.mime_type = resource.mime().map(String::from);
    listed
}

pub(crate) fn resource_template(resource: &Resource) -> ResourceTemplate {
    let mut listed = ResourceTemplate::new(resource.uri(), resource.name());
    listed.title = resource.title().map(String::from);
    listed.description = described(resource.description());
    listed.mime_type = resource.mime().map(String::from);
    listed
}

pub(crate) fn prompt(template: &Template) -> Prompt {
    let schema = template.input_schema();
    let mut arguments = Vec::new();
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let mut argument = PromptArgument::new(name).with_required(helve::__private::is_required(schema, name));
        argument.description = property["description"].as_str().map(str::to_owned);
        arguments.push(argument);
    }
    let mut listed = Prompt::new(template.name(), described(template.description()), Some(arguments));
    listed.title = template.title().map(String::from);
    listed
}

fn described(description: &str) -> Option<String> {
    (!description.is_empty()).then(|| description.to_owned())
}

pub(crate) struct Page<T> {
    pub(crate) items: Vec<T>,
    pub(crate) next_cursor: Option<String>,
}

pub(crate) fn page<T: Clone>(
    all: &[T],
    id_of: impl Fn(&T) -> &str,
    asked: Option<PaginatedRequestParams>,
    size: usize,
) -> Result<Page<T>, ErrorData> {
    let start = match asked.and_then(|page| page.cursor).filter(|cursor| !cursor.is_empty()) {
        None => 0,
        Some(cursor) => {
            all.iter().position(|item| cursor.strip_prefix(CURSOR) == Some(id_of(item))).ok_or_else(|| {
                ErrorData::invalid_params(
                    "this server gave out no such cursor, or the list has changed; start again",
                    None,
                )
            })?
        }
    };
    let end = start.saturating_add(size).min(all.len());
    Ok(Page {
        items: all[start..end].to_vec(),
        next_cursor: all.get(end).map(|next| format!("{CURSOR}{}", id_of(next))),
    })
}
