//! Words in other capitals, or with spaces around them. Arguments and settings are read alike.

use serde_json::Value;

pub fn is_same_word(left: &str, right: &str) -> bool {
    left.trim().to_lowercase() == right.trim().to_lowercase()
}

/// The choice that a text spells, unless it could be two.
pub fn meant_choice<'a>(given: &str, choices: impl IntoIterator<Item = &'a Value>) -> Option<&'a str> {
    let mut matching = choices.into_iter().filter_map(Value::as_str).filter(|choice| is_same_word(choice, given));
    let first = matching.next()?;
    matching.all(|other| other == first).then_some(first)
}

pub fn meant_flag(given: &str) -> Option<bool> {
    let is = |word: &str| given.trim().eq_ignore_ascii_case(word);
    (is("true") || is("false")).then(|| is("true"))
}
