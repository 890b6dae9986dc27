//! Sets of characters.

use std::sync::Arc;

use regex_syntax::hir::{self, ClassUnicode, ClassUnicodeRange, HirKind};

use super::error::PatternError;

pub(super) const DIGITS: &[(char, char)] = &[('0', '9')];
pub(super) const WORD: &[(char, char)] = &[('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')];
pub(super) const LINE_ENDS: &[(char, char)] = &[('\n', '\n'), ('\r', '\r'), ('\u{2028}', '\u{2029}')];
pub(super) const SPACES: &[(char, char)] = &[
    ('\t', '\r'),
    (' ', ' '),
    ('\u{a0}', '\u{a0}'),
    ('\u{1680}', '\u{1680}'),
    ('\u{2000}', '\u{200a}'),
    ('\u{2028}', '\u{2029}'),
    ('\u{202f}', '\u{202f}'),
    ('\u{205f}', '\u{205f}'),
    ('\u{3000}', '\u{3000}'),
    ('\u{feff}', '\u{feff}'),
];

pub(super) fn set_of(ranges: &[(char, char)]) -> ClassUnicode {
    ClassUnicode::new(ranges.iter().map(|&(first, last)| ClassUnicodeRange::new(first, last)))
}

pub(super) fn all_but(mut set: ClassUnicode) -> ClassUnicode {
    set.negate();
    set
}

/// The characters of `\p{name}`.
pub(super) fn property(name: &str) -> Result<ClassUnicode, PatternError> {
    match regex_syntax::parse(&format!(r"\p{{{name}}}")).map(hir::Hir::into_kind) {
        Ok(HirKind::Class(hir::Class::Unicode(set))) => Ok(set),
        // A property of one character, such as `Zl`.
        Ok(HirKind::Literal(hir::Literal(bytes))) => {
            Ok(ClassUnicode::new(String::from_utf8_lossy(&bytes).chars().map(|it| ClassUnicodeRange::new(it, it))))
        }
        _ => Err(PatternError::Property(name.into())),
    }
}

/// A set in the form in which it is searched. A repeat copies it many times.
#[derive(Clone)]
pub(super) struct Class {
    /// A bit for each ASCII character.
    ascii: [u64; 2],
    ranges: Arc<[ClassUnicodeRange]>,
}

impl Class {
    pub(super) fn new(set: &ClassUnicode) -> Self {
        let mut ascii = [0; 2];
        for range in set.ranges() {
            for code in range.start() as usize..=(range.end() as usize).min(127) {
                ascii[code / 64] |= 1 << (code % 64);
            }
        }
        Self { ascii, ranges: set.ranges().into() }
    }

    pub(super) fn contains(&self, character: char) -> bool {
        let code = character as usize;
        if let Some(bits) = self.ascii.get(code / 64) {
            return bits >> (code % 64) & 1 == 1;
        }
        let candidate = self.ranges.partition_point(|range| range.end() < character);
        self.ranges.get(candidate).is_some_and(|range| range.start() <= character)
    }
}
