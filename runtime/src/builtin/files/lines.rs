//! Lines, which end in LF, CRLF or CR. One file may have all three.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub(super) text: &'a str,
    /// Empty for a last line that has none.
    pub(super) end: &'a str,
}

impl Line<'_> {
    pub(super) fn len(self) -> usize {
        self.text.len() + self.end.len()
    }
}

pub(super) struct Lines<'a>(pub(super) &'a str);

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        if self.0.is_empty() {
            return None;
        }
        let (text, rest) = self.0.split_at(memchr::memchr2(b'\n', b'\r', self.0.as_bytes()).unwrap_or(self.0.len()));
        let (end, rest) = rest.split_at(if rest.starts_with("\r\n") { 2 } else { rest.len().min(1) });
        self.0 = rest;
        Some(Line { text, end })
    }
}

/// The number of the line that follows some text, counting from 1.
pub(super) fn number_after(text: &str) -> usize {
    Lines(text).filter(|line| !line.end.is_empty()).count() + 1
}

/// The text with LF for every line end.
pub(super) fn folded(text: &str) -> Cow<'_, str> {
    if !text.contains('\r') {
        return text.into();
    }
    let mut folded = String::with_capacity(text.len());
    for line in Lines(text) {
        folded += line.text;
        folded += if line.end.is_empty() { "" } else { "\n" };
    }
    folded.into()
}

/// The line end that a text mostly has. CR counts only where it is alone, as progress bars fill logs with it.
pub(super) fn usual_end(text: &str) -> &'static str {
    let (pairs, feeds) = (text.matches("\r\n").count(), text.matches('\n').count());
    match feeds {
        0 if text.contains('\r') => "\r",
        _ if pairs > feeds - pairs => "\r\n",
        _ => "\n",
    }
}

/// Adds text, with the next of `ends` for each LF, and `usual` or the last of them once they run out.
/// Models write LF whatever a file has. A CR is meant, so it stays.
pub(super) fn push_with_ends<'a>(to: &mut String, text: &str, mut ends: impl Iterator<Item = &'a str>, usual: &'a str) {
    let mut end = usual;
    for line in Lines(text) {
        end = ends.next().unwrap_or(end);
        *to += line.text;
        *to += if line.end == "\n" { end } else { line.end };
    }
}

/// Gives LF for each CR that ends a line by itself, since the searcher knows no other line end.
pub(super) struct LineFeeds<R> {
    text: R,
    /// Whether a NUL has gone by.
    pub(super) has_nul: bool,
}

impl<R> LineFeeds<R> {
    pub(super) fn new(text: R) -> Self {
        Self { text, has_nul: false }
    }
}

impl<R: BufRead> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.text.read(buffer)?;
        let read = &mut buffer[..length];
        self.has_nul |= memchr::memchr(0, read).is_some();
        let mut next = 0;
        while let Some(offset) = memchr::memchr(b'\r', &read[next..]) {
            next += offset + 1;
            let following = if next < length { Some(read[next]) } else { self.text.fill_buf()?.first().copied() };
            if following != Some(b'\n') {
                read[next - 1] = b'\n';
            }
        }
        Ok(length)
    }
}
