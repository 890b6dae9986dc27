//! Arithmetic and statistics, in 64-bit floats.

use helve::PortType::{Json, Number, Text};
use helve::{Engine, Inputs, Port, Preset, Result};
use serde_json::Value;

use super::expression::evaluate;
use crate::ports::{array, count, float, number};

/// A function of the ports `a` and `b`, or of the array `numbers`.
type Formula = fn(&[f64], Inputs) -> Result<f64>;

const MATH: Engine<Formula> = Engine::new("math", |formula, inputs| number(formula(&operands(inputs)?, inputs)?));

const A: Port = Port::required("a", Number, "The number.");
const PAIR: &[Port] =
    &[Port::required("a", Number, "The first number."), Port::required("b", Number, "The second number.")];
const NUMBERS: Port = Port::required("numbers", Json, "An array of numbers.");
const MANY: &[Port] = &[NUMBERS];

#[rustfmt::skip]
pub static TABLE: &[Preset<Formula>] = &[
    MATH.preset("math_add", "Add", "Adds `a` and `b`.", |n, _| Ok(n[0] + n[1]), PAIR, Number),
    MATH.preset("math_subtract", "Subtract", "Subtracts `b` from `a`.", |n, _| Ok(n[0] - n[1]), PAIR, Number),
    MATH.preset("math_multiply", "Multiply", "Multiplies `a` by `b`.", |n, _| Ok(n[0] * n[1]), PAIR, Number),
    MATH.preset("math_divide", "Divide", "Divides `a` by `b`.", |n, _| Ok(n[0] / divisor(n[1])?), PAIR, Number),
    MATH.preset("math_remainder", "Remainder", "Gives what is left of `a` divided by `b`, with the sign of `a`.",
        |n, _| Ok(n[0] % divisor(n[1])?), PAIR, Number),
    MATH.preset("math_power", "Power", "Raises `a` to the power `b`.", |n, _| Ok(n[0].powf(n[1])), PAIR, Number),
    MATH.preset("math_percent_change", "Percent change", "Gives the change from `a` to `b`, in percent of `a`.",
        |n, _| Ok((n[1] - n[0]) / divisor(n[0].abs())? * 100.0), PAIR, Number),
    MATH.preset("math_sqrt", "Square root", "Gives the square root of a number.", |n, _| Ok(n[0].sqrt()), &[A], Number),
    MATH.preset("math_abs", "Absolute value", "Gives a number without its sign.", |n, _| Ok(n[0].abs()), &[A], Number),
    MATH.preset("math_floor", "Round down", "Rounds down to a whole number.", |n, _| Ok(n[0].floor()), &[A], Number),
    MATH.preset("math_ceil", "Round up", "Rounds up to a whole number.", |n, _| Ok(n[0].ceil()), &[A], Number),
    MATH.preset("math_round", "Round", "Rounds a number as it is written, with halves going away from zero.",
        |n, inputs| rounded(n[0], count(inputs, "places", 0)?),
        &[A, Port::optional("places", Number, "The decimal places, up to 15. None by default.")], Number),
    MATH.preset("math_sum", "Sum", "Adds up an array of numbers.", |n, _| Ok(sum(n.iter().copied())), MANY, Number),
    MATH.preset("math_min", "Minimum", "Gives the smallest of an array of numbers.",
        |n, _| Ok(at_least(1, n)?.iter().copied().fold(f64::MAX, f64::min)), MANY, Number),
    MATH.preset("math_max", "Maximum", "Gives the largest of an array of numbers.",
        |n, _| Ok(at_least(1, n)?.iter().copied().fold(f64::MIN, f64::max)), MANY, Number),
    MATH.preset("math_mean", "Mean", "Gives the average of an array of numbers.", |n, _| mean(n), MANY, Number),
    MATH.preset("math_median", "Median", "Gives the middle of an array of numbers.", median, MANY, Number),
    MATH.preset("math_stdev", "Standard deviation", "Gives the sample standard deviation of an array of numbers.",
        deviation, MANY, Number),
    MATH.preset("math_percentile", "Percentile", "Gives a percentile of an array of numbers, as a spreadsheet's PERCENTILE does.",
        percentile, &[NUMBERS, Port::required("percent", Number, "From 0 to 100.")], Number),
    MATH.preset("math_evaluate", "Calculate", "Works out an arithmetic expression, such as (2 + 3) * sqrt(16) / 2^3.",
        |_, inputs| evaluate(inputs.text("expression"), inputs.value("values")), &[
        Port::required("expression", Text, "With + - * / % ^, pi, e, and functions such as round, min, ln and sin (in radians)."),
        Port::optional("values", Json, "An object of numbers, for the names in the expression."),
    ], Number),
];

fn operands(inputs: Inputs) -> Result<Vec<f64>> {
    if inputs.value("numbers").is_null() {
        return ["a", "b"]
            .map(|port| inputs.value(port))
            .into_iter()
            .filter(|value| !value.is_null())
            .map(float)
            .collect();
    }
    let item = |(index, item): (usize, &Value)| Ok(float(item).map_err(|error| format!("item {index}: {error}"))?);
    array(inputs, "numbers")?.iter().enumerate().map(item).collect()
}

pub fn divisor(number: f64) -> Result<f64> {
    if number == 0.0 { Err("that is a division by zero".into()) } else { Ok(number) }
}

fn at_least(least: usize, numbers: &[f64]) -> Result<&[f64]> {
    if numbers.len() < least { Err(format!("`numbers` needs at least {least}").into()) } else { Ok(numbers) }
}

/// Neumaier's sum, which carries the rounding error along, so that ten times 0.1 makes 1.
pub fn sum(numbers: impl Iterator<Item = f64>) -> f64 {
    let mut total = 0.0_f64;
    let mut lost = 0.0;
    for number in numbers {
        let next = total + number;
        lost += if total.abs() >= number.abs() { (total - next) + number } else { (number - next) + total };
        total = next;
    }
    total + lost
}

fn mean(numbers: &[f64]) -> Result<f64> {
    Ok(sum(at_least(1, numbers)?.iter().copied()) / numbers.len() as f64)
}

fn median(numbers: &[f64], _: Inputs) -> Result<f64> {
    let mut sorted = at_least(1, numbers)?.to_vec();
    sorted.sort_by(f64::total_cmp);
    Ok(sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2]))
}

fn percentile(numbers: &[f64], inputs: Inputs) -> Result<f64> {
    let percent = inputs.number("percent").filter(|percent| (0.0..=100.0).contains(percent));
    let mut sorted = at_least(1, numbers)?.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = percent.ok_or("`percent` must be from 0 to 100")? * (sorted.len() - 1) as f64 / 100.0;
    let below = sorted[rank.floor() as usize];
    Ok(below + (sorted[rank.ceil() as usize] - below) * rank.fract())
}

fn deviation(numbers: &[f64], _: Inputs) -> Result<f64> {
    let mean = mean(at_least(2, numbers)?)?;
    Ok((sum(numbers.iter().map(|number| (number - mean).powi(2))) / (numbers.len() - 1) as f64).sqrt())
}

/// Moves the point in the decimal text: multiplying would make 1.005 into 100.49999….
pub fn rounded(number: f64, places: usize) -> Result<f64> {
    if places > 15 {
        return Err("`places` can be at most 15".into());
    }
    let shifted: f64 = format!("{number}e{places}").parse()?;
    Ok(if shifted.fract() == 0.0 || shifted.is_infinite() {
        number
    } else {
        format!("{}e-{places}", shifted.round()).parse()?
    })
}
