//! Walks a schema beside a value. Whether a value fits is always the validator's judgement.

use helve::__private::{branches, types};
use serde_json::Value;

use super::spelling::is_same_word;
use super::validator::{SchemaId, Validator, Verdict};

/// How many references and unions are followed without moving into the value, as a schema may loop.
pub(super) const MOST_HOPS: usize = 16;

/// One subschema.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub(super) schema: &'a Value,
    validator: &'a Validator,
}

impl<'a> Node<'a> {
    pub(super) fn root(validator: &'a Validator) -> Self {
        Self { schema: validator.document(), validator }
    }

    /// It has none if it is under a keyword that its draft doesn't have. Every value then fits it.
    pub(super) fn id(&self) -> Option<SchemaId> {
        self.validator.id_of(self.schema)
    }

    pub(super) fn judge(&self, value: &Value) -> Verdict {
        self.id().map_or(Verdict::Fits, |id| self.validator.judge(id, value))
    }

    pub(super) fn fits(&self, value: &Value) -> bool {
        self.judge(value) != Verdict::Refused
    }

    pub(super) fn child(&self, key: &str) -> Option<Self> {
        Some(Self { schema: self.schema.get(key)?, ..*self })
    }

    fn nth(&self, index: usize) -> Option<Self> {
        Some(Self { schema: self.schema.get(index)?, ..*self })
    }

    pub(super) fn list(&self, keyword: &str) -> Vec<Self> {
        self.schema[keyword].as_array().into_iter().flatten().map(|schema| Self { schema, ..*self }).collect()
    }

    /// This schema and those that apply with it, through `$ref` and `allOf`.
    pub(super) fn parts(&self) -> Vec<Self> {
        let mut parts = vec![*self];
        let mut next = 0;
        while let Some(part) = parts.get(next).filter(|_| next < 4 * MOST_HOPS) {
            let target = referred(self.validator.document(), part.schema).map(|schema| Self { schema, ..*self });
            for more in part.list("allOf").into_iter().chain(target) {
                if !parts.iter().any(|known| std::ptr::eq(known.schema, more.schema)) {
                    parts.push(more);
                }
            }
            next += 1;
        }
        parts
    }

    pub(super) fn branches(&self) -> Vec<Self> {
        self.list(if self.schema.get("anyOf").is_some() { "anyOf" } else { "oneOf" })
    }

    /// The schema of an object's field, if this one says anything of it.
    pub(super) fn field(&self, name: &str) -> Option<Self> {
        if self.declares(name) {
            return self.child("properties")?.child(name);
        }
        let by_pattern = self.schema["patternProperties"].as_object().and_then(|patterns| {
            let schema = patterns.values().nth(self.validator.matching_pattern(self.id()?, name)?)?;
            Some(Self { schema, ..*self })
        });
        by_pattern.or_else(|| self.child("additionalProperties"))
    }

    pub(super) fn declares(&self, name: &str) -> bool {
        self.schema["properties"].get(name).is_some()
    }

    pub(super) fn item(&self, index: usize) -> Option<Self> {
        let (positions, rest) =
            if self.schema["items"].is_array() { ("items", "additionalItems") } else { ("prefixItems", "items") };
        self.child(positions).and_then(|positions| positions.nth(index)).or_else(|| self.child(rest))
    }

    /// The branches of this union whose tag the value doesn't contradict.
    pub(super) fn possible_branches(&self, value: &Value) -> Vec<Self> {
        let mut possible = self.branches();
        possible.retain(|branch| !branch.parts().iter().any(|part| contradicts_tag(part.schema, value)));
        possible
    }

    /// The branches of this union that the value was probably meant for.
    pub(super) fn likely_branches(&self, value: &Value) -> Vec<Self> {
        let mut likely = self.possible_branches(value);
        likely.retain(|branch| branch.parts().iter().all(|part| allows_type(part.schema, value)));
        // The variants of an enum without a tag differ in the names of their fields.
        let known = |branch: &Self| {
            let parts = branch.parts();
            let names = value.as_object().into_iter().flatten();
            names.filter(|(name, _)| parts.iter().any(|part| part.declares(name))).count()
        };
        let most = likely.iter().map(known).max();
        likely.retain(|branch| Some(known(branch)) == most);
        likely
    }
}

/// The subschema that a reference within the document names, and its pointer.
pub(super) fn resolve<'a>(document: &'a Value, reference: &str) -> Option<(String, &'a Value)> {
    let pointer = percent_encoding::percent_decode_str(reference.strip_prefix('#')?).decode_utf8_lossy();
    Some((format!("#{pointer}"), document.pointer(&pointer)?))
}

/// What a subschema's `$ref` names within the document.
pub fn referred<'a>(document: &'a Value, schema: &Value) -> Option<&'a Value> {
    resolve(document, schema["$ref"].as_str()?).map(|(_, target)| target)
}

/// The values that a schema lists as the only ones.
pub fn choices(schema: &Value) -> &[Value] {
    schema.get("const").map(std::slice::from_ref).or(schema["enum"].as_array().map(Vec::as_slice)).unwrap_or_default()
}

/// Whether the value has one of these JSON types, counting any number as an integer.
pub(super) fn has_type(value: &Value, types: &[&str]) -> bool {
    types.iter().any(|name| match value {
        Value::Null => *name == "null",
        Value::Bool(_) => *name == "boolean",
        Value::Number(_) => matches!(*name, "number" | "integer"),
        Value::String(_) => *name == "string",
        Value::Array(_) => *name == "array",
        Value::Object(_) => *name == "object",
    })
}

fn contradicts_tag(schema: &Value, value: &Value) -> bool {
    let contradicts = |(name, property): (&String, &Value)| match (choices(property), &value[name]) {
        ([Value::String(tag)], Value::String(given)) => !is_same_word(tag, given),
        _ => false,
    };
    schema["properties"].as_object().into_iter().flatten().any(contradicts)
}

fn allows_type(schema: &Value, value: &Value) -> bool {
    let types = types(schema);
    types.is_empty() || has_type(value, &types) || !branches(schema).is_empty()
}
