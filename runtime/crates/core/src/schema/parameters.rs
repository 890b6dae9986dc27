//! Reads faultless arguments straight into a tool's parameters, with no object in between.
//!
//! This only ever accepts. What it doesn't accept is read again as an object, to be coerced or explained.

use std::fmt;

use helve::__private::{ParamSpec, is_required};
use serde::Deserializer;
use serde::de::{DeserializeSeed, Error, MapAccess, Visitor};
use serde_json::Value;

use super::arguments::nests_beyond;
use super::literal;
use super::node::Node;
use super::validator::{SchemaId, Validator, Verdict};
use crate::Limits;

/// In the order of the tool's signature. What the runtime supplies, such as `&Call`, is `None`.
pub(super) struct Parameters(Vec<Option<Parameter>>);

struct Parameter {
    name: &'static str,
    is_required: bool,
    schema: SchemaId,
}

impl Parameters {
    /// The root of a signature's schema only names the parameters and says which are required.
    pub(super) fn new(params: &[ParamSpec], root: &Node<'_>) -> Option<Self> {
        let parameter = |&ParamSpec { name, kind, .. }: &ParamSpec| match kind.schema {
            None => Some(None),
            Some(_) => {
                let schema = root.field(name)?.id()?;
                Some(Some(Parameter { name, is_required: is_required(root.schema, name), schema }))
            }
        };
        params.iter().map(parameter).collect::<Option<Vec<_>>>().map(Self)
    }

    pub(super) fn read(&self, text: &str, validator: &Validator, limits: &Limits) -> Option<Vec<Option<Value>>> {
        if text.len() > limits.argument_bytes {
            return None;
        }
        let mut reader = serde_json::Deserializer::from_str(text);
        let values = reader.deserialize_map(self).ok()?;
        reader.end().ok()?;
        let depth = limits.argument_depth.checked_sub(1)?;
        let fits = |(parameter, value): (&Option<Parameter>, &Option<Value>)| match (parameter, value) {
            (Some(parameter), Some(value)) => {
                !nests_beyond(value, depth) && validator.judge(parameter.schema, value) == Verdict::Fits
            }
            (Some(parameter), None) => !parameter.is_required,
            (None, _) => true,
        };
        if !self.0.iter().zip(&values).all(fits) {
            return None;
        }
        // A parameter that is there twice has been noticed already.
        let given = || values.iter().flatten();
        let inner_fields: usize = given().map(literal::count_fields).sum();
        let may_repeat = inner_fields > 0 && literal::may_repeat_a_key(text, inner_fields + given().count());
        (!may_repeat).then_some(values)
    }
}

impl<'de> Visitor<'de> for &Parameters {
    type Value = Vec<Option<Value>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        let mut values: Self::Value = self.0.iter().map(|_| None).collect();
        while let Some(position) = fields.next_key_seed(Position { among: &self.0 })? {
            if values[position].replace(fields.next_value()?).is_some() {
                return Err(A::Error::custom("repeated"));
            }
        }
        Ok(values)
    }
}

/// Reads a key as the position of its parameter.
struct Position<'a> {
    among: &'a [Option<Parameter>],
}

impl<'de> DeserializeSeed<'de> for Position<'_> {
    type Value = usize;

    fn deserialize<D: Deserializer<'de>>(self, key: D) -> Result<usize, D::Error> {
        key.deserialize_str(self)
    }
}

impl Visitor<'_> for Position<'_> {
    type Value = usize;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a parameter's name")
    }

    fn visit_str<E: Error>(self, key: &str) -> Result<usize, E> {
        let is_named = |parameter: &Option<Parameter>| parameter.as_ref().is_some_and(|it| it.name == key);
        self.among.iter().position(is_named).ok_or_else(|| E::custom("unknown"))
    }
}
