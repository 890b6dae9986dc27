//! Equality as JSON Schema means it: `1` is `1.0`, and the order of an object's fields doesn't count.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::number::Number;

/// Up to this length, comparing every pair costs less than hashing.
const SHORT_LIST: usize = 16;

pub(super) fn equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => Number::of(left).compare(Number::of(right)).is_eq(),
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| equal(left, right))
        }
        (Value::Object(left), Value::Object(right)) => {
            left.len() == right.len()
                && left.iter().all(|(key, left)| right.get(key).is_some_and(|right| equal(left, right)))
        }
        _ => left == right,
    }
}

pub(super) fn all_differ(items: &[Value]) -> bool {
    if items.len() <= SHORT_LIST {
        return items.iter().enumerate().all(|(index, item)| !items[..index].iter().any(|other| equal(item, other)));
    }
    let mut seen = HashSet::with_capacity(items.len());
    items.iter().all(|item| seen.insert(ByMeaning(item)))
}

/// The values of an `enum` or a `const`.
pub(super) struct Choices {
    sorted_texts: Vec<String>,
    others: Vec<Value>,
}

impl Choices {
    pub(super) fn new(values: &[Value]) -> Self {
        let mut sorted_texts: Vec<String> = values.iter().filter_map(Value::as_str).map(str::to_owned).collect();
        sorted_texts.sort_unstable();
        Self { sorted_texts, others: values.iter().filter(|value| !value.is_string()).cloned().collect() }
    }

    pub(super) fn contains(&self, value: &Value) -> bool {
        match value {
            Value::String(text) => self.sorted_texts.binary_search(text).is_ok(),
            _ => self.others.iter().any(|choice| equal(choice, value)),
        }
    }
}

struct ByMeaning<'a>(&'a Value);

impl PartialEq for ByMeaning<'_> {
    fn eq(&self, other: &Self) -> bool {
        equal(self.0, other.0)
    }
}

impl Eq for ByMeaning<'_> {}

impl Hash for ByMeaning<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self.0).hash(state);
        match self.0 {
            Value::Null => {}
            Value::Bool(flag) => flag.hash(state),
            Value::String(text) => text.hash(state),
            Value::Number(number) => match Number::of(number) {
                Number::Integer(integer) => integer.hash(state),
                Number::Float(float) if float.fract() == 0.0 && float.abs() < 1e30 => (float as i128).hash(state),
                Number::Float(float) => float.to_bits().hash(state),
            },
            Value::Array(items) => {
                items.len().hash(state);
                for item in items {
                    ByMeaning(item).hash(state);
                }
            }
            Value::Object(fields) => {
                // A sum is the same in any order.
                let mut sum = 0_u64;
                for (key, field) in fields {
                    let mut hasher = DefaultHasher::new();
                    (key, ByMeaning(field)).hash(&mut hasher);
                    sum = sum.wrapping_add(hasher.finish());
                }
                sum.hash(state);
            }
        }
    }
}
