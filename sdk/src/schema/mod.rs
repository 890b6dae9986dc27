//! Derives the portable schema of a signature or a type.

mod enforced;
mod input;
pub mod marks;
mod merge;
mod nulls;
mod portable;

use serde_json::Value;

pub use input::Input;
pub(crate) use input::Root;
use portable::{Direction, Portable};

use crate::__private::SchemaFn;
use crate::Args;

/// Every type that a JSON value can have.
pub const JSON_TYPES: &[&str] = &["string", "number", "boolean", "object", "array", "null"];

/// The schema of what a tool returns.
pub(crate) fn of_result(describe: SchemaFn) -> Value {
    Portable::whole(describe, Direction::Out)
}

/// The schema of a settings type.
pub fn of_settings(describe: SchemaFn) -> Value {
    Portable::whole(describe, Direction::Settings)
}

/// A union of JSON types.
pub(crate) fn any_of(types: &[&str]) -> Args {
    let mut union = Args::new();
    union.insert("type".into(), types.into());
    union.insert("items".into(), Args::new().into());
    union
}

/// The JSON types that a schema names, itself or in its branches. Empty if it names none.
pub fn types(schema: &Value) -> Vec<&str> {
    let mut found = Vec::new();
    match &schema["type"] {
        Value::String(name) => found.push(name.as_str()),
        Value::Array(names) => found.extend(names.iter().filter_map(Value::as_str)),
        _ => {
            for branch in branches(schema) {
                found.append(&mut types(branch));
            }
        }
    }
    found
}

/// The alternatives of an `anyOf` or `oneOf`.
pub fn branches(schema: &Value) -> &[Value] {
    schema["anyOf"].as_array().or(schema["oneOf"].as_array()).map_or(&[], Vec::as_slice)
}

/// Whether an object schema requires this property.
pub fn is_required(schema: &Value, name: &str) -> bool {
    schema["required"].as_array().is_some_and(|names| names.iter().any(|required| required == name))
}

/// Whether every result of this schema has a structured form. Text and nothing have none.
pub(crate) fn is_structured(schema: &Value) -> bool {
    let types = types(schema);
    !types.contains(&"string") && types != ["null"]
}

/// Removes a key and keeps the order of the rest, whichever map serde_json was built with.
fn take(schema: &mut Args, key: &str) -> Option<Value> {
    let value = schema.get_mut(key)?.take();
    schema.retain(|name, _| name != key);
    Some(value)
}
