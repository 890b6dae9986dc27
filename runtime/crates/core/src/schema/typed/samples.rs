//! A few values for a schema, among which each of its fields and variants occurs.

use helve::__private::{JSON_TYPES, is_required, types};
use serde_json::{Map, Value, json};

use crate::schema::formats;
use crate::schema::node::{Node, choices};

/// What stands for any text, and for any integer key.
pub(super) const TEXT: &str = "text";
pub(super) const INTEGER_KEY: &str = "7";

const MOST_SAMPLES: usize = 500;
/// How many references are followed inside one another.
const MOST_REFERENCES: usize = 2;

/// The first is the smallest. There are none where the schema doesn't say what its type takes.
pub(super) fn samples(node: &Node<'_>) -> Vec<Value> {
    of(node, 0)
}

fn of(node: &Node<'_>, references: usize) -> Vec<Value> {
    let references = references + usize::from(node.schema.get("$ref").is_some());
    if references > MOST_REFERENCES {
        return Vec::new();
    }
    let mut groups: Vec<Vec<Value>> = Vec::new();
    for part in node.parts() {
        groups.extend(own(&part, references));
        if !part.branches().is_empty() {
            groups.push(part.branches().iter().flat_map(|branch| of(branch, references)).collect());
        }
    }
    let mut all = groups.into_iter().reduce(|known, more| joined(&known, &more)).unwrap_or_default();
    all.truncate(MOST_SAMPLES);
    all
}

/// The samples of two schemas that describe one object.
fn joined(ones: &[Value], others: &[Value]) -> Vec<Value> {
    let (Some(first), Some(other_first)) = (ones.first(), others.first()) else { return Vec::new() };
    let join = |one: &Value, other: &Value| match (one.clone(), other.clone()) {
        (Value::Object(mut fields), Value::Object(mut more)) => {
            fields.append(&mut more);
            fields.into()
        }
        (_, other) => other,
    };
    let varied = ones.iter().map(|one| join(one, other_first));
    varied.chain(others[1..].iter().map(|other| join(first, other))).collect()
}

/// `None` if the schema has nothing but parts and branches.
fn own(node: &Node<'_>, references: usize) -> Option<Vec<Value>> {
    let schema = node.schema;
    if let Some(choice) = choices(schema).first().filter(|_| schema.get("properties").is_none()) {
        return Some(vec![choice.clone()]);
    }
    schema.get("type")?;
    Some(
        match types(schema).as_slice() {
            all if all.len() == JSON_TYPES.len() => Vec::new(),
            ["object", ..] => objects(node, references),
            ["array", ..] => lists(node, references),
            ["string", ..] => vec![formats::example(schema).unwrap_or(TEXT).into()],
            ["boolean", ..] => vec![true.into()],
            ["integer" | "number", ..] => vec![json!(1), schema["minimum"].clone()],
            _ => vec![Value::Null],
        }
        .into_iter()
        .filter(|sample| !sample.is_null() || schema["type"] == "null")
        .collect(),
    )
}

fn objects(node: &Node<'_>, references: usize) -> Vec<Value> {
    let declared = node.schema["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str);
    let other = if node.schema.get("patternProperties").is_some() { INTEGER_KEY } else { TEXT };
    let mut smallest = Map::new();
    let mut variations: Vec<(&str, Value)> = Vec::new();
    for name in declared.chain((!node.declares(other)).then_some(other)) {
        let field = node.field(name).filter(|field| field.schema.is_object());
        let mut values = field.map(|field| of(&field, references)).unwrap_or_default().into_iter();
        if is_required(node.schema, name) {
            let Some(first) = values.next() else { return Vec::new() };
            smallest.insert(name.to_owned(), first);
        }
        variations.extend(values.map(|value| (name, value)));
    }
    let varied = variations.into_iter().take(MOST_SAMPLES).map(|(name, value)| {
        let mut fields = smallest.clone();
        fields.insert(name.to_owned(), value);
        Value::Object(fields)
    });
    std::iter::once(smallest.clone().into()).chain(varied).collect()
}

fn lists(node: &Node<'_>, references: usize) -> Vec<Value> {
    let least = node.schema["minItems"].as_u64().unwrap_or(0).min(32) as usize;
    let of_item = |index| node.item(index).map(|item| of(&item, references)).unwrap_or_default();
    let items: Vec<Vec<Value>> = (0..least.max(1)).map(of_item).collect();
    let mut all = if least == 0 { vec![json!([])] } else { Vec::new() };
    if let Some(firsts) = items.iter().map(|values| values.first().cloned()).collect::<Option<Vec<Value>>>() {
        for (index, values) in items.into_iter().enumerate() {
            for value in values.into_iter().skip(usize::from(index > 0)) {
                let mut list = firsts.clone();
                list[index] = value;
                all.push(list.into());
            }
        }
    }
    all
}
