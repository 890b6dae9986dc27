//! A session as the pipeline sees it.

use std::path::Path;
use std::sync::Arc;

use helve::{BoxFuture, Mode};
use helve_core::pipeline::{CallOrder, Consent, Conversation, Item, PendingCall};
use serde_json::Value;

use super::consents::{Yes, spelt};
use super::core::SessionCore;
use super::driver::Phase;
use super::log::Entry;
use super::writer::Destination;
use crate::{Error, ErrorKind, Event, Reason};

impl SessionCore {
    /// The conversation whose grants and approvals a sub-agent shares.
    fn above(&self) -> Option<&Arc<dyn Conversation>> {
        self.delegated.as_ref()?.parent.conversation()
    }

    /// The mode that has been chosen in it, for one of its pending calls to run in.
    pub(crate) fn mode_for(&self, pending: &PendingCall) -> Result<Option<Mode>, Error> {
        if pending.participant != self.header.participant {
            let message = format!("session `{}` now belongs to another participant", self.header.id);
            return Err(ErrorKind::Refused.because(message).with_reason(Reason::Forbidden));
        }
        Ok(self.history.lock().mode)
    }
}

impl Conversation for SessionCore {
    fn handle(self: Arc<Self>) -> helve::Session {
        SessionCore::handle(&self)
    }

    fn mode(&self) -> Mode {
        if let Some(delegated) = &self.delegated {
            return delegated.parent.mode();
        }
        let chosen = self.history.lock().mode;
        chosen.unwrap_or_else(|| self.agent().mode())
    }

    fn is_closed(&self) -> bool {
        self.driver.phase() == Phase::Closed
    }

    fn staging_id(&self) -> &str {
        self.above().map_or(&self.header.id, |above| above.staging_id())
    }

    fn lasting_id(&self) -> Option<&str> {
        match self.above() {
            Some(above) => above.lasting_id(),
            None => (self.log.destination() != Destination::Nowhere).then_some(&self.header.id),
        }
    }

    fn expect_outcome(&self, approval: String) -> BoxFuture<'_, Result<(), Error>> {
        if let Some(above) = self.above() {
            return above.expect_outcome(approval);
        }
        self.record(Entry::Pending(approval));
        if self.log.destination() == Destination::Journal {
            self.watch_outcomes();
        }
        Box::pin(self.flush())
    }

    fn tell_of_approval(&self, event: Event) {
        match self.above() {
            Some(above) => above.tell_of_approval(event),
            None => self.emit(event),
        }
    }

    fn is_granted(&self, tool: &str, item: Option<Item<'_>>) -> bool {
        match self.above() {
            Some(above) => above.is_granted(tool, item),
            None => self.history.lock().consents.cover(tool, item),
        }
    }

    fn note_consent(&self, tool: &str, preview: &str, folder: &Path, items: &[String], lasts: Consent) {
        if let Some(above) = self.above() {
            return above.note_consent(tool, preview, folder, items, lasts);
        }
        let (tool, preview) = (tool.to_owned(), preview.to_owned());
        self.record_soon(Entry::Approved(Yes { tool, preview, lasts, folder: spelt(folder), items: items.to_vec() }));
    }

    fn order(&self) -> &CallOrder {
        &self.order
    }

    fn save_or_hand_over(&self) -> BoxFuture<'_, Vec<Value>> {
        Box::pin(async {
            if self.log.destination() != Destination::Journal {
                return self.take_actions();
            }
            if let Err(error) = self.flush().await {
                tracing::warn!("{error}");
            }
            Vec::new()
        })
    }
}
