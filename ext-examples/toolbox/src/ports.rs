//! Reading the values that arrive at ports, and making those that leave.

use std::borrow::Cow;

use helve::{Inputs, Port, PortType, Result};
use serde_json::Value;

pub const TEXT: Port = Port::required("text", PortType::Text, "The text.");

/// Up to here, a float holds every integer.
const EXACT: f64 = (1_u64 << 53) as f64;

/// A port's value as a whole number, if it was given.
pub fn integer(inputs: Inputs, port: &str) -> Result<Option<i64>> {
    match inputs.number(port) {
        Some(number) if number.fract() != 0.0 || number.abs() >= EXACT => {
            Err(format!("`{port}` must be a whole number of at most 15 digits, not {}", inputs.value(port)).into())
        }
        number => Ok(number.map(|number| number as i64)),
    }
}

/// A port's value as a count, or the default if it was left out.
pub fn count(inputs: Inputs, port: &str, default: usize) -> Result<usize> {
    let given = integer(inputs, port)?.map(usize::try_from).transpose();
    Ok(given.map_err(|_| format!("`{port}` can't be negative"))?.unwrap_or(default))
}

/// The positions that the ports `start` and `end` pick. Negative ones count from the end.
pub fn span(inputs: Inputs, length: usize) -> Result<std::ops::Range<usize>> {
    let place = |at: i64| (if at < 0 { at + length as i64 } else { at }).clamp(0, length as i64) as usize;
    let start = integer(inputs, "start")?.map_or(0, place);
    Ok(start..integer(inputs, "end")?.map_or(length, place).max(start))
}

/// A text port's value, or the default if it was left out.
pub fn text_or<'a>(inputs: Inputs<'a>, port: &str, default: &'a str) -> &'a str {
    inputs.value(port).as_str().unwrap_or(default)
}

pub fn array<'a>(inputs: Inputs<'a>, port: &str) -> Result<&'a [Value]> {
    Ok(inputs.value(port).as_array().ok_or_else(|| format!("`{port}` must be an array, not an object"))?)
}

/// A value as it reads inside text: a string without quotes, null as nothing, and the rest as JSON.
pub fn plain(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        Value::Null => "".into(),
        other => other.to_string().into(),
    }
}

/// A JSON number as a float, unless that would change an integer.
pub fn float(value: &Value) -> Result<f64> {
    match value.as_f64() {
        Some(number) if !value.is_f64() && number.abs() >= EXACT => {
            Err(format!("{value} has too many digits to calculate with exactly").into())
        }
        Some(number) => Ok(number),
        None => Err(format!("{} is not a number", excerpt(&value.to_string())).into()),
    }
}

/// A float as JSON, without a fraction if it has none.
pub fn number(value: f64) -> Result<Value> {
    match value {
        _ if !value.is_finite() => Err("the result is undefined, or too large to be a number".into()),
        _ if value.fract() == 0.0 && value.abs() < EXACT => Ok((value as i64).into()),
        _ => Ok(value.into()),
    }
}

/// The start of some input, for a message.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}

pub fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

/// The text with a line feed at the end of each line, however it was saved.
pub fn unix_lines(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
}

/// A document without the Markdown code fence in which models and chat programs wrap it.
pub fn unfenced(text: &str) -> &str {
    let text = without_bom(text);
    let fenced = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("\n```"));
    match fenced.and_then(|fenced| fenced.split_once('\n')) {
        Some((_language, inner)) => inner,
        None => text,
    }
}
