//! The workflows that are saved in the agent's folder: drawn, and run.

use std::io;
use std::sync::Arc;

use askama::Template;
use axum::Form;
use axum::extract::{Query, State};
use helve::Output;
use helve_core::text;

use super::drawing::{self, Drawing};
use super::filters;
use super::form::{self, Control, Field, Posted};
use super::live::{self, Update};
use super::page::{Named, Problem, Reply, Shared, blocking, render};
use super::site::Site;
use crate::Error;
use crate::flow::Workflow;

#[derive(Template)]
#[template(path = "workflows.html")]
struct List {
    workflows: Vec<Saved>,
}

#[derive(Template)]
#[template(path = "workflow.html")]
struct Page {
    file: String,
    workflow: Workflow,
    fault: Option<Error>,
    drawing: Drawing,
    fields: Vec<Field>,
}

struct Saved {
    file: String,
    workflow: Result<Workflow, Error>,
}

async fn saved(site: &Arc<Site>) -> Result<Vec<Saved>, Problem> {
    blocking(site, read_saved).await.map_err(Problem::failed)
}

fn read_saved(site: &Site) -> io::Result<Vec<Saved>> {
    let Some(folder) = site.agent.folder() else { return Ok(Vec::new()) };
    let saved = Workflow::saved_in(folder)?.into_iter().map(|path| Saved {
        file: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        workflow: Workflow::read_within(&path, site.agent.limits()),
    });
    Ok(saved.collect())
}

/// Looked up among those saved, so that a name is never made into a path.
async fn find(site: &Arc<Site>, file: &str) -> Result<Workflow, Problem> {
    match saved(site).await?.into_iter().find(|saved| saved.file == file) {
        Some(saved) => saved.workflow.map_err(Problem::failed),
        None => Err(Problem::missing(text::unknown("workflow", file, []))),
    }
}

pub(super) async fn list(State(site): Shared) -> Reply {
    let mut workflows = saved(&site).await?;
    for saved in &mut workflows {
        if let Ok(workflow) = &saved.workflow
            && let Err(fault) = workflow.check(&site.agent)
        {
            saved.workflow = Err(fault);
        }
    }
    render(&site, &List { workflows })
}

pub(super) async fn show(State(site): Shared, Query(Named { name }): Query<Named>) -> Reply {
    let workflow = find(&site, &name).await?;
    let (fault, fields) = (workflow.check(&site.agent).err(), form::argument_fields(&workflow.input_schema()));
    render(&site, &Page { file: name, drawing: Drawing::of(&workflow), workflow, fault, fields })
}

pub(super) async fn run(State(site): Shared, Query(Named { name }): Query<Named>, Form(posted): Form<Posted>) -> Reply {
    let workflow = find(&site, &name).await?;
    Ok(live::stream(site, async move |site, page| {
        let inputs = match form::arguments(&workflow.input_schema(), &posted) {
            Ok(inputs) => inputs,
            Err(why) => return Output::error(why),
        };
        let shown = page.clone();
        let run = workflow.run(&site.agent, inputs).on_event(move |event| shown.send(Update::Node(event)));
        run.approver(page.clone()).ui(page).await.unwrap_or_else(Output::error)
    }))
}
