//! Reads, writes and reshapes JSON.

use std::collections::HashSet;

use helve::PortType::{Any, Json, Text};
use helve::{Args, Engine, Inputs, Port, Preset, Result};
use serde_json::{Value, json};

use super::{config_text, json_text};
use crate::ports::{TEXT, array, excerpt, plain, unfenced, unix_lines};
use crate::room::{Room, collect, fitted};

type Work = fn(&Value, Inputs) -> Result<Value>;

const JSON: Engine<Work> = Engine::new("json", |work, inputs| fitted(work(inputs.value("value"), inputs)?));

const ANY: Port = Port::required("value", Any, "Any value.");
const TREE: Port = Port::required("value", Json, "An object or an array.");
const OBJECT: Port = Port::required("value", Json, "An object.");
const POINTER: Port = Port::required("pointer", Text, "A JSON Pointer, such as /items/0/name.");

#[rustfmt::skip]
pub static TABLE: &[Preset<Work>] = &[
    JSON.preset("json_parse", "Parse JSON", "Reads JSON text as a value. Comments and trailing commas are allowed.",
        |_, inputs| json_text::parse(inputs.text("text")), &[TEXT], Any),
    JSON.preset("json_parse_lines", "Parse JSON Lines", "Reads text with one JSON value on each line as an array.",
        parse_lines, &[TEXT], Json),
    JSON.preset("json_stringify", "Write JSON", "Writes a value as compact JSON text.",
        |value, _| Ok(value.to_string().into()), &[ANY], Text),
    JSON.preset("json_pretty", "Write indented JSON", "Writes an object or array as JSON text, indented by two spaces.",
        pretty, &[TREE], Text),
    JSON.preset("json_get", "Get a value", "Takes the value at a JSON Pointer.",
        get, &[TREE, POINTER, Port::optional("default", Any, "What to give if nothing is there.")], Any),
    JSON.preset("json_set", "Set a value", "Puts a value at a JSON Pointer whose parent exists. A last step of - appends.",
        set, &[TREE, POINTER, Port::required("to", Any, "The new value.")], Json),
    JSON.preset("json_keys", "List keys", "Lists the keys of an object.",
        |value, _| Ok(object(value)?.keys().cloned().collect()), &[OBJECT], Json),
    JSON.preset("json_values", "List values", "Lists the values of an object.",
        |value, _| Ok(object(value)?.values().cloned().collect()), &[OBJECT], Json),
    JSON.preset("json_pick", "Pick keys", "Keeps some keys of an object.",
        pick, &[OBJECT, Port::required("keys", Json, "An array of the keys to keep. Each must exist.")], Json),
    JSON.preset("json_merge", "Merge", "Applies a JSON Merge Patch (RFC 7396): objects merge, and null removes a key.",
        |value, inputs| Ok(merge(value.clone(), inputs.value("patch"))),
        &[TREE, Port::required("patch", Json, "The changes.")], Json),
    JSON.preset("json_flatten", "Flatten JSON", "Gives an object of all the innermost values, by JSON Pointer.",
        flatten, &[TREE], Json),
    JSON.preset("json_sort_keys", "Sort keys", "Sorts the keys of every object, so that two documents can be compared.",
        sort_keys, &[TREE], Json),
    JSON.preset("json_omit", "Omit keys", "Drops some keys of an object, if it has them.",
        omit, &[OBJECT, Port::required("keys", Json, "An array of the keys to drop.")], Json),
    JSON.preset("json_remove", "Remove a value", "Removes the value at a JSON Pointer.", remove, &[TREE, POINTER], Json),
    JSON.preset("json_entries", "List entries", "Lists an object's entries, as objects with `key` and `value`.",
        |value, _| collect(object(value)?.iter().map(|(key, value)| Ok(json!({ "key": key, "value": value })))),
        &[OBJECT], Json),
    JSON.preset("yaml_parse", "Parse YAML", "Reads one YAML document as a value.",
        |_, inputs| config_text::parse_yaml(inputs.text("text")), &[TEXT], Any),
    JSON.preset("toml_parse", "Parse TOML", "Reads TOML as an object. Dates become text.",
        |_, inputs| config_text::parse_toml(inputs.text("text")), &[TEXT], Json),
];

fn object(value: &Value) -> Result<&Args> {
    Ok(value.as_object().ok_or("`value` must be an object, not an array")?)
}

fn parse_lines(_: &Value, inputs: Inputs) -> Result<Value> {
    let text = unix_lines(inputs.text("text"));
    let is_blank = |line: &str| line.is_empty() || line.starts_with('#') || line.starts_with("//");
    let lines = unfenced(&text).lines().map(str::trim).zip(1..).filter(|(line, _)| !is_blank(line));
    collect(lines.map(|(line, at)| {
        json_text::parse(line).map_err(|error| match json_text::parse(&text) {
            Ok(_) => "this is one JSON value over several lines; use json_parse".into(),
            Err(_) => format!("in line {at} of the text: {error}").into(),
        })
    }))
}

fn pretty(value: &Value, _: Inputs) -> Result<Value> {
    serde_json::to_writer_pretty(Room::new(), value)?;
    Ok(format!("{value:#}").into())
}

fn pointer(inputs: Inputs<'_>) -> Result<&str> {
    match inputs.text("pointer") {
        pointer if pointer.is_empty() || pointer.starts_with('/') => Ok(pointer),
        other => Err(format!("`pointer` is {}; write each step after a slash, as in /items/0", excerpt(other)).into()),
    }
}

fn get(value: &Value, inputs: Inputs) -> Result<Value> {
    let pointer = pointer(inputs)?;
    let found = value.pointer(pointer).or(Some(inputs.value("default")).filter(|default| !default.is_null()));
    Ok(found.ok_or_else(|| format!("there is nothing at {}", excerpt(pointer)))?.clone())
}

fn set(value: &Value, inputs: Inputs) -> Result<Value> {
    let pointer = pointer(inputs)?;
    let to = inputs.value("to").clone();
    let mut value = value.clone();
    let (parent, step) = pointer.rsplit_once('/').ok_or("`pointer` can't be empty: that is the whole value")?;
    match value.pointer_mut(parent) {
        Some(Value::Object(fields)) => {
            fields.insert(step.replace("~1", "/").replace("~0", "~"), to);
        }
        Some(Value::Array(items)) if step == "-" => items.push(to),
        _ => *value.pointer_mut(pointer).ok_or_else(|| format!("there is no place {}", excerpt(pointer)))? = to,
    }
    Ok(value)
}

fn remove(value: &Value, inputs: Inputs) -> Result<Value> {
    let pointer = pointer(inputs)?;
    let (parent, step) = pointer.rsplit_once('/').ok_or("`pointer` can't be empty: that is the whole value")?;
    value.pointer(pointer).ok_or_else(|| format!("there is nothing at {}", excerpt(pointer)))?;
    let mut value = value.clone();
    if let Some(Value::Array(items)) = value.pointer_mut(parent) {
        items.remove(step.parse()?);
    } else if let Some(Value::Object(fields)) = value.pointer_mut(parent) {
        fields.shift_remove(&step.replace("~1", "/").replace("~0", "~"));
    }
    Ok(value)
}

fn omit(value: &Value, inputs: Inputs) -> Result<Value> {
    let unwanted: HashSet<_> = array(inputs, "keys")?.iter().map(plain).collect();
    let mut fields = object(value)?.clone();
    fields.retain(|key, _| !unwanted.contains(key.as_str()));
    Ok(fields.into())
}

fn pick(value: &Value, inputs: Inputs) -> Result<Value> {
    let fields = object(value)?;
    let mut picked = Args::new();
    for key in array(inputs, "keys")?.iter().map(plain) {
        let found = fields.get(&*key).ok_or_else(|| format!("the object has no key {}", excerpt(&key)))?;
        picked.entry(key).or_insert_with(|| found.clone());
    }
    Ok(picked.into())
}

fn merge(target: Value, patch: &Value) -> Value {
    let Value::Object(changes) = patch else { return patch.clone() };
    let mut fields = if let Value::Object(fields) = target { fields } else { Args::new() };
    fields.retain(|key, _| !changes.get(key).is_some_and(Value::is_null));
    for (key, change) in changes.iter().filter(|(_, change)| !change.is_null()) {
        let field = fields.entry(key).or_insert(Value::Null);
        *field = merge(field.take(), change);
    }
    fields.into()
}

fn flatten(value: &Value, _: Inputs) -> Result<Value> {
    fn walk(value: &Value, path: &str, flat: &mut Args, room: &mut Room) -> Result<()> {
        match value {
            Value::Object(fields) if !fields.is_empty() => {
                for (key, field) in fields {
                    walk(field, &format!("{path}/{}", key.replace('~', "~0").replace('/', "~1")), flat, room)?;
                }
            }
            Value::Array(items) if !items.is_empty() => {
                for (index, item) in items.iter().enumerate() {
                    walk(item, &format!("{path}/{index}"), flat, room)?;
                }
            }
            _ if path.is_empty() => {}
            leaf => {
                room.take(path.len())?;
                flat.insert(path.to_owned(), leaf.clone());
            }
        }
        Ok(())
    }
    let mut flat = Args::new();
    walk(value, "", &mut flat, &mut Room::new())?;
    Ok(flat.into())
}

fn sort_keys(value: &Value, _: Inputs) -> Result<Value> {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    Ok(sorted)
}
