//! Reads a call's arguments. Broken JSON is never repaired: a guess would run a call that nobody made.

use serde_json::{Map, Value};

use super::phrase::shown;
use crate::Limits;

/// Reads the text of a call's arguments as an object.
pub fn parse_arguments(text: &str, limits: &Limits) -> Result<Value, String> {
    match parse(text, limits)? {
        Value::String(inner) => object(parse(&inner, limits)?, limits),
        value => object(value, limits),
    }
}

/// Applies the rules of [`parse_arguments`] to a value that something else has parsed.
pub fn accept_arguments(args: Value, limits: &Limits) -> Result<Value, String> {
    if let Value::String(text) = &args {
        return object(parse(text, limits)?, limits);
    }
    let args = object(args, limits)?;
    if least_bytes(&args) > limits.argument_bytes { Err(too_large(limits)) } else { Ok(args) }
}

fn parse(text: &str, limits: &Limits) -> Result<Value, String> {
    if text.len() > limits.argument_bytes {
        return Err(too_large(limits));
    }
    let text = text.trim_start_matches('\u{feff}');
    if text.trim_start().is_empty() {
        return Ok(Value::Null);
    }
    serde_json::from_str(text).map_err(|error| {
        if error.is_eof() {
            format!("the arguments were cut off after {} bytes, so nothing ran; send the whole call again", text.len())
        } else if error.to_string().starts_with("recursion limit") {
            too_deep(limits)
        } else {
            format!("the arguments are not valid JSON ({error}); send one JSON object")
        }
    })
}

fn object(value: Value, limits: &Limits) -> Result<Value, String> {
    match value {
        Value::Null => Ok(Map::new().into()),
        Value::Object(_) if nests_beyond(&value, limits.argument_depth) => Err(too_deep(limits)),
        Value::Object(_) => Ok(value),
        other => Err(format!("the arguments must be a JSON object, not {}", shown(&other))),
    }
}

pub(super) fn nests_beyond(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(|item| nests_beyond(item, levels - 1)),
        Value::Object(fields) => levels == 0 || fields.values().any(|field| nests_beyond(field, levels - 1)),
        _ => false,
    }
}

/// A lower bound of the value's size as text, found without writing it out.
pub(super) fn least_bytes(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 2,
        Value::Array(items) => 1 + items.iter().map(|item| least_bytes(item) + 1).sum::<usize>(),
        Value::Object(fields) => {
            1 + fields.iter().map(|(key, field)| key.len() + 4 + least_bytes(field)).sum::<usize>()
        }
        _ => 1,
    }
}

fn too_large(limits: &Limits) -> String {
    format!("the arguments are larger than {} bytes (`limits.argument_bytes`)", limits.argument_bytes)
}

fn too_deep(limits: &Limits) -> String {
    // serde_json stops there, whatever the setting.
    let levels = limits.argument_depth.min(127);
    format!("the arguments are nested more than {levels} deep (`limits.argument_depth`)")
}
