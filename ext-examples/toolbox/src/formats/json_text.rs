//! Reads JSON as people save it, and refuses what could be read only by losing something.

use helve::{Args, Result};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde_json::Value;

use crate::ports::{excerpt, unfenced};

/// The same as the default limit on arguments, since a result may be the next node's argument.
pub const MOST_DEPTH: usize = 64;

/// Accepts a byte-order mark, a code fence, comments, trailing commas, single quotes and bare keys.
pub fn parse(text: &str) -> Result<Value> {
    let text = unfenced(text);
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options).map_err(|error| {
        let is_lines = text.lines().take(2).filter(|line| serde_json::from_str::<Args>(line).is_ok()).count() == 2;
        format!(
            "this is not JSON: {error}{}",
            if is_lines { "; for a value on each line, use json_parse_lines" } else { "" }
        )
    })?;
    let root = parsed.value.ok_or("this is not JSON: there is no value")?;
    convert(root, 0).map_err(|(at, reason)| format!("line {}: {reason}", text[..at].matches('\n').count() + 1).into())
}

fn convert(node: ast::Value, depth: usize) -> Result<Value, (usize, String)> {
    let at = node.start();
    if depth > MOST_DEPTH {
        return Err((at, format!("values are nested past the limit of {MOST_DEPTH}")));
    }
    match node {
        ast::Value::NullKeyword(_) => Ok(Value::Null),
        ast::Value::BooleanLit(flag) => Ok(flag.value.into()),
        ast::Value::StringLit(text) => Ok(text.value.into()),
        ast::Value::NumberLit(digits) => number(digits.value).map_err(|reason| (at, reason)),
        ast::Value::Array(array) => array.elements.into_iter().map(|item| convert(item, depth + 1)).collect(),
        ast::Value::Object(object) => {
            let mut fields = Args::new();
            for property in object.properties {
                let (at, key) = (property.start(), property.name.into_string());
                if fields.contains_key(&key) {
                    return Err((at, format!("the key {} is in one object twice; remove one", excerpt(&key))));
                }
                fields.insert(key, convert(property.value, depth + 1)?);
            }
            Ok(fields.into())
        }
    }
}

fn number(digits: &str) -> Result<Value, String> {
    let advice = "put it in quotes to keep it as text";
    let value: Value = serde_json::from_str(digits)
        .map_err(|_| format!("{} is not a number that JSON has; {advice}", excerpt(digits)))?;
    if value.is_f64() && digits != "-0" && !digits.contains(['.', 'e', 'E']) {
        return Err(format!("the integer {} needs more than 64 bits and would be rounded; {advice}", excerpt(digits)));
    }
    Ok(value)
}
