//! The last touches to the schema that arguments are held to.

use serde_json::{Value, json};

use super::merge::with_branches;
use super::{JSON_TYPES, branches, marks, types};

pub(super) fn finish(schema: &mut Value) {
    let Value::Object(keywords) = schema else { return };
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties" | "patternProperties" | "$defs", Value::Object(children)) => {
                for child in children.values_mut() {
                    finish(child);
                }
            }
            ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(children)) => {
                for child in children {
                    finish(child);
                }
            }
            ("items" | "additionalProperties" | "unevaluatedProperties", child) => finish(child),
            _ => {}
        }
    }
    // It is a struct with no fields, or a type that takes any. Only reading it tells which.
    let says_more = ["properties", "additionalProperties", "patternProperties", "anyOf", "oneOf", "allOf", "$ref"];
    if schema["type"] == "object" && !says_more.iter().any(|keyword| schema.get(keyword).is_some()) {
        schema["properties"] = json!({});
        schema[marks::LOOSE] = true.into();
    }
    if is_untagged(schema) || shares_its_object(schema) {
        schema[marks::LOOSE] = true.into();
    }
    if schema[marks::WIDTH].as_str().is_some_and(|width| width.ends_with("int128")) {
        take_digits(schema);
    }
}

/// serde takes the first variant that can be read, whatever fields are left over.
fn is_untagged(schema: &Value) -> bool {
    let may_have_fields = |branch: &&Value| {
        branch.get("$ref").is_some() || types(branch).iter().any(|name| matches!(*name, "object" | "array"))
    };
    schema.get("anyOf").is_some() && branches(schema).iter().filter(may_have_fields).count() > 1
}

/// Whether an enum is flattened into it.
pub(super) fn shares_its_object(schema: &Value) -> bool {
    schema.get("allOf").is_some() || (schema.get("properties").is_some() && !branches(schema).is_empty())
}

/// Refuses the names that none of its variants has. No branch can, as each knows only its own.
pub(super) fn close_shared(schema: &mut Value) {
    let forms = with_branches(schema);
    let is_open = |form: &&Value| {
        let takes_others = |keyword: &str| form.get(keyword).is_some_and(|others| *others != false);
        ["additionalProperties", "unevaluatedProperties", "patternProperties", "$ref"].into_iter().any(takes_others)
            || form["type"].as_array().is_some_and(|names| names.len() == JSON_TYPES.len())
    };
    if forms.iter().any(is_open) {
        return;
    }
    let fields = forms.iter().filter_map(|form| form["properties"].as_object()).flatten();
    for name in fields.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
        if schema["properties"][&name].is_null() {
            schema["properties"][name] = true.into();
        }
    }
    schema["additionalProperties"] = false.into();
}

/// Lets an integer beyond 64 bits come as its digits, on each side where no bound would then be passed unseen.
fn take_digits(schema: &mut Value) {
    let has = |keywords: &[&str]| keywords.iter().any(|keyword| schema.get(keyword).is_some());
    let sign = match (has(&["minimum", "exclusiveMinimum"]), has(&["maximum", "exclusiveMaximum"])) {
        _ if has(&["multipleOf", "enum", "const", "anyOf"]) => return,
        (false, false) => "-?",
        (true, false) => "",
        (false, true) => "-",
        (true, true) => return,
    };
    let Value::Object(keywords) = schema else { return };
    let Some(own_type) = super::take(keywords, "type") else { return };
    let digits = format!("^{sign}[1-9][0-9]{{{},38}}$", if sign.is_empty() { 19 } else { 18 });
    schema["anyOf"] = json!([{"type": own_type}, {"type": "string", "pattern": digits}]);
}
