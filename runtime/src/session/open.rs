//! Starting, resuming and forking sessions.

use std::any::TypeId;
use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use helve::__private::Shared;
use helve::events::{BeforeFork, SessionStart};
use helve::{Failure, Output};
use parking_lot::Mutex;

use super::delegate::Delegated;
use super::log::{self, Entry, Header, Tail};
use super::{SessionCore, State};
use crate::{Error, ErrorKind};
use helve_core::pipeline::Caller;
use helve_core::store::Journal;
use helve_core::{ids, text};

/// How to open a session.
pub(crate) struct Opening {
    pub(crate) id: Option<String>,
    /// Who must own it. `None` takes whoever does, and the agent's owner for a new one.
    pub(crate) participant: Option<String>,
    pub(crate) caller: Caller,
    pub(crate) data: HashMap<TypeId, Shared>,
    pub(crate) is_saved: bool,
}

fn storage(id: &str, error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::WouldBlock => {
            ErrorKind::Refused.because(format!("session `{id}` is open elsewhere, and only one may write it"))
        }
        _ => ErrorKind::Storage.because(format!("session `{id}` couldn't be opened: {error}")),
    }
}

impl Opening {
    pub(crate) fn new(caller: Caller) -> Self {
        Self { id: None, participant: None, caller, data: HashMap::new(), is_saved: true }
    }

    pub(crate) async fn open(self) -> Result<Arc<SessionCore>, Error> {
        self.open_from(None, Vec::new()).await
    }

    async fn open_from(self, forked_from: Option<String>, inherited: Vec<Entry>) -> Result<Arc<SessionCore>, Error> {
        let id = self.id.clone().unwrap_or_else(|| ids::random_id(6));
        if !ids::is_safe_id(&id) {
            let rule = "use up to 128 letters, digits, `-`, `_` and `.`, and don't start with `.`";
            return Err(ErrorKind::Usage.because(format!("`{}` can't be a session's id: {rule}", text::printable(&id))));
        }
        let mut header = Header::new(&id, self.participant.as_deref().unwrap_or(&self.caller.participant));
        header.forked_from = forked_from;
        let mut state = State::default();
        let journal = if self.is_saved { Some(self.resume(&mut header, &mut state).await?) } else { None };
        let session = self.assemble(header, state, journal, None);
        session.close_open_calls(&Output::error("interrupted, effects unknown").with_failure(Failure::Cancelled));
        // What the host or the command line says now wins over what was chosen in the session before.
        let (options, chosen) = (&session.agent().options, session.choices());
        options
            .mode
            .filter(|mode| chosen.0.is_some_and(|it| it != *mode))
            .into_iter()
            .for_each(|it| session.record(Entry::Mode(it)));
        let model = options.model.clone().filter(|model| chosen.1.as_ref().is_some_and(|it| it != model));
        model.into_iter().for_each(|it| session.record(Entry::Model(it)));
        inherited.into_iter().for_each(|entry| session.record(entry));
        session.flush().await?;
        session.observe(SessionStart::__new);
        session.observed().await;
        session.poll_outcomes();
        Ok(session)
    }

    async fn resume(&self, header: &mut Header, state: &mut State) -> Result<Box<dyn Journal>, Error> {
        let id = header.id.clone();
        let (mut journal, bytes) = self.caller.agent.store.open_log(&id).await.map_err(|error| storage(&id, &error))?;
        let read = log::read(&id, &bytes, |entry| state.history.apply(entry));
        let (found, tail) = read.map_err(|why| ErrorKind::Storage.because(why))?;
        if found.as_ref().zip(self.participant.as_ref()).is_some_and(|(found, wanted)| found.participant != *wanted) {
            return Err(ErrorKind::Refused.because(format!("session `{id}` belongs to another participant")));
        }
        match tail {
            Tail::Whole => {}
            Tail::Unended => state.unwritten.push(b'\n'),
            Tail::Torn(from) => {
                journal.set_aside(from).await.map_err(|error| storage(&id, &error))?;
                tracing::warn!("session `{id}` ended in a line that was cut short, which has been set aside");
            }
        }
        match found {
            // The store's name for it counts, so that a copied log is a session of its own.
            Some(found) => {
                (header.participant, header.created, header.forked_from) =
                    (found.participant, found.created, found.forked_from)
            }
            None => log::write_line(&mut state.unwritten, header),
        }
        Ok(journal)
    }

    pub(super) fn assemble(
        self,
        header: Header,
        state: State,
        journal: Option<Box<dyn Journal>>,
        delegated: Option<Delegated>,
    ) -> Arc<SessionCore> {
        Arc::new_cyclic(|this| SessionCore {
            this: this.clone(),
            caller: Caller { participant: header.participant.as_str().into(), conversation: None, ..self.caller },
            header,
            data: self.data,
            delegated,
            is_saved: journal.is_some(),
            state: Mutex::new(state),
            journal: tokio::sync::Mutex::new(journal),
            events: Default::default(),
            running: Default::default(),
            turns: Default::default(),
            asking: Default::default(),
            closed: Default::default(),
            is_polling: Default::default(),
            runtime: tokio::runtime::Handle::current(),
        })
    }
}

impl SessionCore {
    fn choices(&self) -> (Option<helve::Mode>, Option<String>) {
        let history = &self.state.lock().history;
        (history.mode, history.model.clone())
    }

    /// A new session with this one's history. Pending approvals and session grants stay behind.
    pub(crate) async fn fork(self: &Arc<Self>) -> Result<Arc<Self>, Error> {
        if !self.is_saved {
            return Err(ErrorKind::Usage.because("a session that isn't saved can't be forked"));
        }
        let _running = self.running.lock().await;
        let (id, agent) = (&self.header.id, self.agent());
        let messages = self.state.lock().history.for_model("", true);
        let event = agent.view().hooks.pass(BeforeFork::__new(self.handle(), messages)).await;
        if event.is_cancelled() {
            return Err(ErrorKind::Refused.because("an extension cancelled the fork"));
        }
        self.flush().await?;
        let bytes = agent.store.read_log(id).await.map_err(|error| storage(id, &error))?.unwrap_or_default();
        let mut inherited = Vec::new();
        let copied = log::read(id, &bytes, |entry| {
            if !matches!(entry, Entry::Pending(_) | Entry::Grant(_)) {
                inherited.push(entry);
            }
        });
        copied.map_err(|why| ErrorKind::Storage.because(why))?;
        if let Some(summary) = event.summary() {
            let covers = self.state.lock().history.messages.len();
            inherited.push(Entry::Summary { text: agent.linked.redactor.text(summary).into_owned(), covers });
        }
        Opening { data: self.data.clone(), ..Opening::new(self.caller.clone()) }
            .open_from(Some(id.clone()), inherited)
            .await
    }
}
