//! What can be wrong with settings. It names places and keys, and never quotes a value, which may be a secret.

use std::{fmt, io};

use super::warning::Warning;
use crate::schema::SchemaError;
use crate::text::{printable, shortened};

/// Why settings can't be read, used or changed.
#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("{file}: {source}")]
    Io { file: String, source: io::Error },
    /// The parser's error is not kept as a source, as it can quote the file.
    #[error("{file}:{line}:{column}: this is not valid JSON: {what}")]
    NotJson { file: String, line: usize, column: usize, what: String },
    #[error("{file}:1:1: expected an object, in {{ and }}")]
    NotAnObject { file: String },
    #[error("{file}:{line}: this key is already on line {first_line}; keep one of them")]
    RepeatedKey { file: String, line: usize, first_line: usize },
    #[error("{file}: it would be larger than {most_bytes} bytes (`limits.settings_bytes`)")]
    TooLarge { file: String, most_bytes: usize },
    #[error("the type of these settings is faulty: {0}")]
    FaultyType(#[source] SchemaError),
    /// A missing key is often a misspelt one, so the warnings that suggest a name go with the faults.
    #[error("{}", lines(faults, hints))]
    Invalid { faults: Vec<Fault>, hints: Vec<Warning> },
    #[error("{config}\n{secrets}")]
    ConfigAndSecrets { config: Box<Self>, secrets: Box<Self> },
}

impl SettingsError {
    pub(super) fn invalid(faults: Vec<Fault>, warnings: &[Warning]) -> Self {
        Self::Invalid { faults, hints: warnings.iter().filter(|warning| warning.suggests_a_name()).cloned().collect() }
    }
}

fn lines(faults: &[Fault], hints: &[Warning]) -> String {
    let lines: Vec<String> = faults.iter().map(Fault::to_string).chain(hints.iter().map(Warning::to_string)).collect();
    lines.join("\n")
}

/// One way in which settings don't fit their type.
#[derive(Debug)]
pub enum Fault {
    Value { place: String, path: Vec<String>, what: String },
    Missing { key: String, place: String },
    MissingAndLocked { key: String },
    MissingSecret { key: String, extension: String, variable: String },
    Panicked { place: String },
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value { place, path, what } if path.is_empty() => write!(f, "{place}: {what}"),
            Self::Value { place, path, what } => {
                write!(f, "{place}: `{}`: {what}", printable(&shortened(&path.join("."), 100)))
            }
            Self::Missing { key, place } => write!(f, "the setting `{key}` is missing; set it in {place}"),
            Self::MissingAndLocked { key } => {
                write!(f, "the setting `{key}` is missing; it is locked, so set it in capabilities.json")
            }
            Self::MissingSecret { key, extension, variable } => {
                write!(f, "the secret `{key}` is missing; store it with `secret {extension} {key}`, or set {variable}")
            }
            Self::Panicked { place } => write!(f, "{place}: decoding it panicked"),
        }
    }
}
