//! Assembles the root object from a tool's parameters.

use serde_json::Value;

use super::portable::{Direction, Portable, drop_null, settle_descriptions};
use super::{branches, is_required, types};
use crate::__private::{Access, ParamSpec};
use crate::Args;

/// A tool's input schema, and what is wrong with the declaration that it came from.
#[derive(Clone)]
pub struct Input {
    pub(crate) schema: Value,
    pub(crate) faults: Vec<String>,
}

impl Input {
    pub(crate) fn derive(params: &[ParamSpec]) -> Self {
        Self::derive_for(params, Direction::Advertised)
    }

    /// The schema that arguments are held to, in which a misspelt field of an inner struct is an error too.
    pub(crate) fn enforced(params: &[ParamSpec]) -> Value {
        Self::derive_for(params, Direction::In).schema
    }

    fn derive_for(params: &[ParamSpec], direction: Direction) -> Self {
        let mut portable = Portable::new(direction);
        let mut root = Root::default();
        for param in params {
            let Some(describe) = param.kind.schema else { continue };
            let mut schema = portable.derive(describe);
            let is_option = (param.kind.facts)().is_option;
            if is_option {
                drop_null(&mut schema);
            }
            if param.flatten {
                root.flatten(param.name, &schema, !is_option);
            } else {
                root.constrain(param, &mut schema);
                root.add(param.name, schema, !is_option && param.default.is_none());
            }
        }
        let mut input = root.finish();
        portable.attach_definitions(&mut input.schema);
        settle_descriptions(&mut input.schema);
        input
    }

    pub(crate) fn given(mut schema: Value) -> Self {
        if !schema.is_object() || schema.get("type").is_some_and(|root| root != "object") {
            let faults = vec!["the root of its schema must have the type `object`".to_owned()];
            return Self { faults, ..Root::default().finish() };
        }
        schema["type"] = "object".into();
        if schema["properties"].is_null() {
            schema["properties"] = Args::new().into();
        }
        Self { schema, faults: Vec::new() }
    }
}

#[derive(Default)]
pub(crate) struct Root {
    properties: Args,
    required: Vec<Value>,
    /// What a flattened map takes under any other name.
    others: Option<Value>,
    faults: Vec<String>,
}

impl Root {
    pub(crate) fn add(&mut self, name: &str, schema: Value, required: bool) {
        if self.properties.insert(name.to_owned(), schema).is_some() {
            self.faults.push(format!("two parameters are named `{name}`; rename one"));
        } else if required {
            self.required.push(name.into());
        }
    }

    /// Applies the doc comment and `#[arg]`.
    fn constrain(&mut self, param: &ParamSpec, schema: &mut Value) {
        let description = match param.kind.access.filter(|_| param.description.is_empty()) {
            Some(Access::Read) => "A path to read, relative to the working folder.",
            Some(Access::Write) => "A path to write, relative to the working folder. A file that is there is replaced.",
            None => param.description,
        };
        if !description.is_empty() {
            schema["description"] = description.trim().into();
        }
        if let Some(default) = param.default {
            schema["default"] = default();
        }
        for (key, value) in param.rules {
            let types = types(schema);
            let is = |name: &str| types.contains(&name);
            let keyword = match *key {
                "min" if is("integer") || is("number") => "minimum",
                "max" if is("integer") || is("number") => "maximum",
                "min_len" if is("string") => "minLength",
                "max_len" if is("string") => "maxLength",
                "min_len" if is("array") => "minItems",
                "max_len" if is("array") => "maxItems",
                "min_len" if is("object") => "minProperties",
                "max_len" if is("object") => "maxProperties",
                "pattern" if is("string") => "pattern",
                _ => {
                    let rule = "`min` and `max` are for numbers, `min_len` and `max_len` for text and lists, and `pattern` for text";
                    self.faults.push(format!("`{key}` doesn't apply to `{}`: {rule}", param.name));
                    continue;
                }
            };
            schema[keyword] = value();
        }
    }

    /// Adds the fields of a struct, or those of all variants of an enum. Which of them go together
    /// is left to decoding, because providers refuse a root that isn't a plain object.
    fn flatten(&mut self, param: &str, schema: &Value, required: bool) {
        let variants = branches(schema);
        if schema["type"] == "null" {
            return;
        }
        if types(schema).iter().any(|name| *name != "object") || schema.get("allOf").is_some() {
            let advice = "use a struct, or an enum whose variants all have fields or that has a `tag`";
            return self.faults.push(format!("`{param}` can't be flattened: {advice}"));
        }
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            self.add(name, property.clone(), required && is_required(schema, name));
        }
        let mut union = Args::new();
        for variant in variants {
            for (name, property) in variant["properties"].as_object().into_iter().flatten() {
                let merged = union.entry(name).or_insert(Value::Null);
                *merged = either(merged.take(), property.clone());
            }
        }
        for (name, property) in union {
            let always = variants.iter().all(|variant| is_required(variant, &name));
            self.add(&name, property, required && always);
        }
        if schema["additionalProperties"] != false && !schema["additionalProperties"].is_null() {
            self.others = Some(schema["additionalProperties"].clone());
        }
    }

    pub(crate) fn finish(self) -> Input {
        let mut schema = Value::Null;
        schema["type"] = "object".into();
        schema["properties"] = self.properties.into();
        if !self.required.is_empty() {
            schema["required"] = self.required.into();
        }
        schema["additionalProperties"] = self.others.unwrap_or(false.into());
        Input { schema, faults: self.faults }
    }
}

/// The schema of a field that several variants have.
fn either(mut known: Value, more: Value) -> Value {
    if known.is_null() || known == more {
        return more;
    }
    let mut merged = Value::Null;
    if let (Value::String(_), Some(mut tags)) = (&more["const"], tags(&known)) {
        tags.push(more["const"].clone());
        merged["type"] = "string".into();
        merged["enum"] = tags.into();
    } else if let Some(Value::Array(alternatives)) = known.get_mut("anyOf") {
        if !alternatives.contains(&more) {
            alternatives.push(more);
        }
        return known;
    } else {
        merged["anyOf"] = vec![known, more].into();
    }
    merged
}

fn tags(schema: &Value) -> Option<Vec<Value>> {
    match &schema["const"] {
        tag @ Value::String(_) => Some(vec![tag.clone()]),
        _ => schema["enum"].as_array().filter(|_| schema["type"] == "string").cloned(),
    }
}
