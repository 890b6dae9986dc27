//! Reads JSON as people save it, and refuses what could be read only by losing something.

use std::fmt;

use helve::{Args, Result};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde_json::Value;

use crate::ports::{excerpt, unfenced, unix_lines};

/// The same as the default limit on arguments, since a result may be the next node's argument.
pub const MOST_DEPTH: usize = 64;

/// Accepts a byte-order mark, a code fence, comments, trailing commas, single quotes and bare keys.
pub fn parse(text: &str) -> Result<Value> {
    let text = unix_lines(text);
    let text = unfenced(&text);
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options).map_err(|error| {
        let is_lines = text.lines().take(2).filter(|line| serde_json::from_str::<Args>(line).is_ok()).count() == 2;
        format!(
            "this is not JSON: {error}{}",
            if is_lines { "; for a value on each line, use json_parse_lines" } else { "" }
        )
    })?;
    let root = parsed.value.ok_or("this is not JSON: there is no value")?;
    convert(root, 0).map_err(|Fault { offset, loss }| {
        let line = text[..offset].matches('\n').count() + 1;
        format!("line {line}: {loss}").into()
    })
}

struct Fault {
    /// Where in the text it is, in bytes.
    offset: usize,
    loss: Loss,
}

/// What reading on would lose.
enum Loss {
    TooDeep,
    RepeatedKey(String),
    NotANumber(String),
    RoundedInteger(String),
}

impl fmt::Display for Loss {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const QUOTE_IT: &str = "put it in quotes to keep it as text";
        match self {
            Self::TooDeep => write!(formatter, "values are nested past the limit of {MOST_DEPTH}"),
            Self::RepeatedKey(key) => write!(formatter, "the key {} is in one object twice; remove one", excerpt(key)),
            Self::NotANumber(digits) => {
                write!(formatter, "{} is not a number that JSON has; {QUOTE_IT}", excerpt(digits))
            }
            Self::RoundedInteger(digits) => {
                let digits = excerpt(digits);
                write!(formatter, "the integer {digits} needs more than 64 bits and would be rounded; {QUOTE_IT}")
            }
        }
    }
}

fn convert(node: ast::Value, depth: usize) -> Result<Value, Fault> {
    let offset = node.start();
    if depth > MOST_DEPTH {
        return Err(Fault { offset, loss: Loss::TooDeep });
    }
    match node {
        ast::Value::NullKeyword(_) => Ok(Value::Null),
        ast::Value::BooleanLit(flag) => Ok(flag.value.into()),
        ast::Value::StringLit(text) => Ok(text.value.into()),
        ast::Value::NumberLit(digits) => number(digits.value).map_err(|loss| Fault { offset, loss }),
        ast::Value::Array(array) => array.elements.into_iter().map(|item| convert(item, depth + 1)).collect(),
        ast::Value::Object(object) => {
            let mut fields = Args::new();
            for property in object.properties {
                let offset = property.start();
                let key = property.name.into_string();
                if fields.contains_key(&key) {
                    return Err(Fault { offset, loss: Loss::RepeatedKey(key) });
                }
                fields.insert(key, convert(property.value, depth + 1)?);
            }
            Ok(fields.into())
        }
    }
}

fn number(digits: &str) -> Result<Value, Loss> {
    let value: Value = serde_json::from_str(digits).map_err(|_| Loss::NotANumber(digits.to_owned()))?;
    if value.is_f64() && digits != "-0" && !digits.contains(['.', 'e', 'E']) {
        return Err(Loss::RoundedInteger(digits.to_owned()));
    }
    Ok(value)
}
