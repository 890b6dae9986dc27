//! OpenAI's strict mode: every object is closed, and every field is required.

use helve::__private::{JSON_TYPES, branches, types};
use serde_json::{Value, json};

use super::visit::{
    Place, Schema, each, has_any, has_type, isolate_reference, items_cover_positions, rename, restrict,
};

const STRUCTURE: &[&str] =
    &["type", "properties", "required", "additionalProperties", "items", "enum", "const", "anyOf", "$ref", "$defs"];
const BOUNDS: &[&str] =
    &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems", "maxItems"];
const FORMATS: &[&str] = &["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];

/// Why strict mode would refuse this schema, or keep a model from sending what the tool takes.
pub(super) fn obstacles(schema: &Value) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    let (mut properties, mut choices, mut characters) = (0, 0, 0);
    each(&mut schema.clone(), |schema, place| {
        let names = schema.get("properties").and_then(Value::as_object).into_iter().flat_map(Schema::keys);
        let values = schema.get("enum").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        let length: usize = values.iter().chain(schema.get("const")).map(|value| value.to_string().len()).sum();
        for name in names {
            properties += 1;
            characters += name.len();
        }
        choices += values.len();
        characters += length;
        let too_long = (values.len() > 250 && length > 15_000).then_some("lists too many long values");
        found.extend(obstacle(schema, place).or(too_long).map(|reason| format!("{place} {reason}")));
        schema.retain(|keyword, _| keyword == "oneOf" || STRUCTURE.contains(&keyword.as_str()));
        if schema.get("items") == Some(&json!({})) {
            schema.shift_remove("items");
        }
    });
    let totals =
        [(properties, 5000, "fields"), (choices, 1000, "enum values"), (characters, 120_000, "bytes of names")];
    for (count, most, things) in totals {
        if count > most {
            found.push(format!("it has more than {most} {things}"));
        }
    }
    found.dedup();
    found
}

fn obstacle(schema: &Schema, place: &Place) -> Option<&'static str> {
    let is_object = has_type(schema, "object");
    let others = schema.get("additionalProperties");
    let properties = schema.get("properties").and_then(Value::as_object);
    let optional = || properties.into_iter().flatten().filter(|(name, _)| !requires(schema, name));
    let undeclared = |name: &Value| !properties.zip(name.as_str()).is_some_and(|(all, name)| all.contains_key(name));
    Some(if JSON_TYPES.iter().all(|name| has_type(schema, name)) {
        "takes any JSON value"
    } else if others.is_some_and(|others| *others != false)
        || schema.contains_key("patternProperties")
        || schema.get("required").and_then(Value::as_array).is_some_and(|names| names.iter().any(undeclared))
        || (is_object && properties.is_none() && others.is_none())
    {
        "takes keys of any name"
    } else if schema.contains_key("allOf") || (properties.is_some() && has_any(schema, &["anyOf", "oneOf", "$ref"])) {
        "combines several schemas"
    } else if !has_any(schema, &["type", "anyOf", "oneOf", "$ref"]) {
        "has no type"
    } else if has_type(schema, "array") && !(schema.contains_key("items") && items_cover_positions(schema)) {
        "has no one schema for its items"
    } else if optional().any(|(_, field)| takes_null(field) && field.get("default") != Some(&Value::Null)) {
        // Strict mode says "absent" with null, which would clear the field.
        "has a field for which null and leaving it out may differ"
    } else if is_object && place.depth == 10 {
        "is nested more than 10 deep"
    } else {
        return None;
    })
}

pub(super) fn tighten(schema: &mut Value, notes: &mut Vec<String>) {
    each(schema, |schema, place| {
        rename(schema, "oneOf", "anyOf");

        restrict(schema, place, notes, |keyword, value| match (keyword, value.as_str()) {
            ("format", Some(format)) => FORMATS.contains(&format),
            ("pattern", Some(pattern)) => !["(?=", "(?!", "(?<", r"\p{"].iter().any(|part| pattern.contains(part)),
            _ => STRUCTURE.contains(&keyword) || BOUNDS.contains(&keyword),
        });

        isolate_reference(schema);
        if has_type(schema, "object") {
            close(schema);
        }
    });
}

fn close(object: &mut Schema) {
    let mut properties = object.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
    for (_, field) in properties.iter_mut().filter(|(name, field)| !requires(object, name) && !takes_null(field)) {
        allow_null(field);
    }
    let names: Vec<String> = properties.keys().cloned().collect();
    object.insert("properties".into(), properties.into());
    object.insert("required".into(), names.into());
    object.insert("additionalProperties".into(), false.into());
}

fn allow_null(field: &mut Value) {
    let Value::Object(schema) = field else { return };
    if has_any(schema, &["$ref", "const", "anyOf", "oneOf"]) {
        let description = schema.shift_remove("description");
        *field = json!({"anyOf": [field.take(), {"type": "null"}]});
        if let Some(description) = description {
            field["description"] = description;
        }
        return;
    }
    match schema.get_mut("type") {
        Some(Value::Array(names)) if names.contains(&"null".into()) => {}
        Some(Value::Array(names)) => names.push("null".into()),
        Some(name) if *name != "null" => *name = json!([name.take(), "null"]),
        _ => {}
    }
    if let Some(values) = schema.get_mut("enum").and_then(Value::as_array_mut).filter(|all| !all.contains(&Value::Null))
    {
        values.push(Value::Null);
    }
}

fn takes_null(schema: &Value) -> bool {
    let listed = schema["enum"].as_array().is_none_or(|values| values.contains(&Value::Null));
    match branches(schema) {
        [] => types(schema).contains(&"null") && listed,
        branches => branches.iter().any(takes_null),
    }
}

fn requires(object: &Schema, name: &str) -> bool {
    object.get("required").and_then(Value::as_array).is_some_and(|names| names.iter().any(|other| other == name))
}
