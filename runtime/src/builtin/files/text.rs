//! A file's text, changed without changing its encoding or line ends.

use std::io::Read;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use helve::{Error, ReadPath, Result};

use helve_core::disk::encoding_of;
use helve_core::redact::MARKER;

const LARGEST_MIB: usize = 32;

pub(super) fn load(path: &ReadPath) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    path.open()?.take((LARGEST_MIB << 20) as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > LARGEST_MIB << 20 {
        let name = path.as_given().display();
        return Err(Error::msg(format!("`{name}` is larger than {LARGEST_MIB} MiB; search it with `grep`")));
    }
    Ok(bytes)
}

pub(super) fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] if bytes.contains(&0) => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

/// Which occurrences of a passage an edit replaces.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Occurrences {
    TheOnlyOne,
    All,
}

pub(super) struct Text {
    encoding: &'static Encoding,
    mark: Vec<u8>,
    is_damaged: bool,
    content: String,
}

impl Text {
    pub(super) fn decode(bytes: &[u8], path: &ReadPath) -> Result<Self> {
        let (encoding, mark) = encoding_of(bytes);
        let (content, is_damaged) = encoding.decode_without_bom_handling(&bytes[mark..]);
        if content.contains('\0') {
            return Err(Error::msg(format!("`{}` is not text ({} bytes)", path.as_given().display(), bytes.len())));
        }
        Ok(Self { encoding, mark: bytes[..mark].into(), is_damaged, content: content.into() })
    }

    pub(super) fn encode(&self) -> Result<Vec<u8>> {
        let name = self.encoding.name();
        if self.is_damaged {
            return Err(Error::msg(format!("the file is not valid {name}, and an edit would lose some of its bytes")));
        }
        let body = match self.encoding {
            it if it == UTF_16LE => self.content.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            it if it == UTF_16BE => self.content.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            other => match other.encode(&self.content) {
                (bytes, _, false) => bytes.into_owned(),
                _ => return Err(Error::msg(format!("the file is {name}, which can't hold all of `new_text`"))),
            },
        };
        Ok([self.mark.clone(), body].concat())
    }

    /// Lines from the `first`, counting from 1, and a note if more follow.
    pub(super) fn lines(&self, first: usize, limit: Option<usize>) -> Result<String> {
        let lines = || self.content.split_inclusive('\n');
        let total = lines().count();
        if first > total.max(1) {
            return Err(Error::msg(format!("`offset` is past the end: the last line is {total}")));
        }
        let (before, limit) = (first.saturating_sub(1), limit.unwrap_or(total));
        let (shown, last): (String, _) = (lines().skip(before).take(limit).collect(), before.saturating_add(limit));
        if last >= total {
            return Ok(shown);
        }
        Ok(format!("{shown}\n[Lines {first} to {last} of {total}. Go on with `offset` {}.]", last + 1))
    }

    /// Returns how many passages were replaced.
    pub(super) fn replace(&mut self, old: &str, new: &str, occurrences: Occurrences) -> Result<usize> {
        // The gate looks for the marker as bytes, which UTF-16 spells differently.
        if new.contains(MARKER) {
            return Err(Error::msg(format!("refused: `new_text` holds `{MARKER}`, which stands for a secret")));
        }
        // Models write `\n` whatever the file has.
        let (pairs, feeds) = (self.content.matches("\r\n").count(), self.content.matches('\n').count());
        let line_end = match (pairs, feeds) {
            (_, 0) if self.content.contains('\r') => Some("\r"),
            (1.., _) if pairs == feeds || !self.content.contains(old) => Some("\r\n"),
            _ => None,
        };
        let spelt = |text: &str| line_end.map_or(text.into(), |end| text.replace("\r\n", "\n").replace('\n', end));
        let (old, new) = (spelt(old), spelt(new));
        let count = self.content.matches(&old).count();
        if count == 0 {
            return Err(Error::msg("`old_text` is not in the file; it must match exactly, spaces included"));
        }
        if occurrences == Occurrences::TheOnlyOne && self.content.find(&old) != self.content.rfind(&old) {
            let times = count.max(2);
            return Err(Error::msg(format!(
                "`old_text` occurs {times} times; add text around it, or set `replace_all`"
            )));
        }
        if self.content.len() - count * old.len() + count.saturating_mul(new.len()) > LARGEST_MIB << 20 {
            return Err(Error::msg(format!("the file would be larger than {LARGEST_MIB} MiB")));
        }
        self.content = self.content.replace(&old, &new);
        Ok(count)
    }
}
