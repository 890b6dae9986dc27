//! The form in which MCP clients get a schema. It says the same, without a list as a `type` and without an
//! empty schema: clients that pass tools on to other dialects stumble over both.

use serde_json::{Value, json};

use super::visit::{self, Schema};

/// The name under `$defs` of what an array of anything holds.
const ANY: &str = "AnyJson";

pub fn spelt_out(schema: &Value) -> Value {
    let (mut schema, mut refers_to_any) = (schema.clone(), false);
    let any = json!({ "$ref": format!("#/$defs/{ANY}") });
    let is_free = schema["$defs"].get(ANY).is_none() && !schema["$defs"].is_array() && schema.is_object();
    visit::each(&mut schema, |node, _| {
        if is_free && node.get("items").is_some_and(|items| *items == json!({})) {
            node.insert("items".into(), any.clone());
            refers_to_any = true;
        }
        split(node);
    });
    if refers_to_any {
        let mut definition = Schema::new();
        definition.insert("type".into(), json!(helve::__private::JSON_TYPES));
        definition.insert("items".into(), any);
        split(&mut definition);
        let mut definitions = schema["$defs"].as_object().cloned().unwrap_or_default();
        definitions.insert(ANY.into(), definition.into());
        schema["$defs"] = definitions.into();
    }
    schema
}

/// Gives each type a branch. What describes an array's items or an object's fields goes with it.
fn split(node: &mut Schema) {
    let Some(Value::Array(types)) = node.get("type").filter(|_| !node.contains_key("anyOf")).cloned() else { return };
    node.shift_remove("type");
    let branch = |name: Value| {
        let own: &[&str] = match name.as_str() {
            Some("array") => &["items", "prefixItems"],
            Some("object") => &["properties", "patternProperties", "required", "additionalProperties"],
            _ => &[],
        };
        let moved = own.iter().filter_map(|keyword| node.shift_remove_entry(*keyword));
        Value::Object(std::iter::once(("type".to_owned(), name)).chain(moved).collect())
    };
    let branches: Value = types.into_iter().map(branch).collect();
    node.insert("anyOf".into(), branches);
}
