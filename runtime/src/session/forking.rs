//! A new session with another's history. Pending approvals and session grants stay behind.

use std::sync::Arc;

use helve::events::BeforeFork;
use helve_core::event::make;
use helve_core::ids;
use helve_core::pipeline::Caller;

use super::core::SessionCore;
use super::driver::Phase;
use super::history::History;
use super::log::{self, Entry};
use super::open::{Opening, Whose, storage};
use super::showing::Showing;
use super::writer::Destination;
use crate::{Error, ErrorKind, Reason};

impl SessionCore {
    /// With all messages, or with those before the one at this place.
    pub(crate) async fn fork(self: &Arc<Self>, before: Option<usize>) -> Result<Arc<Self>, Error> {
        self.require_saved()?;
        let this = self.clone();
        let inherited = self.driver.submit(Phase::Forking, async move { this.inheritance(before).await }).await;
        self.open_fork(None, inherited.map_err(|error| self.redacted(error))?).await
    }

    /// Queues a fork that nobody waits for, and gives its id.
    pub(super) fn queue_fork(self: Arc<Self>) -> Result<String, Error> {
        self.require_saved()?;
        self.require_open()?;
        let id = ids::random_id(6);
        let (this, forks_id) = (self.clone(), id.clone());
        drop(self.driver.submit(Phase::Forking, async move {
            let forked = async {
                this.open_fork(Some(forks_id.clone()), this.inheritance(None).await?).await?.try_close().await
            };
            this.emit(make::notice(match forked.await {
                Ok(()) => format!("This session was copied as {forks_id}."),
                Err(error) => format!("This session couldn't be copied: {error}"),
            }));
            Ok(())
        }));
        Ok(id)
    }

    fn require_saved(&self) -> Result<(), Error> {
        match self.log.destination() {
            Destination::Journal | Destination::Released => Ok(()),
            Destination::Nowhere => Err(ErrorKind::Usage.because("a session that isn't saved can't be forked")),
            Destination::Elsewhere => {
                Err(ErrorKind::Refused.because("the session isn't open in this process").with_reason(Reason::Busy))
            }
        }
    }

    async fn open_fork(&self, id: Option<String>, inherited: Vec<Entry>) -> Result<Arc<Self>, Error> {
        let whose = Whose::Identified(self.caller.identity().clone());
        let opening = Opening { id, whose, ..Opening::new(Caller::clone(&self.caller)) };
        opening.open_from(Some(self.header.id.clone()), inherited).await
    }

    async fn inheritance(self: &Arc<Self>, before: Option<usize>) -> Result<Vec<Entry>, Error> {
        let messages = match before {
            Some(place) => History::of(&self.inherited_entries(Some(place)).await?).for_model(&Showing::to_nobody()),
            None => self.history.lock().for_model(&Showing::to_nobody()),
        };
        let event = self.agent().view().hooks.pass(BeforeFork::__new(self.handle(), messages)).await?;
        if event.is_cancelled() {
            return Err(ErrorKind::Refused.because("an extension cancelled the fork"));
        }
        // Read only now, as the hooks may have added to the log.
        let mut inherited = self.inherited_entries(before).await?;
        if let Some(summary) = event.summary() {
            let history = History::of(&inherited);
            inherited.push(history.summary_entry(summary.to_owned(), history.messages.len(), None));
        }
        // Going back in the conversation must not let the agent do more than it may now.
        inherited.extend(before.and(self.history.lock().mode).map(Entry::Mode));
        Ok(inherited)
    }

    async fn inherited_entries(&self, before: Option<usize>) -> Result<Vec<Entry>, Error> {
        let id = &self.header.id;
        self.flush().await?;
        let bytes = self.agent().store.read_log(id).await.map_err(|error| storage(id, error))?.unwrap_or_default();
        let mut entries = Vec::new();
        log::read(id, &bytes, |entry| {
            if !matches!(entry, Entry::Pending(_) | Entry::Grant(_) | Entry::Approved(_)) {
                entries.push(entry);
            }
        })?;
        if let Some(place) = before {
            let missing = || {
                let message = format!("session `{id}` has no message of the person's at place {place}");
                ErrorKind::Usage.because(message).with_reason(Reason::NotFound)
            };
            entries.truncate(entry_of_message(&entries, place).ok_or_else(missing)?);
        }
        Ok(entries)
    }
}

/// Which entry is the message to the model at this place in the history.
fn entry_of_message(entries: &[Entry], place: usize) -> Option<usize> {
    let mut history = History::default();
    entries.iter().position(|entry| {
        history.apply(entry.clone());
        matches!(entry, Entry::Said { .. }) && history.last_place() == Some(place)
    })
}
