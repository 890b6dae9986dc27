//! Colours code a line at a time.

use std::sync::LazyLock;

use syntect::easy::ScopeRegionIterator;
use syntect::parsing::{ParseState, ScopeStack, SyntaxSet};

use crate::cli::screen::{self, Stream, Tone};

/// A grammar's patterns can take quadratic time, so a longer line stays plain.
const LONGEST_LINE: usize = 400;

/// The start of a scope's name, and its tone. The first that fits wins.
const TONES: [(&str, Tone); 8] = [
    ("comment", Tone::Comment),
    ("string", Tone::Literal),
    ("constant", Tone::Literal),
    ("keyword.operator", Tone::Plain),
    ("keyword", Tone::Keyword),
    ("storage", Tone::Keyword),
    ("markup.inserted", Tone::Added),
    ("markup.deleted", Tone::Removed),
];

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(SyntaxSet::load_defaults_nonewlines);

pub(super) struct Highlighter {
    /// `None` for a language that isn't known, and where there is no colour.
    state: Option<ParseState>,
    scopes: ScopeStack,
}

impl Highlighter {
    pub(super) fn new(language: &str) -> Self {
        let language = match language {
            "shell" | "console" => "bash",
            "ts" | "typescript" | "tsx" | "jsx" => "js",
            other => other,
        };
        let is_wanted = !language.is_empty() && Stream::Out.has_colour();
        let grammar = is_wanted.then(|| GRAMMARS.find_syntax_by_token(language)).flatten();
        Self { state: grammar.map(ParseState::new), scopes: ScopeStack::new() }
    }

    /// Takes a printable line, and gives it styled.
    pub(super) fn line(&mut self, line: &str) -> String {
        let state = self.state.as_mut().filter(|_| line.len() <= LONGEST_LINE);
        let Some(Ok(operations)) = state.map(|state| state.parse_line(line, &GRAMMARS)) else { return line.to_owned() };
        let mut pieces = Vec::new();
        for (text, operation) in ScopeRegionIterator::new(&operations, line) {
            if self.scopes.apply(operation).is_err() {
                self.state = None;
                return line.to_owned();
            }
            pieces.push(self.tone().name(text));
        }
        screen::styled(Stream::Out, &pieces)
    }

    /// Only the innermost scopes are looked at, so that deep nesting costs nothing.
    fn tone(&self) -> Tone {
        let tone_of = |name: String| TONES.iter().find(|(start, _)| name.starts_with(start)).map(|(_, tone)| *tone);
        let mut innermost = self.scopes.as_slice().iter().rev().take(3);
        innermost.find_map(|scope| tone_of(scope.build_string())).unwrap_or(Tone::Plain)
    }
}
