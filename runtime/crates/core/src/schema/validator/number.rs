//! Exact arithmetic on JSON numbers. A float can't tell 2^53 from its successor, nor divide 0.3 by 0.1.

use std::cmp::Ordering;

#[derive(Clone, Copy, Debug)]
pub(super) enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    pub(super) fn of(number: &serde_json::Number) -> Self {
        if let Some(integer) = number.as_i64() {
            Self::Integer(integer.into())
        } else if let Some(integer) = number.as_u64() {
            Self::Integer(integer.into())
        } else {
            // With serde_json's `arbitrary_precision`, a number can be beyond every float.
            let beyond = || if number.to_string().starts_with('-') { f64::MIN } else { f64::MAX };
            Self::Float(number.as_f64().unwrap_or_else(beyond))
        }
    }

    pub(super) fn compare(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Integer(left), Self::Integer(right)) => left.cmp(&right),
            // JSON has no NaN.
            (Self::Float(left), Self::Float(right)) => left.partial_cmp(&right).unwrap_or(Ordering::Equal),
            (Self::Integer(left), Self::Float(right)) => {
                // The cast saturates far beyond any integer that JSON gives us.
                left.cmp(&(right as i128)).then(0.0.partial_cmp(&right.fract()).unwrap_or(Ordering::Equal))
            }
            (Self::Float(_), Self::Integer(_)) => other.compare(self).reverse(),
        }
    }

    /// Divides the numbers as they are written, in decimal. The divisor is above zero.
    pub(super) fn is_multiple_of(self, divisor: Self) -> bool {
        if let (Self::Integer(number), Self::Integer(divisor)) = (self, divisor) {
            return number.checked_rem(divisor) == Some(0);
        }
        let (number, divisor) = (Decimal::of(self), Decimal::of(divisor));
        if number.digits == 0 {
            return true;
        }
        // The digits end in no zero, so they can't make up for a smaller exponent.
        if number.exponent < divisor.exponent || divisor.digits == 0 {
            return false;
        }
        let mut remainder = number.digits % divisor.digits;
        for _ in divisor.exponent..number.exponent {
            remainder = remainder * 10 % divisor.digits;
        }
        remainder == 0
    }
}

/// A magnitude: `digits` times ten to the `exponent`, where `digits` ends in no zero.
struct Decimal {
    digits: u128,
    exponent: i32,
}

impl Decimal {
    fn of(number: Number) -> Self {
        let mut decimal = match number {
            Number::Integer(integer) => Self { digits: integer.unsigned_abs(), exponent: 0 },
            Number::Float(float) => Self::shortest(float.abs()),
        };
        while decimal.digits != 0 && decimal.digits.is_multiple_of(10) {
            decimal.digits /= 10;
            decimal.exponent += 1;
        }
        decimal
    }

    /// The shortest decimal that reads back as this float.
    fn shortest(float: f64) -> Self {
        let text = format!("{float:e}");
        let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let digits = mantissa.chars().filter_map(|digit| digit.to_digit(10));
        Self {
            digits: digits.fold(0, |sum, digit| sum * 10 + u128::from(digit)),
            exponent: exponent.parse::<i32>().unwrap_or(0) - places as i32,
        }
    }
}
