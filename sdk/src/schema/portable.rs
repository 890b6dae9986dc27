//! Rewrites what schemars derives into the compact form that every target reads.

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::merge::{merged, unit_variants_as_fields};
use super::nulls::{Null, drop_null_from_optional};
use super::{JSON_TYPES, any_of, branches, enforced, marks, take};
use crate::__private::SchemaFn;
use crate::Args;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    /// Settings: objects are closed, and an `Option` is just not required.
    Settings,
    /// Arguments as they are checked: the same, with [`marks`] of our own.
    Enforced,
    /// Arguments as a model is told of them. Closing each inner object would cost tokens in every request.
    Advertised,
    /// Values that we write, where `None` really is `null`.
    Out,
}

impl Direction {
    pub(super) fn null(self) -> Null {
        if self == Self::Enforced { Null::Marked } else { Null::Forgotten }
    }
}

/// Whether a schema describes all of its object.
#[derive(Clone, Copy, PartialEq)]
enum Share {
    Whole,
    /// It is a branch beside other properties, and can't be closed.
    Part,
}

pub(super) struct Portable {
    generator: SchemaGenerator,
    direction: Direction,
    /// The definitions being inlined, outermost first.
    open: Vec<String>,
    /// The definitions that contain themselves, and so stay references.
    recursive: Vec<String>,
}

impl Portable {
    pub(super) fn new(direction: Direction) -> Self {
        let settings = SchemaSettings::draft2020_12();
        let settings = if direction == Direction::Out { settings.for_serialize() } else { settings };
        Self { generator: settings.into_generator(), direction, open: Vec::new(), recursive: Vec::new() }
    }

    pub(super) fn whole(describe: SchemaFn, direction: Direction) -> Value {
        let mut portable = Self::new(direction);
        let mut schema = portable.derive(describe);
        portable.attach_definitions(&mut schema);
        settle_descriptions(&mut schema);
        schema
    }

    pub(super) fn derive(&mut self, describe: SchemaFn) -> Value {
        let mut schema = describe(&mut self.generator).to_value();
        self.rewrite(&mut schema, Share::Whole);
        schema
    }

    pub(super) fn attach_definitions(&mut self, root: &mut Value) {
        let mut next = 0;
        while let Some(name) = self.recursive.get(next).cloned() {
            let mut definition = self.generator.definitions()[&name].clone();
            self.open = self.recursive.clone();
            self.rewrite(&mut definition, Share::Whole);
            root["$defs"][name] = definition;
            next += 1;
        }
    }

    fn rewrite(&mut self, schema: &mut Value, share: Share) {
        if let Value::Bool(accepts) = *schema {
            *schema = Args::new().into();
            if !accepts {
                schema["not"] = Args::new().into();
                return;
            }
        }
        let depth = self.open.len();
        while self.inline(schema, share) {}
        if let Value::Object(object) = schema {
            unit_variants_as_fields(object);
            self.descend(object, share);
        }
        self.open.truncate(depth);
        merge_unit_variants(schema);
        if self.direction != Direction::Out {
            drop_null_from_optional(schema, self.direction.null());
        }
        if let Value::Object(object) = schema {
            tidy(object, self.direction);
        }
        match (self.direction, share) {
            (Direction::Enforced, Share::Whole) if enforced::shares_its_object(schema) => {
                enforced::close_shared(schema)
            }
            (Direction::Enforced | Direction::Settings, Share::Whole) => close(schema),
            // A tagged variant brings the closed objects of the enum that it holds, which would refuse the tag.
            (_, Share::Part) if schema["additionalProperties"] == false && schema.get("properties").is_some() => {
                schema.as_object_mut().and_then(|object| take(object, "additionalProperties"));
            }
            _ => {}
        }
    }

    fn inline(&mut self, schema: &mut Value, share: Share) -> bool {
        let Some(reference) = schema["$ref"].as_str() else { return false };
        let name = unescape(reference.trim_start_matches("#/$defs/"));
        let Some(definition) = self.generator.definitions().get(&name) else { return false };
        // A definition is closed, so where it is only a part of an object it is inlined once more.
        let is_part = share == Share::Part || schema.get("properties").is_some();
        if self.open.iter().filter(|open| **open == name).count() > usize::from(is_part) {
            if !self.recursive.contains(&name) {
                self.recursive.push(name);
            }
            return false;
        }
        let mut inlined = definition.as_object().cloned().unwrap_or_default();
        if let Value::Object(mut beside) = schema.take() {
            take(&mut beside, "$ref");
            inlined = merged(inlined, beside);
        }
        *schema = inlined.into();
        self.open.push(name);
        true
    }

    fn descend(&mut self, schema: &mut Args, share: Share) {
        let of_branches = if has(schema, &["properties", "allOf"]) { Share::Part } else { share };
        for (keyword, value) in schema {
            match (keyword.as_str(), value) {
                ("properties" | "patternProperties", Value::Object(children)) => {
                    for child in children.values_mut() {
                        self.rewrite(child, Share::Whole);
                    }
                }
                ("anyOf" | "oneOf" | "allOf", Value::Array(children)) => {
                    for child in children {
                        self.rewrite(child, of_branches);
                    }
                }
                ("prefixItems", Value::Array(children)) => {
                    for child in children {
                        self.rewrite(child, Share::Whole);
                    }
                }
                ("additionalProperties" | "unevaluatedProperties", Value::Bool(_)) => {}
                ("items" | "additionalProperties" | "unevaluatedProperties" | "propertyNames", child) => {
                    self.rewrite(child, Share::Whole);
                }
                _ => {}
            }
        }
    }
}

/// The name of a definition, from its form in a reference: a JSON pointer inside a URI fragment.
fn unescape(escaped: &str) -> String {
    let mut pieces = escaped.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let (code, rest) = piece.split_at_checked(2).unwrap_or_default();
        bytes.extend(u8::from_str_radix(code, 16).ok());
        bytes.extend_from_slice(rest.as_bytes());
    }
    String::from_utf8_lossy(&bytes).replace("~1", "/").replace("~0", "~")
}

/// Turns alternatives that are all string constants into one `enum`.
fn merge_unit_variants(schema: &mut Value) {
    let mut values: Vec<Value> = Vec::new();
    let mut docs = String::new();
    for variant in branches(schema) {
        match (&variant["const"], &variant["enum"]) {
            (Value::String(name), _) => {
                values.push(name.as_str().into());
                if let Some(doc) = variant["description"].as_str() {
                    docs += &format!("\n{name}: {doc}");
                }
            }
            (_, Value::Array(names)) if names.iter().all(Value::is_string) => values.extend_from_slice(names),
            _ => return,
        }
    }
    if let (Value::Object(object), false) = (&mut *schema, values.is_empty()) {
        take(object, "oneOf");
        take(object, "anyOf");
        object.insert("type".into(), "string".into());
        object.insert("enum".into(), values.into());
        if !docs.is_empty() {
            object.insert(VARIANTS.into(), docs.into());
        }
    }
}

/// Holds the variants' docs until it is known which description they follow.
const VARIANTS: &str = "x-variants";

/// Appends the docs of an enum's variants to its description, at every depth.
pub(super) fn settle_descriptions(schema: &mut Value) {
    match schema {
        Value::Array(children) => {
            for child in children {
                settle_descriptions(child);
            }
        }
        Value::Object(object) => {
            if let Some(Value::String(docs)) = object.contains_key("enum").then(|| take(object, VARIANTS)).flatten() {
                let before = object.get("description").and_then(Value::as_str).unwrap_or_default();
                let description = format!("{before}{docs}").trim_start().to_owned();
                object.insert("description".into(), description.into());
            }
            for child in object.values_mut() {
                settle_descriptions(child);
            }
        }
        _ => {}
    }
}

fn has(schema: &Args, keywords: &[&str]) -> bool {
    keywords.iter().any(|keyword| schema.contains_key(*keyword))
}

fn tidy(schema: &mut Args, direction: Direction) {
    let names = |schema: &Args, name: &str| match schema.get("type") {
        Some(Value::Array(names)) => names.iter().any(|other| other == name),
        only => only.is_some_and(|only| only == name),
    };
    take(schema, "$schema");
    take(schema, "title");
    if (names(schema, "integer") || names(schema, "number"))
        && let Some(width) = take(schema, "format")
        && direction == Direction::Enforced
    {
        schema.insert(marks::WIDTH.into(), width);
    }
    if !has(schema, &["type", "enum", "const", "$ref", "anyOf", "oneOf", "allOf", "not"]) {
        schema.append(&mut any_of(JSON_TYPES));
    }
    if let Some(Value::Array(positions)) = schema.get("prefixItems") {
        let mut distinct: Vec<Value> = Vec::new();
        for position in positions {
            if !distinct.contains(position) {
                distinct.push(position.clone());
            }
        }
        let mut items = Value::Null;
        if let [same] = distinct.as_mut_slice() {
            items = same.take();
            take(schema, "prefixItems");
        } else {
            items["anyOf"] = distinct.into();
        }
        schema.insert("items".into(), items);
    }
    if names(schema, "array") && !has(schema, &["items"]) {
        schema.insert("items".into(), any_of(JSON_TYPES).into());
    }
}

fn close(schema: &mut Value) {
    let Value::Object(schema) = schema else { return };
    let is_open = ["additionalProperties", "unevaluatedProperties", "anyOf", "oneOf", "allOf"];
    if has(schema, &["properties"]) && !has(schema, &is_open) {
        schema.insert("additionalProperties".into(), false.into());
    }
}
