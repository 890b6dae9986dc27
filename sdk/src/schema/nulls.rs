//! An `Option` is shown as a field that isn't required, which costs a model fewer tokens than a union with `null`.

use serde_json::Value;

use super::{JSON_TYPES, is_required, marks, take, types};

/// What becomes of the `null` that is taken out of a field's types.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Null {
    Forgotten,
    /// It still reaches the type, to which it may mean something else than absence.
    Marked,
}

pub(super) fn drop_null_from_optional(schema: &mut Value, null: Null) {
    let Some(mut properties) = schema.get_mut("properties").map(Value::take) else { return };
    for (name, property) in properties.as_object_mut().into_iter().flatten() {
        if !is_required(schema, name) {
            drop_null(property, null);
        }
    }
    schema["properties"] = properties;
}

/// Makes the schema of an `Option<T>` that of `T`.
pub(super) fn drop_null(schema: &mut Value, null: Null) {
    let is_any = types(schema).len() == JSON_TYPES.len();
    if null == Null::Marked && types(schema).contains(&"null") {
        schema[marks::TAKES_NULL] = true.into();
    }
    let Value::Object(object) = schema else { return };
    if object.get("default") == Some(&Value::Null) {
        take(object, "default");
    }
    if let Some(Value::Array(values)) = object.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let (Some(Value::Array(names)), false) = (object.get_mut("type"), is_any) {
        names.retain(|name| name != "null");
        if let [only] = names.as_mut_slice() {
            object["type"] = only.take();
        }
    }
    if let Some(Value::Array(alternatives)) = object.get_mut("anyOf") {
        alternatives.retain(|alternative| alternative["type"] != "null");
        if let [Value::Object(only)] = alternatives.as_mut_slice() {
            let mut only = std::mem::take(only);
            take(object, "anyOf");
            only.append(object);
            *object = only;
        }
    }
}
