//! The part of JSON Schema that strict tools and structured output take (docs/build-with-claude/structured-outputs).
//!
//! The text for `oneOf` is from litellm/llms/anthropic/chat/transformation.py. Those for formats and for outside
//! references have no source, and the rest were probed. `minLength` passes, as it did when it was probed.

use serde_json::Value;

use super::errors::{Checked, fault};

const FORMATS: [&str; 10] =
    ["date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"];

/// Each keyword that is refused, after the type that it belongs to.
const CONSTRAINTS: [(&str, &str); 8] = [
    ("number", "minimum"),
    ("number", "maximum"),
    ("number", "exclusiveMinimum"),
    ("number", "exclusiveMaximum"),
    ("number", "multipleOf"),
    ("array", "maxItems"),
    ("array", "uniqueItems"),
    ("array", "contains"),
];

/// All the strict schemas of a request, which share their limits.
#[derive(Default)]
pub(super) struct Grammar {
    tools: usize,
    optional_parameters: usize,
    union_parameters: usize,
}

impl Grammar {
    pub(super) fn add_tool(&mut self, schema: &Value, path: &str) -> Checked {
        self.tools += 1;
        self.add(schema, path)
    }

    pub(super) fn add(&mut self, schema: &Value, path: &str) -> Checked {
        self.visit(schema, schema, path, &[])
    }

    /// The docs give these limits, but a text only for a grammar that is too large in other ways.
    pub(super) fn check_size(&self) -> Checked {
        if self.tools > 20 || self.optional_parameters > 24 || self.union_parameters > 16 {
            return fault("schema-size", "Schema is too complex for compilation.");
        }
        Ok(())
    }

    fn visit(&mut self, schema: &Value, root: &Value, path: &str, open_references: &[&str]) -> Checked {
        let refuse = |problem: &str| fault("strict-schema", &format!("{path}: {problem}"));
        if let Some(problem) = problem_of(schema) {
            return refuse(&problem);
        }
        if let Some(reference) = schema["$ref"].as_str() {
            if open_references.contains(&reference) {
                return refuse("Circular reference detected in schema definitions");
            }
            let Some(target) = reference.strip_prefix('#').and_then(|pointer| root.pointer(pointer)) else {
                return refuse(&format!("Reference '{reference}' is not supported"));
            };
            self.visit(target, root, path, &[open_references, &[reference]].concat())?;
        }
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let is_required = schema["required"].as_array().into_iter().flatten().any(|it| it == name);
            self.optional_parameters += usize::from(!is_required);
            self.union_parameters += usize::from(property["anyOf"].is_array() || property["type"].is_array());
            self.visit(property, root, path, open_references)?;
        }
        let branches = ["anyOf", "allOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten();
        for inner in branches.chain(schema.get("items")) {
            self.visit(inner, root, path, open_references)?;
        }
        Ok(())
    }
}

fn problem_of(schema: &Value) -> Option<String> {
    if has_type(schema, "object") && schema["additionalProperties"] != false {
        return Some("For 'object' type, 'additionalProperties' must be explicitly set to false".into());
    }
    if schema.get("oneOf").is_some() {
        return Some("Schema type 'oneOf' is not supported".into());
    }
    if let Some((owner, keyword)) = CONSTRAINTS.iter().find(|(_, keyword)| schema.get(keyword).is_some()) {
        let owner = schema["type"].as_str().unwrap_or(owner);
        return Some(format!("For '{owner}' type, property '{keyword}' is not supported"));
    }
    if schema["minItems"].as_u64().is_some_and(|least| least > 1) {
        return Some("For 'array' type, 'minItems' values other than 0 or 1 are not supported".into());
    }
    let format = schema["format"].as_str().filter(|format| has_type(schema, "string") && !FORMATS.contains(format));
    format.map(|format| format!("For 'string' type, format '{format}' is not supported"))
}

fn has_type(schema: &Value, name: &str) -> bool {
    schema["type"] == name || schema["type"].as_array().into_iter().flatten().any(|it| it == name)
}
