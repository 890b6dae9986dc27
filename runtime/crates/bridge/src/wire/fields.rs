//! Reading an object's fields, with errors that name them.

use helve::Result;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// A field that is missing reads as `null`.
pub(crate) fn field<T: DeserializeOwned>(object: &Value, key: &str) -> Result<T> {
    T::deserialize(&object[key]).map_err(|error| format!("`{key}`: {error}").into())
}

/// The same for a field that has a default.
pub(crate) fn field_or_default<T: DeserializeOwned + Default>(object: &Value, key: &str) -> Result<T> {
    Ok(field::<Option<T>>(object, key)?.unwrap_or_default())
}

/// Applies a field to an item, if it is there.
pub(crate) fn with<I, T: DeserializeOwned>(
    item: I,
    object: &Value,
    key: &str,
    set: impl FnOnce(I, T) -> I,
) -> Result<I> {
    Ok(match field::<Option<T>>(object, key)? {
        Some(value) => set(item, value),
        None => item,
    })
}

/// The fields of `after` that `before` has otherwise.
pub(crate) fn changed(before: &Value, after: Value) -> Value {
    let Value::Object(mut fields) = after else { return after };
    fields.retain(|key, value| before[key] != *value);
    fields.into()
}

/// Writes a type's plain fields, and applies those that an object has: `"key": Type = getter / setter`.
macro_rules! plain_fields {
    ($item:ty as $data:ident, $patched:ident { $($key:literal: $type:ty = $get:ident / $set:ident),* $(,)? }) => {
        fn $data(item: &$item) -> serde_json::Value {
            serde_json::json!({ $($key: item.$get()),* })
        }

        fn $patched(mut item: $item, patch: &serde_json::Value) -> helve::Result<$item> {
            $(item = $crate::wire::fields::with(item, patch, $key, |item, value: $type| item.$set(value))?;)*
            Ok(item)
        }
    };
}

pub(crate) use plain_fields;
