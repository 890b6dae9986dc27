//! Turns a schema into fields, and what was typed into them back into JSON.

use std::collections::HashMap;

use helve::__private::{branches, is_required, types};
use helve_core::redact::MARKER;
use helve_core::schema::referred;
use serde_json::Value;

/// A form as it was sent.
pub(super) type Posted = HashMap<String, String>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Control {
    Line,
    /// A number, which is typed on one line and read as JSON.
    Number,
    Text,
    /// A list of strings, one a line.
    Lines,
    /// A program and its arguments, as a shell would split them.
    Command,
    Select,
    Json,
    /// Text or JSON, as the person chooses.
    Either,
    Secret,
}

/// What a form's fields stand for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Group {
    Settings,
    Secrets,
    Arguments,
}

impl Group {
    fn prefix(self) -> &'static str {
        match self {
            Self::Settings => "setting",
            Self::Secrets => "secret",
            Self::Arguments => "arg",
        }
    }
}

/// What a posted form does to one field's value.
pub(super) enum Edit {
    /// It wasn't touched, or what was typed is wrong.
    Keep,
    Clear,
    Set(Value),
}

#[derive(Debug, thiserror::Error)]
enum Mistyped {
    #[error("`{MARKER}` stands for a secret and would take its place; type the value itself")]
    Marker,
    #[error("expected a number such as 12 or 0.5")]
    Number(#[source] serde_json::Error),
    #[error("expected JSON: {0}")]
    Json(#[source] serde_json::Error),
    #[error("expected JSON: {0}. To send it as it is, choose Text")]
    ChosenJson(#[source] serde_json::Error),
    #[error("a quote isn't closed")]
    Command,
}

pub(super) struct Field {
    pub(super) key: String,
    /// Its name in the form, where settings and secrets may have the same key.
    pub(super) name: String,
    pub(super) control: Control,
    pub(super) help: String,
    pub(super) value: String,
    /// What it showed at first. A field that still says so wasn't touched, and isn't saved.
    pub(super) was: String,
    pub(super) placeholder: String,
    pub(super) options: Vec<String>,
    /// Whether it takes something that `#[connect]` finds.
    pub(super) is_choice: bool,
    pub(super) is_required: bool,
    pub(super) is_locked: bool,
    /// For a secret: whether it has a value.
    pub(super) is_set: bool,
    /// For a secret: whether one was typed that isn't saved yet.
    pub(super) is_typed: bool,
    /// For [`Control::Either`]: whether what is typed is JSON.
    pub(super) is_json: bool,
    /// Whether the person can choose between empty text and none.
    pub(super) may_be_empty: bool,
    pub(super) error: Option<String>,
    schema: Value,
}

/// One field for each property of an object's schema, filled from `values`.
pub(super) fn fields(group: Group, schema: &Value, values: &Value) -> Vec<Field> {
    let root = resolved(schema, schema);
    let fields = properties(schema).into_iter().map(|(key, written)| {
        let property = resolved(schema, written);
        let control = if group == Group::Secrets { Control::Secret } else { control(property, &values[key]) };
        let options = match property["enum"].as_array() {
            Some(choices) => choices.iter().map(|choice| shown(Control::Line, choice)).collect(),
            None if control == Control::Select => vec!["true".to_owned(), "false".to_owned()],
            None => Vec::new(),
        };
        let value = shown(control, &values[key]);
        let is_text = |kind: &&str| !["object", "array"].contains(kind);
        let takes_text = types(property).contains(&"string") && types(property).iter().all(is_text);
        Field {
            key: key.clone(),
            name: format!("{}.{key}", group.prefix()),
            control,
            help: written["description"].as_str().or(property["description"].as_str()).unwrap_or_default().to_owned(),
            was: value.clone(),
            value,
            placeholder: shown(control, &property["default"]),
            options,
            is_choice: [property, &property["items"]].iter().any(|schema| schema["x-input"] == "choice"),
            is_required: is_required(root, key),
            is_locked: false,
            is_set: !values[key].is_null(),
            is_typed: false,
            is_json: !values[key].is_string() && (!values[key].is_null() || !takes_text),
            may_be_empty: false,
            error: None,
            schema: property.clone(),
        }
    });
    fields.collect()
}

/// The schema that a `$ref` leads to. References may form a circle, so only a few are followed.
fn resolved<'a>(document: &'a Value, schema: &'a Value) -> &'a Value {
    std::iter::successors(Some(schema), |schema| referred(document, schema)).take(8).last().unwrap_or(schema)
}

/// An object's properties, and those of the alternatives or parts that it is made of.
fn properties(document: &Value) -> Vec<(&String, &Value)> {
    let root = resolved(document, document);
    let parts = branches(root).iter().chain(root["allOf"].as_array().into_iter().flatten());
    let mut found: Vec<(&String, &Value)> = Vec::new();
    for part in std::iter::once(root).chain(parts) {
        for (key, property) in resolved(document, part)["properties"].as_object().into_iter().flatten() {
            match found.iter_mut().find(|(known, _)| *known == key) {
                Some((_, known)) if *known != property => *known = &Value::Null,
                Some(_) => {}
                None => found.push((key, property)),
            }
        }
    }
    found
}

fn control(schema: &Value, value: &Value) -> Control {
    let is_line = |item: &Value| {
        item.as_str().is_some_and(|text| !text.is_empty() && text == text.trim() && !text.contains('\n'))
    };
    let mut kinds = types(schema);
    kinds.retain(|kind| *kind != "null");
    kinds.dedup();
    // An alternative that names no type, such as a `$ref`, may be anything.
    if branches(schema).iter().any(|branch| types(branch).is_empty()) {
        kinds.clear();
    }
    match kinds.as_slice() {
        _ if schema["writeOnly"] == true => Control::Secret,
        _ if schema["enum"].is_array() => Control::Select,
        _ if std::iter::once(schema).chain(branches(schema)).any(|it| it["x-input"] == "command") => Control::Command,
        ["boolean"] => Control::Select,
        ["integer" | "number"] => Control::Number,
        ["string"] if schema["x-input"] == "multiline" || value.as_str().is_some_and(|text| text.contains('\n')) => {
            Control::Text
        }
        ["string"] => Control::Line,
        ["array"]
            if schema["items"]["type"] == "string"
                && value.as_array().is_none_or(|items| items.iter().all(is_line)) =>
        {
            Control::Lines
        }
        kinds if kinds.is_empty() || kinds.contains(&"string") => Control::Either,
        _ => Control::Json,
    }
}

fn shown(control: Control, value: &Value) -> String {
    match (control, value) {
        (Control::Secret, _) | (_, Value::Null) => String::new(),
        (Control::Lines, Value::Array(items)) => items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n"),
        (Control::Command, Value::Array(words)) => {
            shlex::try_join(words.iter().filter_map(Value::as_str)).unwrap_or_else(|_| value.to_string())
        }
        (Control::Line | Control::Text | Control::Select | Control::Either | Control::Command, Value::String(text)) => {
            text.clone()
        }
        _ => format!("{value:#}"),
    }
}

impl Field {
    /// Takes what was typed. If that is wrong, the field gets its error.
    pub(super) fn accept(&mut self, posted: &Posted) -> Edit {
        // Browsers send every line end as CRLF.
        let text = |name: &str| posted.get(name).map(|text| text.replace("\r\n", "\n"));
        if self.is_locked {
            return Edit::Keep;
        }
        if self.control == Control::Secret {
            self.is_typed = text(&self.name).is_some_and(|typed| !typed.trim().is_empty());
            return match text(&self.name).filter(|typed| !typed.trim().is_empty()) {
                Some(typed) => Edit::Set(typed.trim().into()),
                None if posted.contains_key(&format!("clear.{}", self.name)) => Edit::Clear,
                None => Edit::Keep,
            };
        }
        let Some(typed) = text(&self.name) else { return Edit::Keep };
        self.value = typed;
        if let Some(was) = text(&format!("was.{}", self.name)) {
            self.was = was;
        }
        let was_json = self.is_json;
        self.is_json = match text(&format!("as.{}", self.name)) {
            Some(chosen) => chosen == "json",
            // A program that posts no choice means JSON where it sends JSON.
            None if self.value != self.was => {
                !types(&self.schema).contains(&"string") || serde_json::from_str::<Value>(&self.value).is_ok()
            }
            None => was_json,
        };
        if self.value.is_empty() && posted.contains_key(&format!("empty.{}", self.name)) {
            return Edit::Set("".into());
        }
        if self.value == self.was && (self.control != Control::Either || self.is_json == was_json) {
            return Edit::Keep;
        }
        if self.value.is_empty() {
            return Edit::Clear;
        }
        match self.parse() {
            Ok(value) => Edit::Set(value),
            Err(why) => {
                self.error = Some(why.to_string());
                Edit::Keep
            }
        }
    }

    fn parse(&self) -> Result<Value, Mistyped> {
        let text = self.value.as_str();
        if text.contains(MARKER) {
            return Err(Mistyped::Marker);
        }
        Ok(match self.control {
            Control::Line | Control::Text | Control::Secret => text.into(),
            Control::Lines => text.lines().map(str::trim).filter(|line| !line.is_empty()).collect(),
            Control::Select if self.schema["enum"].as_array().is_some_and(|all| all.iter().any(|it| it == text)) => {
                text.into()
            }
            Control::Number => serde_json::from_str(text).map_err(Mistyped::Number)?,
            Control::Command if text.trim_start().starts_with("[\"") => {
                serde_json::from_str(text).map_err(Mistyped::Json)?
            }
            Control::Command => shlex::split(text).ok_or(Mistyped::Command)?.into(),
            Control::Either if self.is_json => serde_json::from_str(text).map_err(Mistyped::ChosenJson)?,
            Control::Either => text.into(),
            Control::Select | Control::Json => serde_json::from_str(text).map_err(Mistyped::Json)?,
        })
    }
}
