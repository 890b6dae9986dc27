//! Calls and workflows that the console runs. A job goes on whatever becomes of the page that started it.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::{Form, Json};
use base64::prelude::{BASE64_STANDARD, Engine};
use helve::{Content, Failure, Output, Progress};
use helve_core::command_line::json;
use helve_core::pipeline::CallBuilder;
use helve_core::{diffs, ids};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::form::FieldErrors;
use super::page::{Client, Named, Shared};
use super::person::{Answered, Answers, Person, PostedAnswer, Shown, Telling};
use super::site::{Site, pretty};
use crate::flow::NodeEvent;
use crate::{Agent, Event};

/// How many jobs that have ended are remembered.
const KEPT: usize = 64;

/// One line of a job's story.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Update<'a> {
    Progress { progress: Progress },
    Partial { partial: &'a str },
    Node(NodeEvent),
    Question(&'a Shown),
    Result { result: String, diff: String, failure: Option<Failure> },
}

#[derive(Default)]
struct Lines {
    all: Vec<Value>,
    /// In Base64.
    pictures: Vec<String>,
    has_ended: bool,
}

/// Where a job writes what happens.
#[derive(Clone)]
pub(super) struct Story {
    agent: Agent,
    lines: watch::Sender<Lines>,
}

impl Story {
    pub(super) fn add(&self, update: Update<'_>) {
        let line = json::redacted(&update, &self.agent.core().linked.redactor);
        self.lines.send_modify(|lines| {
            // A plain `fn` may still report after it was stopped.
            if !lines.has_ended {
                lines.all.push(line);
            }
        });
    }

    pub(super) fn add_event(&self, event: Event) {
        match event {
            Event::Progress { progress, .. } => self.add(Update::Progress { progress }),
            Event::Partial { text, .. } => self.add(Update::Partial { partial: &text }),
            _ => {}
        }
    }

    fn end(&self, output: &Output) {
        let text = output.value().filter(|_| output.content().len() == 1).map_or_else(|| output.to_text(), pretty);
        self.add(Update::Result { result: text, diff: diffs::unified(output.diffs()), failure: output.failure() });
        let pictures = output.content().iter().filter_map(|piece| match piece {
            Content::Image { data, .. } => Some(BASE64_STANDARD.encode(data)),
            Content::Blob { mime, data, .. } if mime.starts_with("image/") => Some(BASE64_STANDARD.encode(data)),
            _ => None,
        });
        self.lines.send_modify(|lines| (lines.pictures, lines.has_ended) = (pictures.collect(), true));
    }
}

/// Whether a person may stop a job. An approved call must come to an outcome.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stopping {
    Allowed,
    Never,
}

pub(super) struct Job {
    /// What it is a job of, such as `tool:notes_add`. A page shows the latest of its name.
    name: String,
    id: String,
    pub(super) story: Story,
    pub(super) person: Arc<Person>,
    stopping: Stopping,
    stop: CancellationToken,
}

impl Job {
    pub(super) fn new(agent: &Agent, name: String, answers: Answers, stopping: Stopping) -> Arc<Self> {
        let story = Story { agent: agent.clone(), lines: watch::Sender::default() };
        let told = story.clone();
        let person = Person::new(agent.clone(), answers, move |telling| match telling {
            Telling::Note(text) | Telling::Panel { text, .. } => told.add(Update::Partial { partial: text }),
            Telling::Status(text) => told.add(Update::Progress { progress: text.into() }),
            Telling::Question(shown) => told.add(Update::Question(shown)),
        });
        let (id, stop) = (ids::random_id(8), CancellationToken::new());
        Arc::new(Self { name, id, story, person: Arc::new(person), stopping, stop })
    }

    pub(super) fn has_ended(&self) -> bool {
        self.story.lines.borrow().has_ended
    }

    /// Makes a call whose progress and questions are this job's.
    pub(super) async fn attend(&self, call: CallBuilder<'_>) -> Output {
        let story = self.story.clone();
        call.isolated()
            .approver(self.person.clone())
            .ui(self.person.clone())
            .on_event(move |event| story.add_event(event))
            .await
    }

    /// One JSON object a line, for a program. When that goes away, the job is stopped.
    fn stream(&self) -> Response {
        let start = (self.story.lines.subscribe(), 0, self.stop.clone().drop_guard());
        let body = futures_util::stream::unfold(start, async |(mut lines, next, stop)| {
            let line =
                lines.wait_for(|lines| lines.has_ended || lines.all.len() > next).await.ok()?.all.get(next).cloned()?;
            Some((Ok::<_, Infallible>(format!("{line}\n")), (lines, next + 1, stop)))
        });
        ([(CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(body)).into_response()
    }
}

/// Oldest first.
#[derive(Default)]
pub(super) struct Jobs(Mutex<Vec<Arc<Job>>>);

impl Jobs {
    pub(super) fn latest(&self, name: &str) -> Option<Arc<Job>> {
        self.0.lock().iter().rfind(|job| job.name == name).cloned()
    }

    /// Starts it, unless one of its name is under way.
    pub(super) fn start_alone(&self, job: &Arc<Job>, work: impl Future<Output = Output> + Send + 'static) -> bool {
        let mut jobs = self.0.lock();
        let is_free = jobs.iter().all(|other| other.name != job.name || other.has_ended());
        if is_free {
            Self::spawn(&mut jobs, job.clone(), work);
        }
        is_free
    }

    fn spawn(jobs: &mut Vec<Arc<Job>>, job: Arc<Job>, work: impl Future<Output = Output> + Send + 'static) {
        if let Some(oldest) = jobs.iter().position(|job| job.has_ended()).filter(|_| jobs.len() >= KEPT) {
            jobs.remove(oldest);
        }
        jobs.push(job.clone());
        tokio::spawn(async move {
            let output = job.stop.run_until_cancelled(work).await;
            job.story.end(&output.unwrap_or_else(|| Output::error("Stopped.").with_failure(Failure::Cancelled)));
        });
    }

    pub(super) fn stop_all(&self) {
        for job in self.0.lock().iter().filter(|job| job.stopping == Stopping::Allowed) {
            job.stop.cancel();
        }
    }
}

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
        Jobs::spawn(&mut site.jobs.0.lock(), job.clone(), work);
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
    let Some(job) = site.jobs.latest(&seen.name) else { return Json(Value::Null) };
    let questions = job.person.questions();
    let lines = job.story.lines.borrow();
    let new = lines.all.get(if seen.id == job.id { seen.lines } else { 0 }..).unwrap_or_default();
    Json(json!({
        "id": job.id,
        "lines": new,
        "pictures": if new.is_empty() { &[] } else { &lines.pictures[..] },
        "questions": questions,
        "running": !lines.has_ended,
        "stoppable": job.stopping == Stopping::Allowed,
    }))
}

pub(super) async fn stop(State(site): Shared, Query(Named { name }): Query<Named>) -> StatusCode {
    if let Some(job) = site.jobs.latest(&name).filter(|job| job.stopping == Stopping::Allowed) {
        job.stop.cancel();
    }
    StatusCode::NO_CONTENT
}

pub(super) async fn answer(State(site): Shared, Form(posted): Form<PostedAnswer>) -> Response {
    let mut people: Vec<Arc<Person>> = site.jobs.0.lock().iter().map(|job| job.person.clone()).collect();
    people.extend(site.chats.people());
    match people.iter().find_map(|person| person.answer(&posted)) {
        Some(Answered::Taken) => StatusCode::NO_CONTENT.into_response(),
        Some(Answered::Wrong(errors)) => errors.into_reply(site.redactor()),
        None => (StatusCode::GONE, "That question has been answered or withdrawn.").into_response(),
    }
}
