//! The workflows that are saved in the agent's folder: listed, opened and run.

use std::sync::Arc;

use askama::Template;
use axum::Form;
use axum::extract::{Query, State};
use axum::response::{IntoResponse, Redirect};
use helve::{Args, Failure, Output};
use helve_core::settings::Document;
use helve_core::text;
use serde::Deserialize;

use super::approvals::Cards;
use super::field::Posted;
use super::form::{self, FieldErrors};
use super::job::{Job, Update};
use super::page::{Client, Named, Problem, Reply, Shared, address, blocking, render};
use super::site::Site;
use super::workflow_files::WorkflowFile;
use super::{canvas, filters, jobs};
use crate::flow::{NodeState, Workflow};
use crate::{Agent, Error};

#[derive(Template)]
#[template(path = "workflows.html")]
struct List {
    workflows: Vec<Saved>,
}

struct Saved {
    file: String,
    workflow: Result<Workflow, Error>,
}

#[derive(Template)]
#[template(path = "workflow.html")]
struct Page {
    file: String,
    description: String,
    /// Why the canvas can't show it.
    damage: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Visit {
    #[serde(default)]
    name: String,
    /// Present if it needn't exist yet.
    new: Option<String>,
}

pub(super) async fn list(State(site): Shared) -> Reply {
    let workflows = blocking(&site, |site| {
        let saved = WorkflowFile::all(site)?.into_iter().map(|file| {
            let workflow = Workflow::read_within(&file.path, site.agent.limits());
            Saved { file: file.name, workflow: workflow.and_then(|it| it.check(&site.agent).map(|()| it)) }
        });
        std::io::Result::Ok(saved.collect())
    });
    render(&site, &List { workflows: workflows.await.map_err(Problem::failed)? })
}

/// Nothing is written until the canvas saves it.
pub(super) async fn create(Form(Named { name }): Form<Named>) -> Reply {
    Ok(Redirect::to(&format!("{}&new", address("workflow", name.trim()))).into_response())
}

fn saved(site: &Site, name: &str) -> Result<WorkflowFile, Problem> {
    let found = WorkflowFile::saved(site, name).map_err(Problem::failed)?;
    found.ok_or_else(|| Problem::missing(text::unknown("workflow", name, [])))
}

pub(super) async fn show(State(site): Shared, Query(Visit { name, new }): Query<Visit>) -> Reply {
    let page = blocking(&site, move |site| {
        let file = match new {
            Some(_) => WorkflowFile::named(site, &name).map_err(Problem::missing)?,
            None => saved(site, &name)?,
        };
        let drawable = file.read(site).and_then(|contents| canvas::drawable(&contents.document, &name));
        let description =
            drawable.as_ref().ok().and_then(|file| file["description"].as_str()).unwrap_or_default().to_owned();
        Ok::<_, Problem>(Page { file: name, description, damage: drawable.err().map(|why| why.to_string()) })
    });
    render(&site, &page.await?)
}

/// Runs the file, or the unsaved `draft` that the canvas posts with the inputs.
pub(super) async fn run(
    State(site): Shared,
    client: Client,
    Query(Named { name }): Query<Named>,
    Form(posted): Form<Posted>,
) -> Reply {
    let (file, draft) = (name.clone(), posted.get("draft").cloned());
    let workflow = blocking(&site, move |site| {
        let document = match draft {
            Some(draft) => canvas::unredacted(site, &file, &draft).map(|values| Document::from_value(&file, values)),
            None => saved(site, &file)?.read(site).map(|contents| contents.document),
        };
        Ok::<_, Problem>(document.and_then(|document| Ok(Workflow::of_document(&document, &file)?)))
    });
    let given = workflow
        .await?
        .map_err(|why| FieldErrors::at("", why))
        .and_then(|workflow| form::arguments(&workflow.input_schema(), &posted).map(|inputs| (workflow, inputs)));
    Ok(jobs::start(&site, client, format!("workflow:{name}"), given, attend))
}

async fn attend(agent: Agent, job: Arc<Job>, (workflow, inputs): (Workflow, Args)) -> Output {
    let (story, (waits, waited)) = (job.story.clone(), tokio::sync::watch::channel(false));
    let run = workflow.run(&agent, inputs).on_event(move |event| {
        waits.send_modify(|waits| *waits |= event.state() == NodeState::Waiting);
        story.add(Update::Node(event));
    });
    match run.approver(job.person.clone()).ui(job.person.clone()).await {
        Ok(output) => output,
        Err(error) if *waited.borrow() && error.kind() == crate::ErrorKind::Failed => {
            Output::error(error).with_failure(Failure::Pending)
        }
        Err(error) => Output::error(error),
    }
}

/// The approvals that runs of the workflow with this name wait for.
pub(super) async fn waiting(State(site): Shared, Query(Named { name }): Query<Named>) -> Reply {
    let mut pending = site.agent.approvals(site.agent.owner()).await.map_err(Problem::failed)?;
    pending.retain(|call| call.workflow() == Some(&name));
    render(&site, &Cards { pending })
}
