//! Streams a call or a workflow to the page that started it, and carries its questions there.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Form;
use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use helve::{BoxFuture, Failure, Output, Progress, Question};
use helve_core::command_line::json;
use helve_core::{diffs, ids};
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;

use super::page::Shared;
use super::site::{Site, pretty};
use crate::flow::NodeEvent;
use crate::{Answer, ApprovalRequest, Approver, UserInterface};

/// One line of a stream, as `console.js` reads it.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Update<'a> {
    Progress { progress: Progress },
    Partial { partial: &'a str },
    Node(NodeEvent),
    Question { question: &'a str, prompt: &'a str, detail: &'a str, diff: &'a str, options: &'a [String] },
    Result { result: String, diff: String, failure: Option<Failure> },
}

/// The page at the other end of one stream.
pub(super) struct OpenPage {
    site: Arc<Site>,
    lines: mpsc::UnboundedSender<String>,
}

/// Replies with one JSON object a line. When the page goes away, the work is cancelled.
pub(super) fn stream<F>(site: Arc<Site>, work: impl FnOnce(Arc<Site>, Arc<OpenPage>) -> F) -> Response
where
    F: Future<Output = Output> + Send + 'static,
{
    let (lines, receiver) = mpsc::unbounded_channel();
    let page = Arc::new(OpenPage { site: site.clone(), lines });
    let work = work(site, page.clone());
    let task = AbortOnDropHandle::new(tokio::spawn(async move {
        let output = work.await;
        let text = output.value().filter(|_| output.content().len() == 1).map_or_else(|| output.to_text(), pretty);
        page.send(Update::Result { result: text, diff: diffs::unified(output.diffs()), failure: output.failure() });
        // A plain `fn` that is still running holds a sender too, so the end is marked.
        let _ = page.lines.send(String::new());
    }));
    let body = futures_util::stream::unfold((receiver, task), async |(mut receiver, task)| {
        let line = receiver.recv().await.filter(|line| !line.is_empty())?;
        Some((Ok::<_, Infallible>(line), (receiver, task)))
    });
    ([(CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(body)).into_response()
}

impl OpenPage {
    pub(super) fn send(&self, update: Update<'_>) {
        let _ = self.lines.send(format!("{}\n", json::redacted(&update, self.site.redactor())));
    }

    /// Without options, the answer is typed.
    async fn put(&self, prompt: &str, detail: &str, diff: &str, options: &[String]) -> Option<String> {
        let (id, (sender, answer)) = (ids::random_id(16), oneshot::channel());
        {
            let mut open = self.site.questions.lock();
            open.retain(|_, sender| !sender.is_closed());
            open.insert(id.clone(), sender);
        }
        self.send(Update::Question { question: &id, prompt, detail, diff, options });
        answer.await.ok()
    }
}

impl Approver for OpenPage {
    fn decide<'a>(&'a self, request: &'a ApprovalRequest) -> BoxFuture<'a, helve::Result<Answer>> {
        Box::pin(async {
            let diff = diffs::unified(request.diffs());
            let detail = if diff.is_empty() { pretty(request.args()) } else { String::new() };
            let answer = self.put(request.preview(), &detail, &diff, &["Approve".into(), "Deny".into()]).await;
            Ok(if answer.as_deref() == Some("Approve") { Answer::Once } else { Answer::No })
        })
    }
}

impl UserInterface for OpenPage {
    fn ask(&self, question: Question) -> BoxFuture<'_, Option<String>> {
        Box::pin(async move {
            match question {
                Question::Select(prompt, options) => self.put(&prompt, "", "", &options).await,
                Question::Confirm(prompt) => self.put(&prompt, "", "", &["yes".into(), "no".into()]).await,
                Question::Input(prompt) => self.put(&prompt, "", "", &[]).await,
                _ => None,
            }
        })
    }

    fn notify(&self, text: &str) {
        self.send(Update::Partial { partial: text });
    }

    fn status(&self, text: &str) {
        self.send(Update::Progress { progress: text.into() });
    }
}

#[derive(Deserialize)]
pub(super) struct PostedAnswer {
    question: String,
    answer: String,
}

pub(super) async fn answer(
    State(site): Shared,
    Form(PostedAnswer { question, answer }): Form<PostedAnswer>,
) -> StatusCode {
    let waiting = site.questions.lock().remove(&question);
    if waiting.is_some_and(|waiting| waiting.send(answer).is_ok()) { StatusCode::NO_CONTENT } else { StatusCode::GONE }
}
