//! Turns a schema into fields, and what was typed into them back into JSON.

use std::collections::HashMap;

use helve::__private::{is_required, types};
use helve::Args;
use helve_core::redact::MARKER;
use helve_core::schema::Checker;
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
    Select,
    Json,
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
}

/// A field of a Test or Run form that holds no value of its type.
#[derive(Debug, thiserror::Error)]
#[error("`{key}`: {error}")]
pub(super) struct WrongArgument {
    key: String,
    error: String,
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
    pub(super) error: Option<String>,
    schema: Value,
}

/// One field for each property of an object's schema, filled from `values`.
pub(super) fn fields(group: Group, schema: &Value, values: &Value) -> Vec<Field> {
    let Some(properties) = schema["properties"].as_object() else { return Vec::new() };
    let fields = properties.iter().map(|(key, property)| {
        let control = if group == Group::Secrets { Control::Secret } else { control(property, &values[key]) };
        let options = match property["enum"].as_array() {
            Some(choices) => choices.iter().map(|choice| shown(Control::Line, choice)).collect(),
            None if control == Control::Select => vec!["true".to_owned(), "false".to_owned()],
            None => Vec::new(),
        };
        let value = shown(control, &values[key]);
        Field {
            key: key.clone(),
            name: format!("{}.{key}", group.prefix()),
            control,
            help: property["description"].as_str().unwrap_or_default().to_owned(),
            was: value.clone(),
            value,
            placeholder: shown(control, &property["default"]),
            options,
            is_choice: [property, &property["items"]].iter().any(|schema| schema["x-input"] == "choice"),
            is_required: is_required(schema, key),
            is_locked: false,
            is_set: !values[key].is_null(),
            error: None,
            schema: property.clone(),
        }
    });
    fields.collect()
}

fn control(schema: &Value, value: &Value) -> Control {
    let is_line = |item: &Value| {
        item.as_str().is_some_and(|text| !text.is_empty() && text == text.trim() && !text.contains('\n'))
    };
    match types(schema).as_slice() {
        _ if schema["writeOnly"] == true => Control::Secret,
        _ if schema["enum"].is_array() => Control::Select,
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
        _ => Control::Json,
    }
}

fn shown(control: Control, value: &Value) -> String {
    match (control, value) {
        (Control::Secret, _) | (_, Value::Null) => String::new(),
        (Control::Lines, Value::Array(items)) => items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n"),
        (Control::Line | Control::Text | Control::Select, Value::String(text)) => text.clone(),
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
        if self.value == self.was {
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
            Control::Json if self.takes_plain_text() => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
            Control::Select | Control::Json => serde_json::from_str(text).map_err(Mistyped::Json)?,
        })
    }

    fn takes_plain_text(&self) -> bool {
        types(&self.schema).contains(&"string")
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
pub(super) fn arguments(schema: &Value, posted: &Posted) -> Result<Args, WrongArgument> {
    let mut args = Args::new();
    for mut field in fields(Group::Arguments, schema, &Value::Null) {
        let is_text = matches!(field.control, Control::Line | Control::Text);
        let edit = field.accept(posted);
        if let Some(error) = field.error {
            return Err(WrongArgument { key: field.key, error });
        }
        let value = match edit {
            Edit::Set(value) => value,
            Edit::Keep | Edit::Clear if field.is_required && is_text => "".into(),
            Edit::Keep | Edit::Clear => continue,
        };
        args.insert(field.key, value);
    }
    Ok(args)
}

/// The fields of a Test or Run form, where any text may have several lines.
pub(super) fn argument_fields(schema: &Value) -> Vec<Field> {
    let mut all = fields(Group::Arguments, schema, &Value::Null);
    for field in all.iter_mut().filter(|field| field.control == Control::Line) {
        field.control = Control::Text;
    }
    all
}
