//! Shows the gates the arguments that will run, defaults included.
//!
//! Only an `#[arg(default)]` is ours to apply. Any other default is what a schema says that serde, a workflow or a
//! server will do, so it is filled in for those who judge the call and then left to its owner.

use helve::{Args, ToolDefinition};
use serde_json::Value;

use crate::guard::{self, Panic};

pub(super) struct Defaults<'a> {
    schema: &'a Value,
    /// Each `#[arg(default)]`, evaluated once, so that what is judged is what runs.
    pub(super) of_parameters: Args,
}

impl<'a> Defaults<'a> {
    pub(super) fn of(tool: &'a ToolDefinition) -> Result<Self, Panic> {
        let named = tool.__params().iter().filter(|param| !param.flatten);
        let evaluated = named.filter_map(|param| Some((param.name.to_owned(), param.default?())));
        Ok(Self { schema: tool.input_schema(), of_parameters: guard::catch(|| evaluated.collect())? })
    }

    /// The arguments as they will run.
    pub(super) fn filled(&self, given: &Args) -> Args {
        let mut args = given.clone();
        self.apply(&mut args);
        self.fill_fields(self.schema, &mut args);
        args
    }

    /// Adds the defaults that are ours to apply.
    pub(super) fn apply(&self, args: &mut Args) {
        apply(&self.of_parameters, args);
    }

    fn fill_fields(&self, schema: &Value, fields: &mut Args) {
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            match fields.get_mut(name) {
                Some(given) => self.fill(property, given),
                None if property["default"].is_null() => {}
                None => {
                    fields.insert(name.clone(), property["default"].clone());
                }
            }
        }
    }

    fn fill(&self, schema: &Value, value: &mut Value) {
        let target = schema["$ref"].as_str().and_then(|reference| self.schema.pointer(reference.strip_prefix('#')?));
        let schema = target.unwrap_or(schema);
        match value {
            Value::Object(fields) => {
                self.fill_fields(schema, fields);
                if let Some(variant) = variant_of(schema, fields) {
                    self.fill_fields(variant, fields);
                }
                for (name, field) in fields {
                    if schema["properties"].get(name).is_none() && schema["additionalProperties"].is_object() {
                        self.fill(&schema["additionalProperties"], field);
                    }
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.fill(&schema["items"], item);
                }
            }
            _ => {}
        }
    }
}

/// Adds the parameters' defaults for the arguments that were left out.
pub(super) fn apply(of_parameters: &Args, args: &mut Args) {
    for (name, default) in of_parameters {
        if !default.is_null() && !args.contains_key(name) {
            args.insert(name.clone(), default.clone());
        }
    }
}

/// The one alternative that an object can be, going by its tags and its required fields.
fn variant_of<'a>(schema: &'a Value, fields: &Args) -> Option<&'a Value> {
    let mut possible = helve::__private::branches(schema).iter().filter(|variant| {
        let Some(properties) = variant["properties"].as_object() else { return false };
        properties.iter().all(|(name, property)| match fields.get(name) {
            Some(given) => property.get("const").is_none_or(|tag| tag == given),
            None => !helve::__private::is_required(variant, name),
        })
    });
    possible.next().filter(|_| possible.next().is_none())
}

/// Takes out of a hook's arguments the defaults that were filled in for it, where it has left them alone.
pub(super) fn unfill(edited: &mut Args, given: &Args, filled: &Args) {
    edited.retain(|name, value| match (given.get(name), filled.get(name)) {
        (None, Some(default)) => value != default,
        (Some(given), Some(filled)) => {
            unfill_inside(value, given, filled);
            true
        }
        (_, None) => true,
    });
}

fn unfill_inside(edited: &mut Value, given: &Value, filled: &Value) {
    match (edited, given, filled) {
        (Value::Object(edited), Value::Object(given), Value::Object(filled)) => unfill(edited, given, filled),
        (Value::Array(edited), Value::Array(given), Value::Array(filled)) => {
            // An item that was changed or moved can't be told from another, and keeps all that the hook saw.
            for (edited, (given, filled)) in edited.iter_mut().zip(given.iter().zip(filled)) {
                if edited == filled {
                    edited.clone_from(given);
                }
            }
        }
        _ => {}
    }
}
