//! How a page starts a job, follows it, answers its questions and stops it.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Form, Json};
use helve::Output;
use serde::Deserialize;
use serde_json::Value;

use super::form::FieldErrors;
use super::job::{Job, Stopping};
use super::page::{Client, Named, Shared};
use super::person::{Answered, Answers, PostedAnswer};
use super::site::Site;
use crate::Agent;

/// Starts the work that a form asks for, or says what is wrong with the form.
pub(super) fn start<T, F>(
    site: &Site,
    client: Client,
    name: String,
    given: Result<T, FieldErrors>,
    work: impl FnOnce(Agent, Arc<Job>, T) -> F,
) -> Response
where
    F: Future<Output = Output> + Send + 'static,
{
    let answers = if client == Client::Script { Answers::NodesWait } else { Answers::Plain };
    let job = Job::new(&site.agent, name, answers, Stopping::Allowed);
    let work = match given {
        Ok(given) => work(site.agent.clone(), job.clone(), given),
        Err(errors) if client == Client::Script => return errors.into_reply(site.redactor()),
        Err(errors) => {
            job.story.end(&Output::error(errors));
            return job.stream();
        }
    };
    if client != Client::Script {
        site.jobs.start(&job, work);
        job.stream()
    } else if site.jobs.start_alone(&job, work) {
        StatusCode::NO_CONTENT.into_response()
    } else {
        (StatusCode::CONFLICT, "It is still running. Stop it first.").into_response()
    }
}

#[derive(Deserialize)]
pub(super) struct Seen {
    name: String,
    /// The job that the page has lines of, and how many.
    #[serde(default)]
    id: String,
    #[serde(default)]
    lines: usize,
}

/// What has happened in the latest job of a name since the page last asked.
pub(super) async fn news(State(site): Shared, Query(seen): Query<Seen>) -> Json<Value> {
    let news = |job: Arc<Job>| job.news(if seen.id == job.id { seen.lines } else { 0 });
    Json(site.jobs.latest(&seen.name).map(news).unwrap_or_default())
}

pub(super) async fn stop(State(site): Shared, Query(Named { name }): Query<Named>) -> StatusCode {
    if let Some(job) = site.jobs.latest(&name) {
        job.stop();
    }
    StatusCode::NO_CONTENT
}

pub(super) async fn answer(State(site): Shared, Form(posted): Form<PostedAnswer>) -> Response {
    let mut people = site.jobs.people();
    people.extend(site.chats.people());
    match people.iter().find_map(|person| person.answer(&posted)) {
        Some(Answered::Taken) => StatusCode::NO_CONTENT.into_response(),
        Some(Answered::Wrong(errors)) => errors.into_reply(site.redactor()),
        None => (StatusCode::GONE, "That question has been answered or withdrawn.").into_response(),
    }
}
