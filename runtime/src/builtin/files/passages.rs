//! Replaces passages of a text. A line end matches any line end, and each passage keeps its own.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use super::error::{LARGEST_BYTES, TextError};
use super::lines::{Lines, folded, push_with_ends};

/// One byte of a file is at most three of its text.
const LONGEST_TEXT: usize = 3 * LARGEST_BYTES;

/// Which occurrences of a passage an edit replaces.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Occurrences {
    TheOnlyOne,
    All,
}

pub(super) struct Replaced {
    pub(super) text: String,
    pub(super) count: usize,
}

pub(super) fn replace(text: &str, old: &str, new: &str, occurrences: Occurrences) -> Result<Replaced, TextError> {
    // Whoever spells out a CR that is there means just that line end, perhaps to change it.
    if old.contains('\r') && text.contains(old) {
        let places = places(text, old, occurrences)?;
        if folded(old) == folded(new) {
            return Ok(Replaced { count: places.count(), text: text.replace(old, new) });
        }
        return splice(text, places, new);
    }
    let new = if old.contains('\r') { folded(new) } else { Cow::from(new) };
    let (searched, old) = (folded(text), folded(old));
    let old = spelt_as_in(&searched, &old).ok_or(TextError::NotFound)?;
    splice(text, unfolded(text, places(&searched, &old, occurrences)?), &new)
}

/// An accent may be part of its letter or a character of its own, and nobody can see which.
fn spelt_as_in(text: &str, passage: &str) -> Option<String> {
    let spellings = [passage.to_owned(), passage.nfc().collect(), passage.nfd().collect()];
    spellings.into_iter().find(|spelling| text.contains(spelling))
}

fn places(text: &str, old: &str, occurrences: Occurrences) -> Result<impl Iterator<Item = Range<usize>>, TextError> {
    // Counting alone would miss occurrences that overlap.
    if occurrences == Occurrences::TheOnlyOne && text.find(old) != text.rfind(old) {
        return Err(TextError::Ambiguous(text.matches(old).count().max(2)));
    }
    Ok(text.match_indices(old).map(|(start, found)| start..start + found.len()))
}

/// Turns places in the folded text, in order, into places in the text itself.
fn unfolded(text: &str, places: impl Iterator<Item = Range<usize>>) -> impl Iterator<Item = Range<usize>> {
    let mut pairs = memchr::memmem::find_iter(text.as_bytes(), "\r\n").peekable();
    let mut passed = 0;
    let mut unfold = move |offset: usize| {
        while pairs.next_if(|pair| *pair < offset + passed).is_some() {
            passed += 1;
        }
        offset + passed
    };
    places.map(move |place| unfold(place.start)..unfold(place.end))
}

fn splice(text: &str, places: impl Iterator<Item = Range<usize>>, new: &str) -> Result<Replaced, TextError> {
    let mut replaced = Replaced { text: String::with_capacity(text.len()), count: 0 };
    let mut around = EndsAround { lines: Lines(text), reached: 0, end: "\n" };
    let mut copied = 0;
    for place in places {
        replaced.text += &text[copied..place.start];
        copied = place.end;
        let usual = around.end_at(place.start);
        let own = Lines(&text[place]).map(|line| line.end).filter(|end| !end.is_empty());
        push_with_ends(&mut replaced.text, new, own, usual);
        replaced.count += 1;
        if replaced.text.len() > LONGEST_TEXT {
            return Err(TextError::WouldBeTooLarge);
        }
    }
    replaced.text += &text[copied..];
    Ok(replaced)
}

/// Follows the passages through a text, so that many on one long line don't each look for its end.
struct EndsAround<'a> {
    lines: Lines<'a>,
    reached: usize,
    end: &'a str,
}

impl<'a> EndsAround<'a> {
    /// The end of the line that holds this offset, or of the one before if that has none.
    fn end_at(&mut self, offset: usize) -> &'a str {
        while self.reached <= offset
            && let Some(line) = self.lines.next()
        {
            self.reached += line.len();
            if !line.end.is_empty() {
                self.end = line.end;
            }
        }
        self.end
    }
}
