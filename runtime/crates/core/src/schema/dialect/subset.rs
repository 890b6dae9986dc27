//! Targets that read a subset of the keywords.

use serde_json::{Value, json};

use super::visit::{Schema, each, has_type, isolate_reference, remark, rename, restrict};
use crate::schema::phrase::rule;

const STRUCTURE: &[&str] = &["type", "properties", "required", "additionalProperties", "items", "$ref", "$defs"];

pub(super) fn gemini(schema: &mut Value, notes: &mut Vec<String>) {
    const ALSO: &[&str] = &["anyOf", "prefixItems", "format", "minItems", "maxItems", "minimum", "maximum"];
    each(schema, |schema, place| {
        rename(schema, "oneOf", "anyOf");
        if let Some(only) = schema.shift_remove("const") {
            schema.insert("enum".into(), json!([only]));
        }
        restrict(schema, place, notes, |keyword, value| match (keyword, value) {
            ("enum", Value::Array(values)) => values.iter().all(|value| value.is_string() || value.is_number()),
            _ => STRUCTURE.contains(&keyword) || ALSO.contains(&keyword),
        });
        isolate_reference(schema);
        if place.in_definition {
            let loosened = loosen_cycles(schema);
            notes.extend(loosened.iter().map(|name| format!("{place}: that `{name}` is required moved into words")));
        }
    });
}

/// Gemini follows a cycle of references only through fields that aren't required.
fn loosen_cycles(object: &mut Schema) -> Vec<String> {
    let Some(Value::Array(mut required)) = object.get("required").cloned() else { return Vec::new() };
    let mut loosened = Vec::new();
    for (name, field) in object.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        let mut refers = false;
        each(field, |schema, _| refers |= schema.contains_key("$ref"));
        if refers
            && required.iter().any(|other| other == name)
            && let Value::Object(field) = field
        {
            required.retain(|other| other != name);
            remark(field, "required");
            loosened.push(name.clone());
        }
    }
    object.insert("required".into(), required.into());
    loosened
}

/// llama.cpp refuses a grammar that repeats anything this often.
const MOST_REPETITIONS: u64 = 2000;

pub(super) fn llama_cpp(schema: &mut Value, notes: &mut Vec<String>) {
    each(schema, |schema, place| {
        // A grammar can't exclude a second match, and lowered branches may overlap.
        rename(schema, "oneOf", "anyOf");
        if hide_field_named_ref(schema) {
            notes.push(format!("{place}: the field `$ref` moved into the description"));
        }
        let is_integer = has_type(schema, "integer") && !has_type(schema, "number");
        let has_properties = schema.contains_key("properties");
        // There, an object is closed unless it says otherwise, and one without fields could only be empty.
        if has_type(schema, "object") && !has_properties && schema.get("type").is_some_and(Value::is_string) {
            schema.entry("additionalProperties").or_insert(true.into());
        }

        let mixed = has_properties && schema.contains_key("anyOf");
        restrict(schema, place, notes, |keyword, value| match keyword {
            "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => {
                // It takes the ends of `i64` for "no bound", and then fails.
                is_integer && value.as_i64().is_some_and(|bound| bound.unsigned_abs() < 1 << 62)
            }
            "minLength" | "maxLength" | "minItems" | "maxItems" => value.as_u64().is_some_and(|n| n < MOST_REPETITIONS),
            "pattern" => value.as_str().is_some_and(becomes_a_grammar),
            "format" => matches!(value.as_str(), Some("date" | "time" | "date-time" | "uuid")),
            "anyOf" => !mixed,
            _ => STRUCTURE.contains(&keyword) || matches!(keyword, "enum" | "const" | "default"),
        });

        if mixed {
            schema.entry("additionalProperties").or_insert(true.into());
        }
    });
}

/// llama.cpp takes a field named `$ref` for a reference, and refuses the whole request.
fn hide_field_named_ref(object: &mut Schema) -> bool {
    let fields = object.get_mut("properties").and_then(Value::as_object_mut);
    let Some(field) = fields.and_then(|fields| fields.shift_remove("$ref")) else { return false };
    remark(object, &rule("also has the field $ref", &field));
    object.insert("additionalProperties".into(), true.into());
    true
}

/// Whether llama.cpp's converter reads a pattern as a regular expression engine does.
fn becomes_a_grammar(pattern: &str) -> bool {
    let Some(inner) = pattern.strip_prefix('^').and_then(|rest| rest.strip_suffix('$')) else { return false };
    let counts = inner.split('{').skip(1).map(|rest| {
        let bounds = rest.split('}').next().unwrap_or_default().trim_end_matches(',');
        bounds.rsplit(',').next().and_then(|most| most.parse().ok()).unwrap_or(MOST_REPETITIONS).max(1)
    });
    // The repetitions of a group multiply those inside it.
    let most = if inner.contains("){") { counts.reduce(u64::saturating_mul) } else { counts.max() };
    let small = most.is_none_or(|most| most < MOST_REPETITIONS);
    // A grammar has no escapes for classes, and `.` or a negated class would let a quote end the JSON string.
    let unknown = ["\\", "(?", "*?", "+?", "??", "}?", "^", "$", "\""];
    let plain = !unknown.iter().any(|part| inner.replace("\\.", "").contains(part));
    let (mut groups, mut in_class, mut escaped) = (0, false, false);
    for c in inner.chars() {
        match c {
            '\\' if in_class => return false,
            _ if escaped || (in_class && c != ']') => {}
            '[' | ']' => in_class = c == '[',
            '(' => groups += 1,
            ')' => groups -= 1,
            '.' => return false,
            // `^a|b$` anchors each side at one end only.
            '|' if groups == 0 => return false,
            _ => {}
        }
        escaped = c == '\\';
    }
    small && plain && !inner.is_empty()
}
