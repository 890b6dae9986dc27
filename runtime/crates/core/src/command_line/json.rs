//! Takes secrets out of the text of the JSON that the command line and the console give, and never out of its names.

use crate::redact::Redactor;
use serde::Serialize;
use serde_json::Value;

/// The fields that hold names, which a script passes back or matches on.
const NAMES: &[&str] = &[
    "$ref",
    "allowed_tools",
    "edited_by",
    "failure",
    "from",
    "group",
    "id",
    "key_variable",
    "kind",
    "model",
    "models",
    "name",
    "node",
    "origin",
    "package",
    "participant",
    "provider",
    "provides",
    "question",
    "replaced",
    "required",
    "requires",
    "role",
    "session",
    "state",
    "status",
    "tool",
    "tools",
    "type",
    "wire",
];

/// The fields that hold a tool's or a model's own data, whose names are theirs to choose.
const DATA: &[&str] = &["args", "arguments", "details"];

pub fn redacted(document: &impl Serialize, redactor: &Redactor) -> Value {
    let mut document = serde_json::to_value(document).unwrap_or_default();
    redact_field("", &mut document, redactor);
    document
}

fn redact_field(field: &str, value: &mut Value, redactor: &Redactor) {
    match value {
        _ if DATA.contains(&field) => redactor.json(value),
        Value::String(text) if !NAMES.contains(&field) => redactor.string(text),
        Value::Array(items) => {
            for item in items {
                redact_field(field, item, redactor);
            }
        }
        Value::Object(fields) => {
            for (field, value) in fields {
                redact_field(field, value, redactor);
            }
        }
        _ => {}
    }
}
