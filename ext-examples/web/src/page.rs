//! A page's text, and the parts in which it is given.

use encoding_rs::Encoding;
use url::Url;

const MAX_TITLE_CHARS: usize = 200;

#[derive(Debug, thiserror::Error)]
#[error("`offset` is {offset}, but the page has only {length} characters")]
pub struct PastTheEnd {
    offset: usize,
    length: usize,
}

pub struct Page {
    /// Where it was found, after any redirects.
    url: Url,
    title: String,
    text: String,
    /// The encoding that it claims, if some of its bytes don't fit that.
    misfit: Option<&'static Encoding>,
}

impl Page {
    pub fn new(url: Url, title: &str, text: &str, misfit: Option<&'static Encoding>) -> Self {
        let title = printable(title).split_whitespace().collect::<Vec<_>>().join(" ");
        Self { url, title: title.chars().take(MAX_TITLE_CHARS).collect(), text: printable(text), misfit }
    }

    /// At most `max_chars` characters from `offset` on, beneath lines that say what they are.
    pub fn part(&self, offset: usize, max_chars: usize) -> Result<String, PastTheEnd> {
        let length = self.text.chars().count();
        if offset > 0 && offset >= length {
            return Err(PastTheEnd { offset, length });
        }
        let part = first_part(&self.text[byte_index(&self.text, offset)..], max_chars);
        let end = offset + part.chars().count();

        // All that is ours comes first, so that nothing in the page can pass for it.
        let mut head = vec![format!("URL: {}", self.url)];
        if !self.title.is_empty() {
            head.push(format!("Title: {}", self.title));
        }
        if let Some(encoding) = self.misfit {
            head.push(format!("Note: some bytes are not valid {}, and show as \u{fffd}.", encoding.name()));
        }
        if self.text.trim().is_empty() {
            head.push("Note: the page has no text. Scripts that might add some are not run.".into());
        } else if end < length {
            head.push(format!("Part: characters {offset} to {end} of {length}. To read on, give `offset` {end}."));
        } else if offset > 0 {
            head.push(format!("Part: characters {offset} to {end}, the end of the page."));
        }
        Ok(format!("{}\n\n{part}", head.join("\n")))
    }
}

/// Ends with a whole line, unless that would waste half of the room.
fn first_part(text: &str, max_chars: usize) -> &str {
    let most = &text[..byte_index(text, max_chars)];
    match most.rfind('\n') {
        Some(end) if most.len() < text.len() && end > most.len() / 2 => &most[..=end],
        _ => most,
    }
}

fn byte_index(text: &str, chars: usize) -> usize {
    text.char_indices().nth(chars).map_or(text.len(), |(index, _)| index)
}

/// Control characters could command the terminal in which the text is shown.
fn printable(text: &str) -> String {
    let shown = |character: char| match character {
        '\r' | '\u{c}' => '\n',
        '\n' | '\t' => character,
        _ if character.is_control() => '\u{fffd}',
        _ => character,
    };
    text.replace("\r\n", "\n").chars().map(shown).collect()
}
