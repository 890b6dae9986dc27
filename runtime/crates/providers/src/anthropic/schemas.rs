//! What the API refuses in a schema.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use helve::model::OfferedTool;
use serde_json::Value;

use crate::json::{append, text};
use crate::subschemas::each_schema;

const LONGEST_KEY: usize = 64;

/// Structured output refuses these, so they move into the description. The reply is still held to them.
const BOUNDS: [&str; 8] =
    ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems", "maxItems", "pattern"];

/// Other names for parameters such as `$top`, over which the API refuses a whole request. By tool, then by name.
#[derive(Default)]
pub(super) struct Aliases(HashMap<String, BTreeMap<String, String>>);

impl Aliases {
    pub(super) fn of(tools: &[OfferedTool]) -> Self {
        let mut aliases = Self::default();
        for tool in tools {
            let mut taken = BTreeSet::new();
            collect_keys(tool.schema(), &mut taken);
            let refused: Vec<String> = taken.iter().filter(|key| !is_taken_as_it_is(key)).cloned().collect();
            for key in refused {
                let plain = key.chars().take(LONGEST_KEY - 8).map(|c| if is_allowed(c) { c } else { '_' });
                let plain: String = plain.collect();
                let candidates = std::iter::once(plain.clone()).chain((2..).map(|number| format!("{plain}_{number}")));
                let alias = candidates.into_iter().find(|it| !it.is_empty() && !taken.contains(it)).unwrap_or_default();
                taken.insert(alias.clone());
                aliases.0.entry(tool.name().to_owned()).or_default().insert(key, alias);
            }
        }
        aliases
    }

    pub(super) fn schema_of(&self, tool: &OfferedTool) -> Value {
        let mut schema = tool.schema().clone();
        if let Some(aliases) = self.0.get(tool.name()) {
            each_schema(&mut schema, &mut |schema| {
                if let Some(properties) = schema.get_mut("properties") {
                    rename_keys(properties, aliases);
                }
                for name in schema.get_mut("required").and_then(Value::as_array_mut).into_iter().flatten() {
                    if let Some(alias) = aliases.get(text(name)) {
                        *name = alias.as_str().into();
                    }
                }
            });
        }
        schema
    }

    pub(super) fn rename_for_the_model(&self, tool: &str, arguments: &mut Value) {
        if let Some(aliases) = self.0.get(tool) {
            rename_all(arguments, aliases);
        }
    }

    /// The arguments as the tool knows them. Without aliases they stay as they were written.
    pub(super) fn for_the_tool(&self, tool: &str, written: String) -> String {
        let Some(aliases) = self.0.get(tool) else { return written };
        let Ok(mut arguments) = serde_json::from_str::<Value>(&written) else { return written };
        rename_all(&mut arguments, &aliases.iter().map(|(key, alias)| (alias.clone(), key.clone())).collect());
        arguments.to_string()
    }
}

fn is_allowed(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-')
}

fn is_taken_as_it_is(key: &str) -> bool {
    (1..=LONGEST_KEY).contains(&key.len()) && key.chars().all(is_allowed)
}

fn collect_keys(schema: &Value, keys: &mut BTreeSet<String>) {
    keys.extend(schema["properties"].as_object().into_iter().flat_map(|properties| properties.keys().cloned()));
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        match (keyword.as_str(), value) {
            ("properties" | "$defs", Value::Object(named)) => {
                for inner in named.values() {
                    collect_keys(inner, keys);
                }
            }
            ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(listed)) => {
                for inner in listed {
                    collect_keys(inner, keys);
                }
            }
            ("items" | "additionalProperties", inner) => collect_keys(inner, keys),
            _ => {}
        }
    }
}

fn rename_keys(object: &mut Value, names: &BTreeMap<String, String>) {
    if let Value::Object(fields) = object {
        let renamed = std::mem::take(fields).into_iter().map(|(key, it)| (names.get(&key).cloned().unwrap_or(key), it));
        *fields = renamed.collect();
    }
}

fn rename_all(value: &mut Value, names: &BTreeMap<String, String>) {
    rename_keys(value, names);
    let inner: Vec<&mut Value> = match value {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    for inner in inner {
        rename_all(inner, names);
    }
}

/// Takes a schema that keeps OpenAI's strict rules, which are close to these.
pub(super) fn for_output(schema: &Value) -> Value {
    let mut schema = schema.clone();
    each_schema(&mut schema, &mut |schema| {
        for keyword in BOUNDS {
            if let Some(bound) = schema.as_object_mut().and_then(|keywords| keywords.shift_remove(keyword)) {
                let gap = if schema["description"].is_string() { " " } else { "" };
                append(schema, "description", &format!("{gap}({keyword}: {bound})"));
            }
        }
    });
    schema
}
