//! Makes one attempt at a reply, in any of the five APIs.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use helve::BoxFuture;
use helve::catalog::{Model, Wire};
use helve::model::{Delta, Part, Provider, ProviderError, ProviderErrorKind, Reply, Request, Role, StopReason};
use parking_lot::Mutex;
use serde_json::Value;

use crate::address::Base;
use crate::client::{Clients, Server};
use crate::failure::{self, Failure, Refusal};
use crate::frames::{self, Ending, Frames};
use crate::lessons::{Lesson, Lessons};
use crate::outgoing::{Outgoing, Written};
use crate::reading::{self, Read, Reader};
use crate::shown::{self, Show, Shown};
use crate::trial::Trial;
use crate::{anthropic, chat, conversation, extra_body, gemini, learning, ollama, responses};

/// The built-in providers of one host. They share their connections, and what they have learned of each model.
#[derive(Clone, Default)]
pub struct Adapters(Arc<Shared>);

#[derive(Default)]
struct Shared {
    clients: Clients,
    models: Mutex<HashMap<(&'static str, Base, String), Known>>,
}

struct Known {
    lessons: Arc<Lessons>,
    /// What the operator has been told, which is told once.
    notices: HashSet<String>,
}

impl Adapters {
    /// A provider for one API. The address, key and headers come with each request.
    pub fn speak(&self, wire: Wire) -> Arc<dyn Provider> {
        Arc::new(Adapter { wire, shared: self.0.clone() })
    }
}

struct Adapter {
    wire: Wire,
    shared: Arc<Shared>,
}

impl Provider for Adapter {
    fn reply<'a>(&'a self, request: &'a Request, show: Show<'a>) -> BoxFuture<'a, Result<Reply, ProviderError>> {
        Box::pin(self.attempt(request, show))
    }

    fn describe<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Option<Model>, ProviderError>> {
        Box::pin(self.look_up(request))
    }
}

impl Adapter {
    async fn attempt(&self, request: &Request, show: Show<'_>) -> Result<Reply, ProviderError> {
        let server = self.shared.clients.server(self.wire, request).await?;
        let mut trial = Trial::new(self.known(&server, request, |known| known.lessons.clone()));
        loop {
            let lessons = trial.lessons();
            let outgoing = Outgoing::new(self.wire, request, &lessons);
            let Written { endpoint, mut body, reader } = self.write(&outgoing);
            extra_body::add(&mut body, request.extra_body());
            let mut shown = Shown::new(show, request.stop_sequences());
            let refusal = match self.exchange(&server, &endpoint, &body, reader, &mut shown).await {
                Ok(read) => {
                    for notice in self.remember(&server, request, &trial.learned, outgoing.notices(&body)) {
                        show(Delta::Notice(&notice));
                    }
                    return self.reply_of(read, request);
                }
                Err(Failure::Other(error)) => return Err(error),
                Err(Failure::Refused(refusal)) => refusal,
            };
            if shown.has_begun() || !trial.go_on(&refusal.words, learning::lessons_of(&refusal, &outgoing, &body)) {
                return Err(with_window_sent(refusal.to_error(request), &body));
            }
        }
    }

    fn write(&self, outgoing: &Outgoing<'_>) -> Written {
        match self.wire {
            Wire::Anthropic => anthropic::write(outgoing),
            Wire::OpenAi => responses::write(outgoing),
            Wire::Gemini => gemini::write(outgoing),
            Wire::Ollama => ollama::write(outgoing),
            _ => chat::write(outgoing),
        }
    }

    async fn exchange(
        &self,
        server: &Server,
        endpoint: &str,
        body: &Value,
        mut reader: Box<dyn Reader>,
        shown: &mut Shown<'_>,
    ) -> Result<Read, Failure> {
        let origin = server.base.origin();
        let response = server.post(endpoint, body).await.map_err(|error| failure::of_transport(&error, &origin))?;
        if !response.status().is_success() {
            return Err(Refusal::of_response(response).await.into());
        }
        let headers = response.headers().clone();
        let mut frames = Frames { wire: self.wire, origin, reader: &mut *reader, shown };
        let ending = frames.read(response).await.map_err(|mut failure| {
            if let Failure::Refused(refusal) = &mut failure {
                refusal.headers = headers;
            }
            failure
        })?;
        let read = reader.finish(shown);
        match ending {
            // Some servers give no reason, and just say that they are done.
            _ if read.reason.is_some() => {}
            Ending::Marked if !read.parts.is_empty() => {}
            Ending::Broken(error) => return Err(error.into()),
            _ if !read.parts.is_empty() => return Err(frames::cut_short().into()),
            _ => {
                let advice = "check that the base URL is that of this API";
                return Err(ProviderError::transient(format!("{}; {advice}", frames::cut_short())).into());
            }
        }
        shown.finish();
        Ok(read)
    }

    fn reply_of(&self, read: Read, request: &Request) -> Result<Reply, ProviderError> {
        let detail = read.detail.as_deref().map(failure::tidy).filter(|detail| !detail.is_empty());
        let stop = reading::stop_of(read.reason.as_deref().unwrap_or_default(), detail.as_deref())?;
        if stop == StopReason::Done && !read.parts.iter().any(says_something) {
            judge_empty_reply(request)?;
        }
        let raw = conversation::raw_form(self.wire, request, read.payload);
        let mut reply = Reply::new(read.parts).with_stop(stop).with_usage(read.usage).with_raw(raw);
        if let Some(detail) = detail {
            reply = reply.with_stop_detail(detail);
        }
        Ok(shown::ended_at_stop(reply, request.stop_sequences()))
    }

    fn known<T>(&self, server: &Server, request: &Request, with: impl FnOnce(&mut Known) -> T) -> T {
        let key = (self.wire.name(), server.base.clone(), request.model().to_owned());
        let new = || Known { lessons: Arc::new(Lessons::of_api(self.wire)), notices: HashSet::new() };
        with(self.shared.models.lock().entry(key).or_insert_with(new))
    }

    /// Keeps lessons for later requests, and gives those notices that are new.
    fn remember(
        &self,
        server: &Server,
        request: &Request,
        lessons: &[Lesson],
        mut notices: Vec<String>,
    ) -> Vec<String> {
        self.known(server, request, |known| {
            for lesson in lessons.iter().filter(|lesson| lesson.lasts()) {
                Arc::make_mut(&mut known.lessons).add(lesson);
            }
            notices.retain(|notice| known.notices.insert(notice.clone()));
        });
        notices
    }

    async fn look_up(&self, request: &Request) -> Result<Option<Model>, ProviderError> {
        let (server, name) = (self.shared.clients.server(self.wire, request).await?, request.model());
        let told = match self.wire {
            Wire::Anthropic => anthropic::look_up(&server, name).await,
            Wire::Gemini => gemini::look_up(&server, name).await,
            Wire::Ollama => ollama::look_up(&server, name).await,
            // OpenAI's list has only names.
            Wire::OpenAi => return Ok(None),
            _ => chat::look_up(&server, name).await,
        };
        let mut told = match told {
            Ok(told) => told,
            // The server may just not have been started yet.
            Err(error) if error.is_connect() => return Err(failure::of_transport(&error, &server.base.origin())),
            Err(_) => return Ok(None),
        };
        told.lessons.extend(told.output_limit().map(Lesson::OutputLimit));
        self.remember(&server, request, &told.lessons, Vec::new());
        Ok(told.model(name))
    }
}

fn says_something(part: &Part) -> bool {
    match part {
        Part::Text(text) => !text.trim().is_empty(),
        other => matches!(other, Part::Call(_)),
    }
}

/// After its results, a model that has had its say may have nothing to add, and would have none the next time either.
fn judge_empty_reply(request: &Request) -> Result<(), ProviderError> {
    let since_asked = || request.messages().iter().rev().take_while(|message| message.role() != Role::User);
    if since_asked().any(|message| message.role() == Role::Assistant && !message.text().trim().is_empty()) {
        return Ok(());
    }
    let kind = if since_asked().next().is_some() { ProviderErrorKind::Fatal } else { ProviderErrorKind::Transient };
    Err(ProviderError::new(kind, "the model's reply was empty"))
}

/// Ollama doesn't always say what its window is, as it is the one that we asked for.
fn with_window_sent(error: ProviderError, body: &Value) -> ProviderError {
    match body["options"]["num_ctx"].as_u64() {
        Some(window) if error.kind() == ProviderErrorKind::Overflow && error.context_window().is_none() => {
            error.with_context_window(window)
        }
        _ => error,
    }
}
