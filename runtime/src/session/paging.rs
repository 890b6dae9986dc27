//! Fits a result to what a model should see at once, and keeps the rest for it to page through.

use base64::prelude::{BASE64_STANDARD, Engine};
use helve::model::{Message, Part, Role, ToolCall, ToolResult};
use helve::{Content, Failure, Output};

use super::core::SessionCore;
use super::log::Entry;
use helve_core::Limits;
use helve_core::agent::PAGING_TOOL;

impl SessionCore {
    pub(super) fn result_entry(&self, call: &ToolCall, output: &Output) -> Entry {
        let all = output.to_text();
        let is_page = call.name() == PAGING_TOOL && output.failure() != Some(Failure::BadArguments);
        let limits = &self.agent().limits;
        let (mut seen, whole) = match page(&all, 0, limits) {
            _ if all.trim().is_empty() => ("(no output)".to_owned(), None),
            (start, Some(next)) if !is_page => (format!("{start}{}", footer(call.id(), next, all.len())), Some(all)),
            _ => (all, None),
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
        let (details, metadata) = (output.details().cloned(), output.metadata().to_vec());
        Entry::Result { message: Message::new(Role::Tool, parts), whole, details, metadata }
    }

    /// The start of a long text that isn't a call's result, with the whole kept for paging.
    pub(super) fn bounded(&self, id: &str, text: &str) -> String {
        let (start, Some(next)) = page(text, 0, &self.agent().limits) else { return text.to_owned() };
        self.record(Entry::Whole { id: id.to_owned(), text: text.to_owned() });
        format!("{start}{}", footer(id, next, text.len()))
    }

    /// More of a result that was cut.
    pub(crate) fn read_result(&self, id: &str, offset: usize) -> Result<String, String> {
        let whole = self.history.lock().wholes.get(id).cloned();
        let whole = whole.ok_or_else(|| format!("no result with the id `{id}` was cut"))?;
        if offset >= whole.len() {
            return Err(format!("that result has only {} bytes", whole.len()));
        }
        let (text, next) = page(&whole, offset, &self.agent().limits);
        Ok(format!("{text}{}", next.map(|next| footer(id, next, whole.len())).unwrap_or_default()))
    }
}

/// As much of the text from an offset as a model sees at once, and where the rest starts.
fn page<'a>(text: &'a str, offset: usize, limits: &Limits) -> (&'a str, Option<usize>) {
    let start = text.floor_char_boundary(offset);
    let rest = &text[start..];
    let fits = &rest[..rest.floor_char_boundary(limits.result_bytes).max(rest.ceil_char_boundary(1))];
    let length = fits.split_inclusive('\n').take(limits.result_lines).map(str::len).sum();
    (&rest[..length], (length < rest.len()).then_some(start + length))
}

fn footer(id: &str, next: usize, length: usize) -> String {
    format!(
        "\n[Truncated at `limits.result_lines` or `limits.result_bytes`: {} more bytes of {length} are kept with the session. \
         To read on, call {PAGING_TOOL} with id \"{id}\" and offset {next}.]",
        length - next
    )
}
