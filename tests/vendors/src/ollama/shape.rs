//! The fields of a request and their types (api/types.go), read as Go reads JSON: `null` fits every type, and unknown
//! fields are skipped.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use self::Shape::{Any, Arguments, Bytes, Dictionary, Flag, Lenient, List, Struct, Text, Whole};
use super::errors::{Checked, fault};

enum Shape {
    Any,
    Flag,
    Whole,
    Text,
    Bytes,
    Arguments,
    List(&'static Shape),
    Dictionary(&'static Shape),
    /// An unknown field of this was meant to do something, and doesn't.
    Struct(&'static [(&'static str, &'static Shape)]),
    /// An unknown field of this is harmless, or is judged elsewhere.
    Lenient(&'static [(&'static str, &'static Shape)]),
}

static PROPERTY: Shape = Lenient(&[
    ("description", &Text),
    ("enum", &List(&Any)),
    ("anyOf", &List(&PROPERTY)),
    ("properties", &Dictionary(&PROPERTY)),
    ("required", &List(&Text)),
]);
static PARAMETERS: Shape =
    Lenient(&[("type", &Text), ("required", &List(&Text)), ("properties", &Dictionary(&PROPERTY))]);
static FUNCTION: Shape = Lenient(&[("name", &Text), ("description", &Text), ("parameters", &PARAMETERS)]);
static TOOL: Shape = Struct(&[("type", &Text), ("items", &Any), ("function", &FUNCTION)]);

static CALL: Shape =
    Lenient(&[("id", &Text), ("function", &Struct(&[("index", &Whole), ("name", &Text), ("arguments", &Arguments)]))]);

static MESSAGE: Shape = Struct(&[
    ("role", &Text),
    ("content", &Text),
    ("thinking", &Text),
    ("images", &List(&Bytes)),
    ("tool_calls", &List(&CALL)),
    ("tool_name", &Text),
    ("tool_call_id", &Text),
]);

static REQUEST: Shape = Struct(&[
    ("model", &Text),
    ("messages", &List(&MESSAGE)),
    ("tools", &List(&TOOL)),
    ("stream", &Flag),
    ("format", &Any),
    ("options", &Dictionary(&Any)),
    ("think", &Any),
    ("truncate", &Flag),
    ("shift", &Flag),
    ("keep_alive", &Any),
    ("logprobs", &Flag),
    ("top_logprobs", &Whole),
]);

const WHOLE_OPTIONS: [&str; 10] = [
    "num_ctx",
    "num_predict",
    "num_keep",
    "num_batch",
    "num_gpu",
    "num_thread",
    "main_gpu",
    "seed",
    "top_k",
    "repeat_last_n",
];
const FRACTION_OPTIONS: [&str; 7] =
    ["temperature", "top_p", "min_p", "typical_p", "repeat_penalty", "presence_penalty", "frequency_penalty"];

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Whether a field or an option is ignored.
pub(super) fn check_request(body: &Value) -> Checked<bool> {
    if body.is_null() {
        return fault("missing-field", 400, "missing request body");
    }
    let has_unknown_field = check(body, &REQUEST, "ChatRequest")?;
    check_think(&body["think"])?;
    // llm/llama_server.go
    let format = &body["format"];
    if !(format.is_null() || format.is_object() || format == "" || format == "json") {
        let message =
            format!("invalid format: {:?}; expected \"json\" or a valid JSON Schema object", format.to_string());
        return fault("format", 500, &message);
    }
    Ok(check_options(&body["options"])? || has_unknown_field)
}

fn check(value: &Value, shape: &Shape, path: &str) -> Checked<bool> {
    let mut has_unknown_field = false;
    match (shape, value) {
        (_, Value::Null) | (Any, _) | (Flag, Value::Bool(_)) | (Text, Value::String(_)) => {}
        (Whole, _) if value.is_i64() => {}
        (Arguments, Value::Object(_)) => {}
        // Reported.
        (Arguments, _) => {
            return fault("field-type", 400, "Value looks like object, but can't find closing '}' symbol");
        }
        (Bytes, Value::String(text)) => {
            if STANDARD.decode(text).is_err() {
                let position = text.find(|it: char| !it.is_ascii_alphanumeric() && !"+/".contains(it));
                let message = format!("illegal base64 data at input byte {}", position.unwrap_or(text.len()));
                return fault("field-type", 400, &message);
            }
        }
        (List(item), Value::Array(values)) => {
            for value in values {
                has_unknown_field |= check(value, item, path)?;
            }
        }
        (Dictionary(item), Value::Object(object)) => {
            for value in object.values() {
                has_unknown_field |= check(value, item, path)?;
            }
        }
        (Struct(fields) | Lenient(fields), Value::Object(object)) => {
            for (key, value) in object {
                has_unknown_field |= match fields.iter().find(|(name, _)| name == key) {
                    Some((_, shape)) => check(value, shape, &format!("{path}.{key}"))?,
                    None => matches!(shape, Struct(_)) && !value.is_null(),
                };
            }
        }
        _ => return fault("field-type", 400, &wrong_type(value, shape, path)),
    }
    Ok(has_unknown_field)
}

/// Reported for a string. The names of Go's other types are shortened.
fn wrong_type(value: &Value, shape: &Shape, path: &str) -> String {
    let found = match value {
        Value::Array(_) => "array",
        Value::Object(_) => "object",
        Value::String(_) => "string",
        Value::Bool(_) => "bool",
        _ => "number",
    };
    let wanted = match shape {
        Flag => "bool",
        Whole => "int",
        Text => "string",
        List(_) | Bytes => "slice",
        _ => "struct",
    };
    format!("json: cannot unmarshal {found} into Go struct field {path} of type {wanted}")
}

/// `ThinkValue.UnmarshalJSON`
fn check_think(think: &Value) -> Checked {
    let choices = "\"high\", \"medium\", \"low\", \"max\", true, or false";
    match think {
        Value::Null | Value::Bool(_) => Ok(()),
        Value::String(level) if ["high", "medium", "low", "max"].contains(&level.as_str()) => Ok(()),
        Value::String(_) => fault("think-value", 400, &format!("invalid think value: {think} (must be {choices})")),
        _ => fault("think-value", 400, &format!("think must be a boolean or string ({choices})")),
    }
}

/// `Options.FromMap`, whose errors server/routes.go sends as its own failure.
fn check_options(options: &Value) -> Checked<bool> {
    let mut has_unknown_option = false;
    for (name, value) in options.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        let (fits, wanted) = match name.as_str() {
            "stop" => (value.as_array().is_some_and(|stops| stops.iter().all(Value::is_string)), "array"),
            "use_mmap" => (value.is_boolean(), "boolean"),
            name if WHOLE_OPTIONS.contains(&name) => (value.is_number(), "integer"),
            name if FRACTION_OPTIONS.contains(&name) => (value.is_number(), "float32"),
            _ => {
                has_unknown_option = true;
                continue;
            }
        };
        if !fits {
            return fault("option-type", 500, &format!("option {name:?} must be of type {wanted}"));
        }
    }
    Ok(has_unknown_option)
}
