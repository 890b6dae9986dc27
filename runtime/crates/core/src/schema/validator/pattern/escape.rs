//! Reads a pattern's text, and the escapes that mean the same inside and outside of brackets.

use regex_syntax::hir::ClassUnicode;

use super::class::{DIGITS, SPACES, WORD, all_but, property, set_of};
use super::error::PatternError;

pub(super) enum Member {
    /// A code point, which may be half of a surrogate pair.
    One(u32),
    Set(ClassUnicode),
}

/// What is left of the pattern.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(pub(super) &'a str);

impl<'a> Cursor<'a> {
    pub(super) fn peek(self) -> Option<char> {
        self.0.chars().next()
    }

    pub(super) fn take(&mut self) -> Option<char> {
        let next = self.peek()?;
        self.0 = &self.0[next.len_utf8()..];
        Some(next)
    }

    pub(super) fn eat(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.0.strip_prefix(prefix) else { return false };
        self.0 = rest;
        true
    }

    /// The text before the next `end`, which is taken too.
    pub(super) fn until(&mut self, end: char) -> Option<&'a str> {
        let (before, rest) = self.0.split_once(end)?;
        self.0 = rest;
        Some(before)
    }

    pub(super) fn decimal(&mut self) -> Option<usize> {
        let (digits, rest) = self.0.split_at(self.0.bytes().take_while(u8::is_ascii_digit).count());
        self.0 = rest;
        (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX))
    }

    /// Reads what follows a backslash. An unknown letter is refused, since other dialects give it a meaning.
    pub(super) fn escape(&mut self) -> Result<Member, PatternError> {
        let letter = self.take().ok_or(PatternError::TrailingBackslash)?;
        let set = match letter.to_ascii_lowercase() {
            'd' => set_of(DIGITS),
            'w' => set_of(WORD),
            's' => set_of(SPACES),
            'p' => property(&self.property_name().ok_or(PatternError::Escape(letter))?)?,
            _ => return self.escaped_character(letter).map(Member::One).ok_or(PatternError::Escape(letter)),
        };
        Ok(Member::Set(if letter.is_ascii_uppercase() { all_but(set) } else { set }))
    }

    fn property_name(&mut self) -> Option<String> {
        if self.eat("{") { self.until('}').map(str::to_owned) } else { self.take().map(String::from) }
    }

    fn escaped_character(&mut self, letter: char) -> Option<u32> {
        match letter {
            '0' => Some(0),
            'b' => Some(0x08),
            't' => Some(0x09),
            'n' => Some(0x0a),
            'v' => Some(0x0b),
            'f' => Some(0x0c),
            'r' => Some(0x0d),
            'c' => self.take().filter(char::is_ascii_alphabetic).map(|control| u32::from(control) % 32),
            'x' => self.hexadecimal(2),
            'u' => self.hexadecimal(4).map(|unit| self.with_low_surrogate(unit)),
            'U' => self.hexadecimal(8),
            _ if letter.is_ascii_alphanumeric() => None,
            _ => Some(letter.into()),
        }
    }

    /// So many digits, or any number of them in braces.
    fn hexadecimal(&mut self, length: usize) -> Option<u32> {
        let digits = if self.eat("{") {
            self.until('}')?
        } else {
            let (digits, rest) = self.0.split_at_checked(length)?;
            self.0 = rest;
            digits
        };
        u32::from_str_radix(digits, 16).ok().filter(|code| *code <= u32::from(char::MAX) && !digits.starts_with('+'))
    }

    /// Joins `\uD83D\uDE00` into one character.
    fn with_low_surrogate(&mut self, high: u32) -> u32 {
        let mut ahead = *self;
        if (0xd800..0xdc00).contains(&high)
            && ahead.eat(r"\u")
            && let Some(low @ 0xdc00..0xe000) = ahead.hexadecimal(4)
        {
            *self = ahead;
            return 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
        }
        high
    }
}

impl Member {
    pub(super) fn into_set(self) -> ClassUnicode {
        match self {
            Self::One(code) => range(code, code),
            Self::Set(set) => set,
        }
    }
}

/// The characters from one code point to another. Surrogates are left out, as no text has them.
pub(super) fn range(first: u32, last: u32) -> ClassUnicode {
    let first = char::from_u32(first).unwrap_or('\u{e000}');
    let last = char::from_u32(last).unwrap_or('\u{d7ff}');
    if first <= last { set_of(&[(first, last)]) } else { ClassUnicode::empty() }
}
