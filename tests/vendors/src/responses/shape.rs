//! Which fields an object has, and of what types. The errors are OpenAI's, and all are reported.

use serde_json::Value;

use super::json::{is_among, keys, text};
use super::problem::{Checked, Problem, listed};

/// The fields of one kind of object, separated by spaces.
pub(crate) struct Shape {
    pub(crate) required: &'static str,
    pub(crate) optional: &'static str,
}

impl Shape {
    /// The object has these fields and no others.
    pub(crate) fn check(&self, object: &Value, path: &str) -> Checked {
        self.check_known(object, path)?;
        match self.unknown(object).next() {
            Some(key) => Err(unknown(&join(path, key))),
            None => Ok(()),
        }
    }

    /// The object has these fields, whatever else it has.
    pub(crate) fn check_known(&self, object: &Value, path: &str) -> Checked {
        if !object.is_object() {
            return Err(mistyped(path, "an object", object));
        }
        if let Some(key) = self.required.split_whitespace().find(|key| object[key].is_null()) {
            return Err(missing(&join(path, key)));
        }
        for key in keys(object).filter(|key| self.has(key) && !object[key].is_null()) {
            let (expected, found) = (types_of_field(key), type_of(&object[key]));
            if !expected.is_empty() && !expected.contains(&found) {
                return Err(mistyped(&join(path, key), expected[0], &object[key]));
            }
        }
        Ok(())
    }

    pub(crate) fn unknown<'a>(&self, object: &'a Value) -> impl Iterator<Item = &'a str> {
        keys(object).filter(|key| !self.has(key))
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        is_among(key, self.required) || is_among(key, self.optional)
    }
}

/// A name has the same type wherever it is in these APIs. Empty for those that vary or that no mock reads.
fn types_of_field(key: &str) -> &'static [&'static str] {
    match key {
        "model" | "role" | "type" | "id" | "name" | "description" | "arguments" | "call_id" | "tool_call_id"
        | "instructions" | "effort" | "reasoning_effort" | "prompt_cache_key" | "encrypted_content" | "phase"
        | "url" | "file_data" | "filename" => &["a string"],
        "max_tokens" | "max_completion_tokens" | "max_output_tokens" => &["an integer"],
        "temperature" | "top_p" => &["a decimal", "an integer"],
        "stream" | "store" | "strict" | "parallel_tool_calls" => &["a boolean"],
        "messages" | "tools" | "tool_calls" | "include" => &["an array"],
        "function" | "parameters" | "schema" | "json_schema" | "response_format" | "stream_options" | "reasoning"
        | "format" => &["an object"],
        "content" | "input" | "output" | "stop" => &["a string", "an array"],
        "tool_choice" => &["a string", "an object"],
        _ => &[],
    }
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(number) if number.is_f64() => "a decimal",
        Value::Number(_) => "an integer",
        Value::String(_) => "a string",
        Value::Array(_) => "an array",
        Value::Object(_) => "an object",
    }
}

fn join(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}

pub(crate) fn unknown(path: &str) -> Problem {
    Problem::fault("unknown-field", format!("Unknown parameter: '{path}'.")).at(path).code("unknown_parameter")
}

pub(crate) fn missing(path: &str) -> Problem {
    let message = format!("Missing required parameter: '{path}'.");
    Problem::fault("missing-field", message).at(path).code("missing_required_parameter")
}

pub(crate) fn mistyped(path: &str, expected: &str, found: &Value) -> Problem {
    let message = format!("Invalid type for '{path}': expected {expected}, but got {} instead.", type_of(found));
    Problem::fault("field-type", message).at(path).code("invalid_type")
}

/// Passes a value that is absent.
pub(crate) fn one_of(value: &Value, path: &str, allowed: &[&str]) -> Checked {
    if value.is_null() || allowed.contains(&text(value)) {
        return Ok(());
    }
    let message = format!("Invalid value: '{}'. Supported values are: {}.", text(value), listed(allowed));
    Err(Problem::fault("field-value", message).at(path).code("invalid_value"))
}
