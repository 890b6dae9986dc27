//! Reads a call's arguments. Broken JSON is never repaired: a guess would run a call that nobody made.

use serde_json::{Map, Value};

use super::phrase::shown;
use super::{literal, path};
use crate::Limits;

/// Why a call's arguments aren't an object that a schema could judge.
#[derive(Debug, thiserror::Error)]
pub enum UnreadableArguments {
    #[error("the arguments are larger than {most_bytes} bytes (`limits.argument_bytes`)")]
    TooLarge { most_bytes: usize },
    #[error("the arguments are nested more than {most_levels} deep (`limits.argument_depth`)")]
    TooDeep { most_levels: usize },
    #[error("the arguments were cut off after {bytes} bytes, so nothing ran; send the whole call again")]
    CutOff { bytes: usize },
    #[error("the arguments are not valid JSON ({0}); send one JSON object")]
    NotJson(#[source] serde_json::Error),
    #[error("{path} is given twice, with different values; send it once")]
    RepeatedKey { path: String },
    #[error("the arguments must be a JSON object, not {shown}")]
    NotAnObject { shown: String },
}

/// Reads the text of a call's arguments as an object.
pub fn parse_arguments(text: &str, limits: &Limits) -> Result<Value, UnreadableArguments> {
    match parse(text, limits)? {
        Value::String(inner) => whole_object(parse(&inner, limits)?, &inner, limits),
        value => whole_object(value, text, limits),
    }
}

/// The object, if it has all that its text says.
fn whole_object(value: Value, text: &str, limits: &Limits) -> Result<Value, UnreadableArguments> {
    let object = object(value, limits)?;
    if literal::may_repeat_a_key(text, literal::count_fields(&object))
        && let Some(path) = literal::repeated_key(text.trim_start_matches('\u{feff}'))
    {
        return Err(UnreadableArguments::RepeatedKey { path: path::shown(&path) });
    }
    Ok(object)
}

/// Applies the rules of [`parse_arguments`] to a value that something else has parsed.
pub fn accept_arguments(args: Value, limits: &Limits) -> Result<Value, UnreadableArguments> {
    if let Value::String(text) = &args {
        return whole_object(parse(text, limits)?, text, limits);
    }
    let args = object(args, limits)?;
    if least_bytes(&args) > limits.argument_bytes { Err(too_large(limits)) } else { Ok(args) }
}

fn parse(text: &str, limits: &Limits) -> Result<Value, UnreadableArguments> {
    if text.len() > limits.argument_bytes {
        return Err(too_large(limits));
    }
    let text = text.trim_start_matches('\u{feff}');
    if text.trim_start().is_empty() {
        return Ok(Value::Null);
    }
    serde_json::from_str(text).map_err(|error| {
        if error.is_eof() {
            UnreadableArguments::CutOff { bytes: text.len() }
        } else if is_recursion_limit(&error) {
            too_deep(limits)
        } else {
            UnreadableArguments::NotJson(error)
        }
    })
}

/// serde_json tells this from a syntax error by its words alone.
fn is_recursion_limit(error: &serde_json::Error) -> bool {
    error.to_string().starts_with("recursion limit")
}

fn too_large(limits: &Limits) -> UnreadableArguments {
    UnreadableArguments::TooLarge { most_bytes: limits.argument_bytes }
}

fn too_deep(limits: &Limits) -> UnreadableArguments {
    // serde_json stops there, whatever the setting.
    UnreadableArguments::TooDeep { most_levels: limits.argument_depth.min(127) }
}

fn object(value: Value, limits: &Limits) -> Result<Value, UnreadableArguments> {
    match value {
        Value::Null => Ok(Map::new().into()),
        Value::Object(_) if nests_beyond(&value, limits.argument_depth) => Err(too_deep(limits)),
        Value::Object(_) => Ok(value),
        other => Err(UnreadableArguments::NotAnObject { shown: shown(&other) }),
    }
}

pub fn nests_beyond(value: &Value, levels: usize) -> bool {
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
