//! A file's text, shown and changed without changing how it is saved.

use std::borrow::Cow;
use std::io::{Cursor, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use helve::ReadPath;

use super::charset::Charset;
use super::error::{LARGEST_BYTES, TextError};
use super::lines::{Line, Lines, number_after, push_with_ends, usual_end};
use super::passages::{self, Occurrences};

/// What is shown in the place of a NUL, which many programs would take for the end of the text.
pub(super) const SHOWN_NUL: &str = "␀";

pub(super) fn load(path: &ReadPath) -> Result<Vec<u8>, TextError> {
    let bytes = load_start(path)?;
    if bytes.len() > LARGEST_BYTES {
        return Err(TextError::TooLarge(path.as_given().into()));
    }
    Ok(bytes)
}

/// All of a file, or just enough to tell that it is too large.
pub(super) fn load_start(path: &ReadPath) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    path.open()?.take(LARGEST_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A file's text in whichever encoding it has. `None` for a binary file.
#[cfg(any(feature = "cli", feature = "console"))]
pub(crate) fn decoded_text(bytes: &[u8]) -> Option<String> {
    Text::decode(bytes, Path::new(""), None).ok().map(Text::into_content)
}

pub(crate) fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] if bytes.contains(&0) => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

pub(super) struct Text<'a> {
    bytes: &'a [u8],
    charset: Charset,
    content: Cow<'a, str>,
    is_damaged: bool,
}

/// What a file is about to hold.
pub(super) struct Encoded {
    pub(super) bytes: Vec<u8>,
    pub(super) charset: Charset,
    /// What the caller should know of its encoding.
    pub(super) remark: Option<String>,
}

impl Encoded {
    pub(super) fn plain(content: &str) -> Self {
        Self { bytes: content.into(), charset: Charset::PLAIN, remark: None }
    }

    fn new(charset: Charset, content: &str) -> Result<Self, TextError> {
        let remark = charset.unusual_name().map(|name| format!("kept as {name}"));
        Ok(Self { bytes: charset.encode(content)?, charset, remark })
    }
}

impl<'a> Text<'a> {
    pub(super) fn decode(bytes: &'a [u8], path: &Path, given: Option<&'static Encoding>) -> Result<Self, TextError> {
        let binary = || TextError::Binary { path: path.into(), bytes: bytes.len() };
        Ok(Self::decode_as(bytes, Charset::of(Cursor::new(bytes), given)?.ok_or_else(binary)?))
    }

    /// For the very bytes that were found to have this charset.
    pub(super) fn decode_as(bytes: &'a [u8], charset: Charset) -> Self {
        let (content, is_damaged) = charset.encoding.decode_without_bom_handling(&bytes[charset.mark..]);
        Self { bytes, charset, content, is_damaged }
    }

    pub(super) fn into_content(self) -> String {
        self.content.into_owned()
    }

    pub(super) fn charset(&self) -> Charset {
        self.charset
    }

    /// Lines from the `first`, counting from 1, and then notes on what follows and on how the file is saved.
    pub(super) fn lines(&self, first: usize, limit: Option<usize>) -> Result<String, TextError> {
        let total = Lines(&self.content).count();
        if first > total.max(1) {
            return Err(TextError::PastTheEnd(total));
        }
        let (before, limit) = (first.saturating_sub(1), limit.unwrap_or(total));
        let mut lines = Lines(&self.content).map(Line::len);
        let start: usize = lines.by_ref().take(before).sum();
        let part = &self.content[start..start + lines.take(limit).sum::<usize>()];

        let last = before.saturating_add(limit);
        let more =
            (last < total).then(|| format!("Lines {first} to {last} of {total}. Go on with `offset` {}.", last + 1));
        let nul = part.contains('\0').then(|| format!("{SHOWN_NUL} stands for a NUL character."));
        let mut shown = part.replace('\0', SHOWN_NUL);
        for note in [more, self.encoding_note(), self.damage_note(), nul].into_iter().flatten() {
            shown += &format!("\n[{note}]");
        }
        Ok(shown)
    }

    fn encoding_note(&self) -> Option<String> {
        let name = self.charset.unusual_name()?;
        if !self.charset.is_guessed {
            return Some(format!("The file is {name}."));
        }
        let line = number_after(self.bytes.utf8_chunks().next()?.valid());
        Some(format!("Read as {name}, a guess, since line {line} is not UTF-8. If it looks wrong, give `encoding`."))
    }

    fn damage_note(&self) -> Option<String> {
        let (line, name) = (self.damaged_line()?, self.charset.encoding.name());
        Some(format!("Line {line} is not valid {name}. \u{fffd} stands for bytes that can't be read."))
    }

    fn damaged_line(&self) -> Option<usize> {
        let hole = self.is_damaged.then(|| self.content.find(char::REPLACEMENT_CHARACTER))??;
        Some(number_after(&self.content[..hole]))
    }

    /// The file with passages replaced and no other byte changed, and how many they were.
    pub(super) fn edited(&self, old: &str, new: &str, occurrences: Occurrences) -> Result<(Encoded, usize), TextError> {
        self.require_round_trip()?;
        self.require_whole_characters(old)?;
        let replaced = passages::replace(&self.content, old, new, occurrences)?;
        let encoded = Encoded::new(self.charset, &replaced.text)?;
        if encoded.bytes.len() > LARGEST_BYTES {
            return Err(TextError::WouldBeTooLarge);
        }
        Ok((encoded, replaced.count))
    }

    /// A little Shift_JIS, GBK or Big5 can be taken for an encoding with one byte to a character. The second byte of a
    /// character then passes for ASCII, such as `\`. A word won't match there by chance, but a sign or one letter can.
    fn require_whole_characters(&self, old: &str) -> Result<(), TextError> {
        let may_match_by_chance = match old.as_bytes() {
            [b'@'..=b'~'] => true,
            [first @ b'@'..=b'~', ..] => !first.is_ascii_alphabetic(),
            _ => false,
        };
        let encoding = self.charset.encoding;
        if !(self.charset.is_guessed && encoding.is_single_byte() && may_match_by_chance) {
            return Ok(());
        }
        let opening = Lines(old).next().map_or(old, |line| line.text);
        let mut before_each = self.content.match_indices(opening).map(|(start, _)| &self.content[..start]);
        match before_each.find(|before| before.ends_with(|last: char| !last.is_ascii())) {
            Some(before) => Err(TextError::MaySplitCharacter { encoding: encoding.name(), line: number_after(before) }),
            None => Ok(()),
        }
    }

    /// Some encodings have two spellings of a character, or characters that can only be read.
    fn require_round_trip(&self) -> Result<(), TextError> {
        let encoding = self.charset.encoding;
        if let Some(line) = self.damaged_line() {
            return Err(TextError::Damaged { encoding: encoding.name(), line });
        }
        if [UTF_8, UTF_16LE, UTF_16BE].contains(&encoding) {
            return Ok(());
        }
        let again = encoding.encode(&self.content).0;
        if *again == *self.bytes {
            return Ok(());
        }
        let same = again.iter().zip(self.bytes).take_while(|(new, old)| new == old).count();
        let line = number_after(&encoding.decode_without_bom_handling(&self.bytes[..same]).0);
        Err(TextError::NoRoundTrip { encoding: encoding.name(), line })
    }

    /// Other text, saved as this was. None of the old text stays, so UTF-8 loses nothing where the encoding falls short.
    pub(super) fn rewritten(&self, content: &str) -> Encoded {
        let content = content.strip_prefix('\u{feff}').filter(|_| self.charset.mark > 0).unwrap_or(content);
        let mut text = String::with_capacity(content.len());
        push_with_ends(&mut text, content, std::iter::empty(), usual_end(&self.content));
        Encoded::new(self.charset, &text)
            .unwrap_or_else(|why| Encoded { remark: Some(format!("now UTF-8: {why}")), ..Encoded::plain(&text) })
    }
}
