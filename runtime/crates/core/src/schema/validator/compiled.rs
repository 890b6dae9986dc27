//! A document, with the rules of each schema in it.

use std::collections::HashMap;

use serde_json::Value;

use super::compile::compile;
use super::draft::Draft;
use super::evaluate::Evaluation;
use super::fault::MalformedSchema;
use super::pattern::Outcome;
use super::rule::{Applicator, Schema, SchemaId};
use super::survey::{Location, Survey};

pub struct Validator {
    /// Boxed and never changed, so that its subschemas keep their locations.
    document: Box<Value>,
    ids: HashMap<Location, SchemaId>,
    schemas: Vec<Schema>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Fits,
    /// It fits, but has a number such as `5.0` where an integer is asked for, which serde would refuse.
    FitsWithWholeFloat,
    Refused,
}

impl Validator {
    pub fn new(document: Value, draft: Draft) -> Result<Self, MalformedSchema> {
        let document = Box::new(document);
        let mut survey = Survey::of(&document, draft).map_err(|fault| fault.located_in(&document))?;
        let schemas = compile(&mut survey).map_err(|fault| fault.located_in(&document))?;
        let ids = survey.ids;
        Ok(Self { document, ids, schemas })
    }

    pub fn document(&self) -> &Value {
        &self.document
    }

    /// The id of a schema that is borrowed from [`document`](Self::document).
    pub fn id_of(&self, subschema: &Value) -> Option<SchemaId> {
        self.ids.get(&Location::of(subschema)).copied()
    }

    /// The position of the first of a schema's `patternProperties` that a name matches.
    pub fn matching_pattern(&self, schema: SchemaId, name: &str) -> Option<usize> {
        self.schemas[schema.0].applicators.iter().find_map(|applicator| match applicator {
            Applicator::Fields(fields) => {
                fields.by_pattern.iter().position(|(pattern, _)| pattern.search(name) == Outcome::Found)
            }
            _ => None,
        })
    }

    pub fn judge(&self, schema: SchemaId, value: &Value) -> Verdict {
        if self.schemas[schema.0].takes_by_type_alone(value) {
            return Verdict::Fits;
        }
        let mut evaluation = Evaluation::new(&self.schemas);
        if !evaluation.fits(schema, value, None) || evaluation.gave_up {
            Verdict::Refused
        } else if evaluation.met_whole_float {
            Verdict::FitsWithWholeFloat
        } else {
            Verdict::Fits
        }
    }
}
