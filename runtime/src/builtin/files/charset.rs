//! Which encoding a file has: its byte-order mark says, or else chardetng.

use std::io::{self, BufRead, BufReader, Read, Seek};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::error::TextError;

/// A NUL this near the start makes a file binary. A later one is damage, such as a crash leaves in a log.
const HEAD_BYTES: u64 = 1024;
/// chardetng is slow, and gains nothing from ASCII. It gets about this much of the lines that hold more than that.
const SAMPLE_BYTES: usize = 64 << 10;
/// How much of a line is sampled before its first byte that isn't ASCII.
const CONTEXT_BYTES: usize = 80;

#[derive(Clone, Copy)]
pub(super) struct Charset {
    pub(super) encoding: &'static Encoding,
    /// The length of the byte-order mark.
    pub(super) mark: usize,
    pub(super) is_guessed: bool,
}

impl Charset {
    pub(super) const PLAIN: Self = Self::known(UTF_8);

    const fn known(encoding: &'static Encoding) -> Self {
        Self { encoding, mark: 0, is_guessed: false }
    }

    /// `None` for a binary file. `given` takes the place of a guess, so it doesn't apply to a marked file or to UTF-8.
    pub(super) fn of(mut file: impl Read + Seek, given: Option<&'static Encoding>) -> io::Result<Option<Self>> {
        let mut head = Vec::with_capacity(HEAD_BYTES as usize);
        file.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        if let Some((encoding, mark)) = Encoding::for_bom(&head) {
            let is_text = given.is_some() || !encoding.decode(&head).0.contains('\0');
            return Ok(is_text.then_some(Self { encoding, mark, is_guessed: false }));
        }
        if head.contains(&0) {
            return Ok(given.map(Self::known));
        }
        file.rewind()?;
        let sample = sample(BufReader::new(file))?;
        if is_utf8(&sample) {
            return Ok(Some(Self::PLAIN));
        }
        Ok(Some(given.map_or_else(|| Self::guess(&sample), Self::known)))
    }

    fn guess(sample: &[u8]) -> Self {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(sample, sample.len() < SAMPLE_BYTES);
        Self { encoding: detector.guess(None, Utf8Detection::Deny), mark: 0, is_guessed: true }
    }

    /// The bytes of a file with this text, mark included. They are sure to decode to the same text again.
    pub(super) fn encode(self, text: &str) -> Result<Vec<u8>, TextError> {
        let mark = if self.mark > 0 { "\u{feff}" } else { "" };
        let units = || mark.encode_utf16().chain(text.encode_utf16());
        match self.encoding {
            it if it == UTF_8 => Ok([mark.as_bytes(), text.as_bytes()].concat()),
            it if it == UTF_16LE => Ok(units().flat_map(u16::to_le_bytes).collect()),
            it if it == UTF_16BE => Ok(units().flat_map(u16::to_be_bytes).collect()),
            legacy => {
                // An encoder may put a look-alike for a character without saying so, as Shift_JIS does `\` for `¥`.
                let bytes = legacy.encode(text).0;
                let again = legacy.decode_without_bom_handling(&bytes).0;
                match text.chars().zip(again.chars()).find(|(wanted, got)| wanted != got) {
                    Some((character, _)) => Err(TextError::CannotHold { encoding: legacy.name(), character }),
                    None => Ok(bytes.into_owned()),
                }
            }
        }
    }

    /// Its name for a message, unless it is UTF-8.
    pub(super) fn unusual_name(self) -> Option<&'static str> {
        (self.encoding != UTF_8).then(|| self.encoding.name())
    }
}

pub(super) fn encoding_named(label: &str) -> Result<&'static Encoding, TextError> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or(TextError::UnknownEncoding)
}

/// The first lines that aren't all ASCII.
fn sample(mut file: impl BufRead) -> io::Result<Vec<u8>> {
    let mut sample = Vec::new();
    while sample.len() < SAMPLE_BYTES {
        let buffer = file.fill_buf()?;
        if buffer.is_empty() {
            break;
        }
        let ascii = Encoding::ascii_valid_up_to(buffer);
        if ascii == buffer.len() {
            file.consume(ascii);
            continue;
        }
        let line_start = memchr::memrchr(b'\n', &buffer[..ascii]).map_or(0, |end| end + 1);
        file.consume(line_start.max(ascii.saturating_sub(CONTEXT_BYTES)));
        file.by_ref().take(SAMPLE_BYTES as u64).read_until(b'\n', &mut sample)?;
    }
    Ok(sample)
}

/// A sample, or a log that is being written, may end inside a character.
fn is_utf8(sample: &[u8]) -> bool {
    match str::from_utf8(sample) {
        Ok(_) => true,
        Err(error) => error.error_len().is_none() && !sample[..error.valid_up_to()].is_ascii(),
    }
}
