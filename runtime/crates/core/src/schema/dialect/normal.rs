//! Brings a schema from anywhere close to the portable form, which a derived one already has.

use std::collections::{HashMap, HashSet};

use helve::__private::JSON_TYPES;
use serde_json::{Value, json};

use super::visit::{LISTED, NAMED, SINGLE, Schema, anything, has_any, has_type, rename};
use crate::schema::arguments::least_bytes;
use crate::schema::node::resolve;

/// Inlining can multiply a schema's size. Past these, references stay references.
const MOST_SUBSCHEMAS: usize = 2000;
const DEEPEST: usize = 32;
const MOST_SEARCH_STEPS: usize = 200_000;

/// Keywords that tell a model nothing.
const NOISE: &[&str] = &[
    "$schema",
    "$id",
    "id",
    "$anchor",
    "$comment",
    "$defs",
    "definitions",
    "title",
    "discriminator",
    "additionalItems",
];

pub(super) fn normalise(document: &Value) -> Value {
    let mut normal = Normal {
        document,
        kept: Vec::new(),
        names: HashMap::new(),
        taken: HashSet::new(),
        recursive: HashMap::new(),
        subschemas: 0,
        search_steps: 0,
    };
    let mut root = document.as_object().cloned().unwrap_or_default();
    // A root has to show its properties, even where it also contains itself.
    if let Some((_, Value::Object(target))) = document["$ref"].as_str().and_then(|name| resolve(document, name)) {
        root.shift_remove("$ref");
        merge(&mut root, target.clone());
    }
    let mut root = Value::Object(root);
    normal.rewrite(&mut root, 0);
    let mut next = 0;
    while let Some((name, target)) = normal.kept.get(next) {
        let (name, mut definition) = (name.clone(), (*target).clone());
        normal.value(&mut definition, 0);
        root["$defs"][name] = definition;
        next += 1;
    }
    root
}

struct Normal<'a> {
    document: &'a Value,
    /// What goes into `$defs`.
    kept: Vec<(String, &'a Value)>,
    /// The name there of each pointer.
    names: HashMap<String, String>,
    taken: HashSet<String>,
    recursive: HashMap<String, bool>,
    subschemas: usize,
    search_steps: usize,
}

impl<'a> Normal<'a> {
    /// Rewrites a subschema that describes a whole value, rather than adding a condition to one.
    fn value(&mut self, schema: &mut Value, depth: usize) {
        if !schema.is_object() {
            *schema = if *schema == false { json!({"not": {}}) } else { json!({}) };
        }
        self.rewrite(schema, depth);
        let Value::Object(schema) = schema else { return };
        if !has_any(schema, &["type", "$ref", "anyOf", "oneOf", "allOf", "not"]) {
            schema.insert("type".into(), implied_type(schema));
        }
        if has_type(schema, "array") && !schema.contains_key("items") {
            let is_any = schema["type"].as_array().is_some_and(|names| names.len() == JSON_TYPES.len());
            schema.insert("items".into(), if is_any { json!({}) } else { anything() });
        }
    }

    fn rewrite(&mut self, schema: &mut Value, depth: usize) {
        let Value::Object(schema) = schema else { return };
        self.subschemas += 1;
        let mut depth = depth + 1;
        while self.inline(schema, depth) || absorb_all_of(schema) {
            depth += 1;
        }
        modernise(schema);
        let is_any = schema.get("type").is_some_and(|names| *names == json!(JSON_TYPES));
        for (keyword, child) in schema.iter_mut() {
            match (keyword.as_str(), child) {
                ("items", child) if is_any && *child == json!({}) => {}
                ("properties", Value::Object(children)) => {
                    for one in children.values_mut() {
                        self.value(one, depth);
                    }
                }
                ("prefixItems", Value::Array(children)) => {
                    for one in children {
                        self.value(one, depth);
                    }
                }
                ("items", child) if *child != false => self.value(child, depth),
                (keyword, Value::Object(children)) if NAMED.contains(&keyword) => {
                    for one in children.values_mut() {
                        self.rewrite(one, depth);
                    }
                }
                (keyword, Value::Array(children)) if LISTED.contains(&keyword) => {
                    for one in children {
                        if one.is_boolean() || *one == json!({}) {
                            self.value(one, depth)
                        } else {
                            self.rewrite(one, depth)
                        }
                    }
                }
                (keyword, child) if SINGLE.contains(&keyword) => self.rewrite(child, depth),
                _ => {}
            }
        }
        close_tuple(schema);
    }

    /// Replaces a reference by its target and says so, or points it into our own `$defs`.
    fn inline(&mut self, schema: &mut Schema, depth: usize) -> bool {
        let Some(reference) = schema.get("$ref").and_then(Value::as_str) else { return false };
        let Some((pointer, target)) = resolve(self.document, reference) else {
            schema.shift_remove("$ref");
            return true;
        };
        if depth > DEEPEST || self.subschemas > MOST_SUBSCHEMAS || self.is_recursive(&pointer, target) {
            schema["$ref"] = format!("#/$defs/{}", self.keep(pointer, target)).into();
            return false;
        }
        schema.shift_remove("$ref");
        merge(schema, target.as_object().cloned().unwrap_or_default());
        true
    }

    fn keep(&mut self, pointer: String, target: &'a Value) -> String {
        if let Some(name) = self.names.get(&pointer) {
            return name.clone();
        }
        let last = pointer.rsplit_once('/').map_or("Root", |(_, last)| last);
        let mut name = last.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        while name.is_empty() || !self.taken.insert(name.clone()) {
            name += &format!("_{}", self.kept.len());
        }
        self.names.insert(pointer, name.clone());
        self.kept.push((name.clone(), target));
        name
    }

    fn is_recursive(&mut self, pointer: &str, target: &'a Value) -> bool {
        *self.recursive.entry(pointer.to_owned()).or_insert_with(|| {
            let (mut open, mut seen) = (vec![target], HashSet::new());
            while let Some(value) = open.pop() {
                self.search_steps += 1;
                match value {
                    _ if self.search_steps > MOST_SEARCH_STEPS => return true,
                    Value::Array(children) => open.extend(children),
                    Value::Object(children) => open.extend(children.values()),
                    _ => {}
                }
                match value["$ref"].as_str().and_then(|reference| resolve(self.document, reference)) {
                    Some((reached, _)) if reached == pointer => return true,
                    Some((reached, next)) if seen.insert(reached.clone()) => open.push(next),
                    _ => {}
                }
            }
            false
        })
    }
}

/// Folds an `allOf` into its parent, unless a member is a reference that first has to be resolved.
fn absorb_all_of(schema: &mut Schema) -> bool {
    let Some(Value::Array(members)) = schema.get("allOf") else { return false };
    let count = |keyword: &str| {
        members.iter().filter(|member| member.get(keyword).is_some()).count()
            + usize::from(schema.contains_key(keyword))
    };
    let clashes =
        ["$ref", "anyOf", "oneOf", "if", "prefixItems", "patternProperties"].into_iter().any(|k| count(k) > 1);
    if clashes || count("allOf") > 1 {
        return false;
    }
    let Some(Value::Array(members)) = schema.shift_remove("allOf") else { return false };
    for member in members {
        if let Value::Object(member) = member {
            merge(schema, member);
        }
    }
    true
}

/// Adds another schema's keywords to one. Where both have a keyword, its own stays.
pub(super) fn merge(schema: &mut Schema, other: Schema) {
    for (keyword, value) in other {
        match (keyword.as_str(), schema.get_mut(&keyword), value) {
            ("properties", Some(Value::Object(own)), Value::Object(more)) => {
                for (name, property) in more {
                    own.entry(name).or_insert(property);
                }
            }
            ("required", Some(Value::Array(own)), Value::Array(mut more)) => {
                more.retain(|name| !own.contains(name));
                own.append(&mut more);
            }
            (_, None, value) => {
                schema.insert(keyword, value);
            }
            _ => {}
        }
    }
}

/// Gives an array of fixed positions a length and `items`, for targets that read no positions and no `false`.
fn close_tuple(schema: &mut Schema) {
    let positions = schema.get("prefixItems").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let (length, most) = (positions.len() as u64, schema.get("maxItems").and_then(Value::as_u64).unwrap_or(u64::MAX));
    if schema.get("items").map_or(length == 0 || most > length, |items| *items != false) {
        return;
    }
    // Copying large positions would double the schema at each level of tuples.
    let is_small = positions.iter().map(least_bytes).sum::<usize>() < 1000;
    let items = if length > 0 && is_small { json!({"anyOf": positions}) } else { anything() };
    schema.insert("items".into(), items);
    schema.insert("maxItems".into(), most.min(length).into());
}

/// Writes the keywords of older drafts as those of 2020-12.
fn modernise(schema: &mut Schema) {
    if schema.get("items").is_some_and(Value::is_array) {
        rename(schema, "items", "prefixItems");
        rename(schema, "additionalItems", "items");
    }
    for (exclusive, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if schema.get(exclusive).is_some_and(Value::is_boolean) && schema.shift_remove(exclusive) == Some(true.into()) {
            rename(schema, bound, exclusive);
        }
    }
    let is_numeric = has_type(schema, "integer") || has_type(schema, "number");
    schema.retain(|keyword, _| {
        !(NOISE.contains(&keyword.as_str()) || keyword.starts_with("x-") || (is_numeric && keyword == "format"))
    });
}

fn implied_type(schema: &Schema) -> Value {
    let listed = schema.get("enum").and_then(Value::as_array).into_iter().flatten().chain(schema.get("const"));
    let listed: Vec<&Value> = listed.collect();
    let mut names = JSON_TYPES.to_vec();
    if !listed.is_empty() {
        names.retain(|name| listed.iter().any(|value| crate::schema::node::has_type(value, &[name])));
    } else if schema.contains_key("properties") {
        names = vec!["object"];
    }
    if let [only] = names[..] { only.into() } else { names.into() }
}
