//! The part of JSON Schema that strict mode takes.
//!
//! The rules are those in pydantic_ai/profiles/openai.py, and their wording is reported. It also avoids `default`,
//! `minLength` and `maxLength`, which pass here, as no recent refusal of them is on record.

use serde_json::Value;

use super::json::{is_among, keys, list, text};
use super::problem::{Checked, Problem};

const FORBIDDEN: &str = "oneOf allOf patternProperties unevaluatedProperties propertyNames minProperties \
                         maxProperties unevaluatedItems contains minContains maxContains uniqueItems";
const STRING_FORMATS: &str = "date-time time date duration email hostname ipv4 ipv6 uuid";

/// Checks the `name`, `schema` and `strict` of an output format.
pub(crate) fn check_format(format: &Value, path: &str) -> Checked {
    super::limits::name("format-name", &format["name"], &format!("{path}.name"), 64)?;
    if format["strict"] != true {
        return Ok(());
    }
    let Some(flaw) = root_flaw(&format["schema"]).or_else(|| flaw(&format["schema"], &[])) else { return Ok(()) };
    let message = format!("Invalid schema for response_format '{}': {flaw}", text(&format["name"]));
    Err(Problem::fault("strict-schema", message).at(format!("{path}.schema")).code("invalid_json_schema"))
}

/// Checks the `name`, `parameters` and `strict` of a tool.
pub(crate) fn check_function(function: &Value, path: &str) -> Checked {
    super::limits::name("tool-name", &function["name"], &format!("{path}.name"), 128)?;
    let parameters = &function["parameters"];
    if function["strict"] != true || parameters.is_null() {
        return Ok(());
    }
    let Some(flaw) = root_flaw(parameters).or_else(|| flaw(parameters, &[])) else { return Ok(()) };
    let message = format!("Invalid schema for function '{}': {flaw}", text(&function["name"]));
    Err(Problem::fault("strict-schema", message).at(format!("{path}.parameters")).code("invalid_function_parameters"))
}

fn root_flaw(schema: &Value) -> Option<String> {
    let found = schema["type"].as_str().unwrap_or("None");
    (found != "object").then(|| format!("schema must be a JSON Schema of 'type: \"object\"', got 'type: \"{found}\"'."))
}

fn flaw(schema: &Value, context: &[String]) -> Option<String> {
    if let Some(own) = own_flaw(schema) {
        let quoted: Vec<String> = context.iter().map(|step| format!("'{step}'")).collect();
        return Some(format!("In context=({}), {own}.", quoted.join(", ")));
    }
    children(schema).into_iter().find_map(|(steps, child)| flaw(child, &[context, &steps].concat()))
}

fn own_flaw(schema: &Value) -> Option<String> {
    if let Some(key) = keys(schema).find(|key| is_among(key, FORBIDDEN)) {
        return Some(format!("'{key}' is not permitted"));
    }
    if !schema["$ref"].is_null() {
        return keys(schema).find(|key| *key != "$ref").map(|key| format!("$ref cannot have keywords {{'{key}'}}"));
    }
    if !keys(schema).any(|key| is_among(key, "type anyOf enum const")) {
        return Some("schema must have a 'type' key".into());
    }
    if is_open_object(schema) {
        return Some("'additionalProperties' is required to be supplied and to be false".into());
    }
    if let Some(key) = optional_property(schema) {
        let rule = "'required' is required to be supplied and to be an array including every key in properties";
        return Some(format!("{rule}. Missing '{key}'"));
    }
    if has_type(schema, "array") && schema["items"].is_null() && schema["prefixItems"].is_null() {
        return Some("array schema missing items".into());
    }
    let format = schema["format"].as_str().filter(|_| has_type(schema, "string"))?;
    (!is_among(format, STRING_FORMATS)).then(|| format!("'{format}' is not a valid format"))
}

fn has_type(schema: &Value, wanted: &str) -> bool {
    schema["type"] == wanted || list(&schema["type"]).iter().any(|one| one == wanted)
}

pub(crate) fn is_open_object(schema: &Value) -> bool {
    has_type(schema, "object") && schema["additionalProperties"] != false
}

pub(crate) fn optional_property(schema: &Value) -> Option<&str> {
    keys(&schema["properties"]).find(|key| !list(&schema["required"]).iter().any(|required| required == key))
}

/// The schemas directly within one, each with the keys that lead to it.
pub(crate) fn children(schema: &Value) -> Vec<(Vec<String>, &Value)> {
    let mut found = Vec::new();
    for group in ["properties", "$defs", "definitions"] {
        found.extend(keys(&schema[group]).map(|key| (vec![group.into(), key.into()], &schema[group][key])));
    }
    for (index, choice) in list(&schema["anyOf"]).iter().enumerate() {
        found.push((vec!["anyOf".into(), index.to_string()], choice));
    }
    found.extend(schema.get("items").map(|items| (vec!["items".into()], items)));
    found
}
