//! Starting and resuming sessions.

use std::io;
use std::sync::Arc;

use helve::events::SessionStart;
use helve::{Failure, Identity, Mode, Output};
use helve_core::pipeline::Caller;
use helve_core::{ids, text};

use super::consents::spelt;
use super::core::SessionCore;
use super::history::{History, INTERRUPTED};
use super::identify::Identify;
use super::log::{self, Entry, Header, Parser, Tail};
use super::stored::StoredLog;
use super::writer::{Destination, LogWriter};
use crate::{Error, ErrorKind, Reason};

/// How to open a session.
#[derive(Clone)]
pub(crate) struct Opening {
    pub(crate) id: Option<String>,
    pub(crate) whose: Whose,
    /// Has its approver and user interface.
    pub(crate) caller: Caller,
    /// Has the data that the host attached to the session itself.
    pub(crate) data: Identity,
    pub(crate) is_saved: bool,
}

/// Who a session is opened for.
#[derive(Clone)]
pub(crate) enum Whose {
    /// Whoever it belongs to. A new one is the owner's.
    Anyone,
    /// The same, and Helve is opening it by itself, so the host is asked who that is.
    Reopened(Identify),
    Named(String),
    Identified(Identity),
}

impl Whose {
    fn participant(&self) -> Option<&str> {
        match self {
            Self::Anyone | Self::Reopened(_) => None,
            Self::Named(participant) => Some(participant),
            Self::Identified(identity) => Some(identity.participant()),
        }
    }
}

pub(super) fn anothers(id: &str) -> Error {
    ErrorKind::Refused.because(format!("session `{id}` belongs to another participant")).with_reason(Reason::Forbidden)
}

pub(super) fn storage(id: &str, error: io::Error) -> Error {
    if error.kind() == io::ErrorKind::WouldBlock {
        let message = format!("session `{id}` is open elsewhere, and only one may write it");
        return ErrorKind::Refused.because(message).with_reason(Reason::Busy).with_source(error);
    }
    ErrorKind::Storage.because(format!("session `{id}` couldn't be opened: {error}")).with_source(error)
}

impl Opening {
    pub(crate) fn new(caller: Caller) -> Self {
        Self { id: None, whose: Whose::Anyone, caller, data: Identity::new(""), is_saved: true }
    }

    pub(crate) async fn open(self) -> Result<Arc<SessionCore>, Error> {
        self.open_from(None, Vec::new()).await
    }

    /// Fails if it is opened for another participant than the session's.
    pub(crate) fn require_own(&self, id: &str, participant: &str) -> Result<(), Error> {
        if self.whose.participant().is_some_and(|wanted| wanted != participant) { Err(anothers(id)) } else { Ok(()) }
    }

    pub(super) async fn open_from(
        self,
        forked_from: Option<String>,
        inherited: Vec<Entry>,
    ) -> Result<Arc<SessionCore>, Error> {
        let id = self.id.clone().unwrap_or_else(|| ids::random_id(6));
        if !ids::is_safe_id(&id) {
            let rule = "use up to 128 letters, digits, `-`, `_` and `.`, and don't start with `.`";
            return Err(ErrorKind::Usage.because(format!("`{}` can't be a session's id: {rule}", text::printable(&id))));
        }
        let mut header = Header::new(&id, self.whose.participant().unwrap_or(self.caller.participant()));
        header.forked_from = forked_from;
        header.folder = Some(spelt(&self.caller.agent().options.working_dir));
        let mut history = History::default();
        let log = if self.is_saved {
            self.resume(&mut header, &mut history).await?
        } else {
            LogWriter::without_journal(&id, Destination::Nowhere)
        };
        let caller = match self.whose {
            Whose::Anyone | Whose::Named(_) => self.caller.named(&header.participant),
            Whose::Reopened(identify) => identify.caller(self.caller, &header.participant).await?,
            Whose::Identified(identity) => self.caller.identified(identity),
        };
        let session = SessionCore::new(header, Arc::new(caller.with_data_of(&self.data)), history, log, None);
        if let Some(lost) = session.log.lost() {
            session.close_when(lost);
        }
        session.close_open_calls(&Output::error(INTERRUPTED).with_failure(Failure::Cancelled));
        session.catch_up().await;
        session.adopt_options();
        for entry in inherited {
            session.record(entry);
        }
        session.flush().await?;
        if let Err(refusal) = session.start().await {
            session.close().await;
            return Err(refusal);
        }
        session.watch_outcomes();
        Ok(session)
    }

    async fn resume(&self, header: &mut Header, history: &mut History) -> Result<LogWriter, Error> {
        let id = header.id.clone();
        let (mut journal, bytes) =
            self.caller.agent().store.open_log(&id).await.map_err(|error| storage(&id, error))?;
        let Parser { header: found, tail, .. } = log::read(&id, &bytes, |entry| history.apply(entry))?;
        if let Some(Err(refusal)) = found.as_ref().map(|found| self.require_own(&id, &found.participant)) {
            let _ = journal.release().await;
            return Err(refusal);
        }
        let mut saved_bytes = bytes.len() as u64;
        let mut unwritten = Vec::new();
        match tail {
            Tail::Whole => {}
            Tail::Unended => unwritten.push(b'\n'),
            Tail::Torn(from) => {
                journal.set_aside(from).await.map_err(|error| storage(&id, error))?;
                saved_bytes = from;
                tracing::warn!("session `{id}` ended in a line that was cut short, which has been set aside");
            }
        }
        match found {
            Some(found) => {
                *header = found;
                // The store's name for it counts, so that a copied log is a session of its own.
                header.id.clone_from(&id);
            }
            None => log::write_line(&mut unwritten, header),
        }
        Ok(LogWriter::to_journal(&id, journal, saved_bytes, unwritten))
    }
}

impl SessionCore {
    /// A session for an approved call to run in, without taking its log, which another process may have.
    pub(crate) async fn detached(host: Caller, identify: &Identify, id: &str) -> Result<Arc<Self>, Error> {
        let mut log = StoredLog::open(&*host.agent().store, id).await?;
        let history = log.history().await?;
        let mut header = log.header;
        header.id = id.to_owned();
        let caller = Arc::new(identify.caller(host, &header.participant).await?);
        let session = Self::new(header, caller, history, LogWriter::without_journal(id, Destination::Elsewhere), None);
        // The call sees what earlier approved calls did. That already travels with their outcomes.
        session.catch_up().await;
        session.take_actions();
        Ok(session)
    }

    /// Tells the hooks that it has started. Fails if a guard does.
    pub(super) async fn start(&self) -> Result<(), Error> {
        self.observe(SessionStart::__new);
        self.observed().await
    }

    /// What the host or the command line says now wins over what was chosen in the session before.
    fn adopt_options(&self) {
        let options = &self.agent().options;
        let (chosen_mode, chosen_model) = {
            let history = self.history.lock();
            (history.mode, history.model.clone())
        };
        // A mode that holds the agent back is kept for the next time. One that lets it go has to be asked for again.
        if let Some(mode) = options.mode
            && chosen_mode.map_or(matches!(mode, Mode::Plan | Mode::Interactive), |chosen| chosen != mode)
        {
            self.record(Entry::Mode(mode));
        }
        if let Some(model) = &options.model
            && chosen_model.is_some_and(|chosen| chosen != *model)
        {
            self.record(Entry::Model(model.clone()));
        }
    }
}
