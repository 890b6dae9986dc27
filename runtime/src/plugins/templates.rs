//! A Markdown file as a template, with `$ARGUMENTS` and `$1`.

use helve::catalog::Template;
use helve_core::text::shortened;
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::{Note, SkillError};
use super::front_matter::{self, Page, usable_name};

const ALL: &str = "ARGUMENTS";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Front {
    description: Option<String>,
    argument_hint: Value,
}

pub(super) struct Written {
    pub(super) name: String,
    description: String,
    hint: String,
    body: String,
}

pub(super) fn read(text: &str, stem: &str, notes: &mut Vec<Note>) -> Result<Written, SkillError> {
    let Page { front, body, has_cut_description, .. } = front_matter::read_optional::<Front>(text)?;
    let name = usable_name(stem).ok_or(SkillError::Name)?;
    let first_line = body.lines().map(|line| line.trim_matches(['#', ' '])).find(|line| !line.is_empty());
    let first_line = shortened(first_line.ok_or(SkillError::Empty)?, 100).into_owned();
    if body.match_indices("!`").any(|(at, _)| at == 0 || body[..at].ends_with(char::is_whitespace)) {
        notes.push(Note::PassedOver(format!("the commands in /{name}, which stay text")));
    }
    if has_cut_description {
        notes.push(Note::PassedOver(format!("what follows ` # ` in the description of /{name}")));
    }
    let hint = match front.argument_hint {
        Value::Null => "What follows its name.".to_owned(),
        Value::String(hint) => hint,
        // `[file]` is a list to YAML.
        other => other.to_string().replace('"', ""),
    };
    let description = front.description.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
    Ok(Written { name, description: description.unwrap_or(first_line), hint, body })
}

impl Written {
    pub(super) fn named(self, name: String) -> Template {
        let schema =
            json!({ "type": "object", "properties": { "arguments": { "type": "string", "description": self.hint } } });
        Template::raw(name, self.description, schema, move |args, _| {
            std::future::ready(Ok(filled(
                &self.body,
                args.get("arguments").and_then(Value::as_str).unwrap_or_default(),
            )))
        })
    }
}

/// Puts in what was typed, which is not looked at again. A text with no place for it gets it at its end.
pub(crate) fn filled(body: &str, typed: &str) -> String {
    let number_of = |piece: &str| {
        let digits = piece.split(|c: char| !c.is_ascii_digit()).next().filter(|digits| digits.len() == 1)?;
        digits.parse::<usize>().ok()
    };
    let after_dollars = || body.split('$').skip(1);
    // So that `$5` in a text without `$4` stays a price.
    let places = (1..=9).take_while(|number| after_dollars().any(|piece| number_of(piece) == Some(*number))).count();
    let (typed, words) = (typed.trim(), words(typed));
    if places == 0 && !after_dollars().any(|piece| piece.starts_with(ALL)) {
        return format!("{body}\n\n{typed}").trim_end().to_owned();
    }
    let mut text = body.split('$').next().unwrap_or_default().to_owned();
    for piece in after_dollars() {
        text.extend(match (piece.strip_prefix(ALL), number_of(piece).filter(|number| (1..=places).contains(number))) {
            (Some(rest), _) => [typed, rest],
            (None, Some(number)) => [words.get(number - 1).copied().unwrap_or_default(), &piece[1..]],
            (None, None) => ["$", piece],
        });
    }
    text
}

/// Parted by spaces, but for those between double quotes.
fn words(typed: &str) -> Vec<&str> {
    let (mut words, mut rest) = (Vec::new(), typed.trim());
    while !rest.is_empty() && words.len() < 9 {
        let quoted = rest.strip_prefix('"').and_then(|inside| inside.split_once('"'));
        let (word, after) = quoted.or_else(|| rest.split_once(char::is_whitespace)).unwrap_or((rest, ""));
        words.push(word);
        rest = after.trim_start();
    }
    words
}
