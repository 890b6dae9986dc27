//! Small changes to a document that is right, which reach deeper than changes to its bytes would.

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use serde_json::Value;

/// Replaces, removes, doubles or moves a few of the values in it.
pub fn edit(document: &mut Value, data: &mut Unstructured) -> Result<()> {
    for _ in 0..data.int_in_range(0..=6)? {
        let mut all = Vec::new();
        add_pointers(document, String::new(), &mut all);
        let other = document.pointer(data.choose(&all)?).cloned().unwrap_or_default();
        let Some(chosen) = document.pointer_mut(data.choose(&all)?) else { continue };
        match (data.int_in_range(0..=4)?, chosen) {
            (0, Value::Array(items)) if !items.is_empty() => drop(items.remove(data.choose_index(items.len())?)),
            (1, Value::Array(items)) => items.insert(data.choose_index(items.len() + 1)?, other),
            (0, Value::Object(fields)) if !fields.is_empty() => {
                let key = fields.keys().nth(data.choose_index(fields.len())?).cloned();
                fields.remove(&key.unwrap_or_default());
            }
            (1, Value::Object(fields)) => fields.extend(other.as_object().cloned().unwrap_or_default()),
            (2, chosen) => *chosen = other,
            (_, chosen) => *chosen = crate::value(data, 2)?,
        }
    }
    Ok(())
}

fn add_pointers(value: &Value, pointer: String, all: &mut Vec<String>) {
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        add_pointers(item, format!("{pointer}/{index}"), all);
    }
    for (key, field) in value.as_object().into_iter().flatten() {
        add_pointers(field, format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")), all);
    }
    all.push(pointer);
}
