//! The escapes in which URLs and JSON may spell any one character of a secret.

/// What the text at some place stands for, besides itself.
#[derive(Debug, PartialEq)]
pub(super) enum Spelling {
    /// Nothing else.
    Plain,
    /// The text ends before that can be told.
    Unfinished,
    /// One byte, in this many bytes of text.
    Byte { byte: u8, length: usize },
    /// One character, in this many bytes of text.
    Character { character: char, length: usize },
}

/// The bytes that can begin an escape. A `+` is not among them, as no secret begins with a space.
pub(super) const ESCAPES: [u8; 2] = *b"%\\";

/// Reads the escape with which this text begins.
pub(super) fn read(text: &[u8]) -> Spelling {
    let read = match text {
        [b'+', ..] => Ok(Spelling::Byte { byte: b' ', length: 1 }),
        [b'%', digits @ ..] => hex(digits, 2).map(|byte| Spelling::Byte { byte: byte as u8, length: 3 }),
        [b'\\'] => Err(Miss::Unfinished),
        [b'\\', b'u', digits @ ..] => unicode(digits),
        [b'\\', letter, ..] => short_escape(*letter).map(|byte| Spelling::Byte { byte, length: 2 }),
        _ => Err(Miss::NoEscape),
    };
    match read {
        Ok(spelling) => spelling,
        Err(Miss::NoEscape) => Spelling::Plain,
        Err(Miss::Unfinished) => Spelling::Unfinished,
    }
}

enum Miss {
    NoEscape,
    Unfinished,
}

fn short_escape(letter: u8) -> Result<u8, Miss> {
    match letter {
        b'"' | b'\\' | b'/' => Ok(letter),
        b'b' => Ok(0x08),
        b'f' => Ok(0x0c),
        b'n' => Ok(b'\n'),
        b'r' => Ok(b'\r'),
        b't' => Ok(b'\t'),
        _ => Err(Miss::NoEscape),
    }
}

/// Reads what follows `\u`. A character beyond the first plane takes two such escapes.
fn unicode(digits: &[u8]) -> Result<Spelling, Miss> {
    let first = hex(digits, 4)?;
    if let Some(character) = char::from_u32(first.into()) {
        return Ok(Spelling::Character { character, length: 6 });
    }
    let second = match &digits[4..] {
        [] | [b'\\'] => return Err(Miss::Unfinished),
        [b'\\', b'u', digits @ ..] => hex(digits, 4)?,
        _ => return Err(Miss::NoEscape),
    };
    match char::decode_utf16([first, second]).next() {
        Some(Ok(character)) => Ok(Spelling::Character { character, length: 12 }),
        _ => Err(Miss::NoEscape),
    }
}

fn hex(digits: &[u8], count: usize) -> Result<u16, Miss> {
    let mut number: u16 = 0;
    for position in 0..count {
        let digit = digits.get(position).ok_or(Miss::Unfinished)?;
        number = number * 16 + char::from(*digit).to_digit(16).ok_or(Miss::NoEscape)? as u16;
    }
    Ok(number)
}
