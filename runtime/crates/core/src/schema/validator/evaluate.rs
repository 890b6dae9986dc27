//! Holds one value to compiled rules.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::equality::all_differ;
use super::keywords::is_schema;
use super::number::Number;
use super::pattern::{Outcome, Pattern};
use super::rule::{Applicator, Assertion, Contains, Fields, ResourceId, Schema, SchemaId, Types};
use super::survey::Location;

/// How many schemas may be entered at once. It leaves room on a thread's usual stack, also in a debug build.
const DEEPEST: usize = 768;

/// A result is remembered if it took this many references to reach. Nested unions would take exponential time otherwise.
const WORTH_REMEMBERING: usize = 16;

/// For each field or item of a value, in order, whether a schema has evaluated it.
/// It is only kept while an `unevaluatedProperties` or `unevaluatedItems` waits for it.
type Marks<'m> = Option<&'m mut [bool]>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Visit {
    schema: SchemaId,
    value: Location,
}

/// All that the result of following a reference depends on.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Question {
    visit: Visit,
    scope: Vec<ResourceId>,
    wants_marks: bool,
}

struct Answer {
    fits: bool,
    marks: Option<Vec<bool>>,
}

pub(super) struct Evaluation<'a> {
    schemas: &'a [Schema],
    depth: usize,
    /// The resources with dynamic anchors that have been entered, outermost first.
    scope: Vec<ResourceId>,
    /// The references that are being followed.
    following: Vec<Visit>,
    references_followed: usize,
    answers: BTreeMap<Question, Answer>,
    /// A limit was reached. The value is then refused, even if that happened under a `not`.
    pub(super) gave_up: bool,
    pub(super) met_whole_float: bool,
}

impl<'a> Evaluation<'a> {
    pub(super) fn new(schemas: &'a [Schema]) -> Self {
        Self {
            schemas,
            depth: 0,
            scope: Vec::new(),
            following: Vec::new(),
            references_followed: 0,
            answers: BTreeMap::new(),
            gave_up: false,
            met_whole_float: false,
        }
    }

    /// After a refusal, the marks mean nothing.
    pub(super) fn fits(&mut self, id: SchemaId, value: &Value, marks: Marks<'_>) -> bool {
        let schema = &self.schemas[id.0];
        if schema.takes_null && value.is_null() {
            return true;
        }
        for assertion in &schema.assertions {
            if !self.holds(assertion, value) {
                return false;
            }
        }
        let unevaluated = match value {
            Value::Object(_) => schema.unevaluated_fields,
            Value::Array(_) => schema.unevaluated_items,
            _ => None,
        };
        (schema.applicators.is_empty() && unevaluated.is_none()) || self.enter(schema, unevaluated, value, marks)
    }

    fn enter(&mut self, schema: &Schema, unevaluated: Option<SchemaId>, value: &Value, marks: Marks<'_>) -> bool {
        self.gave_up |= self.depth >= DEEPEST;
        if self.gave_up {
            return false;
        }
        let outer_scope = self.scope.len();
        if let Some(resource) = schema.dynamic_scope.filter(|resource| !self.scope.contains(resource)) {
            self.scope.push(resource);
        }
        self.depth += 1;
        let fits = match unevaluated {
            None => self.all_apply(schema, value, marks),
            Some(rest) => self.all_apply_with_rest(schema, rest, value, marks),
        };
        self.depth -= 1;
        self.scope.truncate(outer_scope);
        fits
    }

    fn holds(&mut self, assertion: &Assertion, value: &Value) -> bool {
        match (assertion, value) {
            (Assertion::Type(types), _) => {
                let given = Types::of(value);
                self.met_whole_float |= given == Types::WHOLE_FLOAT && !types.includes(Types::FRACTION);
                types.includes(given)
            }
            (Assertion::Never, _) => false,
            (Assertion::Choices(choices), _) => choices.contains(value),
            (Assertion::IsSchema(draft), _) => is_schema(value, *draft),
            (Assertion::AtLeast(bound), Value::Number(number)) => Number::of(number).compare(*bound).is_ge(),
            (Assertion::Above(bound), Value::Number(number)) => Number::of(number).compare(*bound).is_gt(),
            (Assertion::AtMost(bound), Value::Number(number)) => Number::of(number).compare(*bound).is_le(),
            (Assertion::Below(bound), Value::Number(number)) => Number::of(number).compare(*bound).is_lt(),
            (Assertion::MultipleOf(divisor), Value::Number(number)) => Number::of(number).is_multiple_of(*divisor),
            (Assertion::Characters(bounds), Value::String(text)) => bounds.contains(text.chars().count()),
            (Assertion::Pattern(pattern), Value::String(text)) => self.matches(pattern, text),
            (Assertion::ItemCount(bounds), Value::Array(items)) => bounds.contains(items.len()),
            (Assertion::UniqueItems, Value::Array(items)) => all_differ(items),
            (Assertion::FieldCount(bounds), Value::Object(fields)) => bounds.contains(fields.len()),
            (Assertion::Required(required), Value::Object(fields)) => required.iter().all(|name| has(fields, name)),
            (Assertion::RequiredWith { field, required }, Value::Object(fields)) => {
                !has(fields, field) || required.iter().all(|name| has(fields, name))
            }
            _ => true,
        }
    }

    fn matches(&mut self, pattern: &Pattern, text: &str) -> bool {
        let outcome = if self.gave_up { Outcome::GaveUp } else { pattern.search(text) };
        self.gave_up = outcome == Outcome::GaveUp;
        outcome == Outcome::Found
    }

    fn all_apply(&mut self, schema: &Schema, value: &Value, mut marks: Marks<'_>) -> bool {
        for applicator in &schema.applicators {
            if !self.applies(applicator, value, marks.as_deref_mut()) {
                return false;
            }
        }
        true
    }

    /// Also holds to `rest` each field or item that the schema's other keywords didn't evaluate.
    fn all_apply_with_rest(&mut self, schema: &Schema, rest: SchemaId, value: &Value, marks: Marks<'_>) -> bool {
        let parts: Vec<&Value> = match value {
            Value::Object(fields) => fields.values().collect(),
            _ => value.as_array().into_iter().flatten().collect(),
        };
        let mut evaluated = vec![false; parts.len()];
        if let Some(marks) = marks {
            marks.fill(true);
        }
        self.all_apply(schema, value, Some(&mut evaluated))
            && parts.into_iter().zip(evaluated).all(|(part, is_evaluated)| is_evaluated || self.fits(rest, part, None))
    }

    fn applies(&mut self, applicator: &Applicator, value: &Value, mut marks: Marks<'_>) -> bool {
        match (applicator, value) {
            (Applicator::Fields(rule), Value::Object(fields)) => self.fields_fit(rule, fields, marks),
            (Applicator::Items { positions, rest }, Value::Array(items)) => {
                self.items_fit(positions, *rest, items, marks)
            }
            (Applicator::Contains(rule), Value::Array(items)) => self.contains(rule, items, marks),
            (Applicator::FieldNames(schema), Value::Object(fields)) => self.names_fit(*schema, fields),
            (Applicator::WithField { field, schema }, Value::Object(fields)) => {
                !has(fields, field) || self.fits(*schema, value, marks)
            }
            (Applicator::Reference(target), _) => self.follow(*target, value, marks),
            (Applicator::DynamicReference { anchors, otherwise }, _) => {
                let outermost = self.scope.iter().find_map(|entered| anchors.iter().find(|it| it.resource == *entered));
                self.follow(outermost.map_or(*otherwise, |anchor| anchor.schema), value, marks)
            }
            (Applicator::AllOf(parts), _) => parts.iter().all(|part| self.fits(*part, value, marks.as_deref_mut())),
            (Applicator::AnyOf(branches), _) => {
                // Every branch that fits leaves marks.
                let enough = if marks.is_some() { usize::MAX } else { 1 };
                self.count_fitting(branches, enough, value, marks) > 0
            }
            (Applicator::OneOf(branches), _) => self.count_fitting(branches, 2, value, marks) == 1,
            (Applicator::Not(schema), _) => !self.fits(*schema, value, None),
            (Applicator::If { condition, then, otherwise }, _) => {
                let next = if self.try_branch(*condition, value, marks.as_deref_mut()) { then } else { otherwise };
                next.is_none_or(|next| self.fits(next, value, marks))
            }
            _ => true,
        }
    }

    fn count_fitting(&mut self, branches: &[SchemaId], enough: usize, value: &Value, mut marks: Marks<'_>) -> usize {
        let mut fitting = 0;
        for branch in branches {
            fitting += usize::from(self.try_branch(*branch, value, marks.as_deref_mut()));
            if fitting == enough {
                break;
            }
        }
        fitting
    }

    /// Like [`fits`](Self::fits), but a refusal leaves the marks as they were.
    fn try_branch(&mut self, branch: SchemaId, value: &Value, marks: Marks<'_>) -> bool {
        let Some(marks) = marks else { return self.fits(branch, value, None) };
        let mut own = vec![false; marks.len()];
        let fits = self.fits(branch, value, Some(&mut own));
        if fits {
            merge(marks, &own);
        }
        fits
    }

    fn follow(&mut self, target: SchemaId, value: &Value, marks: Marks<'_>) -> bool {
        let visit = Visit { schema: target, value: Location::of(value) };
        // A reference that comes back to itself without moving into the value asks nothing new.
        if self.following.iter().rev().take_while(|outer| outer.value == visit.value).any(|outer| *outer == visit) {
            return true;
        }
        self.references_followed += 1;
        let question = Question { visit, scope: self.scope.clone(), wants_marks: marks.is_some() };
        if let Some(answer) = self.answers.get(&question) {
            return answer.give(marks);
        }
        let before = self.references_followed;
        let mut own = marks.as_ref().map(|marks| vec![false; marks.len()]);
        self.following.push(visit);
        let answer = Answer { fits: self.fits(target, value, own.as_deref_mut()), marks: own };
        self.following.pop();
        let fits = answer.give(marks);
        if self.references_followed - before >= WORTH_REMEMBERING {
            self.answers.insert(question, answer);
        }
        fits
    }

    fn fields_fit(&mut self, rule: &Fields, fields: &Map<String, Value>, mut marks: Marks<'_>) -> bool {
        for (index, (name, field)) in fields.iter().enumerate() {
            let mut is_covered = false;
            for (pattern, schema) in &rule.by_pattern {
                if self.matches(pattern, name) {
                    is_covered = true;
                    if !self.fits(*schema, field, None) {
                        return false;
                    }
                }
            }
            let schema = rule.named(name).or(if is_covered { None } else { rule.others });
            if schema.is_some_and(|schema| !self.fits(schema, field, None)) {
                return false;
            }
            if let Some(marks) = &mut marks {
                marks[index] |= is_covered || schema.is_some();
            }
        }
        true
    }

    fn names_fit(&mut self, schema: SchemaId, fields: &Map<String, Value>) -> bool {
        fields.keys().all(|name| {
            // The names take turns at one location, so nothing may be remembered of them.
            let mut inner = Self { depth: self.depth, scope: self.scope.clone(), ..Self::new(self.schemas) };
            let fits = inner.fits(schema, &name.as_str().into(), None);
            self.gave_up |= inner.gave_up;
            fits
        })
    }

    fn items_fit(&mut self, positions: &[SchemaId], rest: Option<SchemaId>, items: &[Value], marks: Marks<'_>) -> bool {
        let mut evaluated = 0;
        for item in items {
            let Some(schema) = positions.get(evaluated).copied().or(rest) else { break };
            if !self.fits(schema, item, None) {
                return false;
            }
            evaluated += 1;
        }
        if let Some(marks) = marks {
            marks[..evaluated].fill(true);
        }
        true
    }

    fn contains(&mut self, rule: &Contains, items: &[Value], mut marks: Marks<'_>) -> bool {
        let mut found = 0;
        for (index, item) in items.iter().enumerate() {
            if found >= rule.count.least && rule.count.most >= items.len() && marks.is_none() {
                break;
            }
            if self.fits(rule.schema, item, None) {
                found += 1;
                if let Some(marks) = &mut marks {
                    marks[index] = true;
                }
            }
        }
        rule.count.contains(found)
    }
}

impl Answer {
    fn give(&self, marks: Marks<'_>) -> bool {
        if let (Some(marks), Some(own)) = (marks, &self.marks) {
            merge(marks, own);
        }
        self.fits
    }
}

fn merge(marks: &mut [bool], more: &[bool]) {
    for (mark, more) in marks.iter_mut().zip(more) {
        *mark |= more;
    }
}

/// In a small object, comparing the names costs less than hashing one.
fn has(fields: &Map<String, Value>, name: &str) -> bool {
    if fields.len() <= 12 { fields.keys().any(|key| key == name) } else { fields.contains_key(name) }
}
