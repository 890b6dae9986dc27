//! What all dialects do to a schema: walk it, and turn keywords into words.

use helve::__private::JSON_TYPES;
use serde_json::{Map, Value, json};

use crate::schema::phrase::rule;

pub(super) type Schema = Map<String, Value>;

/// Keywords that hold subschemas by name.
pub(super) const NAMED: &[&str] = &["properties", "patternProperties", "dependentSchemas", "$defs"];

/// Keywords that hold a list of subschemas.
pub(super) const LISTED: &[&str] = &["anyOf", "oneOf", "allOf", "prefixItems"];

/// Keywords that hold one subschema.
pub(super) const SINGLE: &[&str] = &[
    "items",
    "additionalProperties",
    "unevaluatedProperties",
    "unevaluatedItems",
    "propertyNames",
    "contains",
    "not",
    "if",
    "then",
    "else",
];

/// The schema of any value. With `true` or `{}` in its place, models send every value as a string.
pub(super) fn anything() -> Value {
    json!({"type": JSON_TYPES, "items": {}})
}

/// Where a subschema is.
#[derive(Clone, Default)]
pub(super) struct Place {
    path: String,
    /// How many objects and arrays are around it.
    pub(super) depth: usize,
    pub(super) in_definition: bool,
}

impl Place {
    fn within(&self, keyword: &str, name: &str) -> Self {
        let (path, deeper) = match keyword {
            "$defs" => return Self { path: name.into(), depth: 0, in_definition: true },
            "properties" if self.path.is_empty() => (name.to_owned(), 1),
            "properties" => (format!("{}.{name}", self.path), 1),
            "items" | "prefixItems" => (format!("{}[]", self.path), 1),
            "additionalProperties" | "patternProperties" => (format!("{}.*", self.path), 1),
            _ => (self.path.clone(), 0),
        };
        Self { path, depth: self.depth + deeper, ..*self }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.path.is_empty() { f.write_str("the root") } else { write!(f, "`{}`", self.path) }
    }
}

/// Visits a schema, and then the subschemas that the visit left in it.
pub(super) fn each(schema: &mut Value, mut visit: impl FnMut(&mut Schema, &Place)) {
    walk(schema, &Place::default(), &mut visit);
}

fn walk(schema: &mut Value, place: &Place, visit: &mut dyn FnMut(&mut Schema, &Place)) {
    let Value::Object(schema) = schema else { return };
    visit(schema, place);
    for (keyword, value) in schema {
        match value {
            Value::Object(children) if NAMED.contains(&keyword.as_str()) => {
                for (name, child) in children {
                    walk(child, &place.within(keyword, name), visit);
                }
            }
            Value::Array(children) if LISTED.contains(&keyword.as_str()) => {
                for child in children {
                    walk(child, &place.within(keyword, ""), visit);
                }
            }
            child if SINGLE.contains(&keyword.as_str()) => walk(child, &place.within(keyword, ""), visit),
            _ => {}
        }
    }
}

/// Moves the keywords that `keeps` refuses into the description.
pub(super) fn restrict(
    schema: &mut Schema,
    place: &Place,
    notes: &mut Vec<String>,
    keeps: impl Fn(&str, &Value) -> bool,
) {
    let covered = items_cover_positions(schema);
    let (mut moved, mut rules) = (Vec::new(), Vec::new());
    schema.retain(|keyword, value| {
        let stays = keyword == "description" || keeps(keyword, value);
        let says_nothing = keyword == "default" && value.is_null();
        if !stays && !says_nothing {
            rules.push(rule(keyword, value));
            moved.push(keyword.clone());
        }
        stays
    });
    if moved.is_empty() {
        return;
    }
    // Without these, what is left would refuse values that they allowed.
    if moved.iter().any(|keyword| keyword == "patternProperties") {
        schema.insert("additionalProperties".into(), true.into());
    }
    if moved.iter().any(|keyword| keyword == "prefixItems") && !covered {
        schema.insert("items".into(), anything());
    }
    remark(schema, &rules.join(", "));
    notes.push(format!("{place}: `{}` moved into the description", moved.join("`, `")));
}

/// Whether `items` takes all that a tuple's positions do, as it does in the portable form.
pub(super) fn items_cover_positions(schema: &Schema) -> bool {
    let items = schema.get("items").unwrap_or(&Value::Null);
    let mut positions = schema.get("prefixItems").and_then(Value::as_array).into_iter().flatten();
    positions.all(|position| position == items || helve::__private::branches(items).contains(position))
}

/// Adds words to the description, in parentheses.
pub(super) fn remark(schema: &mut Schema, words: &str) {
    let before = schema.get("description").and_then(Value::as_str).unwrap_or_default();
    let gap = if before.contains('\n') { '\n' } else { ' ' };
    let description = format!("{before}{gap}({words})").trim_start().to_owned();
    schema.insert("description".into(), description.into());
}

pub(super) fn has_type(schema: &Schema, name: &str) -> bool {
    match schema.get("type") {
        Some(Value::Array(names)) => names.iter().any(|other| other == name),
        only => only.is_some_and(|only| only == name),
    }
}

pub(super) fn has_any(schema: &Schema, keywords: &[&str]) -> bool {
    keywords.iter().any(|keyword| schema.contains_key(*keyword))
}

/// Renames a keyword, unless the new name is taken.
pub(super) fn rename(schema: &mut Schema, from: &str, to: &str) {
    if !schema.contains_key(to)
        && let Some(value) = schema.shift_remove(from)
    {
        schema.insert(to.into(), value);
    }
}

/// Puts a reference in a union of one, for targets that allow no keyword beside `$ref`.
pub(super) fn isolate_reference(schema: &mut Schema) {
    if schema.len() > 1
        && let Some(reference) = schema.shift_remove("$ref")
    {
        schema.entry("anyOf").or_insert(json!([{"$ref": reference}]));
    }
}
