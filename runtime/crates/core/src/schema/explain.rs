//! Finds every place where a value breaks its schema.
//!
//! A model corrects itself best from a field's whole rule, taken from the one branch of a union that it meant,
//! and not from the first keyword that failed.

use std::fmt;

use serde_json::{Map, Value};

use super::node::{MOST_HOPS, Node, choices};
use super::path::{self, Step};
use super::phrase::{expectation, key_forms, listed, shown};
use crate::text::nearest;

const MOST_FINDINGS: usize = 50;

/// One place where a value breaks its schema. It holds keys, and none of the values.
#[derive(Clone, Debug)]
pub struct Problem {
    pub path: Vec<String>,
    /// Completes "expected …".
    pub expected: String,
}

pub(super) fn problems(schema: &Node<'_>, value: &Value) -> Vec<Problem> {
    let problem = |finding: Finding<'_>| Problem {
        path: finding.path.iter().map(Step::text).collect(),
        expected: match finding.fault {
            Fault::Wrong { expected, .. } => expected,
            Fault::Missing { expected } => format!("{expected}, and it is missing"),
            Fault::Unknown { advice } => format!("no key of this name{advice}"),
        },
    };
    search(schema, value).into_iter().map(problem).collect()
}

/// Arguments that a schema refuses, in words that tell a model all that it has to change.
#[derive(Clone, Debug)]
pub struct InvalidArguments {
    lines: Vec<String>,
}

impl fmt::Display for InvalidArguments {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lines.as_slice() {
            [only] => write!(f, "invalid arguments: {only}"),
            lines => write!(f, "invalid arguments:\n- {}", lines.join("\n- ")),
        }
    }
}

impl std::error::Error for InvalidArguments {}

pub(super) fn for_a_model(schema: &Node<'_>, args: &Value) -> InvalidArguments {
    let findings = search(schema, args);
    let mut lines: Vec<String> = findings.iter().take(MOST_FINDINGS).map(Finding::line).collect();
    if findings.len() > MOST_FINDINGS {
        lines.push("and more".into());
    }
    InvalidArguments { lines }
}

enum Fault<'v> {
    Wrong { expected: String, given: &'v Value, hint: String },
    Missing { expected: String },
    Unknown { advice: String },
}

struct Finding<'v> {
    path: Vec<Step>,
    fault: Fault<'v>,
}

impl Finding<'_> {
    fn line(&self) -> String {
        let place = path::shown(&self.path);
        match &self.fault {
            Fault::Wrong { expected, given, hint } => {
                format!("{place}: expected {expected}, got {}{hint}", shown(given))
            }
            Fault::Missing { expected } => format!("{place} is missing; expected {expected}"),
            Fault::Unknown { advice } => format!("{place} is not a known field{advice}"),
        }
    }
}

/// Explains a value that the schema has refused.
fn search<'v>(schema: &Node<'_>, value: &'v Value) -> Vec<Finding<'v>> {
    let mut search = Search { path: Vec::new(), findings: Vec::new(), faults: 0 };
    search.explain(schema, value, 0);
    search.findings
}

struct Search<'v> {
    path: Vec<Step>,
    findings: Vec<Finding<'v>>,
    /// Also counts what wasn't kept, as two parts of a schema can fault the same place.
    faults: usize,
}

impl<'v> Search<'v> {
    fn explain(&mut self, node: &Node<'_>, value: &'v Value, hops: usize) {
        let before = self.faults;
        let mut wrong_size = false;
        for part in node.parts().iter().filter(|part| !part.fits(value)) {
            match value {
                Value::Object(fields) => self.fields(part, fields),
                Value::Array(items) => {
                    let bound = |keyword: &str| part.schema[keyword].as_u64();
                    let size = items.len() as u64;
                    wrong_size |= !(bound("minItems").unwrap_or(0)..=bound("maxItems").unwrap_or(size)).contains(&size);
                    for (index, item) in items.iter().enumerate() {
                        if let Some(schema) = part.item(index) {
                            self.enter(Step::Item(index), &schema, item);
                        }
                    }
                }
                _ => {}
            }
            if let [meant] = part.likely_branches(value).as_slice()
                && (value.is_object() || value.is_array())
                && hops < MOST_HOPS
                && !part.branches().iter().any(|branch| branch.fits(value))
            {
                self.explain(meant, value, hops + 1);
            }
        }
        if wrong_size || self.faults == before {
            self.report(None, Fault::Wrong { expected: expectation(node), given: value, hint: hint(node, value) });
        }
    }

    fn enter(&mut self, step: Step, schema: &Node<'_>, value: &'v Value) {
        if !self.is_full() && !schema.fits(value) {
            self.path.push(step);
            self.explain(schema, value, 0);
            self.path.pop();
        }
    }

    fn fields(&mut self, object: &Node<'_>, fields: &'v Map<String, Value>) {
        for (name, value) in fields {
            let names = object.child("propertyNames").filter(|names| !names.fits(&name.as_str().into()));
            match object.field(name) {
                _ if self.is_full() => return,
                _ if names.is_some() => {
                    let advice = names.map(|names| format!("; a key must be {}", expectation(&names)));
                    self.report(Some(name), Fault::Unknown { advice: advice.unwrap_or_default() });
                }
                Some(field) if *field.schema == false => {
                    self.report(Some(name), Fault::Unknown { advice: advice(object.schema, name) });
                }
                Some(field) => self.enter(Step::Field(name.clone()), &field, value),
                None => {}
            }
        }
        for name in object.schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            if !fields.contains_key(name) {
                let expected = object.field(name).map_or("a value".into(), |field| expectation(&field));
                self.report(Some(name), Fault::Missing { expected });
            }
        }
    }

    fn report(&mut self, field: Option<&str>, fault: Fault<'v>) {
        self.faults += 1;
        let path: Vec<Step> = self.path.iter().cloned().chain(field.map(|name| Step::Field(name.into()))).collect();
        if !self.is_full() && !self.findings.iter().any(|known| known.path == path) {
            self.findings.push(Finding { path, fault });
        }
    }

    fn is_full(&self) -> bool {
        self.findings.len() > MOST_FINDINGS
    }
}

fn advice(object: &Value, wrong: &str) -> String {
    let names = || object["properties"].as_object().into_iter().flat_map(|names| names.keys().map(String::as_str));
    match nearest(wrong, names()).first() {
        Some(name) => format!("; did you mean `{name}`?"),
        None if let Some(keys) = key_forms(object) => format!("; a key must be {keys}"),
        None if names().next().is_none() => "; there are no fields".into(),
        None => format!("; the fields are {}", listed(names().map(|name| format!("`{name}`")))),
    }
}

fn hint(node: &Node<'_>, given: &Value) -> String {
    let Some(given) = given.as_str() else { return String::new() };
    let nodes = node.parts().into_iter().flat_map(|part| part.branches().into_iter().chain([part]));
    let names = nodes.flat_map(|node| choices(node.schema)).filter_map(Value::as_str);
    nearest(given, names).first().map_or_else(String::new, |name| format!("; did you mean \"{name}\"?"))
}
