//! Why a file can't be read or changed as text.

use std::io;
use std::path::Path;

use helve_core::redact::MARKER;

/// A larger file is neither loaded nor made.
pub(super) const LARGEST_BYTES: usize = LARGEST_MIB << 20;
const LARGEST_MIB: usize = 32;

/// What follows wherever a file is called binary.
pub(super) const IF_IT_IS_TEXT: &str = "If it is text, such as UTF-16 with no byte-order mark, give its `encoding`";

#[derive(Debug, thiserror::Error)]
pub(super) enum TextError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("`{}` is larger than {LARGEST_MIB} MiB; search it with `grep`", .0.display())]
    TooLarge(Box<Path>),
    #[error("`{}` is not text: its {bytes} bytes hold a NUL near the start. {IF_IT_IS_TEXT} to `read`", path.display())]
    Binary { path: Box<Path>, bytes: usize },
    #[error("`encoding` is not a known name, such as `utf-8`, `utf-16le`, `windows-1252`, `shift_jis` or `gbk`")]
    UnknownEncoding,
    #[error("`offset` is past the end: the last line is {0}")]
    PastTheEnd(usize),
    #[error("line {line} is not valid {encoding}, and an edit would lose some of its bytes")]
    Damaged { encoding: &'static str, line: usize },
    #[error("line {line} has a character that {encoding} would write back as other bytes; convert the file to UTF-8")]
    NoRoundTrip { encoding: &'static str, line: usize },
    #[error(
        "{encoding} is only a guess, and in another encoding `old_text` would start inside a character on line {line}; \
         start it earlier, or `read` the file with its `encoding` first"
    )]
    MaySplitCharacter { encoding: &'static str, line: usize },
    #[error("the file is {encoding}, which can't hold `{character}` (U+{:04X})", u32::from(*character))]
    CannotHold { encoding: &'static str, character: char },
    #[error("refused: `{parameter}` holds `{MARKER}`, which stands for a secret")]
    HoldsMarker { parameter: &'static str },
    #[error("`old_text` is not in the file; it must match exactly, spaces included")]
    NotFound,
    #[error("`old_text` occurs {0} times; add text around it, or set `replace_all`")]
    Ambiguous(usize),
    #[error("the file would be larger than {LARGEST_MIB} MiB")]
    WouldBeTooLarge,
}

/// The gate looks for the marker as bytes, which UTF-16 spells differently.
pub(super) fn refuse_marker(parameter: &'static str, text: &str) -> Result<(), TextError> {
    if text.contains(MARKER) { Err(TextError::HoldsMarker { parameter }) } else { Ok(()) }
}
