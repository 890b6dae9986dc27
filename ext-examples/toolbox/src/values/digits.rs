//! The presets of the `math` group that write a number as text.

use helve::PortType::{Number, Text};
use helve::{Engine, Inputs, Port, Preset, Result};
use serde_json::Value;

use super::math::rounded;
use crate::ports::{count, excerpt, float, text_or};

type Write = fn(Inputs) -> Result<Value>;

const DIGITS: Engine<Write> = Engine::new("math", |write, inputs| write(inputs));

#[rustfmt::skip]
pub static TABLE: &[Preset<Write>] = &[
    DIGITS.preset("math_format", "Format a number", "Writes a number for people to read, such as 1,234.50.", format, &[
        Port::required("a", Number, "The number."),
        Port::optional("places", Number, "The decimal places, up to 15. By default, as many as it has."),
        Port::optional("decimal", Text, "The decimal mark. A point by default."),
        Port::optional("thousands", Text, "One character, or none. By default a comma, or a point if that is taken."),
    ], Text),
    DIGITS.preset("math_convert_base", "Change base", "Rewrites a whole number in another base, such as binary.", rebase, &[
        Port::required("text", Text, "The digits. A prefix 0x, 0o or 0b states the base."),
        Port::optional("from", Number, "Their base, from 2 to 36. 10 by default."),
        Port::required("to", Number, "The base wanted."),
    ], Text),
];

fn format(inputs: Inputs) -> Result<Value> {
    let decimal = text_or(inputs, "decimal", ".");
    let thousands = text_or(inputs, "thousands", if decimal == "," { "." } else { "," });
    if decimal.chars().count() != 1 || thousands.chars().count() > 1 || decimal == thousands {
        return Err("`decimal` must be one character, and `thousands` another or empty".into());
    }
    let mut number = float(inputs.value("a"))?;
    let places = count(inputs, "places", 0)?;
    if !inputs.value("places").is_null() {
        number = rounded(number, places)?;
    }
    let digits = number.abs().to_string();
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let mut text = String::from(if number < 0.0 { "-" } else { "" });
    for (at, digit) in whole.char_indices() {
        if at > 0 && (whole.len() - at).is_multiple_of(3) {
            text += thousands;
        }
        text.push(digit);
    }
    if places > 0 || !fraction.is_empty() {
        text += &format!("{decimal}{fraction:0<places$}");
    }
    Ok(text.into())
}

fn base(inputs: Inputs, port: &str, default: u32) -> Result<u32> {
    match count(inputs, port, default as usize)? {
        base @ 2..=36 => Ok(base as u32),
        _ => Err(format!("`{port}` must be from 2 to 36").into()),
    }
}

fn rebase(inputs: Inputs) -> Result<Value> {
    let written = inputs.text("text").trim().to_ascii_lowercase().replace(['_', ' '], "");
    let (sign, mut digits) = written.strip_prefix('-').map_or(("", &*written), |digits| ("-", digits));
    let prefix = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find(|(prefix, _)| digits.starts_with(prefix));
    let from = base(inputs, "from", prefix.map_or(10, |(_, stated)| stated))?;
    // In base 16, `0b` is two digits.
    if let Some((prefix, _)) = prefix.filter(|(_, stated)| *stated == from) {
        digits = &digits[prefix.len()..];
    }
    let mut left = u128::from_str_radix(digits, from)
        .map_err(|_| format!("{} is not a whole number in base {from} that fits in 128 bits", excerpt(&written)))?;
    if left == 0 {
        return Ok("0".into());
    }
    let to = base(inputs, "to", 10)?;
    let mut reversed = Vec::new();
    while left > 0 {
        reversed.extend(char::from_digit((left % u128::from(to)) as u32, to));
        left /= u128::from(to);
    }
    Ok(sign.chars().chain(reversed.into_iter().rev()).collect::<String>().into())
}
