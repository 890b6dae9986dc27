//! One word of a command, in one spelling however it was quoted.

use brush_parser::ParserOptions;
use brush_parser::word::{self, WordPiece, WordPieceWithSource};

#[derive(Default)]
pub(crate) struct Word {
    parts: Vec<Part>,
    /// Whether its value depends on more than its text and the names of files.
    pub(crate) is_opaque: bool,
    /// The command lines that are substituted into it.
    pub(crate) substitutions: Vec<String>,
}

enum Part {
    Literal(String),
    /// A pattern's sign, a tilde or an expansion, as it was written.
    Expanded(String),
}

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    None,
    Double,
}

impl Word {
    pub(crate) fn read(written: &str, options: &ParserOptions) -> Self {
        let mut word = Self::default();
        match word::parse(written, options) {
            Ok(pieces) => word.add_all(&pieces, written, Quoting::None),
            Err(_) => word.add_opaque(written),
        }
        word
    }

    fn add_all(&mut self, pieces: &[WordPieceWithSource], written: &str, quoting: Quoting) {
        for WordPieceWithSource { piece, start_index, end_index } in pieces {
            let source = written.get(*start_index..*end_index).unwrap_or(written);
            match piece {
                WordPiece::Text(text) if quoting == Quoting::None => self.add_unquoted(text, written),
                // Only a `$` before the closing quote is sure to be one.
                WordPiece::Text(text) if text.contains(['$', '`']) => {
                    let is_at_end = written.get(*end_index..).is_some_and(|rest| rest.starts_with('"'));
                    self.is_opaque |=
                        !is_at_end || text.strip_suffix('$').is_none_or(|start| start.contains(['$', '`']));
                    self.add_literal(text);
                }
                WordPiece::Text(text) | WordPiece::SingleQuotedText(text) => self.add_literal(text),
                WordPiece::DoubleQuotedSequence(inner) => self.add_all(inner, written, Quoting::Double),
                WordPiece::EscapeSequence(text) => self.add_literal(text.strip_prefix('\\').unwrap_or(text)),
                WordPiece::TildeExpansion(_) if source == "~" => self.parts.push(Part::Expanded(source.to_owned())),
                WordPiece::CommandSubstitution(line) | WordPiece::BackquotedCommandSubstitution(line) => {
                    self.substitutions.push(line.clone());
                    self.add_opaque(source);
                }
                _ => self.add_opaque(source),
            }
        }
    }

    fn add_unquoted(&mut self, text: &str, written: &str) {
        // `HEAD@{1}` and `{}` are text. `a{b,c}` is two words, and `{name}>&1` assigns.
        let has_braces =
            written != "{}" && (written.starts_with('{') || written.contains(',') || written.contains(".."));
        for letter in text.chars() {
            match letter {
                '*' | '?' | '[' | ']' if written != "[" && written != "]" => {
                    self.parts.push(Part::Expanded(letter.into()))
                }
                '{' if has_braces => self.add_opaque("{"),
                '$' | '`' | '\\' | '\'' | '"' | '(' | ')' | '<' | '>' | '|' | '&' | ';' => {
                    self.add_opaque(&letter.to_string())
                }
                _ if letter.is_whitespace() => self.add_opaque(&letter.to_string()),
                _ => self.add_literal(&letter.to_string()),
            }
        }
    }

    fn add_literal(&mut self, text: &str) {
        match self.parts.last_mut() {
            Some(Part::Literal(last)) => *last += text,
            _ => self.parts.push(Part::Literal(text.to_owned())),
        }
    }

    fn add_opaque(&mut self, source: &str) {
        self.is_opaque = true;
        self.parts.push(Part::Expanded(source.to_owned()));
    }

    /// Its value, if nothing in it is expanded.
    pub(crate) fn literal(&self) -> Option<String> {
        match self.parts.as_slice() {
            [] => Some(String::new()),
            [Part::Literal(text)] => Some(text.clone()),
            _ => None,
        }
    }

    /// As bash would read it back, with quotes only where they are needed.
    pub(crate) fn spelt(&self) -> String {
        let is_bare = |letter: char| letter.is_alphanumeric() || "_@%+=:,./-^".contains(letter);
        let spell = |part: &Part| match part {
            Part::Literal(text) if !text.chars().all(is_bare) => format!("'{}'", text.replace('\'', r"'\''")),
            Part::Literal(text) | Part::Expanded(text) => text.clone(),
        };
        let spelt: String = self.parts.iter().map(spell).collect();
        if spelt.is_empty() { "''".to_owned() } else { spelt }
    }
}
