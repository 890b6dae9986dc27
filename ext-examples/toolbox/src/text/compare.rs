//! Compares `a` with `b`.

use std::collections::HashSet;
use std::time::Duration;

use helve::PortType::{Any, Boolean, Json, Number, Text};
use helve::{Engine, Inputs, Port, Preset, Result};
use serde_json::Value;

use super::list::identity;
use crate::ports::{array, excerpt, float, number};
use crate::room::fitted;

type Compare = fn(Inputs) -> Result<Value>;

const COMPARE: Engine<Compare> = Engine::new("compare", |compare, inputs| fitted(compare(inputs)?));

const TEXTS: &[Port] = &[Port::required("a", Text, "The first text."), Port::required("b", Text, "The second text.")];
const LISTS: &[Port] = &[Port::required("a", Json, "The first array."), Port::required("b", Json, "The second array.")];

/// Edit distance takes a step for each pair of characters.
const MOST_PAIRS: usize = 100_000_000;

#[rustfmt::skip]
pub static TABLE: &[Preset<Compare>] = &[
    COMPARE.preset("compare_equal", "Equal", "Says whether two values are the same. The order of keys doesn't count.",
        |inputs| Ok(same(inputs.value("a"), inputs.value("b")).into()),
        &[Port::required("a", Any, "The first value."), Port::required("b", Any, "The second value.")], Boolean),
    COMPARE.preset("compare_greater", "Greater", "Says whether the number `a` is greater than `b`.",
        |inputs| Ok((float(inputs.value("a"))? > float(inputs.value("b"))?).into()),
        &[Port::required("a", Number, "The first number."), Port::required("b", Number, "The second number.")], Boolean),
    COMPARE.preset("compare_contains", "Contains", "Says whether the text `a` contains `b`.",
        |inputs| Ok(inputs.text("a").contains(inputs.text("b")).into()), TEXTS, Boolean),
    COMPARE.preset("compare_distance", "Edit distance", "Counts the edits between two texts (Levenshtein).",
        |inputs| measure(inputs, strsim::levenshtein).map(Value::from), TEXTS, Number),
    COMPARE.preset("compare_similarity", "Similarity", "Rates how alike two texts are by edit distance, from 0 to 1.",
        |inputs| number(measure(inputs, strsim::normalized_levenshtein)?), TEXTS, Number),
    COMPARE.preset("compare_diff", "Diff", "Gives the unified diff from `a` to `b`, or empty text if they are the same.",
        diff, TEXTS, Text),
    COMPARE.preset("compare_versions", "Compare versions",
        "Gives -1, 0 or 1 as the semantic version `a` is older than, the same as or newer than `b`.", versions, TEXTS, Number),
    COMPARE.preset("compare_common", "Items in both", "Keeps the items of `a` that are also in `b`.",
        |inputs| sift(inputs, Keep::Common), LISTS, Json),
    COMPARE.preset("compare_missing", "Items in one", "Keeps the items of `a` that are not in `b`.",
        |inputs| sift(inputs, Keep::Missing), LISTS, Json),
    COMPARE.preset("compare_starts_with", "Starts with", "Says whether the text `a` starts with `b`.",
        |inputs| Ok(inputs.text("a").starts_with(inputs.text("b")).into()), TEXTS, Boolean),
    COMPARE.preset("compare_ends_with", "Ends with", "Says whether the text `a` ends with `b`.",
        |inputs| Ok(inputs.text("a").ends_with(inputs.text("b")).into()), TEXTS, Boolean),
];

/// As `==`, but 1 and 1.0 are one number.
pub fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(x), Value::Number(y)) if x.is_f64() || y.is_f64() => x.as_f64() == y.as_f64(),
        (Value::Array(x), Value::Array(y)) => x.len() == y.len() && x.iter().zip(y).all(|(x, y)| same(x, y)),
        (Value::Object(x), Value::Object(y)) => {
            x.len() == y.len() && x.iter().all(|(key, x)| y.get(key).is_some_and(|y| same(x, y)))
        }
        _ => a == b,
    }
}

fn measure<T>(inputs: Inputs, metric: fn(&str, &str) -> T) -> Result<T> {
    let a = inputs.text("a");
    let b = inputs.text("b");
    if a.chars().count().saturating_mul(b.chars().count()) > MOST_PAIRS {
        return Err(format!("the two lengths multiplied are over the limit of {MOST_PAIRS}; use compare_diff").into());
    }
    Ok(metric(a, b))
}

fn diff(inputs: Inputs) -> Result<Value> {
    // Past its time the library settles for a diff that is right but longer.
    let diff =
        similar::TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(inputs.text("a"), inputs.text("b"));
    Ok(diff.unified_diff().header("a", "b").to_string().into())
}

fn versions(inputs: Inputs) -> Result<Value> {
    let version = |port| {
        let text = inputs.text(port).trim();
        semver::Version::parse(text.strip_prefix('v').unwrap_or(text))
            .map_err(|error| format!("`{port}` is {}, not a version such as 1.2.3: {error}", excerpt(text)))
    };
    Ok((version("a")?.cmp_precedence(&version("b")?) as i8).into())
}

/// Which items of `a` to keep, by whether `b` has them.
#[derive(Clone, Copy)]
enum Keep {
    Common,
    Missing,
}

fn sift(inputs: Inputs, keep: Keep) -> Result<Value> {
    let others: HashSet<String> = array(inputs, "b")?.iter().map(identity).collect();
    let is_kept = |item: &&Value| match keep {
        Keep::Common => others.contains(&identity(item)),
        Keep::Missing => !others.contains(&identity(item)),
    };
    Ok(array(inputs, "a")?.iter().filter(is_kept).cloned().collect())
}
