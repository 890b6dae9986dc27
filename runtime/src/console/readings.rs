//! Resources and templates: listed, and read through the pipeline.

use std::sync::Arc;

use askama::Template;
use axum::Form;
use axum::extract::{Query, State};
use helve::catalog::{self, Entry, Item, Resource};
use helve_core::pipeline::{CallBuilder, Reading};
use helve_core::text;

use super::field::{Control, Field, Posted};
use super::form::{self, FieldErrors};
use super::page::{Client, Named, Problem, Reply, Shared, render};
use super::site::Site;
use super::{filters, jobs};
use crate::listing::{self, Kind, Listed};

#[derive(Template)]
#[template(path = "readings.html")]
struct List {
    title: &'static str,
    /// The page of one item.
    page: &'static str,
    items: Vec<Listed>,
}

#[derive(Template)]
#[template(path = "resource.html")]
struct ResourcePage {
    id: String,
    resource: Arc<Resource>,
}

#[derive(Template)]
#[template(path = "template.html")]
struct TemplatePage {
    template: Arc<catalog::Template>,
    fields: Vec<Field>,
}

fn find<T: Item>(site: &Site, kind: &str, id: &str) -> Result<Entry<T>, Problem> {
    let all = site.agent.catalog::<T>();
    all.entry(id).cloned().ok_or_else(|| Problem::missing(text::unknown(kind, id, all.list().map(Item::id))))
}

pub(super) async fn resources(State(site): Shared) -> Reply {
    render(&site, &List { title: "Resources", page: "resource", items: listing::items(&site.agent, Kind::Resources) })
}

pub(super) async fn templates(State(site): Shared) -> Reply {
    render(&site, &List { title: "Templates", page: "template", items: listing::items(&site.agent, Kind::Templates) })
}

pub(super) async fn resource(State(site): Shared, Query(Named { name }): Query<Named>) -> Reply {
    render(&site, &ResourcePage { resource: find::<Resource>(&site, "resource", &name)?.item().clone(), id: name })
}

pub(super) async fn template(State(site): Shared, Query(Named { name }): Query<Named>) -> Reply {
    let template = find::<catalog::Template>(&site, "template", &name)?.item().clone();
    render(&site, &TemplatePage { fields: form::argument_fields(template.input_schema()), template })
}

pub(super) async fn read(
    State(site): Shared,
    client: Client,
    Query(Named { name }): Query<Named>,
    Form(posted): Form<Posted>,
) -> Reply {
    let address = match posted.get("address").map(|typed| typed.trim()) {
        Some(typed) if !typed.contains('{') => Ok(typed.to_owned()),
        _ => Err(FieldErrors::at("address", "put a value in the place of each `{…}`")),
    };
    Ok(jobs::start(&site, client, format!("resource:{name}"), address, async |agent, job, address| {
        job.attend(agent.read(&address)).await
    }))
}

pub(super) async fn expand(
    State(site): Shared,
    client: Client,
    Query(Named { name }): Query<Named>,
    Form(posted): Form<Posted>,
) -> Reply {
    let entry: Entry<catalog::Template> = find(&site, "template", &name)?;
    let args = form::arguments(entry.item().input_schema(), &posted);
    Ok(jobs::start(&site, client, format!("template:{name}"), args, async move |agent, job, args| {
        job.attend(CallBuilder::__of_reading(agent.owners_context(), Reading::of_template(&entry, args))).await
    }))
}
