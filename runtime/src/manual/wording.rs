//! A JSON Schema's fields, in words for an operator.

use helve::__private::{branches, is_required};
use serde_json::Value;

use helve_core::schema::referred;

/// How far nested and recursive types are followed.
const DEPTH: usize = 3;
const BOUNDS: [(&str, &str); 9] = [
    ("minimum", "at least"),
    ("exclusiveMinimum", "above"),
    ("maximum", "at most"),
    ("exclusiveMaximum", "below"),
    ("minLength", "length at least"),
    ("maxLength", "length at most"),
    ("minItems", "length at least"),
    ("maxItems", "length at most"),
    ("pattern", "matching"),
];

pub(super) struct Field<'a> {
    /// A path such as `feeds[].url`, for a nested field.
    pub(super) name: String,
    pub(super) required: bool,
    schema: &'a Value,
    root: &'a Value,
}

/// The properties of an object.
pub(super) fn top_fields(root: &Value) -> Vec<Field<'_>> {
    properties(root, root, "")
}

/// The properties of an object, each followed by those inside it.
pub(super) fn fields(root: &Value) -> Vec<Field<'_>> {
    top_fields(root).into_iter().flat_map(|field| field.with_inner(DEPTH)).collect()
}

fn properties<'a>(object: &'a Value, root: &'a Value, prefix: &str) -> Vec<Field<'a>> {
    let field = |(name, schema): (&String, &'a Value)| Field {
        name: format!("{prefix}{name}"),
        required: is_required(object, name),
        schema,
        root,
    };
    object["properties"].as_object().into_iter().flatten().map(field).collect()
}

impl<'a> Field<'a> {
    pub(super) fn description(&self) -> Option<&'a str> {
        self.schema["description"].as_str()
    }

    pub(super) fn default(&self) -> Option<&'a Value> {
        self.schema.get("default").filter(|default| !default.is_null())
    }

    /// Its type and bounds: "integer, at least 1".
    pub(super) fn kind(&self) -> String {
        let schema = resolve(self.schema, self.root);
        let bounds = BOUNDS.iter().filter_map(|(key, words)| match schema.get(key)? {
            Value::String(pattern) => Some(format!("{words} `{pattern}`")),
            // What only the width of an integer type implies would be noise.
            bound if bound.as_f64().is_some_and(|bound| bound.abs() >= f64::from(i32::MAX)) => None,
            bound => Some(format!("{words} {bound}")),
        });
        [type_words(schema, self.root, DEPTH)].into_iter().chain(bounds).collect::<Vec<_>>().join(", ")
    }

    /// How an operator enters it.
    pub(super) fn input(&self) -> &'static str {
        let schema = resolve(self.schema, self.root);
        match (schema["x-input"].as_str(), types(schema).as_slice()) {
            (Some("multiline"), _) => "several lines",
            (Some("choice"), _) => "a choice among what `connect` finds",
            (Some("command"), _) => "a program and its arguments",
            _ if schema.get("enum").is_some() => "a choice",
            (_, ["string"]) => "one line",
            (_, ["integer" | "number"]) => "a number",
            (_, ["boolean"]) => "on or off",
            (_, ["array"]) => "a list",
            _ => "JSON",
        }
    }

    fn with_inner(self, depth: usize) -> Vec<Self> {
        let schema = resolve(self.schema, self.root);
        let inner = match (depth, schema.get("items")) {
            (0, _) => Vec::new(),
            (_, Some(item)) => properties(resolve(item, self.root), self.root, &format!("{}[].", self.name)),
            (_, None) => properties(schema, self.root, &format!("{}.", self.name)),
        };
        [self].into_iter().chain(inner.into_iter().flat_map(|field| field.with_inner(depth - 1))).collect()
    }
}

fn type_words(schema: &Value, root: &Value, depth: usize) -> String {
    let schema = resolve(schema, root);
    let inner = |schema: &Value| if depth == 0 { "JSON".into() } else { type_words(schema, root, depth - 1) };
    let constants = items(&schema["enum"]).chain(schema.get("const")).filter(|value| !value.is_null());
    let mut words: Vec<String> = constants.map(|value| format!("`{value}`")).collect();
    words.extend(alternatives(schema).map(inner));
    if words.is_empty() {
        words.extend(types(schema).into_iter().map(|name| match name {
            "string" => "text".into(),
            "array" => format!("list of {}", inner(&schema["items"])),
            "object" if schema["additionalProperties"].is_object() => {
                format!("map of {}", inner(&schema["additionalProperties"]))
            }
            other => other.to_owned(),
        }));
    }
    words.dedup();
    let takes_anything =
        ["text", "number", "boolean", "object"].iter().all(|name| words.iter().any(|word| word == name));
    if words.is_empty() || takes_anything { "JSON".into() } else { words.join(" or ") }
}

/// Looks through a reference, and through the union that makes a type optional.
fn resolve<'a>(schema: &'a Value, root: &'a Value) -> &'a Value {
    let schema = match alternatives(schema).collect::<Vec<_>>()[..] {
        [only] => only,
        _ => schema,
    };
    referred(root, schema).unwrap_or(schema)
}

fn alternatives(schema: &Value) -> impl Iterator<Item = &Value> {
    branches(schema).iter().filter(|alternative| alternative["type"] != "null")
}

fn types(schema: &Value) -> Vec<&str> {
    helve::__private::types(schema).into_iter().filter(|name| *name != "null").collect()
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}
