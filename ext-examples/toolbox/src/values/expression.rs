//! Works out an arithmetic expression as it reads it.
//!
//! ```text
//! sum     = product { ("+" | "-") product }
//! product = signed { ("*" | "/" | "%") signed }
//! signed  = ("+" | "-") signed | atom [ "^" signed ]
//! atom    = number | name | name "(" sum { "," sum } ")" | "(" sum ")"
//! ```

use std::f64::consts;

use helve::Result;
use serde_json::Value;

use super::math::{divisor, rounded};
use crate::ports::{excerpt, float};

const MOST_DEPTH: usize = 64;
const FUNCTIONS: &str = "sqrt, abs, floor, ceil, exp, ln, log10, log2, sin, cos, tan, asin, acos and atan of one \
    number, round(number, places), min and max";

pub fn evaluate(expression: &str, values: &Value) -> Result<f64> {
    let mut reader = Reader { rest: expression.trim(), values, depth: 0 };
    // As it is typed in a spreadsheet or on a calculator.
    reader.take(&["="]);
    let result = reader.sum()?;
    reader.take(&["="]);
    if reader.rest.starts_with(',') {
        return Err(reader.wanted("a point for decimals, and nothing between thousands,"));
    }
    if reader.rest.is_empty() { Ok(result) } else { Err(reader.wanted("one of + - * / % ^")) }
}

struct Reader<'a> {
    /// What is still to be read, without leading white space.
    rest: &'a str,
    values: &'a Value,
    depth: usize,
}

impl<'a> Reader<'a> {
    fn advance(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    /// Passes over one of these spellings, if it comes next.
    fn take(&mut self, spellings: &[&str]) -> bool {
        let found = spellings.iter().find(|spelling| self.rest.starts_with(**spelling));
        found.map(|spelling| self.advance(spelling.len())).is_some()
    }

    fn wanted(&self, what: &str) -> helve::Error {
        let place = if self.rest.is_empty() { "its end".to_owned() } else { excerpt(self.rest) };
        format!("the expression needs {what} at {place}").into()
    }

    fn sum(&mut self) -> Result<f64> {
        let mut total = self.product()?;
        loop {
            if self.take(&["+"]) {
                total += self.product()?;
            } else if self.take(&["-", "−"]) {
                total -= self.product()?;
            } else {
                return finite(total);
            }
        }
    }

    fn product(&mut self) -> Result<f64> {
        let mut total = self.signed()?;
        loop {
            if self.take(&["*", "×", "·"]) {
                total *= self.signed()?;
            } else if self.take(&["/", "÷"]) {
                total /= divisor(self.signed()?)?;
            } else if self.take(&["%"]) {
                // Or `50% + 2` would be a remainder.
                if !self.rest.starts_with(|c: char| c.is_alphanumeric() || c == '(' || c == '.') {
                    return Err("in an expression, % gives a remainder; write 15% as 15 / 100".into());
                }
                total %= divisor(self.signed()?)?;
            } else {
                return finite(total);
            }
        }
    }

    /// Every way to nest passes through here.
    fn signed(&mut self) -> Result<f64> {
        self.depth += 1;
        if self.depth > MOST_DEPTH {
            return Err(format!("the expression is nested past the limit of {MOST_DEPTH}").into());
        }
        let value = if self.take(&["-", "−"]) {
            -self.signed()?
        } else if self.take(&["+"]) {
            self.signed()?
        } else {
            let base = self.atom()?;
            if self.take(&["^", "**"]) { base.powf(self.signed()?) } else { base }
        };
        self.depth -= 1;
        finite(value)
    }

    fn atom(&mut self) -> Result<f64> {
        if self.take(&["("]) {
            let inner = self.sum()?;
            return self.close().map(|()| inner);
        }
        if self.rest.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            return self.number();
        }
        let length = self.rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(self.rest.len());
        if length == 0 {
            return Err(self.wanted("a number"));
        }
        let name = self.advance(length);
        if !self.take(&["("]) {
            return self.named(name);
        }
        let mut arguments = vec![self.sum()?];
        while self.take(&[","]) {
            arguments.push(self.sum()?);
        }
        self.close()?;
        apply(name, &arguments)
    }

    fn close(&mut self) -> Result<()> {
        if self.take(&[")"]) { Ok(()) } else { Err(self.wanted("an operator or a closing bracket")) }
    }

    fn number(&mut self) -> Result<f64> {
        let digits = |text: &str| text.bytes().take_while(|byte| byte.is_ascii_digit() || *byte == b'.').count();
        let mut length = digits(self.rest);
        if let Some(exponent) = self.rest[length..].strip_prefix(['e', 'E']) {
            let exponent = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
            if digits(exponent) > 0 {
                length = self.rest.len() - exponent.len() + digits(exponent);
            }
        }
        let written = self.advance(length);
        if written.bytes().all(|byte| byte.is_ascii_digit()) {
            let whole = written.parse::<u64>();
            return float(&whole.map_err(|_| format!("{} has too many digits to be exact", excerpt(written)))?.into());
        }
        Ok(written.parse().map_err(|_| format!("{} is not a number", excerpt(written)))?)
    }

    fn named(&self, name: &str) -> Result<f64> {
        match (self.values.get(name), name) {
            (Some(value), _) => Ok(float(value).map_err(|error| format!("{} in `values`: {error}", excerpt(name)))?),
            (None, "pi" | "π") => Ok(consts::PI),
            (None, "e") => Ok(consts::E),
            (None, _) => Err(format!("{} has no value; give it in `values`", excerpt(name)).into()),
        }
    }
}

/// Checked at each step, since a later one could hide it: one over infinity is zero.
fn finite(number: f64) -> Result<f64> {
    if number.is_finite() { Ok(number) } else { Err("a part of the expression is undefined, or too large".into()) }
}

fn apply(name: &str, arguments: &[f64]) -> Result<f64> {
    Ok(match (name.to_ascii_lowercase().as_str(), arguments) {
        ("sqrt", [x]) => x.sqrt(),
        ("abs", [x]) => x.abs(),
        ("floor", [x]) => x.floor(),
        ("ceil", [x]) => x.ceil(),
        ("exp", [x]) => x.exp(),
        ("ln", [x]) => x.ln(),
        ("log10", [x]) => x.log10(),
        ("log2", [x]) => x.log2(),
        ("sin", [x]) => x.sin(),
        ("cos", [x]) => x.cos(),
        ("tan", [x]) => x.tan(),
        ("asin", [x]) => x.asin(),
        ("acos", [x]) => x.acos(),
        ("atan", [x]) => x.atan(),
        ("round", [x]) => rounded(*x, 0)?,
        ("round", [x, places]) if *places >= 0.0 && places.fract() == 0.0 => rounded(*x, *places as usize)?,
        ("min", all) => all.iter().copied().fold(f64::MAX, f64::min),
        ("max", all) => all.iter().copied().fold(f64::MIN, f64::max),
        _ => return Err(format!("{} can't be called so; the functions are {FUNCTIONS}", excerpt(name)).into()),
    })
}
