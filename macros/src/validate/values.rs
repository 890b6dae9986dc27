//! The names, durations and numbers that attributes hold.

use proc_macro2::{Ident, TokenStream};
use syn::ext::IdentExt;
use syn::{Lit, LitStr};

use crate::errors::Errors;

/// The longest name that every provider takes.
const LONGEST_NAME: usize = 64;

/// An identifier as others see it, so `r#type` is `type`.
pub fn published(ident: &Ident) -> LitStr {
    LitStr::new(&ident.unraw().to_string(), ident.span())
}

/// Checks the name of a tool, a command or an extension. `what` says which.
pub fn check_name(name: &LitStr, what: &str, errors: &mut Errors) {
    let text = name.value();
    let odd = text.chars().find(|letter| !letter.is_ascii_alphanumeric() && !"_-".contains(*letter));
    let problem = if let Some(odd) = odd {
        format!("can't contain {odd:?}; set `name` to ASCII letters, digits, `_` and `-`")
    } else if !text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
        "must start with a letter or `_`".to_owned()
    } else if text.len() > LONGEST_NAME {
        format!("can have at most {LONGEST_NAME} characters, and this has {}; set a shorter `name`", text.len())
    } else {
        return;
    };
    errors.at(name, format!("{what}'s name {problem}"));
}

/// Milliseconds, from text such as `30s` or `1h 30m`.
pub fn millis(text: &LitStr, errors: &mut Errors) -> Option<u64> {
    let millis = sum_of_units(&text.value()).filter(|millis| *millis > 0);
    if millis.is_none() {
        let expected = "a time above zero, in whole `ms`, `s`, `m`, `h` or `d`, such as \"30s\" or \"1h 30m\"";
        errors.at(text, format!("expected {expected}"));
    }
    millis
}

fn sum_of_units(text: &str) -> Option<u64> {
    const UNITS: [(&str, u64); 5] = [("ms", 1), ("s", 1_000), ("m", 60_000), ("h", 3_600_000), ("d", 86_400_000)];
    let mut rest = text.trim();
    let mut total = 0_u64;
    while !rest.is_empty() {
        let (count, after) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
        let (after, unit) = UNITS.iter().find_map(|(name, unit)| Some((after.strip_prefix(name)?, unit)))?;
        total = total.checked_add(count.parse::<u64>().ok()?.checked_mul(*unit)?)?;
        rest = after.trim_start();
    }
    Some(total)
}

/// The value of an expression that is just a number.
pub fn number(expression: &TokenStream) -> Option<f64> {
    match syn::parse2(expression.clone()).ok()? {
        Lit::Int(whole) => whole.base10_digits().parse().ok(),
        Lit::Float(fraction) => fraction.base10_digits().parse().ok(),
        _ => None,
    }
}
