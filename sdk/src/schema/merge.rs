//! Schemas that describe one object together: a variant with its tag, and a struct with what is flattened into it.

use serde_json::{Value, json};

use super::{branches, take};
use crate::Args;

/// Fields add up, as a tag and its variant's do. Any other keyword beside the reference wins, as a field's doc does.
pub(super) fn merged(mut definition: Args, beside: Args) -> Args {
    for (keyword, mut value) in beside {
        match (keyword.as_str(), definition.get_mut(&keyword), &mut value) {
            ("properties", Some(Value::Object(own)), Value::Object(more)) => more.append(own),
            ("required", Some(Value::Array(own)), Value::Array(more)) => {
                own.retain(|name| !more.contains(name));
                more.append(own);
            }
            _ => {}
        }
        definition.insert(keyword, value);
    }
    definition
}

/// Beside a tag, serde writes the unit variant `Red` as `"Red": null`.
pub(super) fn unit_variants_as_fields(definition: &mut Args) {
    if !definition.contains_key("properties") {
        return;
    }
    let as_field = |name: &Value| {
        let key = name.as_str().unwrap_or_default();
        json!({"type": "object", "properties": {key: {"type": "null"}}, "required": [name]})
    };
    if let Some(names) = take(definition, "enum") {
        definition.insert("oneOf".into(), json!([{"enum": names}]));
    }
    let Some(Value::Array(forms)) = definition.get_mut("oneOf") else { return };
    for variant in std::mem::take(forms) {
        match (&variant["const"], &variant["enum"]) {
            (name @ Value::String(_), _) => forms.push(as_field(name)),
            (_, Value::Array(names)) => forms.extend(names.iter().map(as_field)),
            _ => forms.push(variant),
        }
    }
}

/// A schema, and each that describes the same value under it.
pub(super) fn with_branches(schema: &Value) -> Vec<&Value> {
    let mut forms = vec![schema];
    for keyword in ["allOf", "anyOf", "oneOf"] {
        for branch in schema[keyword].as_array().into_iter().flatten() {
            forms.append(&mut with_branches(branch));
        }
    }
    forms
}

/// Whether every value that fits has this field.
pub(super) fn always_requires(schema: &Value, name: &str) -> bool {
    let requires = |branch: &Value| always_requires(branch, name);
    super::is_required(schema, name)
        || schema["allOf"].as_array().is_some_and(|parts| parts.iter().any(requires))
        || (!branches(schema).is_empty() && branches(schema).iter().all(requires))
}
