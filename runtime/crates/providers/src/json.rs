//! Reading and building JSON without copying it.

use serde_json::Value;

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

/// An object of these fields. Unlike `json!`, it moves their values.
pub(crate) fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Object(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}

/// Sets a field of an object, if there is a value for it.
pub(crate) fn set(object: &mut Value, name: &str, value: Option<impl Into<Value>>) {
    if let (Value::Object(fields), Some(value)) = (object, value) {
        fields.insert(name.to_owned(), value.into());
    }
}

/// Removes a field, and gives its value or null.
pub(crate) fn take(object: &mut Value, name: &str) -> Value {
    object.as_object_mut().and_then(|fields| fields.shift_remove(name)).unwrap_or_default()
}

/// Removes a field, and gives its items if it is a list.
pub(crate) fn take_list(object: &mut Value, name: &str) -> Vec<Value> {
    match take(object, name) {
        Value::Array(items) => items,
        _ => Vec::new(),
    }
}

/// Adds to a field that holds text, or makes it one.
pub(crate) fn append(object: &mut Value, name: &str, more: &str) {
    match object.get_mut(name) {
        Some(Value::String(text)) => text.push_str(more),
        _ => set(object, name, Some(more)),
    }
}

/// `None` for an empty list, which several servers refuse.
pub(crate) fn non_empty(items: Vec<Value>) -> Option<Vec<Value>> {
    Some(items).filter(|items| !items.is_empty())
}

/// Arguments as text, whether they came as text or as JSON.
pub(crate) fn written(arguments: &Value) -> String {
    match arguments {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// A call's arguments as an object. Servers refuse a history with anything else, and the result says what was wrong.
pub(crate) fn arguments_object(written: &str) -> Value {
    let parsed = match serde_json::from_str(written) {
        Ok(Value::String(inner)) => serde_json::from_str(&inner),
        parsed => parsed,
    };
    parsed.ok().filter(Value::is_object).unwrap_or_else(|| object([]))
}

/// The same as text. It stays as the model wrote it where that will do, as a server's cache holds those tokens.
pub(crate) fn arguments_text(written: &str) -> String {
    let is_object = written.trim_start().starts_with('{') && serde_json::from_str::<Value>(written).is_ok();
    if is_object { written.to_owned() } else { arguments_object(written).to_string() }
}
