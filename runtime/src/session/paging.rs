//! Fits a result to what a model should see at once, and keeps some of the rest for it to page through.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use helve::model::{Message, Part, Role, ToolCall, ToolResult};
use helve::{Content, Diff, Failure, Output};
use helve_core::Limits;
use helve_core::agent::PAGING_TOOL;
use helve_core::store::Store;

use super::history::result_in;
use super::log::Entry;
use super::stored::StoredLog;
use crate::Error;

/// Why a model can't read on in a result.
#[derive(Debug, thiserror::Error)]
pub(crate) enum PagingError {
    #[error("no result with the id `{0}` was cut")]
    NeverCut(String),
    #[error("the rest of that result is no longer kept, as later ones took its place; call its tool again")]
    Gone,
    #[error("that result has only {0} bytes")]
    PastTheEnd(usize),
    #[error(transparent)]
    Log(#[from] Error),
}

/// A text as a model is given it.
pub(super) struct Fitted {
    pub(super) seen: String,
    /// What it can page through, if it doesn't see all that is kept.
    pub(super) kept: Option<String>,
}

/// Cuts a text that is too long, under the id by which the model can ask for more.
pub(super) fn fit(id: &str, text: &str, limits: &Limits) -> Fitted {
    let first = page(text, 0, limits);
    if first.len() == text.len() {
        return Fitted { seen: text.to_owned(), kept: None };
    }
    let kept = &text[..text.floor_char_boundary(limits.kept_result_bytes).max(first.len())];
    let gone = match text.len() - kept.len() {
        0 => String::new(),
        bytes => format!(
            "\n[The last {bytes} bytes of this result are gone, as they are beyond `limits.kept_result_bytes`. \
             To see them, ask its tool for a smaller or a later part.]"
        ),
    };
    if kept.len() == first.len() {
        return Fitted { seen: format!("{first}{gone}"), kept: None };
    }
    // The note is on the first page and on the last.
    let kept = format!("{kept}{gone}");
    Fitted { seen: format!("{first}{}{gone}", footer(id, first.len(), kept.len())), kept: Some(kept) }
}

pub(super) fn result_entry(call: &ToolCall, output: &Output, limits: &Limits) -> Entry {
    let all = output.to_text();
    let is_page = call.name() == PAGING_TOOL && output.failure() != Some(Failure::BadArguments);
    let Fitted { mut seen, kept } = match all {
        _ if all.trim().is_empty() => Fitted { seen: "(no output)".to_owned(), kept: None },
        _ if is_page => Fitted { seen: all, kept: None },
        _ => fit(call.id(), &all, limits),
    };
    let mut images = Vec::new();
    for piece in output.content() {
        match piece {
            // A provider would refuse it, and with it every later request of the session.
            Content::Image { data, .. } if data.len() > limits.image_bytes => {
                let (size, most) = (data.len(), limits.image_bytes);
                seen += &format!("\n[A picture of {size} bytes is not shown: `limits.image_bytes` is {most}.]");
            }
            Content::Image { mime, data, .. } => images.push(Part::image(mime, BASE64_STANDARD.encode(data))),
            _ => {}
        }
    }
    let parts = std::iter::once(Part::Result(ToolResult::new(call, seen, output.is_error()))).chain(images);
    let details = output.details().filter(|details| details.to_string().len() <= limits.kept_result_bytes).cloned();
    let metadata = output.metadata().to_vec();
    let mut diffs: Vec<Diff> = output.diffs().iter().map(Diff::__trimmed).collect();
    if diffs.iter().map(Diff::__bytes).sum::<usize>() > limits.kept_result_bytes {
        diffs.clear();
    }
    let failure = output.failure().map(|failure| failure.to_string());
    Entry::Result { message: Message::new(Role::Tool, parts), whole: kept, details, metadata, diffs, failure }
}

/// The page of a kept text that starts at an offset, with a footer if more follows.
pub(super) fn page_at(id: &str, kept: &str, offset: usize, limits: &Limits) -> Result<String, PagingError> {
    if offset >= kept.len() {
        return Err(PagingError::PastTheEnd(kept.len()));
    }
    let start = kept.floor_char_boundary(offset);
    let text = page(kept, start, limits);
    let next = start + text.len();
    Ok(if next < kept.len() { format!("{text}{}", footer(id, next, kept.len())) } else { text.to_owned() })
}

/// Fetches from a session's log a kept text that is no longer in memory.
pub(super) async fn fetch(store: &dyn Store, session: &str, id: &str) -> Result<Arc<str>, PagingError> {
    let mut log = StoredLog::open(store, session).await?;
    while let Some(entry) = log.next_entry().await? {
        match entry {
            Entry::Whole { id: own, text } if own == id => return Ok(text.into()),
            Entry::Result { message, whole: Some(text), .. } if result_in(&message).is_some_and(|it| it.id() == id) => {
                return Ok(text.into());
            }
            _ => {}
        }
    }
    Err(PagingError::Gone)
}

/// As much of the text from a character's offset as a model sees at once.
fn page<'a>(text: &'a str, start: usize, limits: &Limits) -> &'a str {
    let rest = &text[start..];
    let fits = &rest[..rest.floor_char_boundary(limits.result_bytes).max(rest.ceil_char_boundary(1))];
    let length = fits.split_inclusive('\n').take(limits.result_lines).map(str::len).sum();
    &rest[..length]
}

fn footer(id: &str, next: usize, length: usize) -> String {
    format!(
        "\n[Truncated at `limits.result_lines` or `limits.result_bytes`: {} more bytes of {length} are kept with the session. \
         To read on, call {PAGING_TOOL} with id \"{id}\" and offset {next}.]",
        length - next
    )
}
