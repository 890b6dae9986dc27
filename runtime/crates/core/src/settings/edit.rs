//! Changes some keys of a file that a person also edits.

use std::io::ErrorKind;
use std::path::Path;

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use parking_lot::Mutex;
use serde_json::Value;

use super::document::{Document, damage, syntax};
use super::error::SettingsError;
use crate::Limits;
use crate::disk::{create_private_dir, read_text, write_private};

/// A new value for one key.
pub struct Change {
    /// The keys that lead to it, and its own.
    pub path: Vec<String>,
    /// `None` removes the key.
    pub value: Option<Value>,
}

/// Sets or removes keys. Comments, order and the other keys stay.
pub fn set_keys(path: &Path, changes: &[Change], limits: &Limits) -> Result<(), SettingsError> {
    static EDITING: Mutex<()> = Mutex::new(());

    let name = path.display().to_string();
    let failed = |source: std::io::Error| SettingsError::Io { file: name.clone(), source };
    // Replacing a link would cut the file off from the place where its owner keeps it.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(failed)?;
    let folder = path.parent().unwrap_or(&path);
    create_private_dir(folder).map_err(failed)?;
    // Two writers would otherwise each keep only their own change. Not every system can lock a folder.
    let _here = EDITING.lock();
    let _elsewhere = std::fs::File::open(folder).and_then(|folder| folder.lock().map(|()| folder));

    let text = match read_text(&path, limits.settings_bytes) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        other => other.map_err(failed)?,
    };
    Document::parse(&name, &text)?;
    let text = if text.contains('\n') { text } else { text.replace('\r', "\n") };
    let root = CstRootNode::parse(&text, &syntax()).map_err(|error| damage(&name, &error))?;
    for change in changes {
        apply(root.object_value_or_set(), &change.path, change.value.as_ref());
    }
    let edited = root.to_string();
    if edited.len() > limits.settings_bytes {
        return Err(SettingsError::TooLarge { file: name, most_bytes: limits.settings_bytes });
    }
    write_private(&path, edited.as_bytes()).map_err(failed)
}

fn apply(object: CstObject, keys: &[String], value: Option<&Value>) {
    match (keys, value) {
        ([], _) => {}
        ([key], Some(value)) => match object.get(key) {
            Some(entry) => entry.set_value(input(value)),
            None => {
                object.append(key, input(value));
            }
        },
        ([key], None) => {
            if let Some(entry) = object.get(key) {
                entry.remove();
            }
        }
        ([key, rest @ ..], Some(_)) => apply(object.object_value_or_set(key), rest, value),
        ([key, rest @ ..], None) => {
            if let Some(inner) = object.object_value(key) {
                apply(inner, rest, None);
            }
        }
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, it)| (key.clone(), input(it))).collect())
        }
    }
}
