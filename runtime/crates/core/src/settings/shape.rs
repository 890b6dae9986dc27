//! Holds settings against their schema, and words what is wrong without quoting a value.

use helve::__private::{branches, is_required, types};
use serde_json::Value;

use crate::schema::{Checker, Problem, referred};
use crate::text::{nearest, printable, shortened};

/// Finding a line parses the file again, so a file of nothing but mistakes gets only the first ones named.
const MOST_REPORTED: usize = 20;

/// A key that the schema doesn't have.
pub(super) struct Stray {
    pub(super) path: Vec<String>,
    pub(super) nearest: Option<String>,
}

impl Stray {
    pub(super) fn describe(&self, place: &str, fate: &str) -> String {
        format!("{place}: the unknown key `{}` {fate}{}", dotted(&self.path), self.hint())
    }

    pub(super) fn hint(&self) -> String {
        self.nearest.as_ref().map_or(String::new(), |name| format!("; did you mean `{name}`?"))
    }
}

/// Whether a key is for an editor or a reader, rather than for us.
pub(super) fn is_remark(key: &str) -> bool {
    matches!(key, "$schema" | "$comment" | "_comment") || key.starts_with("//")
}

/// Removes unknown keys and optional ones that are `null`, and respells numbers. Returns the unknown keys.
pub(super) fn prune(schema: &Value, value: &mut Value) -> Vec<Stray> {
    let mut walk = Walk { root: schema, path: Vec::new(), strays: Vec::new() };
    walk.visit(&[schema], value);
    walk.strays
}

struct Walk<'a> {
    root: &'a Value,
    path: Vec<String>,
    strays: Vec<Stray>,
}

impl<'a> Walk<'a> {
    fn visit(&mut self, schemas: &[&'a Value], value: &mut Value) {
        let forms = self.forms(schemas);
        match value {
            Value::Array(items) => {
                let inner: Vec<_> = forms.iter().filter_map(|form| form.get("items")).collect();
                for (at, item) in items.iter_mut().enumerate() {
                    self.enter(at.to_string(), &inner, item);
                }
            }
            Value::Object(fields) => fields.retain(|key, field| self.keeps(&forms, key, field)),
            _ => {
                let wanted: Vec<&str> = forms.iter().flat_map(|form| types(form)).collect();
                if let Some(number) = as_number(value, &wanted) {
                    *value = number;
                }
            }
        }
    }

    fn enter(&mut self, key: String, schemas: &[&'a Value], value: &mut Value) {
        self.path.push(key);
        self.visit(schemas, value);
        self.path.pop();
    }

    fn keeps(&mut self, forms: &[&'a Value], key: &str, field: &mut Value) -> bool {
        let named: Vec<_> = forms.iter().filter_map(|form| form["properties"].get(key)).collect();
        if !named.is_empty() {
            self.enter(key.into(), &named, field);
            return !field.is_null() || forms.iter().any(|form| is_required(form, key));
        }
        let others = forms.iter().filter_map(|form| form.get("additionalProperties"));
        let others: Vec<_> = others.filter(|others| **others != false).collect();
        let is_closed = |form: &&Value| form["properties"].is_object() || form["type"] == "null";
        if !others.is_empty() || !forms.iter().any(is_closed) {
            self.enter(key.into(), &others, field);
            return true;
        }
        if !is_remark(key) && self.strays.len() < MOST_REPORTED {
            let known = forms.iter().filter_map(|form| form["properties"].as_object()).flat_map(|known| known.keys());
            let nearest = nearest(key, known.map(String::as_str)).first().map(|name| name.to_string());
            self.strays.push(Stray { path: [&self.path[..], &[key.into()]].concat(), nearest });
        }
        false
    }

    /// The schemas, and all that they refer to or offer as alternatives.
    fn forms(&self, schemas: &[&'a Value]) -> Vec<&'a Value> {
        let mut forms = schemas.to_vec();
        let mut next = 0;
        while let Some(&form) = forms.get(next) {
            let target = referred(self.root, form);
            for more in branches(form).iter().chain(form["allOf"].as_array().into_iter().flatten()).chain(target) {
                if !forms.iter().any(|known| std::ptr::eq(*known, more)) {
                    forms.push(more);
                }
            }
            next += 1;
        }
        forms
    }
}

/// `"20"` and `20.0` have one meaning where only a number will do. Spreadsheets and templates write both.
fn as_number(value: &Value, wanted: &[&str]) -> Option<Value> {
    const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    if wanted.contains(&"string") || !(wanted.contains(&"integer") || wanted.contains(&"number")) {
        return None;
    }
    let number: serde_json::Number = match value {
        // In text, "1.000" may be a thousand.
        Value::String(text) if !text.contains('.') || wanted.contains(&"number") => text.parse().ok()?,
        other => other.as_number()?.clone(),
    };
    let whole = number.as_f64().filter(|it| !wanted.contains(&"number") && it.fract() == 0.0 && it.abs() < EXACT);
    Some(whole.map_or(number.into(), |whole| (whole as i64).into()))
}

/// Every way in which a value breaks its schema, a line for each.
pub(super) fn check(schema: &Value, value: &Value, place: impl Fn(&[String]) -> String) -> Result<(), String> {
    // Most agents have most settings unset, and shouldn't pay for compiling a schema.
    if value.as_object().is_some_and(|fields| fields.is_empty()) && schema.get("required").is_none() {
        return Ok(());
    }
    let checker = Checker::new(schema).map_err(|why| format!("the type of these settings is faulty: {why}"))?;
    let problems = checker.problems(value);
    let line = |it: &Problem| fault(&place(&it.path), &it.path, &format!("expected {}", it.expected));
    let lines = problems.iter().take(MOST_REPORTED).map(line);
    if problems.is_empty() { Ok(()) } else { Err(lines.collect::<Vec<_>>().join("\n")) }
}

pub(super) fn fault(place: &str, path: &[String], what: &str) -> String {
    if path.is_empty() { format!("{place}: {what}") } else { format!("{place}: `{}`: {what}", dotted(path)) }
}

/// A missing key is often a misspelt one, so the warnings that suggest a name go with the error.
pub(super) fn with_hints(faults: String, warnings: &[String]) -> String {
    warnings.iter().filter(|warning| warning.ends_with('?')).fold(faults, |text, hint| text + "\n" + hint)
}

/// A message of serde's without the value that it quotes.
pub(super) fn unquoted(message: &str) -> String {
    let quotes = ["invalid type", "invalid value", "unknown variant"].iter().any(|start| message.starts_with(start));
    match message.rsplit_once(", expected ") {
        Some((_, expected)) if quotes => format!("expected {expected}"),
        _ => message.into(),
    }
}

fn dotted(path: &[String]) -> String {
    printable(&shortened(&path.join("."), 100)).into()
}
