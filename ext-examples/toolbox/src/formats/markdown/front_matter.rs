//! The settings that site generators and note-taking programs keep at the top of a document.

use helve::{Args, Result};
use serde_json::Value;

use crate::formats::config_text;

pub enum FrontMatter<'a> {
    None,
    Yaml(&'a str),
    Toml(&'a str),
}

impl FrontMatter<'_> {
    pub fn read(&self) -> Result<Value> {
        // The line break stands for the opening line, so that errors give the document's line numbers.
        let read = match self {
            Self::None => Ok(Value::Null),
            Self::Yaml(text) => config_text::parse_yaml(&format!("\n{text}")),
            Self::Toml(text) => config_text::parse_toml(&format!("\n{text}")),
        };
        let value = read.map_err(|error| format!("in the front matter: {error}"))?;
        Ok(if value.is_null() { Args::new().into() } else { value })
    }
}

/// The front matter, and the document after it. The parser's own option would also take a block between two rules
/// further down for front matter.
pub fn split(document: &str) -> (FrontMatter<'_>, &str) {
    let (first, rest) = document.trim_start_matches('\n').split_once('\n').unwrap_or_default();
    let found = match first.trim_end() {
        "---" => until(rest, &["---", "..."])
            .filter(|(inner, _)| has_keys(inner))
            .map(|(inner, body)| (FrontMatter::Yaml(inner), body)),
        "+++" => until(rest, &["+++"]).map(|(inner, body)| (FrontMatter::Toml(inner), body)),
        _ => None,
    };
    found.unwrap_or((FrontMatter::None, document))
}

/// The text before and after the first line that is one of these.
fn until<'a>(text: &'a str, ends: &[&str]) -> Option<(&'a str, &'a str)> {
    let mut at = 0;
    for line in text.split_inclusive('\n') {
        if ends.contains(&line.trim_end()) {
            return Some((&text[..at], &text[at + line.len()..]));
        }
        at += line.len();
    }
    None
}

/// A document may also open with a rule, and then prose or, after a blank line, a heading.
fn has_keys(inner: &str) -> bool {
    let is_comment = |line: &str| line.starts_with('#') && !inner.starts_with('\n');
    let is_entry =
        |line: &str| line.contains(": ") || line.contains(":\t") || line.ends_with(':') || line.starts_with('{');
    let first = inner.lines().map(str::trim).find(|line| !line.is_empty() && !is_comment(line));
    first.map_or(inner.trim().is_empty(), |line| is_entry(line) && !line.starts_with('#'))
}
