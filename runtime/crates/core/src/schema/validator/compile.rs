//! Turns the keywords of a surveyed document into rules. The survey has checked their forms.

use std::collections::HashSet;

use helve::__private::marks;
use serde_json::Value;

use super::draft::Draft;
use super::equality::Choices;
use super::fault::Fault;
use super::keywords::{is_known, keyword};
use super::number::Number;
use super::pattern::Pattern;
use super::rule::{Applicator, Assertion, Bounds, Contains, Fields, Schema, SchemaId, Types};
use super::survey::{Subschema, Survey, Target};

/// The rules of every subschema, by its id.
///
/// A bad pattern or reference is an error only where the root leads to it. Generators leave unused definitions behind.
pub(super) fn compile<'a>(survey: &mut Survey<'a>) -> Result<Vec<Schema>, Fault<'a>> {
    let mut compiled: Vec<Result<Compiled, Fault<'a>>> = Vec::new();
    // Following a reference can add to the survey.
    while let Some(&source) = survey.subschemas.get(compiled.len()) {
        compiled.push(Compiler { survey, source, output: Compiled::default() }.compile());
    }
    let mut reached = HashSet::from([SchemaId::ROOT]);
    let mut waiting = vec![SchemaId::ROOT];
    while let Some(id) = waiting.pop() {
        match &compiled[id.0] {
            Ok(schema) => waiting.extend(schema.uses.iter().filter(|used| reached.insert(**used))),
            Err(fault) => return Err(Fault { at: fault.at, reason: fault.reason.clone() }),
        }
    }
    Ok(compiled.into_iter().map(|result| result.unwrap_or_default().schema).collect())
}

#[derive(Default)]
struct Compiled {
    schema: Schema,
    uses: Vec<SchemaId>,
}

/// Compiles one subschema.
struct Compiler<'s, 'a> {
    survey: &'s mut Survey<'a>,
    source: Subschema<'a>,
    output: Compiled,
}

impl<'a> Compiler<'_, 'a> {
    fn compile(mut self) -> Result<Compiled, Fault<'a>> {
        let Subschema { value, resource, draft } = self.source;
        self.output.schema.dynamic_scope = self.survey.has_dynamic_anchors(resource).then_some(resource);
        self.output.schema.takes_null = value[marks::TAKES_NULL] == true;
        match (value, self.get("$ref")) {
            (_, Some(reference)) if draft.reference_stands_alone() => self.reference(reference)?,
            (Value::Object(keywords), _) => {
                for (name, value) in keywords.iter().filter(|(name, _)| is_known(name, draft)) {
                    self.assertion(name, value)?;
                    self.applicator(name, value)?;
                }
                self.fields()?;
                self.items()?;
            }
            (Value::Bool(false), _) => self.assert(Assertion::Never),
            _ => {}
        }
        Ok(self.output)
    }

    fn assertion(&mut self, name: &str, value: &'a Value) -> Result<(), Fault<'a>> {
        let at_least = || Bounds { least: count(value), most: usize::MAX };
        let at_most = || Bounds { least: 0, most: count(value) };
        // In draft 4, these two are flags on `minimum` and `maximum`.
        let is_set = |flag: &str| self.get(flag) == Some(&Value::Bool(true));
        let assertion = match (name, value) {
            ("type", _) => Assertion::Type(types(value, self.source.draft)),
            ("const", _) => Assertion::Choices(Choices::new(std::slice::from_ref(value))),
            ("enum", Value::Array(choices)) => Assertion::Choices(Choices::new(choices)),
            ("minimum", Value::Number(bound)) if is_set("exclusiveMinimum") => Assertion::Above(Number::of(bound)),
            ("maximum", Value::Number(bound)) if is_set("exclusiveMaximum") => Assertion::Below(Number::of(bound)),
            ("minimum", Value::Number(bound)) => Assertion::AtLeast(Number::of(bound)),
            ("maximum", Value::Number(bound)) => Assertion::AtMost(Number::of(bound)),
            ("exclusiveMinimum", Value::Number(bound)) => Assertion::Above(Number::of(bound)),
            ("exclusiveMaximum", Value::Number(bound)) => Assertion::Below(Number::of(bound)),
            ("multipleOf", Value::Number(divisor)) => Assertion::MultipleOf(Number::of(divisor)),
            ("minLength", _) => Assertion::Characters(at_least()),
            ("maxLength", _) => Assertion::Characters(at_most()),
            ("pattern", Value::String(source)) => Assertion::Pattern(pattern(source, value)?),
            ("minItems", _) => Assertion::ItemCount(at_least()),
            ("maxItems", _) => Assertion::ItemCount(at_most()),
            ("uniqueItems", Value::Bool(true)) => Assertion::UniqueItems,
            ("minProperties", _) => Assertion::FieldCount(at_least()),
            ("maxProperties", _) => Assertion::FieldCount(at_most()),
            ("required", Value::Array(required)) => Assertion::Required(names(required)),
            _ => return Ok(()),
        };
        self.assert(assertion);
        Ok(())
    }

    fn applicator(&mut self, name: &str, value: &'a Value) -> Result<(), Fault<'a>> {
        let applicator = match name {
            "allOf" => Applicator::AllOf(self.each(value)?),
            "anyOf" => Applicator::AnyOf(self.each(value)?),
            "oneOf" => Applicator::OneOf(self.each(value)?),
            "not" => Applicator::Not(self.subschema(value)?),
            "propertyNames" => Applicator::FieldNames(self.subschema(value)?),
            "if" => Applicator::If {
                condition: self.subschema(value)?,
                then: self.under("then")?,
                otherwise: self.under("else")?,
            },
            "contains" => Applicator::Contains(Contains {
                schema: self.subschema(value)?,
                count: Bounds {
                    least: self.get("minContains").map_or(1, count),
                    most: self.get("maxContains").map_or(usize::MAX, count),
                },
            }),
            "$ref" => return self.reference(value),
            "$dynamicRef" | "$recursiveRef" => return self.dynamic_reference(value),
            "dependencies" | "dependentRequired" | "dependentSchemas" => return self.dependencies(name),
            _ => return Ok(()),
        };
        self.apply(applicator);
        Ok(())
    }

    fn reference(&mut self, reference: &'a Value) -> Result<(), Fault<'a>> {
        match self.survey.resolve(reference, self.source.resource)? {
            Target::MetaSchema(draft) => self.assert(Assertion::IsSchema(draft)),
            Target::Schema(target) => {
                self.output.uses.push(target);
                self.apply(Applicator::Reference(target));
            }
        }
        Ok(())
    }

    fn dynamic_reference(&mut self, reference: &'a Value) -> Result<(), Fault<'a>> {
        match self.survey.resolve(reference, self.source.resource)? {
            Target::MetaSchema(draft) => self.assert(Assertion::IsSchema(draft)),
            Target::Schema(target) => {
                let anchors = self.survey.dynamic_anchors(reference, self.source.resource, target);
                self.output.uses.extend(anchors.iter().map(|anchor| anchor.schema).chain([target]));
                self.apply(Applicator::DynamicReference { anchors, otherwise: target });
            }
        }
        Ok(())
    }

    fn dependencies(&mut self, keyword: &str) -> Result<(), Fault<'a>> {
        for (field, dependency) in self.entries(keyword) {
            let field = field.clone();
            if let Value::Array(required) = dependency {
                self.assert(Assertion::RequiredWith { field, required: names(required) });
            } else {
                let schema = self.subschema(dependency)?;
                self.apply(Applicator::WithField { field, schema });
            }
        }
        Ok(())
    }

    fn fields(&mut self) -> Result<(), Fault<'a>> {
        let others = self.under("additionalProperties")?;
        let mut fields = Fields { sorted_by_name: Vec::new(), by_pattern: Vec::new(), others };
        for (name, schema) in self.entries("properties") {
            fields.sorted_by_name.push((name.clone(), self.subschema(schema)?));
        }
        fields.sorted_by_name.sort_unstable_by(|(left, _), (right, _)| left.cmp(right));
        for (source, schema) in self.entries("patternProperties") {
            fields.by_pattern.push((pattern(source, schema)?, self.subschema(schema)?));
        }
        if others.is_some() || !fields.sorted_by_name.is_empty() || !fields.by_pattern.is_empty() {
            self.apply(Applicator::Fields(fields));
        }
        self.output.schema.unevaluated_fields = self.under("unevaluatedProperties")?;
        Ok(())
    }

    fn items(&mut self) -> Result<(), Fault<'a>> {
        let (positions, rest) = match self.get("items") {
            Some(positions @ Value::Array(_)) => (self.each(positions)?, self.under("additionalItems")?),
            _ => (self.each(self.get("prefixItems").unwrap_or(&Value::Null))?, self.under("items")?),
        };
        if !positions.is_empty() || rest.is_some() {
            self.apply(Applicator::Items { positions, rest });
        }
        self.output.schema.unevaluated_items = self.under("unevaluatedItems")?;
        Ok(())
    }

    fn get(&self, name: &str) -> Option<&'a Value> {
        keyword(self.source.value, name, self.source.draft)
    }

    fn entries(&self, name: &str) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
        self.get(name).and_then(Value::as_object).into_iter().flatten()
    }

    fn subschema(&mut self, value: &'a Value) -> Result<SchemaId, Fault<'a>> {
        let id = self.survey.add(Subschema { value, ..self.source })?;
        self.output.uses.push(id);
        Ok(id)
    }

    fn under(&mut self, name: &str) -> Result<Option<SchemaId>, Fault<'a>> {
        self.get(name).map(|value| self.subschema(value)).transpose()
    }

    fn each(&mut self, list: &'a Value) -> Result<Vec<SchemaId>, Fault<'a>> {
        list.as_array().into_iter().flatten().map(|value| self.subschema(value)).collect()
    }

    fn assert(&mut self, assertion: Assertion) {
        self.output.schema.assertions.push(assertion);
    }

    fn apply(&mut self, applicator: Applicator) {
        self.output.schema.applicators.push(applicator);
    }
}

fn pattern<'a>(source: &str, at: &'a Value) -> Result<Pattern, Fault<'a>> {
    Pattern::new(source).map_err(|error| Fault { at, reason: error.into() })
}

fn types(names: &Value, draft: Draft) -> Types {
    let names = names.as_array().map_or(std::slice::from_ref(names), Vec::as_slice);
    let types = names.iter().filter_map(Value::as_str).filter_map(Types::named).fold(Types::default(), Types::with);
    // To draft 4, `5.0` is no integer.
    if draft == Draft::V4 && !types.includes(Types::FRACTION) { types.without(Types::WHOLE_FLOAT) } else { types }
}

/// The cast saturates, and nothing is that long.
fn count(value: &Value) -> usize {
    value.as_f64().unwrap_or_default() as usize
}

fn names(list: &[Value]) -> Vec<String> {
    list.iter().filter_map(Value::as_str).map(str::to_owned).collect()
}
