//! What the text of arguments says and its `Value` doesn't: a key that is there twice, and an integer's last digits.

use std::collections::HashMap;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::path::Step;
use super::place::Place;

/// An object's entries as they are written.
struct Entries<'t>(Vec<(String, &'t RawValue)>);

impl<'t> Deserialize<'t> for Entries<'t> {
    fn deserialize<D: Deserializer<'t>>(object: D) -> Result<Self, D::Error> {
        object.deserialize_map(Entries(Vec::new()))
    }
}

impl<'t> Visitor<'t> for Entries<'t> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'t>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(entry) = entries.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

fn entries(text: &str) -> Vec<(String, &RawValue)> {
    if text.starts_with('{') { serde_json::from_str(text).map_or(Vec::new(), |Entries(all)| all) } else { Vec::new() }
}

fn items(text: &str) -> Vec<&RawValue> {
    if text.starts_with('[') { serde_json::from_str(text).unwrap_or_default() } else { Vec::new() }
}

pub(super) fn count_fields(value: &Value) -> usize {
    match value {
        Value::Object(fields) => fields.len() + fields.values().map(count_fields).sum::<usize>(),
        Value::Array(items) => items.iter().map(count_fields).sum(),
        _ => 0,
    }
}

/// Each field has a colon, so with no colon to spare there is nothing to search for.
pub(super) fn may_repeat_a_key(text: &str, fields: usize) -> bool {
    text.bytes().filter(|byte| *byte == b':').count() > fields
}

/// A key that one object has twice with different values, so that a `Value` would lose one.
pub(super) fn repeated_key(text: &str) -> Option<Vec<Step>> {
    let under = |step: Step, inner: &RawValue| Some([vec![step], repeated_key(inner.get())?].concat());
    let text = text.trim_start();
    let entries = entries(text);
    let mut seen: HashMap<&str, &str> = HashMap::new();
    for (name, value) in &entries {
        let parsed = |text: &str| serde_json::from_str::<Value>(text).ok();
        if seen.insert(name, value.get()).is_some_and(|earlier| parsed(earlier) != parsed(value.get())) {
            return Some(vec![Step::Field(name.clone())]);
        }
        if let Some(path) = under(Step::Field(name.clone()), value) {
            return Some(path);
        }
    }
    items(text).into_iter().enumerate().find_map(|(index, item)| under(Step::Item(index), item))
}

/// Puts the digits in place of each float that was written as an integer, where an `i128` or a `u128` is wanted.
pub(super) fn restore_wide_integers(place: &Place<'_>, value: &mut Value, text: &str) {
    let text = text.trim_start_matches('\u{feff}').trim();
    match value {
        Value::Number(number) if number.is_f64() && is_integer(text) && place.is_wide_integer() => *value = text.into(),
        Value::Object(fields) if !place.is_free_form() => {
            for (name, written) in entries(text) {
                if let Some(field) = fields.get_mut(&name) {
                    restore_wide_integers(&place.field(&name), field, written.get());
                }
            }
        }
        Value::Array(given) if !place.is_free_form() => {
            for (index, (item, written)) in given.iter_mut().zip(items(text)).enumerate() {
                restore_wide_integers(&place.item(index), item, written.get());
            }
        }
        _ => {}
    }
}

/// serde_json reads `-0` as a float, and coercion makes that 0.
fn is_integer(number: &str) -> bool {
    number != "-0" && number.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit())
}
