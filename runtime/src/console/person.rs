//! The person at the console, as calls and sessions reach them. A question stays open until any tab answers it.

use std::collections::HashMap;

use askama::Template;
use helve::{BoxFuture, Question};
use helve_core::{diffs, ids};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::oneshot;

use super::field::{Control, Field, Posted};
use super::filters;
use super::form::{self, FieldErrors};
use super::rendering::{html, pretty};
use crate::{Agent, Answer, ApprovalRequest, Approver, Reach, UserInterface};

/// What an extension tells without asking.
pub(super) enum Telling<'a> {
    Note(&'a str),
    Status(&'a str),
    Panel { key: &'a str, text: &'a str },
    Question(&'a Shown),
}

/// Which answers to an approval a page offers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Answers {
    /// Approve and Deny.
    Plain,
    /// The same, but a workflow's node always becomes pending, so that its run outlasts the console.
    NodesWait,
    /// Also those that last, and Later.
    OfSession,
}

/// A question as a page gets it. Without options or a form, the answer is typed.
#[derive(Clone, Default, Serialize)]
pub(super) struct Shown {
    question: String,
    prompt: String,
    detail: String,
    diff: String,
    options: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    form: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    approval: Option<ShownApproval>,
}

#[derive(Clone, Serialize)]
struct ShownApproval {
    /// What a lasting answer covers, if one is offered.
    reach: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct PostedAnswer {
    question: String,
    answer: String,
    #[serde(flatten)]
    fields: Posted,
}

pub(super) enum Answered {
    Taken,
    /// The form's question stays open.
    Wrong(FieldErrors),
}

struct Open {
    shown: Shown,
    schema: Option<Value>,
    reply: oneshot::Sender<Given>,
}

struct Given {
    answer: String,
    reason: String,
}

#[derive(Template)]
#[template(path = "fields.html")]
struct Fields {
    fields: Vec<Field>,
}

pub(super) struct Person {
    agent: Agent,
    answers: Answers,
    open: Mutex<Vec<Open>>,
    tell: Box<dyn Fn(Telling<'_>) + Send + Sync>,
}

impl Person {
    pub(super) fn new(agent: Agent, answers: Answers, tell: impl Fn(Telling<'_>) + Send + Sync + 'static) -> Self {
        Self { agent, answers, open: Mutex::default(), tell: Box::new(tell) }
    }

    /// Those that something still waits for.
    pub(super) fn questions(&self) -> Vec<Shown> {
        let mut open = self.open.lock();
        open.retain(|question| !question.reply.is_closed());
        open.iter().map(|question| question.shown.clone()).collect()
    }

    /// `None` if the question isn't one of theirs, or no longer open.
    pub(super) fn answer(&self, posted: &PostedAnswer) -> Option<Answered> {
        let mut open = self.open.lock();
        let place = open.iter().position(|open| open.shown.question == posted.question)?;
        let mut answer = posted.answer.clone();
        if let Some(schema) = open[place].schema.as_ref().filter(|_| answer != "Decline") {
            answer = match form::checked_arguments(schema, &posted.fields) {
                Ok(filled) => Value::from(filled).to_string(),
                Err(errors) => return Some(Answered::Wrong(errors)),
            };
        }
        let reason = posted.fields.get("reason").cloned().unwrap_or_default();
        open.remove(place).reply.send(Given { answer, reason }).ok().map(|()| Answered::Taken)
    }

    async fn put(&self, mut shown: Shown, schema: Option<Value>) -> Option<Given> {
        let (redactor, (reply, given)) = (&self.agent.core().linked.redactor, oneshot::channel());
        shown.question = ids::random_id(16);
        let options = shown.options.clone();
        // An approval's options are the console's own words, which the page matches on.
        let own_words = if shown.approval.is_some() { options.len() } else { 0 };
        for text in
            [&mut shown.prompt, &mut shown.detail, &mut shown.diff].into_iter().chain(&mut shown.options[own_words..])
        {
            redactor.string(text);
        }
        let originals: HashMap<String, String> = shown.options.iter().cloned().zip(options).collect();
        self.open.lock().push(Open { shown: shown.clone(), schema, reply });
        (self.tell)(Telling::Question(&shown));
        let given: Given = given.await.ok()?;
        Some(Given { answer: originals.get(&given.answer).cloned().unwrap_or(given.answer), ..given })
    }
}

impl Person {
    async fn approval(&self, request: &ApprovalRequest) -> helve::Result<Answer> {
        let mut options = vec![("Approve", Answer::Once), ("Deny", Answer::No)];
        let lasts = self.answers == Answers::OfSession && *request.reach() != Reach::ThisCall;
        if lasts {
            options.extend([
                ("For this session", Answer::Session),
                ("Always", Answer::Always),
                ("Never", Answer::Never),
            ]);
        }
        if self.answers == Answers::OfSession {
            options.push(("Later", Answer::Defer));
        }
        let diff = diffs::unified(request.diffs());
        let reach = lasts.then(|| self.agent.core().linked.redactor.text(&request.reach().to_string()).into_owned());
        let shown = Shown {
            prompt: request.preview().to_owned(),
            detail: if diff.is_empty() { pretty(request.args()) } else { String::new() },
            diff,
            options: options.iter().map(|(words, _)| (*words).to_owned()).collect(),
            approval: Some(ShownApproval { reach }),
            ..Shown::default()
        };
        let Some(Given { answer, reason }) = self.put(shown, None).await else { return Ok(Answer::No) };
        Ok(match options.iter().find(|(words, _)| *words == answer) {
            Some((_, Answer::No)) | None => request.deny(reason),
            Some((_, answer)) => *answer,
        })
    }
}

impl Approver for Person {
    fn decide<'a>(&'a self, request: &'a ApprovalRequest) -> BoxFuture<'a, helve::Result<Answer>> {
        if request.is_node && self.answers == Answers::NodesWait {
            return Answer::Defer.decide(request);
        }
        Box::pin(self.approval(request))
    }
}

/// Asks about a node too, for the test of one, which has nothing to go on with.
pub(super) struct InPlace(pub(super) std::sync::Arc<Person>);

impl Approver for InPlace {
    fn decide<'a>(&'a self, request: &'a ApprovalRequest) -> BoxFuture<'a, helve::Result<Answer>> {
        Box::pin(self.0.approval(request))
    }
}

impl UserInterface for Person {
    fn ask(&self, question: Question) -> BoxFuture<'_, Option<String>> {
        Box::pin(async move {
            let (prompt, options, schema) = match question {
                Question::Select(prompt, options) => (prompt, options, None),
                Question::Confirm(prompt) => (prompt, vec!["yes".into(), "no".into()], None),
                Question::Input(prompt) => (prompt, Vec::new(), None),
                Question::Form(prompt, schema) => (prompt, Vec::new(), Some(schema)),
                _ => return None,
            };
            let fields = schema.as_ref().map(|schema| Fields { fields: form::argument_fields(schema) });
            let form = fields.map(|fields| html(&self.agent, &fields)).transpose().ok()?;
            let is_form = form.is_some();
            let given = self.put(Shown { prompt, options, form, ..Shown::default() }, schema).await?;
            Some(given.answer).filter(|answer| !(is_form && answer == "Decline"))
        })
    }

    fn notify(&self, text: &str) {
        (self.tell)(Telling::Note(text));
    }

    fn status(&self, text: &str) {
        (self.tell)(Telling::Status(text));
    }

    fn panel(&self, key: &str, text: &str) {
        (self.tell)(Telling::Panel { key, text });
    }

    fn takes_forms(&self) -> bool {
        true
    }
}
