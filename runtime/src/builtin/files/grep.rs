//! The lines of files that match a regular expression.

use std::fs::File;
use std::io::{self, BufReader, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use grep_searcher::{Searcher, SearcherBuilder, sinks};
use helve::Result;
use helve_core::redact::{MARKER, Redactor};

use super::charset::Charset;
use super::error::IF_IT_IS_TEXT;
use super::lines::LineFeeds;
use super::search::Search;
use super::text::SHOWN_NUL;

const SHOWN_CHARACTERS: usize = 500;
const SHOWN_BEFORE_MATCH: usize = 200;
const LONGEST_LINE: usize = 32 << 20;
const NAMED_FILES: usize = 10;

pub(super) struct Grep<'a> {
    search: Search<'a>,
    regex: RegexMatcher,
    /// Such a pattern finds the same lines whichever encoding is guessed.
    is_ascii: bool,
    given: Option<&'static Encoding>,
    redactor: &'a Redactor,
    searcher: Searcher,
    found: Vec<String>,
    guessed: Names,
    with_nul: Names,
    binary: Names,
}

impl<'a> Grep<'a> {
    pub(super) fn new(
        search: Search<'a>,
        pattern: &str,
        given: Option<&'static Encoding>,
        redactor: &'a Redactor,
    ) -> Result<Self> {
        let regex = super::pattern::compile(pattern)
            .map_err(|error| format!("`pattern` is not a valid regular expression: {error}"))?;
        Ok(Self {
            search,
            regex,
            is_ascii: pattern.is_ascii(),
            given,
            redactor,
            searcher: SearcherBuilder::new().bom_sniffing(false).heap_limit(Some(LONGEST_LINE)).build(),
            found: Vec::new(),
            guessed: Names::default(),
            with_nul: Names::default(),
            binary: Names::default(),
        })
    }

    pub(super) fn run(mut self) -> Result<String> {
        for path in self.search.files() {
            let Ok(file) = self.search.open(&path) else { continue };
            if let Err(error) = self.search_file(&path, &file) {
                self.found.push(format!("{}: not searched to its end: {error}", path.display()));
            }
            if !self.search.wants_more_than(self.found.len()) {
                break;
            }
        }
        let notes = self.notes();
        Ok(self.search.report(self.found, "No line matches.")? + &notes)
    }

    fn search_file(&mut self, path: &Path, mut file: &File) -> io::Result<()> {
        let Some(charset) = Charset::of(file, self.given)? else {
            self.binary.add(path.display());
            return Ok(());
        };
        file.seek(SeekFrom::Start(charset.mark as u64))?;
        let encoding = Some(charset.encoding).filter(|encoding| *encoding != UTF_8);
        let decoded = DecodeReaderBytesBuilder::new().bom_sniffing(false).encoding(encoding).build(file);
        let mut text = LineFeeds::new(BufReader::new(decoded));

        let before = self.found.len();
        let sink = sinks::Lossy(|number, line| {
            // Before it is cut, as a part of a secret would not be recognised.
            let line = self.redactor.text(line.trim_end_matches(['\n', '\r']));
            let shown = excerpt(&line, &self.regex).replace('\0', SHOWN_NUL);
            self.found.push(format!("{}:{number}:{shown}", path.display()));
            Ok(self.search.wants_more_than(self.found.len()))
        });
        self.searcher.search_reader(&self.regex, &mut text, sink)?;

        let has_matches = self.found.len() > before;
        if charset.is_guessed && (has_matches || !self.is_ascii) {
            self.guessed.add(format_args!("{} as {}", path.display(), charset.encoding.name()));
        }
        if text.has_nul && has_matches {
            self.with_nul.add(path.display());
        }
        Ok(())
    }

    fn notes(&self) -> String {
        let mut notes = String::new();
        if let Some(files) = self.guessed.list() {
            notes += &format!("\n[Not UTF-8, so read by a guess: {files}. If that is wrong, give `encoding`.]");
        }
        if let Some(files) = self.with_nul.list() {
            notes += &format!("\n[Searched past NUL characters, which are shown as {SHOWN_NUL}: {files}.]");
        }
        // Most folders have some, so they are worth a mention only when they may be why nothing was found.
        if let Some(files) = self.binary.list().filter(|_| self.found.is_empty()) {
            notes += &format!("\n[Skipped as binary, for a NUL near the start: {files}. {IF_IT_IS_TEXT}.]");
        }
        notes
    }
}

/// The first few of the files that a note is about, and how many they are.
#[derive(Default)]
struct Names {
    first: Vec<String>,
    count: usize,
}

impl Names {
    fn add(&mut self, name: impl ToString) {
        self.count += 1;
        if self.first.len() < NAMED_FILES {
            self.first.push(name.to_string());
        }
    }

    fn list(&self) -> Option<String> {
        match self.count - self.first.len() {
            _ if self.count == 0 => None,
            0 => Some(self.first.join(", ")),
            more => Some(format!("{} and {more} more", self.first.join(", "))),
        }
    }
}

/// A line, or of a long one the part around its first match, cut between words where it has any.
fn excerpt(line: &str, regex: &RegexMatcher) -> String {
    let end_from = |start: usize| line[start..].char_indices().nth(SHOWN_CHARACTERS).map(|(length, _)| start + length);
    if end_from(0).is_none() {
        return line.into();
    }
    let is_between_words = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && !"-_+/=.".contains(c);
    let found = first_match(line, regex);

    let start = match line[..found.start].char_indices().nth_back(SHOWN_BEFORE_MATCH) {
        Some((0, _)) | None => 0,
        Some((start, _)) => start + line[start..found.start].find(is_between_words).unwrap_or(0),
    };
    let opening = if start > 0 { "…" } else { "" };
    let Some(end) = end_from(start) else { return format!("{opening}{}", &line[start..]) };
    let after = found.end.min(end);
    let end = line[after..end].rfind(is_between_words).map_or(end, |last| after + last + 1);
    format!("{opening}{}…", &line[start..end])
}

/// If nothing matches any more, what did was in a secret.
fn first_match(line: &str, regex: &RegexMatcher) -> Range<usize> {
    match regex.find(line.as_bytes()) {
        Ok(Some(found)) => line.floor_char_boundary(found.start())..line.ceil_char_boundary(found.end()),
        _ => line.find(MARKER).map_or(0..0, |start| start..start + MARKER.len()),
    }
}
