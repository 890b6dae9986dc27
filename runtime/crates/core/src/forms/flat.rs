//! Any schema as the form that MCP defines: one object of texts, numbers, booleans and choices.

use helve::__private::{branches, is_required, types};
use helve::Args;
use serde_json::{Value, json};

/// The one field of a form for a value that is no struct.
const WHOLE: &str = "value";
const FORMATS: [&str; 4] = ["email", "uri", "date", "date-time"];

pub(super) struct FlatForm {
    schema: Value,
    is_wrapped: bool,
    /// The fields that no control stands for, which the person writes as JSON.
    as_json: Vec<String>,
}

impl FlatForm {
    pub(super) fn of(schema: &Value) -> Self {
        let is_struct = schema["type"] == "object" && branches(schema).is_empty();
        let is_wrapped = !is_struct || schema["additionalProperties"].is_object();
        let wrapped = json!({ "properties": { WHOLE: schema }, "required": [WHOLE] });
        let object = if is_wrapped { &wrapped } else { schema };
        let (mut properties, mut required, mut as_json) = (Args::new(), Vec::new(), Vec::new());
        for (name, field) in object["properties"].as_object().into_iter().flatten() {
            let control = control_for(field).unwrap_or_else(|| {
                as_json.push(name.clone());
                json_control(field)
            });
            properties.insert(name.clone(), control);
            if is_required(object, name) {
                required.push(name);
            }
        }
        let mut flat = json!({ "type": "object", "properties": properties, "required": required });
        copy(&mut flat, schema, &["title"]);
        Self { schema: flat, is_wrapped, as_json }
    }

    pub(super) fn schema(&self) -> &Value {
        &self.schema
    }

    /// The value that an answer stands for. What doesn't fit stays as it is, for the validator to name.
    pub(super) fn value_of(&self, answer: Value) -> Value {
        let mut fields = Args::new();
        for (name, control) in self.schema["properties"].as_object().into_iter().flatten() {
            let value = match &answer[name] {
                Value::Null => continue,
                // Some clients send an empty text for a field that was left alone.
                Value::String(text) if text.is_empty() && !is_required(&self.schema, name) => continue,
                Value::String(text) if self.as_json.contains(name) || control["type"] != "string" => {
                    serde_json::from_str(text).unwrap_or_else(|_| text.as_str().into())
                }
                other => other.clone(),
            };
            fields.insert(name.clone(), value);
        }
        if self.is_wrapped { fields.remove(WHOLE).unwrap_or_default() } else { fields.into() }
    }
}

fn control_for(field: &Value) -> Option<Value> {
    let inner = without_null(field);
    let mut control = match choices(inner) {
        Some(choices) => one_of(&choices, inner),
        None => match types(inner).into_iter().filter(|kind| *kind != "null").collect::<Vec<_>>()[..] {
            ["boolean"] => json!({ "type": "boolean" }),
            [kind @ ("integer" | "number")] => plain(kind, inner, &["minimum", "maximum"]),
            ["string"] if FORMATS.iter().any(|format| inner["format"] == *format) => {
                plain("string", inner, &["minLength", "maxLength", "format"])
            }
            ["string"] => plain("string", inner, &["minLength", "maxLength"]),
            ["array"] => any_of(&choices(&inner["items"])?, inner),
            _ => return None,
        },
    };
    copy(&mut control, inner, &["description"]);
    copy(&mut control, field, &["title", "description", "default"]);
    Some(control)
}

fn plain(kind: &str, field: &Value, rules: &[&str]) -> Value {
    let mut control = json!({ "type": kind });
    copy(&mut control, field, rules);
    control
}

fn json_control(field: &Value) -> Value {
    let description = field["description"].as_str().map(|text| format!("{text} ")).unwrap_or_default();
    let mut control = json!({ "type": "string", "description": format!("{description}(as JSON)") });
    copy(&mut control, field, &["title"]);
    if !field["default"].is_null() {
        control["default"] = field["default"].to_string().into();
    }
    control
}

/// The `T` of an `Option<T>`.
fn without_null(field: &Value) -> &Value {
    match branches(field) {
        [inner, null] | [null, inner] if null["type"] == "null" => inner,
        _ => field,
    }
}

struct Choice<'a> {
    value: &'a str,
    title: Option<&'a str>,
}

/// `None` unless the field is one of some texts.
fn choices(field: &Value) -> Option<Vec<Choice<'_>>> {
    if let Some(value) = field["const"].as_str() {
        return Some(vec![Choice { value, title: field["title"].as_str().or(field["description"].as_str()) }]);
    }
    if let Some(values) = field["enum"].as_array() {
        let values = values.iter().filter(|value| !value.is_null());
        return values.map(|value| Some(Choice { value: value.as_str()?, title: None })).collect();
    }
    let all: Vec<Vec<Choice<'_>>> = branches(field).iter().map(choices).collect::<Option<_>>()?;
    (!all.is_empty()).then(|| all.into_iter().flatten().collect())
}

fn one_of(choices: &[Choice<'_>], field: &Value) -> Value {
    match titled(choices) {
        Some(options) => json!({ "type": "string", "oneOf": options }),
        None => {
            let mut control = untitled(choices);
            copy(&mut control, field, &["enumNames"]);
            control
        }
    }
}

fn any_of(choices: &[Choice<'_>], field: &Value) -> Value {
    let mut control = plain("array", field, &["minItems", "maxItems"]);
    control["items"] = titled(choices).map_or_else(|| untitled(choices), |options| json!({ "anyOf": options }));
    control
}

fn untitled(choices: &[Choice<'_>]) -> Value {
    json!({ "type": "string", "enum": choices.iter().map(|choice| choice.value).collect::<Vec<_>>() })
}

fn titled(choices: &[Choice<'_>]) -> Option<Vec<Value>> {
    let option = |choice: &Choice<'_>| json!({ "const": choice.value, "title": choice.title.unwrap_or(choice.value) });
    choices.iter().any(|choice| choice.title.is_some()).then(|| choices.iter().map(option).collect())
}

fn copy(to: &mut Value, from: &Value, keys: &[&str]) {
    for key in keys.iter().filter(|key| !from[**key].is_null()) {
        to[*key] = from[*key].clone();
    }
}
