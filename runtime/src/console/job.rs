//! Calls and workflows that the console runs. A job goes on whatever becomes of the page that started it.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use helve::{Content, Failure, Output, Progress};
use helve_core::command_line::json;
use helve_core::pipeline::CallBuilder;
use helve_core::{diffs, ids};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::person::{Answers, Person, Shown, Telling};
use super::rendering::pretty;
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

    pub(super) fn end(&self, output: &Output) {
        let text = output.value().filter(|_| output.content().len() == 1).map_or_else(|| output.to_text(), pretty);
        let result = Update::Result { result: text, diff: diffs::unified(output.diffs()), failure: output.failure() };
        let result = json::redacted(&result, &self.agent.core().linked.redactor);
        let pictures = output.content().iter().filter_map(|piece| match piece {
            Content::Image { data, .. } => Some(BASE64_STANDARD.encode(data)),
            Content::Blob { mime, data, .. } if mime.starts_with("image/") => Some(BASE64_STANDARD.encode(data)),
            _ => None,
        });
        self.lines.send_modify(|lines| {
            lines.all.push(result);
            (lines.pictures, lines.has_ended) = (pictures.collect(), true);
        });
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
    pub(super) id: String,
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

    pub(super) fn stop(&self) {
        if self.stopping == Stopping::Allowed {
            self.stop.cancel();
        }
    }

    /// How it stands, with the lines that follow those that a page has.
    pub(super) fn news(&self, seen: usize) -> Value {
        let questions = self.person.questions();
        let lines = self.story.lines.borrow();
        let new = lines.all.get(seen..).unwrap_or_default();
        json!({
            "id": self.id,
            "lines": new,
            "pictures": if new.is_empty() { &[] } else { &lines.pictures[..] },
            "questions": questions,
            "running": !lines.has_ended,
            "stoppable": self.stopping == Stopping::Allowed,
        })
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
    pub(super) fn stream(&self) -> Response {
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

    pub(super) fn people(&self) -> Vec<Arc<Person>> {
        self.0.lock().iter().map(|job| job.person.clone()).collect()
    }

    pub(super) fn start(&self, job: &Arc<Job>, work: impl Future<Output = Output> + Send + 'static) {
        Self::spawn(&mut self.0.lock(), job.clone(), work);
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
        for job in self.0.lock().iter() {
            job.stop();
        }
    }
}
