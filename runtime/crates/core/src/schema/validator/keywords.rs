//! Which keywords each draft has, and the form of their values: what the meta-schemas say.

use serde_json::Value;

use super::draft::Draft;
use super::equality::all_differ;
use super::fault::{Fault, Reason};
use super::rule::Types;

#[derive(Clone, Copy)]
enum Form {
    Any,
    Flag,
    Text,
    Number,
    AboveZero,
    Count,
    List,
    Names,
    Types,
    Id,
    Anchor,
    Schema,
    SchemaOrFlag,
    Schemas,
    SchemaOrSchemas,
    SchemaOrNames,
    /// An object, whose every field has this form.
    Each(&'static Form),
}

fn form(keyword: &str, draft: Draft) -> Option<Form> {
    use Draft::{V4, V7, V2019, V2020};

    Some(match (keyword, draft) {
        ("type", _) => Form::Types,
        ("title" | "description" | "format" | "pattern" | "$schema" | "$ref", _) | ("id", V4) => Form::Text,
        ("minimum" | "maximum", _) => Form::Number,
        ("multipleOf", _) => Form::AboveZero,
        ("minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties", _) => Form::Count,
        ("uniqueItems", _) | ("exclusiveMinimum" | "exclusiveMaximum", V4) => Form::Flag,
        ("required", _) => Form::Names,
        ("enum", _) => Form::List,
        ("properties" | "patternProperties" | "definitions", _) => Form::Each(&Form::Schema),
        ("dependencies", _) => Form::Each(&Form::SchemaOrNames),
        ("additionalProperties", _) | ("additionalItems", V4 | V7 | V2019) => Form::SchemaOrFlag,
        ("allOf" | "anyOf" | "oneOf", _) | ("prefixItems", V2020) => Form::Schemas,
        ("not", _) | ("items", V2020) => Form::Schema,
        ("items", _) => Form::SchemaOrSchemas,
        (_, V4) => return None,

        ("const", _) => Form::Any,
        ("examples", _) => Form::List,
        ("exclusiveMinimum" | "exclusiveMaximum", _) => Form::Number,
        ("contains" | "propertyNames" | "if" | "then" | "else", _) => Form::Schema,
        ("$comment" | "contentEncoding" | "contentMediaType", _) | ("$id", V7) => Form::Text,
        ("readOnly", _) => Form::Flag,
        (_, V7) => return None,

        ("$id", _) => Form::Id,
        ("$anchor", _) | ("$dynamicAnchor", V2020) => Form::Anchor,
        ("$recursiveRef", V2019) | ("$dynamicRef", V2020) => Form::Text,
        ("deprecated" | "writeOnly", _) | ("$recursiveAnchor", V2019) => Form::Flag,
        ("minContains" | "maxContains", _) => Form::Count,
        ("$defs" | "dependentSchemas", _) => Form::Each(&Form::Schema),
        ("dependentRequired", _) => Form::Each(&Form::Names),
        ("unevaluatedItems" | "unevaluatedProperties" | "contentSchema", _) => Form::Schema,
        _ => return None,
    })
}

/// The value of a schema's keyword, if the draft has that keyword.
pub(super) fn keyword<'a>(schema: &'a Value, name: &str, draft: Draft) -> Option<&'a Value> {
    schema.get(name).filter(|_| is_known(name, draft))
}

pub(super) fn is_known(keyword: &str, draft: Draft) -> bool {
    form(keyword, draft).is_some()
}

/// Checks the keywords of one schema, and returns the schemas directly inside it.
pub(super) fn subschemas(schema: &Value, draft: Draft) -> Result<Vec<&Value>, Fault<'_>> {
    let keywords = match schema {
        Value::Object(keywords) => keywords,
        Value::Bool(_) => return Ok(Vec::new()),
        _ => return Err(Fault { at: schema, reason: Reason::Expected(Form::Schema.in_words(draft)) }),
    };
    let mut found = Vec::new();
    for (name, value) in keywords {
        if let Some(form) = form(name, draft) {
            form.check(value, draft, &mut found)?;
        }
    }
    if draft == Draft::V4 {
        for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
            if let (Some(at), None) = (keywords.get(flag), keywords.get(bound)) {
                return Err(Fault { at, reason: Reason::Expected("a bound beside it") });
            }
        }
    }
    Ok(found)
}

/// Whether a value fits the meta-schema of a draft.
pub(super) fn is_schema(value: &Value, draft: Draft) -> bool {
    let mut waiting = vec![value];
    while let Some(schema) = waiting.pop() {
        let Ok(inner) = subschemas(schema, draft) else { return false };
        waiting.extend(inner);
    }
    Form::Schema.admits(value, draft)
}

impl Form {
    fn check<'a>(self, value: &'a Value, draft: Draft, schemas: &mut Vec<&'a Value>) -> Result<(), Fault<'a>> {
        if !self.admits(value, draft) {
            return Err(Fault { at: value, reason: Reason::Expected(self.in_words(draft)) });
        }
        match (self, value) {
            (Self::Each(form), Value::Object(fields)) => {
                for field in fields.values() {
                    form.check(field, draft, schemas)?;
                }
            }
            (Self::Schemas | Self::SchemaOrSchemas, Value::Array(items)) => {
                for item in items {
                    Self::Schema.check(item, draft, schemas)?;
                }
            }
            (Self::SchemaOrNames, Value::Array(_)) => {}
            (Self::Schema | Self::SchemaOrFlag | Self::SchemaOrSchemas | Self::SchemaOrNames, _) => schemas.push(value),
            _ => {}
        }
        Ok(())
    }

    /// Looks at the value itself, and not into the schemas that it holds.
    fn admits(self, value: &Value, draft: Draft) -> bool {
        let is_list = |fits: &dyn Fn(&[Value]) -> bool| value.as_array().is_some_and(|items| fits(items));
        let is_type = |name: &Value| name.as_str().and_then(Types::named).is_some();
        match self {
            Self::Any => true,
            Self::Flag => value.is_boolean(),
            Self::Text => value.is_string(),
            Self::Number => value.is_number(),
            Self::AboveZero => value.as_f64().is_some_and(|number| number > 0.0),
            Self::Count if draft == Draft::V4 => value.is_u64(),
            Self::Count => value.as_f64().is_some_and(|number| number >= 0.0 && number.fract() == 0.0),
            Self::List => value.is_array(),
            Self::Names => is_list(&|names| {
                names.iter().all(Value::is_string) && all_differ(names) && (draft > Draft::V4 || !names.is_empty())
            }),
            Self::Types => {
                is_type(value) || is_list(&|all| !all.is_empty() && all.iter().all(is_type) && all_differ(all))
            }
            Self::Id => value.as_str().is_some_and(|id| id.split_once('#').is_none_or(|(_, rest)| rest.is_empty())),
            Self::Anchor => value.as_str().is_some_and(is_anchor),
            Self::Schema => value.is_object() || (value.is_boolean() && draft > Draft::V4),
            Self::SchemaOrFlag => value.is_object() || value.is_boolean(),
            Self::Schemas => is_list(&|items| !items.is_empty()),
            Self::SchemaOrSchemas => Self::Schema.admits(value, draft) || Self::Schemas.admits(value, draft),
            Self::SchemaOrNames => Self::Schema.admits(value, draft) || Self::Names.admits(value, draft),
            Self::Each(_) => value.is_object(),
        }
    }

    fn in_words(self, draft: Draft) -> &'static str {
        match self {
            Self::Any => "a value",
            Self::Flag => "true or false",
            Self::Text => "a string",
            Self::Number => "a number",
            Self::AboveZero => "a number above 0",
            Self::Count => "an integer (at least 0)",
            Self::List => "an array",
            Self::Names if draft == Draft::V4 => "an array of names (at least 1, no name twice)",
            Self::Names => "an array of names (no name twice)",
            Self::Types => {
                r#"one of "string", "number", "integer", "boolean", "array", "object" and "null", or an array of them"#
            }
            Self::Id => "an address with nothing after its `#`",
            Self::Anchor => "a name that starts with a letter",
            Self::Schema if draft == Draft::V4 => "a schema, which is an object",
            Self::Schema | Self::SchemaOrFlag => "a schema, which is an object, true or false",
            Self::Schemas => "an array of schemas (at least 1)",
            Self::SchemaOrSchemas => "a schema, or an array of schemas (at least 1)",
            Self::SchemaOrNames => "a schema, or an array of names (no name twice)",
            Self::Each(_) => "an object",
        }
    }
}

fn is_anchor(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.:".contains(letter))
}
