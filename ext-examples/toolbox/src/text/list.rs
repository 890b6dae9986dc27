//! Works on an array, such as the lines of a text or the rows of a table.

use std::cmp::Ordering;
use std::collections::HashSet;

use helve::PortType::{Any, Boolean, Json, Number, Text};
use helve::{Args, Engine, Inputs, Port, Preset, Result};
use serde_json::Value;

use super::compare::same;
use super::flow::is_empty;
use crate::ports::{array, count, excerpt, integer, plain, span, text_or};
use crate::random::sample;
use crate::room::{fitted, reserve};

type Work = fn(&[Value], Inputs) -> Result<Value>;

const LIST: Engine<Work> = Engine::new("list", |work, inputs| fitted(work(array(inputs, "items")?, inputs)?));

const ITEMS: Port = Port::required("items", Json, "An array.");
const OTHER: Port = Port::required("other", Json, "A second array.");
const KEY: Port = Port::required("key", Text, "A key that every object in the array has.");

#[rustfmt::skip]
pub static TABLE: &[Preset<Work>] = &[
    LIST.preset("list_length", "Count items", "Counts the items of an array.",
        |items, _| Ok(items.len().into()), &[ITEMS], Number),
    LIST.preset("list_join", "Join items", "Joins the items of an array into one text.",
        join, &[ITEMS, Port::optional("separator", Text, "A line break by default.")], Text),
    LIST.preset("list_item", "Take an item", "Takes the item at a position.",
        item, &[ITEMS, Port::required("index", Number, "From 0. Negative counts from the end.")], Any),
    LIST.preset("list_slice", "Slice a list", "Takes the items between two positions.",
        |items, inputs| Ok(items[span(inputs, items.len())?].into()), &[
        ITEMS,
        Port::optional("start", Number, "The first position, from 0. Negative counts from the end."),
        Port::optional("end", Number, "The position after the last. Negative counts from the end."),
    ], Json),
    LIST.preset("list_reverse", "Reverse a list", "Reverses the order of an array.",
        |items, _| Ok(items.iter().rev().cloned().collect()), &[ITEMS], Json),
    LIST.preset("list_sort", "Sort", "Sorts numbers by size or texts by code point. Equal items keep their order.", sort, &[
        ITEMS,
        Port::optional("key", Text, "Sorts objects by this key."),
        Port::optional("descending", Boolean, "Puts the largest first."),
    ], Json),
    LIST.preset("list_unique", "Remove repeats", "Keeps the first of each set of equal items.", unique, &[ITEMS], Json),
    LIST.preset("list_tally", "Tally", "Counts equal items, as objects with `value` and `count`, commonest first.",
        tally, &[ITEMS], Json),
    LIST.preset("list_flatten", "Flatten a list", "Puts the items of inner arrays in their place, one level deep.",
        flatten, &[ITEMS], Json),
    LIST.preset("list_chunk", "Chunk", "Splits an array into arrays of a given size.",
        chunk, &[ITEMS, Port::required("size", Number, "The items in each but the last.")], Json),
    LIST.preset("list_pluck", "Pluck a key", "Takes one key's value from each object.",
        |items, inputs| Ok(fields(items, inputs)?.into_iter().cloned().collect()), &[ITEMS, KEY], Json),
    LIST.preset("list_where", "Filter objects", "Keeps the objects whose value under a key reads as the given text.",
        keep_where, &[ITEMS, KEY, Port::required("equals", Text, "The value, as text.")], Json),
    LIST.preset("list_group", "Group objects", "Groups objects by a key, as an object of arrays.",
        group, &[ITEMS, KEY], Json),
    LIST.preset("list_zip", "Zip", "Pairs each item with the one at its position in another array of the same length.",
        zip, &[ITEMS, OTHER], Json),
    LIST.preset("list_concat", "Append a list", "Puts the items of another array after those of the first.",
        |items, inputs| Ok([items, array(inputs, "other")?].concat().into()), &[ITEMS, OTHER], Json),
    LIST.preset("list_shuffle", "Shuffle", "Puts the items in a random order, each order as likely as the next.",
        |items, _| Ok(sample(items, items.len())?.into_iter().cloned().collect()), &[ITEMS], Json),
    LIST.preset("list_sample", "Pick at random", "Picks some items at random, none twice.",
        |items, inputs| Ok(sample(items, count(inputs, "size", 1)?)?.into_iter().cloned().collect()),
        &[ITEMS, Port::optional("size", Number, "How many. One by default.")], Json),
    LIST.preset("list_position", "Find an item", "Gives the position of the first item that equals a value, from 0, or -1.",
        |items, inputs| Ok(items.iter().position(|item| same(item, inputs.value("value"))).map_or((-1).into(), Value::from)),
        &[ITEMS, Port::required("value", Any, "The value to find.")], Number),
    LIST.preset("list_compact", "Remove empty items", "Drops null, blank texts, and empty arrays and objects.",
        |items, _| Ok(items.iter().filter(|item| !is_empty(item)).cloned().collect()), &[ITEMS], Json),
];

fn join(items: &[Value], inputs: Inputs) -> Result<Value> {
    let separator = text_or(inputs, "separator", "\n");
    reserve(items.len().saturating_sub(1), separator.len())?;
    Ok(items.iter().map(plain).collect::<Vec<_>>().join(separator).into())
}

fn item(items: &[Value], inputs: Inputs) -> Result<Value> {
    let index = integer(inputs, "index")?.unwrap_or(0);
    let position = usize::try_from(if index < 0 { index + items.len() as i64 } else { index });
    let found = position.ok().and_then(|position| items.get(position)).cloned();
    Ok(found.ok_or_else(|| format!("there is no item {index}: the array has {}", items.len()))?)
}

/// Each item's value under `key`, or the items themselves if no key was given.
fn fields<'a>(items: &'a [Value], inputs: Inputs) -> Result<Vec<&'a Value>> {
    let Some(key) = inputs.value("key").as_str() else { return Ok(items.iter().collect()) };
    let field = |(index, item): (usize, &'a Value)| {
        item.get(key).ok_or_else(|| format!("item {index} has no key {}", excerpt(key)).into())
    };
    items.iter().enumerate().map(field).collect()
}

fn sort(items: &[Value], inputs: Inputs) -> Result<Value> {
    let keys = fields(items, inputs)?;
    if !keys.iter().all(|key| key.is_number()) && !keys.iter().all(|key| key.is_string()) {
        return Err("only all numbers or all texts can be sorted; for objects, give `key`".into());
    }
    let descending = inputs.flag("descending");
    let mut keyed: Vec<_> = keys.into_iter().zip(items).collect();
    keyed.sort_by(|(a, _), (b, _)| if descending { order(b, a) } else { order(a, b) });
    Ok(keyed.into_iter().map(|(_, item)| item.clone()).collect())
}

fn order(a: &Value, b: &Value) -> Ordering {
    // Large integers that round to one float are told apart by their exact values.
    let rank = |value: &Value| {
        let near = value.as_f64()?;
        Some((near, value.as_number()?.as_i128().unwrap_or(near as i128)))
    };
    rank(a).partial_cmp(&rank(b)).unwrap_or(Ordering::Equal).then_with(|| a.as_str().cmp(&b.as_str()))
}

fn unique(items: &[Value], _: Inputs) -> Result<Value> {
    let mut seen = HashSet::new();
    Ok(items.iter().filter(|item| seen.insert(identity(item))).cloned().collect())
}

/// Text that equal values share, whatever the order of their keys.
pub fn identity(value: &Value) -> String {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    sorted.to_string()
}

fn tally(items: &[Value], _: Inputs) -> Result<Value> {
    struct Tally<'a> {
        value: &'a Value,
        count: usize,
    }

    let mut positions = std::collections::HashMap::new();
    let mut tallies: Vec<Tally> = Vec::new();
    for item in items {
        let position = *positions.entry(identity(item)).or_insert(tallies.len());
        match tallies.get_mut(position) {
            Some(tally) => tally.count += 1,
            None => tallies.push(Tally { value: item, count: 1 }),
        }
    }
    tallies.sort_by_key(|tally| std::cmp::Reverse(tally.count));
    Ok(tallies.iter().map(|tally| serde_json::json!({ "value": tally.value, "count": tally.count })).collect())
}

fn flatten(items: &[Value], _: Inputs) -> Result<Value> {
    Ok(items
        .iter()
        .flat_map(|item| item.as_array().map_or(std::slice::from_ref(item), Vec::as_slice))
        .cloned()
        .collect())
}

fn chunk(items: &[Value], inputs: Inputs) -> Result<Value> {
    match count(inputs, "size", 0)? {
        0 => Err("`size` must be at least 1".into()),
        size => Ok(items.chunks(size).collect()),
    }
}

fn keep_where(items: &[Value], inputs: Inputs) -> Result<Value> {
    let keyed = fields(items, inputs)?.into_iter().zip(items);
    Ok(keyed.filter(|(field, _)| plain(field) == inputs.text("equals")).map(|(_, item)| item.clone()).collect())
}

fn group(items: &[Value], inputs: Inputs) -> Result<Value> {
    let mut groups = Args::new();
    for (field, item) in fields(items, inputs)?.into_iter().zip(items) {
        if let Value::Array(members) = groups.entry(plain(field)).or_insert(Value::Array(Vec::new())) {
            members.push(item.clone());
        }
    }
    Ok(groups.into())
}

fn zip(items: &[Value], inputs: Inputs) -> Result<Value> {
    let other = array(inputs, "other")?;
    if items.len() != other.len() {
        let lengths = format!("`items` has {} and `other` has {}", items.len(), other.len());
        return Err(format!("{lengths}; cut the longer one with list_slice").into());
    }
    Ok(items.iter().zip(other).map(|(item, partner)| serde_json::json!([item, partner])).collect())
}
