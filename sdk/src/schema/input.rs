//! Assembles the root object from a tool's parameters.

use serde_json::Value;

use super::merge::{always_requires, with_branches};
use super::nulls::{Null, drop_null};
use super::portable::{Direction, Portable, settle_descriptions};
use super::{JSON_TYPES, enforced, marks, types};
use crate::__private::{Access, ParamSpec};
use crate::Args;

/// A tool's input schema, and what is wrong with the declaration that it came from.
#[derive(Clone)]
pub struct Input {
    pub(crate) schema: Value,
    pub(crate) faults: Vec<String>,
    pub(crate) owners: Owners,
}

/// Which parameter each argument is for, by its index.
#[derive(Clone, Default)]
pub(crate) struct Owners {
    by_name: Vec<(String, usize)>,
    /// The flattened map.
    of_others: Option<usize>,
}

impl Owners {
    /// A name that nobody has is offered to every flattened parameter, as it may be an alias.
    pub(crate) fn gives(&self, index: usize, name: &str) -> bool {
        let named = self.by_name.iter().find(|(known, _)| known == name).map(|(_, owner)| *owner);
        named.or(self.of_others).is_none_or(|owner| owner == index)
    }
}

impl Input {
    pub(crate) fn derive(params: &[ParamSpec]) -> Self {
        Self::derive_for(params, Direction::Advertised)
    }

    /// The schema that arguments are held to, in which a misspelt field of an inner struct is an error too.
    pub(crate) fn enforced(params: &[ParamSpec]) -> Value {
        let mut schema = Self::derive_for(params, Direction::Enforced).schema;
        enforced::finish(&mut schema);
        schema
    }

    fn derive_for(params: &[ParamSpec], direction: Direction) -> Self {
        let mut portable = Portable::new(direction);
        let mut root = Root::default();
        let mut flattened_enums = Vec::new();
        for (index, param) in params.iter().enumerate() {
            let Some(describe) = param.kind.schema else { continue };
            let mut schema = portable.derive(describe);
            let is_option = (param.kind.facts)().is_option;
            if is_option {
                // With no default, `null` and absence both give `None`.
                drop_null(&mut schema, if param.default.is_some() { direction.null() } else { Null::Forgotten });
            }
            root.parameter = index;
            if param.flatten {
                root.flatten(param.name, &schema, !is_option);
                if direction == Direction::Enforced && with_branches(&schema).len() > 1 {
                    flattened_enums.push((index, schema));
                }
            } else {
                root.constrain(param, &mut schema);
                root.add(param.name, schema, !is_option && param.default.is_none());
            }
        }
        let mut input = root.finish();
        for (index, schema) in flattened_enums {
            input.schema["$defs"][marks::flattened(index)] = schema;
            input.schema[marks::LOOSE] = true.into();
        }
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
        Self { schema, faults: Vec::new(), owners: Owners::default() }
    }
}

#[derive(Default)]
pub(crate) struct Root {
    properties: Args,
    required: Vec<Value>,
    /// What a flattened map takes under any other name.
    others: Option<Value>,
    /// The same for a map whose keys have a form.
    patterns: Args,
    /// The index of the parameter that is being added.
    parameter: usize,
    owners: Owners,
    faults: Vec<String>,
}

impl Root {
    pub(crate) fn add(&mut self, name: &str, schema: Value, required: bool) {
        self.owners.by_name.push((name.to_owned(), self.parameter));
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
        if schema["type"] == "null" {
            return;
        }
        let forms = with_branches(schema);
        // An optional enum that is flattened into a struct has a branch of any type, for its absence.
        let is_object = |form: &&Value| match &form["type"] {
            Value::Array(names) => forms.len() > 1 && names.len() == JSON_TYPES.len(),
            name => name.is_null() || name == "object",
        };
        if !forms.iter().all(is_object) {
            let advice = "use a struct, or an enum whose variants all have fields or that has a `tag`";
            return self.faults.push(format!("`{param}` can't be flattened: {advice}"));
        }
        let mut union = Args::new();
        for form in &forms {
            // `true` only stands for a field that a branch describes.
            for (name, property) in form["properties"].as_object().into_iter().flatten().filter(|it| *it.1 != true) {
                let merged = union.entry(name).or_insert(Value::Null);
                *merged = either(merged.take(), property.clone());
            }
            self.take_others(form);
        }
        for (name, property) in union {
            self.add(&name, property, required && always_requires(schema, &name));
        }
    }

    /// Notes the names that a flattened map takes.
    fn take_others(&mut self, form: &Value) {
        for keyword in ["additionalProperties", "unevaluatedProperties"] {
            if let Some(others) = form.get(keyword).filter(|others| **others != false) {
                self.others = Some(either(self.others.take().unwrap_or_default(), others.clone()));
                self.owners.of_others = Some(self.parameter);
            }
        }
        if let Some(patterns) = form["patternProperties"].as_object() {
            self.patterns.append(&mut patterns.clone());
            self.owners.of_others = Some(self.parameter);
        }
    }

    pub(crate) fn finish(self) -> Input {
        let mut schema = Value::Null;
        schema["type"] = "object".into();
        schema["properties"] = self.properties.into();
        if !self.required.is_empty() {
            schema["required"] = self.required.into();
        }
        if !self.patterns.is_empty() {
            schema["patternProperties"] = self.patterns.into();
        }
        schema["additionalProperties"] = self.others.unwrap_or(false.into());
        Input { schema, faults: self.faults, owners: self.owners }
    }
}

/// The schema of a field that several variants have.
fn either(mut known: Value, more: Value) -> Value {
    if known.is_null() || known == more {
        return more;
    }
    let mut merged = Value::Null;
    let is_bare = known.as_object().is_some_and(|keywords| keywords.len() == 1);
    if let (Value::String(_), Some(mut tags)) = (&more["const"], tags(&known)) {
        if !tags.contains(&more["const"]) {
            tags.push(more["const"].clone());
        }
        merged["type"] = "string".into();
        merged["enum"] = tags.into();
    } else if let (true, Some(Value::Array(alternatives))) = (is_bare, known.get_mut("anyOf")) {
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
