//! What the canvas asks of the console. It edits a file's own values, so keys that it doesn't know stay.
//!
//! Values travel as JSON text. The page keeps each number as it is spelt, which its own numbers couldn't.

use askama::Template;
use axum::extract::{Query, State};
use axum::response::{IntoResponse, Response};
use axum::{Form, Json};
use helve::{Args, Output, PortType, ToolDefinition};
use helve_core::redact::{MARKER, Redactor};
use helve_core::settings::{Document, Replaced, replace_values};
use serde::Deserialize;
use serde_json::{Value, json};

use super::field::{Control, Field};
use super::form::{self, FieldErrors};
use super::page::{Client, Named, Shared, blocking, refusal, to_the_end};
use super::person::InPlace;
use super::rendering::html;
use super::site::Site;
use super::workflow_files::{Places, WorkflowFile};
use super::{filters, following, jobs};
use crate::flow::{Fault, Workflow};

const TYPES: [PortType; 6] =
    [PortType::Text, PortType::Number, PortType::Boolean, PortType::Json, PortType::Binary, PortType::Any];

/// The keys that hold the graph's names, which are never redacted.
const NAMES: [&str; 8] = ["id", "name", "tool", "input", "output", "after", "from", "to"];

#[derive(Template)]
#[template(path = "fields.html")]
struct Inputs {
    fields: Vec<Field>,
}

#[derive(Deserialize)]
pub(super) struct Draft {
    draft: String,
}

#[derive(Deserialize)]
pub(super) struct Saving {
    draft: String,
    digest: String,
    places: Places,
}

/// A file's values, if they have the shape of a graph. Any other fault can be mended on the canvas.
pub(super) fn drawable(document: &Document, name: &str) -> helve::Result<Value> {
    let values = document.value();
    if values.as_object().is_some_and(Args::is_empty) {
        return Ok(json!({ "version": 1, "nodes": [], "edges": [] }));
    }
    match Workflow::of_document(document, name) {
        Err(error) if Fault::all_in(&error).is_empty() => Err(error.into()),
        _ => Ok(values.clone()),
    }
}

fn redact(values: &mut Value, redactor: &Redactor) {
    for (key, value) in values.as_object_mut().into_iter().flatten() {
        match (key.as_str(), value) {
            ("nodes" | "edges", Value::Array(items)) => {
                for item in items {
                    redact(item, redactor);
                }
            }
            (key, _) if NAMES.contains(&key) => {}
            (_, value) => redactor.json(value),
        }
    }
}

/// The values of a draft, with the file's own text wherever the page was given a redacted copy and left it alone.
pub(super) fn unredacted(site: &Site, name: &str, draft: &str) -> helve::Result<Value> {
    let mut values: Value = serde_json::from_str(draft)?;
    if draft.contains(MARKER) {
        let saved = WorkflowFile::named(site, name)?.read(site)?.document;
        restore(&mut values, saved.value(), site.redactor());
    }
    if values.to_string().contains(MARKER) {
        return Err(format!("`{MARKER}` stands for a secret and would take its place; type the value itself").into());
    }
    Ok(values)
}

fn restore(draft: &mut Value, saved: &Value, redactor: &Redactor) {
    match draft {
        Value::String(text) if text.contains(MARKER) => {
            let mut shown = saved.clone();
            redactor.json(&mut shown);
            if shown == *text {
                *draft = saved.clone();
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                restore(field, &saved[key], redactor);
            }
        }
        Value::Array(items) => {
            for (place, item) in items.iter_mut().enumerate() {
                let same_id =
                    saved.as_array().into_iter().flatten().find(|it| it["id"].is_string() && it["id"] == item["id"]);
                restore(item, same_id.unwrap_or(&saved[place]), redactor);
            }
        }
        _ => {}
    }
}

fn palette_entry(site: &Site, tool: &ToolDefinition) -> Value {
    let ports = tool.input_ports().into_iter().map(|port| {
        let schema = &tool.input_schema()["properties"][port.name()];
        json!({
            "name": port.name(),
            "type": port.kind().to_string(),
            "required": port.is_required(),
            "about": site.redacted(schema["description"].as_str().unwrap_or_default()),
        })
    });
    json!({
        "name": tool.name(),
        "group": tool.group(),
        "about": site.redacted(tool.description()),
        "ports": ports.collect::<Vec<_>>(),
        "output": tool.output_port().to_string(),
    })
}

fn reply(site: &Site, outcome: helve::Result<Value>) -> Response {
    outcome.map_or_else(|why| refusal(site, why), |value| Json(value).into_response())
}

pub(super) async fn open(State(site): Shared, Query(Named { name }): Query<Named>) -> Response {
    let opened = blocking(&site, move |site| {
        let file = WorkflowFile::named(site, &name)?;
        let contents = file.read(site)?;
        let mut values = drawable(&contents.document, &name)?;
        redact(&mut values, site.redactor());
        let takers = |output: PortType| TYPES.into_iter().filter(move |input| output.connects_to(*input));
        let joins =
            TYPES.map(|output| (output.to_string(), takers(output).map(|it| it.to_string()).collect::<Value>()));
        Ok(json!({
            "file": values.to_string(),
            "digest": contents.digest,
            "places": file.places(site),
            "tools": site.agent.tools().list().map(|tool| palette_entry(site, tool)).collect::<Vec<_>>(),
            "joins": Args::from_iter(joins),
        }))
    });
    reply(&site, opened.await)
}

/// A draft's faults, each with its node and port, and the form for its inputs.
pub(super) async fn check(
    State(site): Shared,
    Query(Named { name }): Query<Named>,
    Form(Draft { draft }): Form<Draft>,
) -> Response {
    let checked = blocking(&site, move |site| {
        let workflow = Workflow::of_document(&Document::from_value(&name, unredacted(site, &name, &draft)?), &name);
        let inputs = workflow.as_ref().ok().map(|it| Inputs { fields: form::argument_fields(&it.input_schema()) });
        let inputs = inputs.map(|inputs| html(&site.agent, &inputs)).transpose()?;
        let shown = |fault: &Fault| json!({ "node": fault.node(), "port": fault.port(), "kind": fault.kind(), "text": site.redacted(fault) });
        let faults = match workflow.and_then(|workflow| workflow.check(&site.agent)) {
            Ok(()) => Vec::new(),
            Err(error) if Fault::all_in(&error).is_empty() => vec![json!({ "text": site.redacted(error) })],
            Err(error) => Fault::all_in(&error).iter().map(shown).collect(),
        };
        Ok(json!({ "faults": faults, "inputs": inputs }))
    });
    reply(&site, checked.await)
}

pub(super) async fn save(
    State(site): Shared,
    Query(Named { name }): Query<Named>,
    Json(saving): Json<Saving>,
) -> Response {
    let shared = site.clone();
    let saved = to_the_end(async move {
        let digest = blocking(&shared, move |site| write(site, &name, saving)).await?;
        let warning = following::reload_workflows(&shared).await.err().map(|why| shared.redacted(why));
        Ok(json!({ "digest": digest, "warning": warning }))
    });
    reply(&site, saved.await)
}

fn write(site: &Site, name: &str, Saving { draft, digest, places }: Saving) -> helve::Result<String> {
    let (file, values) = (WorkflowFile::named(site, name)?, unredacted(site, name, &draft)?);
    drawable(&Document::from_value(name, values.clone()), name)?;
    let Replaced::Written(digest) = replace_values(&file.path, &values, &digest, site.agent.limits())? else {
        let path = file.path.display();
        return Err(
            format!("Nothing was saved: {path} has changed since it was opened here. Revert loads it again.").into()
        );
    };
    file.save_places(places)?;
    Ok(digest)
}

/// Runs one node alone. The draft is that node, with a value in its `args` for each port.
pub(super) async fn test(
    State(site): Shared,
    Query(Named { name }): Query<Named>,
    Form(Draft { draft }): Form<Draft>,
) -> Response {
    let (job, file) = (format!("node:{name}"), name.clone());
    let values = blocking(&site, move |site| unredacted(site, &file, &draft)).await;
    let alone = values.and_then(|values| Ok(Workflow::of_document(&Document::from_value(&name, values), &name)?));
    jobs::start(&site, Client::Script, job, alone.map_err(|why| FieldErrors::at("", why)), async |agent, job, alone| {
        alone
            .run(&agent, Args::new())
            .approver(InPlace(job.person.clone()))
            .ui(job.person.clone())
            .await
            .unwrap_or_else(Output::error)
    })
}
