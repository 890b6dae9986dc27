//! Holds settings against their schema, and words what is wrong without quoting a value.

use helve::__private::{branches, is_required, types};
use serde_json::Value;

use super::error::{Fault, SettingsError};
use super::warning::Warning;
use crate::schema::{Checker, Problem, choices, meant_choice, meant_flag, referred};
use crate::text::nearest;

/// Finding a line parses the file again, so a file of nothing but mistakes gets only the first ones named.
const MOST_REPORTED: usize = 20;

/// A key that the schema doesn't have.
pub(super) struct Stray {
    pub(super) path: Vec<String>,
    pub(super) nearest: Option<String>,
}

/// Whether a key is for an editor or a reader, rather than for us.
pub(super) fn is_remark(key: &str) -> bool {
    matches!(key, "$schema" | "$comment" | "_comment") || key.starts_with("//")
}

/// Removes unknown keys and optional ones that are `null`, and respells what has one reading.
/// Returns the unknown keys.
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
                if let Some(meant) = respelled(value, &forms) {
                    *value = meant;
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

/// What a word or number that fits none of these forms can only have meant.
fn respelled(value: &Value, forms: &[&Value]) -> Option<Value> {
    let wanted: Vec<&str> = forms.iter().flat_map(|form| types(form)).collect();
    let Some(text) = value.as_str() else { return as_number(value, &wanted) };
    let listed: Vec<&Value> = forms.iter().flat_map(|form| choices(form)).collect();
    if listed.contains(&value) || forms.iter().any(|form| takes_any_text(form)) {
        return None;
    }
    if let Some(choice) = meant_choice(text, listed) {
        return Some(choice.into());
    }
    meant_flag(text).filter(|_| wanted.contains(&"boolean")).map(Value::Bool).or_else(|| as_number(value, &wanted))
}

fn takes_any_text(form: &Value) -> bool {
    let leaves_it_to_others = !branches(form).is_empty() || form.get("$ref").is_some() || form.get("allOf").is_some();
    let types = types(form);
    (types.is_empty() || types.contains(&"string")) && choices(form).is_empty() && !leaves_it_to_others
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

/// Fails with every way in which a value breaks its schema, and the warnings that may explain them.
pub(super) fn check(
    schema: &Value,
    value: &Value,
    place: impl Fn(&[String]) -> String,
    warnings: &[Warning],
) -> Result<(), SettingsError> {
    // Most agents have most settings unset, and shouldn't pay for compiling a schema.
    if value.as_object().is_some_and(|fields| fields.is_empty()) && schema.get("required").is_none() {
        return Ok(());
    }
    let problems = Checker::new(schema).map_err(SettingsError::FaultyType)?.problems(value);
    let fault =
        |Problem { path, expected }| Fault::Value { place: place(&path), path, what: format!("expected {expected}") };
    let faults: Vec<Fault> = problems.into_iter().take(MOST_REPORTED).map(fault).collect();
    if faults.is_empty() { Ok(()) } else { Err(SettingsError::invalid(faults, warnings)) }
}

/// A message of serde's without the value that it quotes. serde gives its errors no form but this text.
pub(super) fn unquoted(message: &str) -> String {
    let quotes = ["invalid type", "invalid value", "unknown variant"].iter().any(|start| message.starts_with(start));
    match message.rsplit_once(", expected ") {
        Some((_, expected)) if quotes => format!("expected {expected}"),
        _ => message.into(),
    }
}
