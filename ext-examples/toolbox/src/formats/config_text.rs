//! Reads YAML and TOML as JSON values.

use helve::{Args, Result};
use serde_json::Value;

use super::json_text::MOST_DEPTH;
use crate::ports::{unfenced, unix_lines};
use crate::room::MOST;

/// By the rules of YAML 1.2, in which `no` is text. So is `00123`, whose zeros would be lost.
pub fn parse_yaml(text: &str) -> Result<Value> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        reject_unsupported_tags: true,
        with_snippet: false,
        budget: serde_saphyr::budget! { max_total_scalar_bytes: MOST },
    };
    let text = unix_lines(text);
    let text = unfenced(&text);
    let read = serde_saphyr::from_str_with_options::<Value>(text, options);
    // With such spaces, what was meant as keys and values is read as one text, or as keys that start with them.
    if matches!(read, Err(_) | Ok(Value::String(_))) || text.contains("\n\u{a0}") {
        check_spaces(text)?;
    }
    read.map_err(|error| match error.budget_breach() {
        Some(_) => format!("this YAML is over a limit on size or depth, with its aliases written out: {error}").into(),
        None => format!("this can't be read as YAML: {error}").into(),
    })
}

pub fn parse_toml(text: &str) -> Result<Value> {
    let text = unix_lines(text);
    let text = unfenced(&text);
    match text.parse::<toml::Table>() {
        Ok(table) => from_toml(table.into(), 0),
        Err(error) => {
            check_spaces(text)?;
            let before = error.span().and_then(|place| text.get(..place.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            Err(format!("this can't be read as TOML: line {line}: {}", error.message()).into())
        }
    }
}

/// Text copied from a web page has no-break spaces, which neither format counts as spaces.
fn check_spaces(text: &str) -> Result<()> {
    let is_misplaced = |line: &str| {
        line.trim_start_matches(' ').starts_with('\u{a0}')
            || [":\u{a0}", "-\u{a0}", "=\u{a0}", "\u{a0}="].iter().any(|pair| line.contains(pair))
    };
    match text.lines().position(is_misplaced) {
        Some(index) => Err(format!("line {} has a no-break space; type an ordinary one", index + 1).into()),
        None => Ok(()),
    }
}

fn from_toml(value: toml::Value, depth: usize) -> Result<Value> {
    if depth > MOST_DEPTH {
        return Err(format!("values are nested past the limit of {MOST_DEPTH}").into());
    }
    Ok(match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) if number.is_finite() => number.into(),
        toml::Value::Float(number) => {
            return Err(format!("`{number}` is not a number that JSON has; put it in quotes to keep it as text").into());
        }
        toml::Value::Boolean(flag) => flag.into(),
        toml::Value::Datetime(moment) => moment.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(|item| from_toml(item, depth + 1)).collect::<Result<_>>()?,
        toml::Value::Table(table) => {
            let fields = table.into_iter().map(|(key, field)| Ok((key, from_toml(field, depth + 1)?)));
            fields.collect::<Result<Args>>()?.into()
        }
    })
}
