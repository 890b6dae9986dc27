//! Writes a tool's result as serde_json does, unless that would turn a number into `null`.

mod not_finite;

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::not_finite::{Found, Search};

pub(crate) enum Unwritable {
    Json(serde_json::Error),
    NotFinite { path: String, number: f64 },
}

impl fmt::Display for Unwritable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Json(error) => error.fmt(f),
            Self::NotFinite { path, number } if path.is_empty() => write!(f, "it is {number}"),
            Self::NotFinite { path, number } => write!(f, "`{}` is {number}", path.trim_start_matches('.')),
        }
    }
}

pub(crate) fn to_text<T: Serialize + ?Sized>(value: &T) -> Result<String, Unwritable> {
    let text = serde_json::to_string(value).map_err(Unwritable::Json)?;
    if text.contains("null")
        && let Err(Found::NotFinite { path, number }) = value.serialize(Search::default())
    {
        return Err(Unwritable::NotFinite { path, number });
    }
    Ok(text)
}

/// Converting the result itself would widen `0.1f32` to other digits than the text has.
pub(crate) fn read_back(text: &str) -> Result<Value, Unwritable> {
    let mut reader = serde_json::Deserializer::from_str(text);
    // It was just written, by a recursion as deep.
    reader.disable_recursion_limit();
    Value::deserialize(&mut reader).map_err(Unwritable::Json)
}
