//! Finds the shapes that serde can derive and yet can't read or write, before a call does.

use std::borrow::Cow;

use helve::__private::{Complaint, ComplaintKind, Piece};
use helve::ToolDefinition;
use serde_json::Value;

use super::pieces::{Reading, converted, schema_of};
use super::samples::{INTEGER_KEY, TEXT, samples};
use crate::guard;
use crate::schema::formats;
use crate::schema::node::Node;
use crate::text::shortened;

const IN_A_BUFFER: &str = "inside a flattened field, or an enum that is untagged or has only a `tag`";

/// One for each parameter whose type refuses something that its schema offers, and one for the result.
pub(in crate::schema) fn unworkable_shapes(tool: &ToolDefinition, root: Node<'_>) -> Vec<String> {
    let mut faults = Vec::new();
    for (index, param) in tool.__params().iter().enumerate().filter(|(_, param)| param.kind.schema.is_some()) {
        let Some(node) = schema_of(param, index, root) else { continue };
        let mut try_read = (param.kind.facts)().try_read;
        let fault = samples(&node).into_iter().filter(|sample| node.fits(sample)).find_map(|mut sample| {
            if let (true, Some(fields)) = (param.flatten, sample.as_object_mut()) {
                fields.retain(|name, _| tool.__is_flattened_into(index, name));
            }
            let reading = guard::catch(|| Reading::of(&piece_of(&sample), &mut try_read)).ok()?;
            // The root requires none of the fields of an optional parameter.
            let misfit = reading.misfit.filter(|_| !(param.flatten && (param.kind.facts)().is_option));
            let cause = reading.complaints.iter().find_map(known_cause);
            let cause = cause.or_else(|| contradicts_the_schema(misfit?.complaint()))?;
            let sample = sample.to_string();
            Some(format!(
                "`{}` can't be read from {}, which its schema allows: {cause}",
                param.name,
                shortened(&sample, 200)
            ))
        });
        faults.extend(fault);
    }
    if let Some(variant) = tool.__returned_schema().and_then(tagged_non_object) {
        faults.push(format!("its result can't be written as the variant {variant}: {TAGGED_ADVICE}"));
    }
    faults
}

const TAGGED_ADVICE: &str =
    "a variant of an enum with only a `tag` must hold a struct or a map; name its field, or add `content`";

/// A type that borrows its text can only be lent what lives for ever.
fn piece_of(sample: &Value) -> Piece<'static> {
    converted(sample, &|text| {
        let mut lasting = formats::EXAMPLES.iter().map(|(_, example)| *example).chain([TEXT, INTEGER_KEY]);
        lasting.find(|known| *known == text).map_or_else(|| Cow::Owned(text.to_owned()), Cow::Borrowed)
    })
}

/// These count even where serde goes on to another variant.
fn known_cause(complaint: &Complaint) -> Option<String> {
    match &complaint.kind {
        // serde says so by its words alone.
        ComplaintKind::Other if complaint.message.ends_with("128 is not supported") => {
            Some(format!("serde has no 128-bit integers {IN_A_BUFFER}; use 64 bits, or text"))
        }
        ComplaintKind::WrongType(Some(given)) if given == INTEGER_KEY => {
            Some(format!("serde has no integer keys {IN_A_BUFFER}; use text for the keys"))
        }
        ComplaintKind::ImpossibleKey => Some("JSON's keys are text; use a list of pairs".to_owned()),
        _ => None,
    }
}

/// A type may well refuse a sample's value, as one for e-mail addresses does. It must not refuse its shape.
fn contradicts_the_schema(complaint: &Complaint) -> Option<String> {
    let advice = match complaint.kind {
        ComplaintKind::WrongType(_) => {
            "a variant of an enum with only a `tag` must hold a struct or a map, and a field with `deserialize_with` needs \
             `#[schemars(with = \"…\")]` for the type that it reads"
        }
        ComplaintKind::Missing(_) => "an `Option` with `deserialize_with` needs `#[serde(default)]` too",
        ComplaintKind::UnknownField => "`deny_unknown_fields` doesn't go with every `flatten`",
        _ => return None,
    };
    Some(format!("{}; {advice}", complaint.message))
}

/// schemars describes such a variant as an object, and leaves the keywords of the number or list that it holds.
fn tagged_non_object(schema: &Value) -> Option<&Value> {
    let Value::Object(keywords) = schema else { return schema.as_array()?.iter().find_map(tagged_non_object) };
    let tag = schema["properties"].as_object().and_then(|fields| fields.values().next()?.get("const"));
    let has_leftovers = ["format", "minimum", "items", "minLength"].iter().any(|it| keywords.contains_key(*it));
    tag.filter(|_| schema["type"] == "object" && has_leftovers)
        .or_else(|| keywords.values().find_map(tagged_non_object))
}
