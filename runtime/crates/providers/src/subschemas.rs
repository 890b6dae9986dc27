//! Walks a schema that has been lowered into a dialect.

use serde_json::Value;

pub(crate) fn each_schema(schema: &mut Value, edit: &mut impl FnMut(&mut Value)) {
    edit(schema);
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        let inner: Vec<&mut Value> = match (keyword.as_str(), value) {
            ("properties" | "$defs", Value::Object(named)) => named.values_mut().collect(),
            ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(listed)) => listed.iter_mut().collect(),
            ("items" | "additionalProperties", inner) => vec![inner],
            _ => Vec::new(),
        };
        for inner in inner {
            each_schema(inner, edit);
        }
    }
}
