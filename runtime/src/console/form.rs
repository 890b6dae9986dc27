//! A whole form: its arguments, and its errors by field.

use std::collections::BTreeMap;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use helve::Args;
use helve_core::redact::Redactor;
use helve_core::schema::Checker;
use serde_json::{Value, json};

use super::field::{Control, Edit, Field, Group, Posted, fields};

/// The field that takes all arguments as one object, for whatever the others can't say.
const WHOLE: &str = "json";

/// By the names of their fields. One that belongs to none has an empty name.
#[derive(Default)]
pub(super) struct FieldErrors(BTreeMap<String, String>);

impl FieldErrors {
    pub(super) fn at(name: &str, error: impl ToString) -> Self {
        Self([(name.to_owned(), error.to_string())].into())
    }

    fn of(fields: Vec<Field>) -> Self {
        Self(fields.into_iter().filter_map(|field| Some((field.name, field.error?))).collect())
    }

    fn or<T>(self, value: T) -> Result<T, Self> {
        if self.0.is_empty() { Ok(value) } else { Err(self) }
    }

    pub(super) fn into_reply(mut self, redactor: &Redactor) -> Response {
        for error in self.0.values_mut() {
            redactor.string(error);
        }
        (StatusCode::UNPROCESSABLE_ENTITY, Json(json!({ "errors": self.0 }))).into_response()
    }
}

impl std::fmt::Display for FieldErrors {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let line =
            |(name, error): (&String, &String)| format!("`{}`: {error}", name.strip_prefix("arg.").unwrap_or(name));
        f.write_str(&self.0.iter().map(line).collect::<Vec<_>>().join("\n"))
    }
}

/// Puts each fault of a value beside its field, and gives those that belong to none.
pub(super) fn mark_problems(fields: &mut [Field], schema: &Value, value: &Value) -> Vec<String> {
    let problems = Checker::new(schema).map(|checker| checker.problems(value)).unwrap_or_default();
    let mut unplaced = Vec::new();
    for problem in problems {
        match fields.iter_mut().find(|field| Some(&field.key) == problem.path.first()) {
            Some(field) => {
                let inside: String = problem.path[1..].iter().flat_map(|step| [step.as_str(), ": "]).collect();
                field.error.get_or_insert(format!("{inside}expected {}", problem.expected));
            }
            None => unplaced.push(format!("Expected {}.", problem.expected)),
        }
    }
    unplaced
}

/// The arguments that a Test or Run form gives. A required text that is left empty is empty text.
///
/// Only their syntax is checked here. What they mean is for the pipeline to say, as it is for `call`.
pub(super) fn arguments(schema: &Value, posted: &Posted) -> Result<Args, FieldErrors> {
    let mut args = match posted.get(WHOLE).filter(|text| !text.trim().is_empty()) {
        Some(text) => serde_json::from_str(text)
            .map_err(|error| FieldErrors::at(WHOLE, format!("expected a JSON object: {error}")))?,
        None => Args::new(),
    };
    let mut fields = argument_fields(schema);
    for field in &mut fields {
        if let Edit::Set(value) = field.accept(posted) {
            args.insert(field.key.clone(), value);
        } else if field.is_required && field.control == Control::Text {
            args.entry(&field.key).or_insert("".into());
        }
    }
    FieldErrors::of(fields).or(args)
}

/// Like [`arguments`], and held to the schema.
pub(super) fn checked_arguments(schema: &Value, posted: &Posted) -> Result<Args, FieldErrors> {
    let (args, mut fields) = (arguments(schema, posted)?, argument_fields(schema));
    let unplaced = mark_problems(&mut fields, schema, &args.clone().into());
    let mut errors = FieldErrors::of(fields);
    if !unplaced.is_empty() {
        errors.0.insert(String::new(), unplaced.join(" "));
    }
    errors.or(args)
}

/// The fields of a Test or Run form, where any text may have several lines.
pub(super) fn argument_fields(schema: &Value) -> Vec<Field> {
    let mut all = fields(Group::Arguments, schema, &Value::Null);
    for field in &mut all {
        if field.control == Control::Line {
            field.control = Control::Text;
        }
        field.may_be_empty = field.control == Control::Either || (field.control == Control::Text && !field.is_required);
    }
    all
}
