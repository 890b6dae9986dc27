//! A JSON file that remembers where its keys are.

use std::io::ErrorKind;
use std::path::Path;

use helve::__private::{of_settings, schema_of};
use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use super::error::{Fault, SettingsError};
use super::shape;
use super::warning::{UnknownKey, UnknownKeys, Warning};
use crate::Limits;
use crate::disk::read_text;

/// A JSON object from a settings file, or from code. It has no `Debug`, as it may hold secrets.
#[derive(Clone)]
pub struct Document {
    name: String,
    text: String,
    value: Value,
}

/// A document, or a part of one, as a type.
pub struct Decoded<T> {
    pub value: T,
    pub unknown_keys: Vec<UnknownKey>,
}

impl Document {
    /// Reads a file, if it exists. An error names the place and never quotes what is there.
    pub fn read(path: &Path, limits: &Limits) -> Result<Option<Self>, SettingsError> {
        let name = path.display().to_string();
        match read_text(path, limits.settings_bytes) {
            Ok(text) => Self::parse(&name, &text).map(Some),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(source) => Err(SettingsError::Io { file: name, source }),
        }
    }

    /// Reads a file of any size. A folder may raise its own limit, and must not hide a program from trust that way.
    pub fn read_whole(path: &Path) -> Result<Option<Self>, SettingsError> {
        Self::read(path, &Limits { settings_bytes: usize::MAX, ..Limits::default() })
    }

    pub fn parse(name: &str, text: &str) -> Result<Self, SettingsError> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let value = match tree(&text).map_err(|error| damage(name, &error))? {
            None => Value::Object(Default::default()),
            Some(root @ ast::Value::Object(_)) => match repeated_key(&root) {
                None => root.into(),
                Some(Repetition { first, again }) => {
                    let (first_line, line) = (line_at(&text, first), line_at(&text, again));
                    return Err(SettingsError::RepeatedKey { file: name.into(), line, first_line });
                }
            },
            Some(_) => return Err(SettingsError::NotAnObject { file: name.into() }),
        };
        Ok(Self { name: name.into(), text, value })
    }

    pub fn from_value(name: &str, value: Value) -> Self {
        Self { name: name.into(), text: String::new(), value }
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    /// `file:line` of a key, or of the nearest one above it that is there.
    pub fn locate(&self, path: &[String]) -> String {
        use jsonc_parser::common::Ranged;

        let Ok(Some(root)) = tree(&self.text) else { return self.name.clone() };
        let (mut node, mut start) = (&root, root.start());
        for key in path {
            let found = match node {
                ast::Value::Object(object) => object.get(key).map(|entry| (&entry.value, entry.start())),
                ast::Value::Array(array) => {
                    key.parse().ok().and_then(|at: usize| array.elements.get(at)).map(|item| (item, item.start()))
                }
                _ => None,
            };
            let Some(found) = found else { break };
            (node, start) = found;
        }
        format!("{}:{}", self.name, line_at(&self.text, start))
    }

    /// The document as a type. The keys that the type doesn't have are ignored.
    pub fn decode<T: DeserializeOwned + JsonSchema>(&self) -> Result<Decoded<T>, SettingsError> {
        self.decode_at(&[], UnknownKeys::Ignored)
    }

    /// The part under some keys as a type.
    pub fn decode_at<T: DeserializeOwned + JsonSchema>(
        &self,
        under: &[String],
        fate: UnknownKeys,
    ) -> Result<Decoded<T>, SettingsError> {
        let schema = of_settings(schema_of::<T>);
        let mut value = under.iter().fold(&self.value, |value, key| &value[key]).clone();
        let place = |path: &[String]| self.locate(&[under, path].concat());
        let unknown = |shape::Stray { path, nearest }| UnknownKey { place: place(&path), path, nearest, fate };
        let unknown_keys: Vec<UnknownKey> = shape::prune(&schema, &mut value).into_iter().map(unknown).collect();
        let warnings: Vec<Warning> = unknown_keys.iter().cloned().map(Warning::UnknownKey).collect();
        shape::check(&schema, &value, place, &warnings)?;
        match serde_path_to_error::deserialize(value) {
            Ok(value) => Ok(Decoded { value, unknown_keys }),
            Err(error) => {
                let path: Vec<String> = error.path().iter().filter_map(segment).collect();
                let what = shape::unquoted(&error.inner().to_string());
                Err(SettingsError::invalid(vec![Fault::Value { place: place(&path), path, what }], &[]))
            }
        }
    }
}

/// Comments and trailing commas have one meaning. A missing comma or quote is more likely damage.
pub(super) fn syntax() -> ParseOptions {
    ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    }
}

pub(super) fn damage(name: &str, error: &ParseError) -> SettingsError {
    let what = match error.kind() {
        // The parser's own words would quote a part of the string.
        ParseErrorKind::String(_) => {
            "a string must end with \" on its line, and a backslash in it is written \\\\".into()
        }
        other => other.to_string(),
    };
    SettingsError::NotJson { file: name.into(), line: error.line_display(), column: error.column_display(), what }
}

fn tree(text: &str) -> Result<Option<ast::Value<'_>>, ParseError> {
    Ok(jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &syntax())?.value)
}

/// The offsets of a key that one object has twice, with different values.
struct Repetition {
    first: usize,
    again: usize,
}

fn repeated_key(node: &ast::Value) -> Option<Repetition> {
    match node {
        ast::Value::Array(array) => array.elements.iter().find_map(repeated_key),
        ast::Value::Object(object) => {
            let mut seen = std::collections::HashMap::new();
            let plain = |entry: &ast::ObjectProp| Value::from(entry.value.clone());
            object.properties.iter().find_map(|entry| match seen.insert(entry.name.as_str(), entry) {
                Some(first) if !shape::is_remark(entry.name.as_str()) && plain(first) != plain(entry) => {
                    Some(Repetition { first: first.range.start, again: entry.range.start })
                }
                _ => repeated_key(&entry.value),
            })
        }
        _ => None,
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

fn segment(segment: &Segment) -> Option<String> {
    match segment {
        Segment::Seq { index } => Some(index.to_string()),
        Segment::Map { key } | Segment::Enum { variant: key } => Some(key.clone()),
        Segment::Unknown => None,
    }
}
