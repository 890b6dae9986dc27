//! Makes up JSON for a schema. It needn't always be right, as serde_json has the last word.

use fastrand::Rng;
use serde_json::{Map, Value, json};

/// A `Value` can't hold a wide integer, so it has the digits between two of these.
const WIDE: &str = "~";

const TEXTS: [&str; 6] = ["", "a", "oak: ash", "Größe \"€\"\n", "2024-02-29", "12"];
const FLOATS: [f64; 8] =
    [0.1, -2.5, 3.0, 1e-7, 16_777_217.0, 0.300_000_000_000_000_04, 1.5e30, 2.225_073_858_507_201e-308];
const INTEGERS: [i64; 9] = [0, 1, 2, 7, 100, 126, -3, 70_000, 9_007_199_254_740_993];

pub struct Generator<'a> {
    pub root: &'a Value,
    pub rng: &'a mut Rng,
}

pub fn text_of(value: &Value) -> String {
    value.to_string().replace(&format!("\"{WIDE}"), "").replace(&format!("{WIDE}\""), "")
}

impl Generator<'_> {
    pub fn value(&mut self) -> Value {
        self.of(self.root, 0)
    }

    fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.rng.usize(..all.len())].clone()
    }

    fn of(&mut self, schema: &Value, depth: usize) -> Value {
        if depth > 12 {
            return Value::Null;
        }
        let mut parts: Vec<Value> = self.own(schema, depth).into_iter().collect();
        if let Some(reference) = schema["$ref"].as_str() {
            parts.push(self.of(self.root.pointer(&reference[1..]).unwrap(), depth + 1));
        }
        for part in schema["allOf"].as_array().into_iter().flatten() {
            parts.push(self.of(part, depth));
        }
        for branches in ["anyOf", "oneOf"].iter().filter_map(|keyword| schema[keyword].as_array()) {
            let branch = self.pick(branches);
            parts.push(self.of(&branch, depth));
        }
        let joined = parts.into_iter().reduce(|known, more| match (known, more) {
            (Value::Object(known), Value::Object(more)) => known.into_iter().chain(more).collect(),
            (Value::Object(known), Value::String(unit)) if schema["properties"].is_object() => {
                known.into_iter().chain([(unit, Value::Null)]).collect()
            }
            (known, _) => known,
        });
        joined.unwrap_or_else(|| self.pick(&[json!(1), json!("a"), json!([null, 2.5]), json!({"k": {"l": null}})]))
    }

    fn own(&mut self, schema: &Value, depth: usize) -> Option<Value> {
        if let Some(constant) = schema.get("const") {
            return Some(constant.clone());
        }
        if let Some(choices) = schema["enum"].as_array() {
            return Some(self.pick(choices));
        }
        let kind = match schema.get("type")? {
            Value::Array(kinds) if depth > 5 && kinds.contains(&json!("null")) => json!("null"),
            Value::Array(kinds) => self.pick(kinds),
            kind => kind.clone(),
        };
        Some(match kind.as_str()? {
            "object" => self.object(schema, depth).into(),
            "array" => {
                let length = schema["minItems"].as_u64().unwrap_or(if depth > 4 { 0 } else { self.rng.u64(..4) });
                let item = |index: usize| schema["prefixItems"].get(index).unwrap_or(&schema["items"]);
                (0..length as usize).map(|index| self.of(item(index), depth + 1)).collect()
            }
            "string" => self.text(schema).into(),
            "integer" => self.integer(schema),
            "number" if self.rng.bool() => json!(self.pick(&FLOATS)),
            "number" => json!((self.rng.f64() - 0.5) * 10f64.powi(self.rng.i32(-12..20))),
            "boolean" => self.rng.bool().into(),
            _ => Value::Null,
        })
    }

    fn object(&mut self, schema: &Value, depth: usize) -> Map<String, Value> {
        let mut fields = Map::new();
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            let is_required = schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
            if is_required || (depth < 6 && self.rng.u8(..4) > 0) {
                fields.insert(name.clone(), self.of(field, depth + 1));
            }
        }
        let by_pattern = schema["patternProperties"].as_object().and_then(|all| all.values().next());
        let others = by_pattern.or(schema.get("additionalProperties")).filter(|others| **others != false);
        for _ in 0..if depth > 4 { 0 } else { self.rng.u8(..3) } {
            let Some(others) = others else { break };
            let key = self.pick(&["0", "41", "67e55044-10b1-426f-9247-bb680e5fe0c8"]);
            let key = if by_pattern.is_some() { self.rng.u8(..100).to_string() } else { key.to_owned() };
            fields.insert(key, self.of(others, depth + 1));
        }
        fields
    }

    fn text(&mut self, schema: &Value) -> &'static str {
        // A dialect may have moved the format into the description.
        let is = |format: &str| {
            schema["format"] == format
                || schema["description"].as_str().is_some_and(|text| text.contains(&format!("format {format})")))
        };
        let texts: &[&str] = match () {
            () if is("date-time") => &["2024-01-15T09:30:00Z", "1999-12-31T23:59:59.25+02:00"],
            () if is("partial-date-time") => &["2024-01-15T09:30:00"],
            () if is("date") => &["2024-02-29", "1970-01-01"],
            () if is("partial-time") => &["09:30:00"],
            () if is("uuid") => &["67e55044-10b1-426f-9247-bb680e5fe0c8"],
            () if is("uri") => &["https://example.com/a?b=c", "mailto:a@example.com"],
            () if is("ip") => &["192.0.2.1", "2001:db8::1"],
            () if schema["maxLength"] == 1 => &["é", "x"],
            () => &TEXTS,
        };
        self.pick(texts)
    }

    fn integer(&mut self, schema: &Value) -> Value {
        match schema["format"].as_str() {
            Some("uint128") if self.rng.bool() => {
                format!("{WIDE}{}{WIDE}", self.rng.u128(..) >> self.rng.u8(..70)).into()
            }
            Some("int128") if self.rng.bool() => {
                format!("{WIDE}{}{WIDE}", self.rng.i128(..) >> self.rng.u8(..70)).into()
            }
            Some("uint64") if self.rng.bool() => u64::MAX.into(),
            _ => {
                let among = if self.rng.u8(..6) == 0 { INTEGERS.len() } else { 6 };
                self.pick(&INTEGERS[..among]).into()
            }
        }
    }

    /// One of the mistakes that a model makes, in some object of the value.
    pub fn spoil(&mut self, value: &mut Value) {
        let objects = pointers(value).into_iter().filter(|pointer| value.pointer(pointer).unwrap().is_object());
        let pointer = self.pick(&objects.collect::<Vec<_>>());
        let another = self.value().pointer(&pointer).and_then(Value::as_object).cloned().unwrap_or_default();
        let fields = value.pointer_mut(&pointer).unwrap().as_object_mut().unwrap();
        let victim = fields.keys().nth(self.rng.usize(..fields.len().max(1))).cloned().unwrap_or_default();
        match self.rng.u8(..5) {
            0 => drop(fields.insert("stranger".into(), 1.into())),
            1 => drop(fields.shift_remove(&victim)),
            2 => drop(fields.insert(victim, self.pick(&[json!("zz"), json!(1_u64 << 40), json!([[]]), json!(-0.5)]))),
            _ => {
                for (name, field) in another {
                    fields.entry(name).or_insert(field);
                }
            }
        }
    }
}

/// The JSON pointer of every part of a value.
pub fn pointers(value: &Value) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(name, field)| (name.clone(), field)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        _ => Vec::new(),
    };
    let inner =
        children.iter().flat_map(|(step, child)| pointers(child).into_iter().map(move |it| format!("/{step}{it}")));
    std::iter::once(String::new()).chain(inner).collect()
}
