//! Messages that can't be read as they are. rmcp passes over them, which would leave their request waiting.

use std::borrow::Cow;
use std::fmt::Display;

use rmcp::ErrorData;
use rmcp::model::{RequestId, ServerJsonRpcMessage};

/// The `data` of an error that stands in for an answer.
const STAND_IN: &str = "helve: unreadable answer";
/// The length of `\ud83d`.
const ESCAPE: usize = 6;

/// A message in a form that can be read: as it is, mended, or as an error in place of an answer.
/// Nothing, if it is neither readable nor an answer.
pub(super) fn readable(text: &str) -> Option<Cow<'_, str>> {
    let mended = without_half_pairs(text.trim_start_matches('\u{feff}'));
    let Err(reason) = serde_json::from_str::<ServerJsonRpcMessage>(&mended) else { return Some(mended) };
    let envelope = Envelope::of(&mended);
    if !envelope.is_answer() {
        return None;
    }
    let error = if reason.is_data() { stand_in("it isn't JSON-RPC") } else { stand_in(reason) };
    serde_json::to_string(&ServerJsonRpcMessage::error(error, envelope.id)).ok().map(Cow::Owned)
}

/// The error that a request gets in place of its answer.
pub(super) fn stand_in(reason: impl Display) -> ErrorData {
    ErrorData::parse_error(reason.to_string(), Some(STAND_IN.into()))
}

pub(super) fn is_stand_in(error: &ErrorData) -> bool {
    error.data.as_ref().is_some_and(|data| data == STAND_IN)
}

/// JavaScript writes half a surrogate pair when a string was cut within a character. Each becomes U+FFFD.
fn without_half_pairs(text: &str) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let unit_at = |at: usize| u16::from_str_radix(text.get(at..at + ESCAPE)?.strip_prefix("\\u")?, 16).ok();
    let mut mended = Cow::Borrowed(text);
    let mut at = 0;
    while let Some(offset) = bytes.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += offset;
        match unit_at(at) {
            Some(0xD800..=0xDBFF) if matches!(unit_at(at + ESCAPE), Some(0xDC00..=0xDFFF)) => at += 2 * ESCAPE,
            Some(0xD800..=0xDFFF) => {
                mended.to_mut().replace_range(at..at + ESCAPE, "\\ufffd");
                at += ESCAPE;
            }
            _ => at += 2,
        }
    }
    mended
}

/// The outermost object of a message, as far as quotes and brackets alone can tell.
#[derive(Default)]
struct Envelope<'a> {
    keys: Vec<&'a str>,
    id: Option<RequestId>,
}

impl<'a> Envelope<'a> {
    fn of(text: &'a str) -> Self {
        let mut envelope = Self::default();
        if !text.trim_start().starts_with('{') {
            return envelope;
        }
        let mut depth = 0_isize;
        let mut last_string = "";
        let mut characters = text.char_indices();
        while let Some((at, character)) = characters.next() {
            match character {
                '{' | '[' => depth += 1,
                '}' | ']' => depth -= 1,
                '"' => last_string = &text[at + 1..closing_quote(&mut characters).unwrap_or(text.len())],
                ':' if depth == 1 => envelope.add(last_string, &text[at + 1..]),
                _ => {}
            }
        }
        envelope
    }

    fn add(&mut self, key: &'a str, rest: &str) {
        self.keys.push(key);
        if key == "id" {
            self.id = rest.split_once([',', '}']).and_then(|(id, _)| serde_json::from_str(id).ok());
        }
    }

    /// A server's log may be JSON too, and have an `id` or an `error` among other keys.
    fn is_answer(&self) -> bool {
        let has = |key: &str| self.keys.contains(&key);
        let has_no_others = self.keys.iter().all(|key| ["id", "result", "error"].contains(key));
        if has("jsonrpc") {
            !has("method") && (has("id") || has("result") || has("error"))
        } else {
            has("result") && has_no_others
        }
    }
}

fn closing_quote(characters: &mut std::str::CharIndices<'_>) -> Option<usize> {
    loop {
        match characters.next()? {
            (at, '"') => return Some(at),
            (_, '\\') => characters.next()?,
            _ => continue,
        };
    }
}
