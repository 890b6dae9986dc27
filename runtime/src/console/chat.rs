//! The sessions that the console has open, and what is going on in each that its log doesn't have yet.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use helve::Progress;
use helve::model::Request;
use helve_core::event::Events;
use parking_lot::Mutex;
use serde::Serialize;

use super::person::{Answers, Person, Telling};
use crate::{Agent, Error, Event, Session};

/// How long an idle chat that no page looks at keeps its log from other programs.
const UNWATCHED: Duration = Duration::from_secs(300);
const KEPT_NOTES: usize = 20;
/// How much of the end of a running call's output is shown.
const KEPT_OUTPUT: usize = 8000;

#[derive(Clone, Default, Serialize)]
pub(super) struct Live {
    /// Of the reply that is arriving.
    pub(super) text: String,
    thinking: String,
    /// Those that are running, by their ids.
    calls: BTreeMap<String, RunningCall>,
    /// What commands and extensions have said since the last message.
    notes: Vec<Note>,
    status: String,
    panels: BTreeMap<String, String>,
}

#[derive(Clone, Default, Serialize)]
struct RunningCall {
    label: String,
    progress: Option<Progress>,
    output: String,
}

#[derive(Clone, Serialize)]
pub(super) struct Note {
    pub(super) text: String,
    pub(super) is_error: bool,
}

impl Live {
    pub(super) fn note(&mut self, note: Note) {
        if self.notes.len() == KEPT_NOTES {
            self.notes.remove(0);
        }
        self.notes.push(note);
    }

    pub(super) fn clear_notes(&mut self) {
        self.notes.clear();
    }

    fn end_reply(&mut self) {
        self.text.clear();
        self.thinking.clear();
    }

    fn follow(&mut self, event: Event) {
        match event {
            Event::Text { text, .. } => self.text += &text,
            Event::Thinking { text, .. } => self.thinking += &text,
            Event::TurnStart { .. } | Event::TurnEnd { .. } | Event::RunEnd { .. } => self.end_reply(),
            Event::Retry { reason, .. } => {
                self.end_reply();
                self.note(Note { text: format!("Trying again: {reason}"), is_error: false });
            }
            Event::CallStart { id, label, .. } => {
                self.end_reply();
                self.calls.insert(id, RunningCall { label, ..RunningCall::default() });
            }
            Event::CallEnd { id, .. } => drop(self.calls.remove(&id)),
            Event::Progress { id, progress, .. } => self.with_call(&id, |call| call.progress = Some(progress)),
            Event::Partial { id, text, .. } => self.with_call(&id, |call| call.add_output(&text)),
            Event::SubAgent { call: Some(id), event, .. } => {
                if let Event::CallStart { label, .. } = *event {
                    self.with_call(&id, |call| call.add_output(&label));
                }
            }
            Event::Notice { text, .. } => self.note(Note { text, is_error: false }),
            _ => {}
        }
    }

    fn with_call(&mut self, id: &str, change: impl FnOnce(&mut RunningCall)) {
        if let Some(call) = self.calls.get_mut(id) {
            change(call);
        }
    }

    fn hear(&mut self, telling: Telling<'_>) {
        match telling {
            Telling::Note(text) => self.note(Note { text: text.to_owned(), is_error: false }),
            Telling::Status(text) => self.status = text.to_owned(),
            Telling::Panel { key, text: "" } => drop(self.panels.remove(key)),
            Telling::Panel { key, text } => drop(self.panels.insert(key.to_owned(), text.to_owned())),
            Telling::Question(_) => {}
        }
    }
}

impl RunningCall {
    fn add_output(&mut self, text: &str) {
        self.output += text.strip_suffix('\n').unwrap_or(text);
        self.output.push('\n');
        self.output.drain(..self.output.floor_char_boundary(self.output.len().saturating_sub(KEPT_OUTPUT)));
    }
}

pub(super) struct Chat {
    pub(super) session: Session,
    pub(super) person: Arc<Person>,
    pub(super) live: Arc<Mutex<Live>>,
    /// The messages and commands that haven't come to their end.
    under_way: AtomicUsize,
    last_seen: Mutex<Instant>,
}

impl Chat {
    pub(super) fn is_running(&self) -> bool {
        self.under_way.load(Ordering::Acquire) > 0 || self.session.core().is_running()
    }

    /// Does work on a task of its own, and shows the note that it ends with.
    pub(super) fn start(self: Arc<Self>, work: impl Future<Output = Option<Note>> + Send + 'static) {
        self.under_way.fetch_add(1, Ordering::AcqRel);
        tokio::spawn(async move {
            if let Some(mut note) = work.await {
                self.session.core().agent().linked.redactor.string(&mut note.text);
                self.live.lock().note(note);
            }
            self.under_way.fetch_sub(1, Ordering::AcqRel);
        });
    }
}

#[derive(Default)]
pub(super) struct Chats {
    open: Mutex<HashMap<String, Arc<Chat>>>,
    /// Held while one opens or closes, so that two tabs never get two.
    changing: tokio::sync::Mutex<()>,
}

impl Chats {
    pub(super) fn get(&self, id: &str) -> Option<Arc<Chat>> {
        let chat = self.open.lock().get(id).filter(|chat| !chat.session.core().is_closing()).cloned()?;
        *chat.last_seen.lock() = Instant::now();
        Some(chat)
    }

    pub(super) fn request(&self, id: &str, replies: usize) -> Option<Request> {
        self.get(id)?.session.core().request_after(replies)
    }

    pub(super) fn people(&self) -> Vec<Arc<Person>> {
        self.open.lock().values().map(|chat| chat.person.clone()).collect()
    }

    /// Resumes or starts the session of this id, unless the console has it already.
    pub(super) async fn open(&self, agent: &Agent, id: &str) -> Result<Arc<Chat>, Error> {
        if let Some(chat) = self.get(id) {
            return Ok(chat);
        }
        let _changing = self.changing.lock().await;
        if let Some(chat) = self.get(id) {
            return Ok(chat);
        }
        let live: Arc<Mutex<Live>> = Arc::default();
        let told = live.clone();
        let person = Arc::new(Person::new(agent.clone(), Answers::OfSession, move |telling| told.lock().hear(telling)));
        let session = agent.session().id(id).approver(person.clone()).ui(person.clone()).open().await?;
        session.core().keep_requests();
        tokio::spawn(follow(session.events(), live.clone()));
        let chat = Arc::new(Chat { session, person, live, under_way: 0.into(), last_seen: Instant::now().into() });
        self.open.lock().insert(id.to_owned(), chat.clone());
        Ok(chat)
    }

    pub(super) async fn close_unwatched(&self) {
        self.close(|chat| chat.last_seen.lock().elapsed() > UNWATCHED && !chat.is_running()).await;
    }

    pub(super) async fn close_all(&self) {
        self.close(|_| true).await;
    }

    async fn close(&self, is_due: impl Fn(&Chat) -> bool) {
        let _changing = self.changing.lock().await;
        let due: Vec<_> = self.open.lock().extract_if(|_, chat| is_due(chat)).collect();
        for (_, chat) in due {
            chat.session.close().await;
        }
    }
}

async fn follow(mut events: Events, live: Arc<Mutex<Live>>) {
    while let Some(event) = events.next().await {
        live.lock().follow(event);
    }
}
