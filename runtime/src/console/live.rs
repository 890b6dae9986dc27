//! Streams a call or a workflow to the page that started it, and carries its questions there.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;

use axum::Form;
use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use helve::{BoxFuture, Output, Question};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;

use super::Site;
use super::page::{Shared, pretty};
use crate::{Answer, ApprovalRequest, Approver, UserInterface};
use helve_core::ids;

/// The questions that pages are showing, by id.
#[derive(Default)]
pub(super) struct Questions(Mutex<HashMap<String, oneshot::Sender<String>>>);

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
        page.send(json!({ "result": text, "failure": output.failure() }));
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
    pub(super) fn send(&self, mut message: Value) {
        self.site.agent.core().linked.redactor.json(&mut message);
        let _ = self.lines.send(format!("{message}\n"));
    }

    /// Without options, the answer is typed.
    async fn put(&self, prompt: &str, detail: &str, options: &[String]) -> Option<String> {
        let (id, (sender, answer)) = (ids::random_id(16), oneshot::channel());
        {
            let mut open = self.site.questions.0.lock();
            open.retain(|_, sender| !sender.is_closed());
            open.insert(id.clone(), sender);
        }
        self.send(json!({ "question": id, "prompt": prompt, "detail": detail, "options": options }));
        answer.await.ok()
    }
}

impl Approver for OpenPage {
    fn decide<'a>(&'a self, request: &'a ApprovalRequest) -> BoxFuture<'a, helve::Result<Answer>> {
        Box::pin(async {
            let answer = self.put(request.preview(), &pretty(request.args()), &["Approve".into(), "Deny".into()]).await;
            Ok(if answer.as_deref() == Some("Approve") { Answer::Once } else { Answer::No })
        })
    }
}

impl UserInterface for OpenPage {
    fn ask(&self, question: Question) -> BoxFuture<'_, Option<String>> {
        Box::pin(async move {
            match question {
                Question::Select(prompt, options) => self.put(&prompt, "", &options).await,
                Question::Confirm(prompt) => self.put(&prompt, "", &["yes".into(), "no".into()]).await,
                Question::Input(prompt) => self.put(&prompt, "", &[]).await,
                _ => None,
            }
        })
    }

    fn notify(&self, text: &str) {
        self.send(json!({ "partial": text }));
    }

    fn status(&self, text: &str) {
        self.send(json!({ "progress": { "message": text } }));
    }
}

#[derive(Deserialize)]
pub(super) struct Answered {
    question: String,
    answer: String,
}

pub(super) async fn answer(State(site): Shared, Form(Answered { question, answer }): Form<Answered>) -> StatusCode {
    let waiting = site.questions.0.lock().remove(&question);
    if waiting.is_some_and(|waiting| waiting.send(answer).is_ok()) { StatusCode::NO_CONTENT } else { StatusCode::GONE }
}
