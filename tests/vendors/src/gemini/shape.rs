//! The fields of a request and their types (sdk), read as Protobuf reads JSON.
//!
//! A name may be in either case, `null` is no value, a list of one needs no brackets, and a number may be a string.
//! Errors name a message or an enum by its kind, where Google gives its whole name.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use serde_json::{Map, Value, json};

use self::Shape::{Any, Bytes, Choice, Dictionary, Flag, List, Message, Number, Struct, Text, Whole};
use super::errors::{Checked, fault};

enum Shape {
    Any,
    Flag,
    Whole,
    Number,
    Text,
    Bytes,
    Struct,
    Choice(&'static [&'static str]),
    List(&'static Shape),
    Dictionary(&'static Shape),
    Message(&'static [(&'static str, &'static Shape)]),
}

/// The part of OpenAPI that `parameters` and `responseSchema` take.
static SCHEMA: Shape = Message(&[
    ("type", &Choice(&["STRING", "NUMBER", "INTEGER", "BOOLEAN", "ARRAY", "OBJECT", "NULL"])),
    ("format", &Text),
    ("title", &Text),
    ("description", &Text),
    ("nullable", &Flag),
    ("enum", &List(&Text)),
    ("items", &SCHEMA),
    ("properties", &Dictionary(&SCHEMA)),
    ("anyOf", &List(&SCHEMA)),
    ("required", &List(&Text)),
    ("propertyOrdering", &List(&Text)),
    ("minItems", &Whole),
    ("maxItems", &Whole),
    ("minProperties", &Whole),
    ("maxProperties", &Whole),
    ("minLength", &Whole),
    ("maxLength", &Whole),
    ("minimum", &Number),
    ("maximum", &Number),
    ("pattern", &Text),
    ("example", &Any),
    ("default", &Any),
]);

static BLOB: Shape = Message(&[("mimeType", &Text), ("data", &Bytes), ("displayName", &Text)]);
static FILE: Shape = Message(&[("mimeType", &Text), ("fileUri", &Text), ("displayName", &Text)]);

static RESULT: Shape = Message(&[
    ("id", &Text),
    ("name", &Text),
    ("response", &Struct),
    ("parts", &List(&Message(&[("inlineData", &BLOB), ("fileData", &FILE)]))),
    ("willContinue", &Flag),
    ("scheduling", &Text),
]);

static PART: Shape = Message(&[
    ("text", &Text),
    ("inlineData", &BLOB),
    ("fileData", &FILE),
    ("functionCall", &Message(&[("id", &Text), ("name", &Text), ("args", &Struct)])),
    ("functionResponse", &RESULT),
    ("toolCall", &Message(&[("id", &Text), ("toolType", &Text), ("toolName", &Text), ("args", &Struct)])),
    ("toolResponse", &Message(&[("id", &Text), ("toolType", &Text), ("response", &Struct)])),
    ("executableCode", &Struct),
    ("codeExecutionResult", &Struct),
    ("thought", &Flag),
    ("thoughtSignature", &Bytes),
    ("partMetadata", &Struct),
    ("mediaResolution", &Struct),
    ("videoMetadata", &Struct),
]);

static CONTENT: Shape = Message(&[("role", &Text), ("parts", &List(&PART))]);

static DECLARATION: Shape = Message(&[
    ("name", &Text),
    ("description", &Text),
    ("parameters", &SCHEMA),
    ("parametersJsonSchema", &Any),
    ("response", &SCHEMA),
    ("responseJsonSchema", &Any),
    ("behavior", &Text),
]);

static TOOL: Shape = Message(&[
    ("functionDeclarations", &List(&DECLARATION)),
    ("googleSearch", &Struct),
    ("googleMaps", &Struct),
    ("codeExecution", &Struct),
    ("computerUse", &Struct),
    ("fileSearch", &Struct),
    ("urlContext", &Struct),
]);

static CALLING: Shape =
    Message(&[("mode", &Choice(&["AUTO", "ANY", "NONE", "VALIDATED"])), ("allowedFunctionNames", &List(&Text))]);

static TOOL_CONFIG: Shape = Message(&[
    ("functionCallingConfig", &CALLING),
    ("retrievalConfig", &Struct),
    ("includeServerSideToolInvocations", &Flag),
]);

static THINKING: Shape = Message(&[
    ("includeThoughts", &Flag),
    ("thinkingBudget", &Whole),
    ("thinkingLevel", &Choice(&["MINIMAL", "LOW", "MEDIUM", "HIGH", "XHIGH"])),
]);

static GENERATION: Shape = Message(&[
    ("maxOutputTokens", &Whole),
    ("candidateCount", &Whole),
    ("stopSequences", &List(&Text)),
    ("temperature", &Number),
    ("topP", &Number),
    ("topK", &Whole),
    ("seed", &Whole),
    ("presencePenalty", &Number),
    ("frequencyPenalty", &Number),
    ("responseMimeType", &Text),
    ("responseSchema", &SCHEMA),
    ("responseJsonSchema", &Any),
    ("responseFormat", &Struct),
    ("responseModalities", &List(&Text)),
    ("responseLogprobs", &Flag),
    ("logprobs", &Whole),
    ("mediaResolution", &Text),
    ("thinkingConfig", &THINKING),
]);

static REQUEST: Shape = Message(&[
    ("model", &Text),
    ("contents", &List(&CONTENT)),
    ("systemInstruction", &CONTENT),
    ("tools", &List(&TOOL)),
    ("toolConfig", &TOOL_CONFIG),
    ("generationConfig", &GENERATION),
    ("safetySettings", &List(&Struct)),
    ("cachedContent", &Text),
    ("continuationToken", &Bytes),
    ("serviceTier", &Text),
    ("labels", &Struct),
    ("store", &Flag),
]);

/// The request in the one form that the other rules read.
pub(super) fn read_request(body: &Value) -> Checked<Value> {
    read(body, &REQUEST, "")
}

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn read(value: &Value, shape: &Shape, path: &str) -> Checked<Value> {
    let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
    let (read, name) = match (shape, value) {
        (List(item), _) => return read_list(value, item, path),
        (Message(fields), Value::Object(object)) => return read_message(object, fields, path),
        (Dictionary(item), Value::Object(object)) => {
            let entries = object
                .iter()
                .enumerate()
                .map(|(index, (key, value))| Ok((key.clone(), read(value, item, &format!("{path}[{index}].value"))?)));
            return entries.collect::<Checked<_>>().map(Value::Object);
        }
        (Any, _) | (Flag, Value::Bool(_)) | (Text, Value::String(_)) | (Struct, Value::Object(_)) => {
            return Ok(value.clone());
        }
        // Reported.
        (Bytes, Value::String(text)) => {
            let Some(bytes) = decode(text) else {
                let message = format!("Invalid value at '{path}' (TYPE_BYTES), Base64 decoding failed for {value}");
                return fault("field-type", &message);
            };
            return Ok(json!(STANDARD.encode(bytes)));
        }
        (Whole, _) => (number.filter(|it| it.fract() == 0.0).map(|it| json!(it as i64)), "TYPE_INT32"),
        (Number, _) => (number.map(|it| json!(it)), "TYPE_FLOAT"),
        (Choice(names), _) => {
            let name = value.as_str().map(str::to_uppercase).filter(|name| names.contains(&name.as_str()));
            (name.map(Value::String), "TYPE_ENUM")
        }
        (Flag, _) => (None, "TYPE_BOOL"),
        (Text, _) => (None, "TYPE_STRING"),
        (Bytes, _) => (None, "TYPE_BYTES"),
        (Struct, _) => (None, "type.googleapis.com/google.protobuf.Struct"),
        (Message(_) | Dictionary(_), _) => (None, "TYPE_MESSAGE"),
    };
    read.map_or_else(|| fault("field-type", &format!("Invalid value at '{path}' ({name}), {value}")), Ok)
}

fn read_list(value: &Value, item: &Shape, path: &str) -> Checked<Value> {
    let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    values.iter().enumerate().map(|(index, value)| read(value, item, &format!("{path}[{index}]"))).collect()
}

fn read_message(object: &Map<String, Value>, fields: &[(&str, &Shape)], path: &str) -> Checked<Value> {
    let mut message = Map::new();
    for (key, value) in object {
        // Reported.
        let Some((name, shape)) = fields.iter().find(|(name, _)| name == key || snake_case(name) == *key) else {
            let place = if path.is_empty() { String::new() } else { format!(" at '{path}'") };
            let message = format!("Invalid JSON payload received. Unknown name \"{key}\"{place}: Cannot find field.");
            return fault("unknown-field", &message);
        };
        if !value.is_null() {
            let path = format!("{path}.{}", snake_case(name));
            message.insert((*name).to_owned(), read(value, shape, path.trim_start_matches('.'))?);
        }
    }
    Ok(Value::Object(message))
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

/// Base64 in either alphabet, padded or not.
pub(super) fn decode(text: &str) -> Option<Vec<u8>> {
    STANDARD_NO_PAD.decode(text.trim_end_matches('=').replace('-', "+").replace('_', "/")).ok()
}
