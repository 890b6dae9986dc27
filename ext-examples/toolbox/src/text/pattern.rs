//! A compiled pattern, none of whose searches takes long.
//!
//! A search can't be interrupted, and at worst it takes a step for each byte of the text and each place in the
//! pattern. Where that would be too many, only the lazy DFA searches: it takes one step for a byte, or gives up.

use std::ops::Range;
use std::time::{Duration, Instant};

use helve::Result;
use regex_automata::nfa::thompson;
use regex_automata::util::captures::{Captures, GroupInfo};
use regex_automata::util::iter::Searcher;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, Match, MatchError, hybrid, meta};
use regex_syntax::hir::{Hir, HirKind};

const MOST_COMPILED_BYTES: usize = 4 << 20;
const MOST_GROUPS: usize = 100;
/// A few seconds' worth.
const MOST_STEPS: usize = 200_000_000;
const MOST_TIME: Duration = Duration::from_secs(8);

pub struct Pattern<'a> {
    source: &'a str,
    regex: meta::Regex,
    /// The longest text that may be searched in the slowest way.
    short_text: usize,
    lazy: Option<Box<Lazy>>,
    started: Instant,
}

struct Lazy {
    regex: hybrid::regex::Regex,
    cache: hybrid::regex::Cache,
}

impl<'a> Pattern<'a> {
    pub fn compile(source: &'a str) -> Result<Self> {
        let parsed = syntax::parse_with(source, &dialect());
        let tree = parsed.map_err(|error| format!("`pattern` can't be used: {error}"))?;
        // A search keeps every group's place for every state of the pattern.
        let groups = tree.properties().explicit_captures_len();
        if groups > MOST_GROUPS {
            return Err(format!("`pattern` is over the limit of {MOST_GROUPS} groups").into());
        }
        let config = meta::Config::new().nfa_size_limit(Some(MOST_COMPILED_BYTES));
        let regex =
            meta::Builder::new().configure(config).build_from_hir(&tree).map_err(|error| match error.size_limit() {
                Some(bytes) => format!("`pattern` is over the limit of {} MiB when compiled", bytes >> 20),
                None => format!("`pattern` can't be used: {error}"),
            })?;
        let short_text = MOST_STEPS / places(&tree).max(1) / (1 + groups / 8);
        Ok(Self { source, regex, short_text, lazy: None, started: Instant::now() })
    }

    pub fn group_info(&self) -> GroupInfo {
        self.regex.group_info().clone()
    }

    /// Where the matches are, from first to last.
    pub fn matches<'t>(&'t mut self, text: &'t str) -> impl Iterator<Item = Result<Range<usize>>> {
        let mut searcher = Searcher::new(Input::new(text));
        std::iter::from_fn(move || self.next_match(&mut searcher).transpose())
    }

    /// The groups of each match, from first to last.
    pub fn captures<'t>(&'t mut self, text: &'t str) -> impl Iterator<Item = Result<(Range<usize>, Captures)>> {
        let mut searcher = Searcher::new(Input::new(text));
        std::iter::from_fn(move || {
            let found = self.next_match(&mut searcher).transpose()?;
            Some(found.and_then(|place| Ok((place.clone(), self.groups_at(text, place)?))))
        })
    }

    fn groups_at(&self, text: &str, place: Range<usize>) -> Result<Captures> {
        let mut captures = self.regex.create_captures();
        if place.len() > self.short_text {
            return Err(self.too_slow());
        }
        self.regex.search_captures(&Input::new(text).range(place).anchored(Anchored::Yes), &mut captures);
        Ok(captures)
    }

    /// One search is linear in the text, but a search for each match in turn can be quadratic.
    fn next_match(&mut self, searcher: &mut Searcher) -> Result<Option<Range<usize>>> {
        if self.started.elapsed() >= MOST_TIME {
            return Err(format!("the search is over the limit of {MOST_TIME:?}; use a narrower pattern").into());
        }
        let found = searcher.try_advance(|input| self.search(input)).map_err(|_| self.too_slow())?;
        Ok(found.map(|found| found.range()))
    }

    fn search(&mut self, input: &Input) -> Result<Option<Match>, MatchError> {
        if input.get_span().len() <= self.short_text {
            return Ok(self.regex.search(input));
        }
        if self.lazy.is_none() {
            self.lazy = Lazy::new(self.source).map(Box::new);
        }
        let lazy = self.lazy.as_mut().ok_or(MatchError::gave_up(input.start()))?;
        lazy.regex.try_search(&mut lazy.cache, input)
    }

    fn too_slow(&self) -> helve::Error {
        let advice = r"use smaller counts in {…}, write (?-u:\b) for \b, or search the text in parts";
        format!("the search is over the limit: this pattern can search {} bytes at once; {advice}", self.short_text)
            .into()
    }
}

impl Lazy {
    fn new(source: &str) -> Option<Self> {
        // It gives up when its cache is full, and at a Unicode word boundary if the text isn't ASCII.
        let config = hybrid::dfa::Config::new()
            .minimum_cache_clear_count(Some(0))
            .skip_cache_capacity_check(true)
            .unicode_word_boundary(true);
        let nfa = thompson::Config::new().which_captures(thompson::WhichCaptures::None);
        let regex = hybrid::regex::Builder::new().syntax(dialect()).thompson(nfa).dfa(config).build(source).ok()?;
        Some(Self { cache: regex.create_cache(), regex })
    }
}

fn dialect() -> syntax::Config {
    syntax::Config::new().crlf(true)
}

/// The characters, classes and assertions of a pattern, with its counted repeats written out.
fn places(tree: &Hir) -> usize {
    match tree.kind() {
        HirKind::Empty | HirKind::Class(_) | HirKind::Look(_) => 1,
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Capture(group) => places(&group.sub).saturating_add(1),
        HirKind::Repetition(repeat) => {
            let copies = repeat.max.unwrap_or(repeat.min).max(1) as usize;
            let choice = usize::from(repeat.max != Some(repeat.min));
            places(&repeat.sub).saturating_add(choice).saturating_mul(copies)
        }
        HirKind::Concat(parts) | HirKind::Alternation(parts) => parts.iter().map(places).fold(0, usize::saturating_add),
    }
}
