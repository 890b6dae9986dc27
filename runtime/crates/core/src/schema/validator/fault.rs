//! Why a schema can't be compiled.

use std::fmt;

use serde_json::Value;

use super::pattern::PatternError;
use crate::text::{printable, shortened};

#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Reason {
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("it is not a valid regular expression: {0}")]
    Pattern(#[from] PatternError),
    #[error("nothing in this schema has that address")]
    DanglingReference,
    #[error("it names another document, and those are never fetched")]
    OtherDocument,
}

/// A fault at one value of a document. Its pointer is only worked out if it is reported.
pub(super) struct Fault<'a> {
    pub(super) at: &'a Value,
    pub(super) reason: Reason,
}

impl Fault<'_> {
    pub(super) fn located_in(self, document: &Value) -> MalformedSchema {
        let pointer = pointer_to(self.at, document).unwrap_or_default();
        MalformedSchema { pointer, found: self.at.to_string(), reason: self.reason }
    }
}

/// A schema that breaks the rules of its draft, with the place.
#[derive(Clone, Debug)]
pub struct MalformedSchema {
    pointer: String,
    found: String,
    reason: Reason,
}

impl fmt::Display for MalformedSchema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("its schema is not valid")?;
        if !self.pointer.is_empty() {
            write!(f, " at `{}`", printable(&shortened(&self.pointer, 200)))?;
        }
        let found = shortened(&self.found, 200);
        match &self.reason {
            Reason::Expected(_) => write!(f, ": {}, got {}", self.reason, printable(&found)),
            reason => write!(f, ": {}: {}", printable(&found), printable(&reason.to_string())),
        }
    }
}

impl std::error::Error for MalformedSchema {}

fn pointer_to(target: &Value, within: &Value) -> Option<String> {
    if std::ptr::eq(target, within) {
        return Some(String::new());
    }
    match within {
        Value::Array(items) => {
            items.iter().enumerate().find_map(|(index, item)| Some(format!("/{index}{}", pointer_to(target, item)?)))
        }
        Value::Object(fields) => fields.iter().find_map(|(key, field)| {
            let rest = pointer_to(target, field)?;
            Some(format!("/{}{rest}", key.replace('~', "~0").replace('/', "~1")))
        }),
        _ => None,
    }
}
