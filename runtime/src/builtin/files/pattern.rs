//! `grep`'s regular expression.

use std::convert::Infallible;

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use regex_syntax::ast::parse::Parser;
use regex_syntax::ast::{Ast, Visitor, visit};
use unicode_normalization::UnicodeNormalization;

pub(super) fn compile(pattern: &str) -> Result<RegexMatcher, grep_regex::Error> {
    let build = |pattern: &str| {
        RegexMatcherBuilder::new().multi_line(true).crlf(true).line_terminator(Some(b'\n')).build(pattern)
    };
    // First as it was written, so that an error quotes that.
    let written = build(pattern)?;
    match Parser::new().parse(pattern) {
        Ok(parsed) if !pattern.is_ascii() => {
            let Ok(widened) = visit(&parsed, SeparateAccents { pattern, copied: 0, widened: String::new() });
            build(&widened)
        }
        _ => Ok(written),
    }
}

/// Lets `ü` also match `u` followed by its accent, as macOS spells it. What is in a class, such as `[äö]`, stays.
struct SeparateAccents<'a> {
    pattern: &'a str,
    copied: usize,
    widened: String,
}

impl Visitor for SeparateAccents<'_> {
    type Output = String;
    type Err = Infallible;

    fn visit_pre(&mut self, part: &Ast) -> Result<(), Infallible> {
        if let Ast::Literal(literal) = part
            && self.pattern[literal.span.start.offset..].starts_with(|written: char| !written.is_ascii())
            && literal.c.nfd().count() > 1
        {
            let separate: String = literal.c.nfd().collect();
            self.widened += &self.pattern[self.copied..literal.span.start.offset];
            self.widened += &format!("(?:{}|{})", literal.c, regex_syntax::escape(&separate));
            self.copied = literal.span.end.offset;
        }
        Ok(())
    }

    fn finish(self) -> Result<String, Infallible> {
        Ok(self.widened + &self.pattern[self.copied..])
    }
}
