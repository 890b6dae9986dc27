//! Mends the slips that models make, where the schema leaves one reading.

use helve::__private::is_required;
use serde_json::{Map, Value};

use super::arguments::{least_bytes, nests_beyond};
use super::node::{MOST_HOPS, Node, choices, has_type};
use super::place::Place;
use super::spelling::{meant_choice, meant_flag};
use super::validator::Verdict;

/// The bytes that may be copied to try the branches of unions, whose nesting multiplies the work.
const TRIAL_BYTES: usize = 32 << 20;

/// How deep JSON that arrived inside a string may reach, as the limit on nesting didn't see it.
const DEEPEST: usize = 64;

/// Beyond this, a float no longer says which integer was meant.
const LARGEST_EXACT: f64 = 9_007_199_254_740_991.0;

pub(super) fn coerce(schema: &Node<'_>, value: &mut Value) {
    Coercion { trial_bytes: TRIAL_BYTES, depth: 0 }.apply(schema, value, 0);
}

pub(super) fn drop_optional_nulls(place: &Place<'_>, value: &mut Value) {
    match value {
        _ if place.is_free_form() => {}
        Value::Object(fields) => fields.retain(|name, field| {
            drop_optional_nulls(&place.field(name), field);
            !(field.is_null() && place.is_optional(name))
        }),
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                drop_optional_nulls(&place.item(index), item);
            }
        }
        _ => {}
    }
}

/// JSON Schema takes `5.0` for an integer and serde doesn't, so being valid isn't enough.
fn whole_float(value: &Value) -> Option<i64> {
    let float = value.as_f64().filter(|_| value.is_f64())?;
    (float.fract() == 0.0 && float.abs() <= LARGEST_EXACT).then_some(float as i64)
}

struct Coercion {
    trial_bytes: usize,
    depth: usize,
}

impl Coercion {
    fn apply(&mut self, node: &Node<'_>, value: &mut Value, hops: usize) {
        if hops > MOST_HOPS || node.judge(value) == Verdict::Fits {
            return;
        }
        for part in node.parts() {
            self.retype(part.schema, value);
            respell(part.schema, value);
            self.depth += 1;
            match value {
                Value::Object(fields) => self.fields(&part, fields),
                Value::Array(items) => {
                    for (index, item) in items.iter_mut().enumerate() {
                        if let Some(schema) = part.item(index) {
                            self.apply(&schema, item, 0);
                        }
                    }
                }
                _ => {}
            }
            self.depth -= 1;
            self.choose(&part, value, hops);
        }
    }

    fn fields(&mut self, object: &Node<'_>, fields: &mut Map<String, Value>) {
        fields.retain(|name, value| {
            let Some(field) = object.field(name) else { return true };
            self.apply(&field, value, 0);
            let is_optional = object.declares(name) && !is_required(object.schema, name);
            let means_absent = value.is_null() && is_optional && !field.fits(value);
            !means_absent
        });
    }

    /// Reads text as the JSON that it spells, and a whole float as an integer.
    fn retype(&self, schema: &Value, value: &mut Value) {
        if schema.get("type").is_none() {
            return;
        }
        let types = helve::__private::types(schema);
        let only_integers = types.contains(&"integer") && !types.contains(&"number");
        if let Value::String(text) = &*value
            && !types.contains(&"string")
        {
            let inexact = |read: &Value| only_integers && read.is_f64() && whole_float(read).is_none();
            let read = spelled(text).filter(|read| has_type(read, &types) && !inexact(read));
            if let Some(read) = read.filter(|read| !nests_beyond(read, DEEPEST.saturating_sub(self.depth))) {
                *value = read;
            }
        }
        if only_integers && let Some(integer) = whole_float(value) {
            *value = integer.into();
        }
    }

    fn choose(&mut self, union: &Node<'_>, value: &mut Value, hops: usize) {
        let mut branches = union.possible_branches(value);
        if branches.iter().any(|branch| branch.fits(value)) {
            branches.retain(|branch| branch.fits(value));
        }
        let mut readings: Vec<Value> = Vec::new();
        let mut near_miss = None;
        let likely = union.likely_branches(value);
        for branch in branches {
            let Some(left) = self.trial_bytes.checked_sub(256 + least_bytes(value)) else { return };
            self.trial_bytes = left;
            let mut reading = value.clone();
            self.apply(&branch, &mut reading, hops + 1);
            if !branch.fits(&reading) {
                if matches!(likely.as_slice(), [only] if std::ptr::eq(only.schema, branch.schema)) {
                    near_miss = Some(reading);
                }
            } else if !readings.contains(&reading) {
                readings.push(reading);
            }
        }
        match (readings.as_mut_slice(), near_miss) {
            ([only], _) => *value = only.take(),
            // It is still invalid, but its error should list only what coercion can't mend.
            ([], Some(reading)) => *value = reading,
            _ => {}
        }
    }
}

fn spelled(text: &str) -> Option<Value> {
    meant_flag(text).map(Value::Bool).or_else(|| serde_json::from_str(text).ok())
}

fn respell(schema: &Value, value: &mut Value) {
    let choices = choices(schema);
    if !choices.contains(value)
        && let Some(choice) = value.as_str().and_then(|given| meant_choice(given, choices))
    {
        *value = choice.into();
    }
}
