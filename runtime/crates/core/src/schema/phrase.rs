//! Says in words what a schema asks for.

use helve::__private::types;
use serde_json::Value;

use super::formats;
use super::node::{Node, choices};
use crate::text::{printable, shortened};

const MOST_CHOICES: usize = 24;

/// Keywords whose rule is said after the type, in this order.
const RULES: &[&str] = &[
    "minimum",
    "exclusiveMinimum",
    "maximum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
    "format",
    "minItems",
    "maxItems",
    "uniqueItems",
    "contains",
    "minProperties",
    "maxProperties",
    "propertyNames",
    "patternProperties",
    "dependentRequired",
    "dependentSchemas",
    "dependencies",
    "not",
    "if",
    "then",
    "else",
];

/// What fits a schema, such as "an integer (at least 1, at most 100)".
pub(super) fn expectation(node: &Node<'_>) -> String {
    described(node, 2)
}

fn described(node: &Node<'_>, unions: usize) -> String {
    if formats::is_wide(node.schema) && node.schema.get("anyOf").is_some() {
        let rules = RULES.iter().filter_map(|word| Some(format!("{}, ", rule(word, node.schema.get(word)?))));
        return format!("an integer ({}as text if it has more than 64 bits)", rules.collect::<String>());
    }
    let mut phrases: Vec<String> = Vec::new();
    for part in node.parts() {
        let mut alternatives: Vec<String> = Vec::new();
        for branch in part.branches().iter().take(if unions == 0 { 0 } else { MOST_CHOICES }) {
            alternatives.push(described(branch, unions - 1));
        }
        alternatives.dedup();
        let exactly =
            if part.schema.get("oneOf").is_some() && alternatives.len() > 1 { "exactly one of: " } else { "" };
        phrases.extend([own(part.schema), format!("{exactly}{}", alternatives.join(", or "))]);
    }
    phrases.retain(|phrase| !phrase.is_empty());
    if phrases.is_empty() { "a value".into() } else { shortened(&phrases.join(" and "), 1500).into_owned() }
}

fn own(schema: &Value) -> String {
    match choices(schema) {
        [] if *schema == false => return "nothing here".into(),
        [] => {}
        [only] => return quoted(only),
        several => return format!("one of {}", listed(several.iter().map(quoted))),
    }
    let kinds = types(schema).into_iter().filter(|_| schema.get("type").is_some()).map(|name| match name {
        "null" => "null".to_owned(),
        "boolean" => "true or false".to_owned(),
        "integer" | "array" | "object" => format!("an {name}"),
        _ => format!("a {name}"),
    });
    let kinds = kinds.collect::<Vec<_>>().join(" or ");
    let mut rules: Vec<String> = RULES.iter().filter_map(|word| Some(rule(word, schema.get(word)?))).collect();
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let required = listed(required.map(|name| match choices(&schema["properties"][name]) {
        [tag] => format!("`{name}`: {}", quoted(tag)),
        _ => format!("`{name}`"),
    }));
    if !required.is_empty() {
        rules.insert(0, format!("with {required}"));
    }
    match (kinds.as_str(), rules.join(", ")) {
        (_, rules) if rules.is_empty() => kinds,
        ("", rules) => format!("a value ({rules})"),
        (_, rules) => format!("{kinds} ({rules})"),
    }
}

/// What the keys of a map look like, if its schema gives patterns for them.
pub(super) fn key_forms(object: &Value) -> Option<String> {
    let forms = object["patternProperties"].as_object()?.keys().map(|pattern| match pattern.as_str() {
        formats::UNSIGNED_KEYS => "an integer (at least 0), such as \"7\"".to_owned(),
        formats::SIGNED_KEYS => "an integer, such as \"7\"".to_owned(),
        _ => format!("a name matching the pattern `{pattern}`"),
    });
    Some(forms.collect::<Vec<_>>().join(", or "))
}

/// One keyword's rule.
pub(super) fn rule(keyword: &str, value: &Value) -> String {
    let counted =
        |bound: &str, thing: &str| format!("at {bound} {value} {thing}{}", if *value == 1 { "" } else { "s" });
    match (keyword, value) {
        ("minimum", _) => format!("at least {value}"),
        ("maximum", _) => format!("at most {value}"),
        ("exclusiveMinimum", Value::Number(_)) => format!("above {value}"),
        ("exclusiveMaximum", Value::Number(_)) => format!("below {value}"),
        ("multipleOf", _) => format!("a multiple of {value}"),
        ("minLength", _) => counted("least", "character"),
        ("maxLength", _) => counted("most", "character"),
        ("minItems", _) => counted("least", "item"),
        ("maxItems", _) => counted("most", "item"),
        ("minProperties", _) => counted("least", "field"),
        ("maxProperties", _) => counted("most", "field"),
        ("uniqueItems", Value::Bool(true)) => "no item twice".into(),
        ("pattern", Value::String(pattern)) => format!("matching the pattern `{pattern}`"),
        ("format", Value::String(format)) => format!("in the format {format}"),
        _ => format!("{keyword}: {}", shortened(&value.to_string(), 600)),
    }
}

/// A value as an error shows it.
pub(super) fn shown(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("an array of {}", items.len()),
        Value::Object(_) => "an object".into(),
        Value::String(text) if text.chars().nth(60).is_some() => {
            format!("{} ({} characters)", quoted(&shortened(text, 40).into()), text.chars().count())
        }
        _ => quoted(value),
    }
}

fn quoted(value: &Value) -> String {
    printable(&shortened(&value.to_string(), 120)).into_owned()
}

pub(super) fn listed(mut items: impl Iterator<Item = String>) -> String {
    let first = items.by_ref().take(MOST_CHOICES).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}
