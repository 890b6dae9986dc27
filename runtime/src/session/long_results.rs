//! A session's long results: cutting them for the model, and reading on in them.

use helve::Output;
use helve::model::ToolCall;
use helve_core::Limits;

use super::core::SessionCore;
use super::kept::Kept;
use super::log::Entry;
use super::paging::{self, Fitted, PagingError};
use super::writer::Destination;

/// More than a page's footer has, but for the id in it.
const FOOTER_BYTES: usize = 256;

impl SessionCore {
    pub(super) fn result_entry(&self, call: &ToolCall, output: &Output) -> Entry {
        paging::result_entry(call, output, &self.agent().limits)
    }

    /// The start of a long text that isn't a call's result, with more kept for paging.
    pub(super) fn bounded(&self, id: &str, text: &str) -> String {
        let Fitted { seen, kept } = paging::fit(id, text, &self.agent().limits);
        if let Some(text) = kept {
            self.record(Entry::Whole { id: id.to_owned(), text });
        }
        seen
    }

    /// More of a result that was cut.
    pub(crate) async fn read_result(&self, id: &str, offset: usize) -> Result<String, PagingError> {
        let kept = self.history.lock().kept.get(id);
        let text = match kept {
            Kept::InMemory(text) => text,
            // It may have been cut for a small window, and is then whole in the history.
            Kept::NeverCut => match self.history.lock().result_text(id) {
                Some(text) => text.into(),
                None => return Err(PagingError::NeverCut(id.to_owned())),
            },
            Kept::LetGo if self.log.destination() == Destination::Nowhere => return Err(PagingError::Gone),
            Kept::LetGo => {
                let text = paging::fetch(&*self.agent().store, &self.header.id, id).await?;
                // The next page is likely to be asked for too.
                self.history.lock().kept.keep(id.to_owned(), text.clone());
                text
            }
        };
        let mut limits = Limits::clone(&self.agent().limits);
        if let Some(room) = self.fit.lock().result_bytes {
            limits.result_bytes = limits.result_bytes.min(room.saturating_sub(FOOTER_BYTES + id.len()));
        }
        paging::page_at(id, &text, offset, &limits)
    }
}
