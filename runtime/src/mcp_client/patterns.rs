//! The patterns in a server's schema that can't be compiled here. The server applies them itself.

use helve_core::schema::Checker;
use serde_json::{Map, Value, json};

/// Keywords that hold values rather than schemas.
const DATA: [&str; 4] = ["const", "default", "enum", "examples"];
/// Keywords that hold schemas under names of the author's choice.
const NAMED: [&str; 6] =
    ["$defs", "definitions", "dependencies", "dependentSchemas", "patternProperties", "properties"];

/// Takes them out of a schema, and returns them.
pub(super) fn remove_unusable(schema: &mut Map<String, Value>) -> Vec<String> {
    let mut removed = Vec::new();
    if let Some(pattern) = schema.get("pattern").and_then(Value::as_str).filter(|pattern| !is_usable(pattern)) {
        removed.push(pattern.to_owned());
        schema.shift_remove("pattern");
    }
    if let Some(Value::Object(by_pattern)) = schema.get_mut("patternProperties") {
        let unusable: Vec<String> = by_pattern.keys().filter(|pattern| !is_usable(pattern)).cloned().collect();
        by_pattern.retain(|pattern, _| !unusable.contains(pattern));
        if !unusable.is_empty() {
            // These would now apply to the keys that the pattern allowed.
            schema.shift_remove("additionalProperties");
            schema.shift_remove("unevaluatedProperties");
        }
        removed.extend(unusable);
    }
    for (keyword, value) in schema {
        let inner: Vec<&mut Value> = match value {
            _ if DATA.contains(&keyword.as_str()) => continue,
            Value::Array(listed) => listed.iter_mut().collect(),
            named if NAMED.contains(&keyword.as_str()) => {
                named.as_object_mut().into_iter().flat_map(Map::values_mut).collect()
            }
            single => vec![single],
        };
        for schema in inner.into_iter().filter_map(Value::as_object_mut) {
            removed.extend(remove_unusable(schema));
        }
    }
    removed
}

fn is_usable(pattern: &str) -> bool {
    Checker::new(&json!({ "pattern": pattern })).is_ok()
}
