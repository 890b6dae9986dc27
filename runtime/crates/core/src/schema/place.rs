//! All the schemas that may describe one place in a value, whichever variants are meant around it.

use helve::__private::{is_required, types};
use serde_json::Value;

use super::formats;
use super::node::{Node, choices};
use super::phrase::expectation;

#[derive(Clone)]
pub(super) struct Place<'a> {
    /// One for each variant that has something here.
    nodes: Vec<Node<'a>>,
    /// Those, and their parts and branches at any depth.
    forms: Vec<Node<'a>>,
}

impl<'a> Place<'a> {
    pub(super) fn of(nodes: impl IntoIterator<Item = Node<'a>>) -> Self {
        let nodes: Vec<Node<'a>> = nodes.into_iter().filter(|node| node.schema.is_object()).collect();
        let mut forms: Vec<Node<'a>> = Vec::new();
        let mut waiting: Vec<Node<'a>> = nodes.iter().rev().copied().collect();
        while let Some(node) = waiting.pop() {
            for part in node.parts() {
                if !forms.iter().any(|known| std::ptr::eq(known.schema, part.schema)) {
                    forms.push(part);
                    waiting.extend(part.list("anyOf").into_iter().chain(part.list("oneOf")).rev());
                }
            }
        }
        Self { nodes, forms }
    }

    pub(super) fn field(&self, name: &str) -> Self {
        Self::of(self.forms.iter().filter_map(|form| form.field(name).or_else(|| form.child("unevaluatedProperties"))))
    }

    pub(super) fn item(&self, index: usize) -> Self {
        Self::of(self.forms.iter().filter_map(|form| form.item(index)))
    }

    fn any(&self, holds: impl Fn(&Value) -> bool) -> bool {
        self.forms.iter().any(|form| holds(form.schema))
    }

    pub(super) fn declares(&self, name: &str) -> bool {
        self.forms.iter().any(|form| form.declares(name))
    }

    pub(super) fn declared_names(&self) -> impl Iterator<Item = &'a str> {
        self.forms.iter().filter_map(|form| form.schema["properties"].as_object()).flatten().map(|(name, _)| &**name)
    }

    pub(super) fn is_optional(&self, name: &str) -> bool {
        // `true` only stands for a field that a branch describes.
        self.any(|form| form["properties"][name].is_object() && !is_required(form, name))
    }

    /// Whether it has fields of its own, as a map and a `Value` have not.
    pub(super) fn is_struct(&self) -> bool {
        self.any(|form| form.get("properties").is_some())
    }

    /// Whether no struct can be anywhere in it.
    pub(super) fn is_free_form(&self) -> bool {
        let has_parts = |form: &Value| {
            ["properties", "items", "additionalProperties", "patternProperties"]
                .iter()
                .any(|keyword| form.get(keyword).is_some())
        };
        !self.any(has_parts)
    }

    /// How many items of a list must stay if it is to be shortened.
    pub(super) fn least_items(&self) -> usize {
        let least = self.forms.iter().filter_map(|form| form.schema["minItems"].as_u64()).max();
        least.map_or(1, |least| usize::try_from(least).unwrap_or(usize::MAX).max(1))
    }

    /// The names of an enum's variants, if no other text fits here.
    pub(super) fn variant_names(&self) -> Vec<&'a str> {
        let is_free_text =
            |form: &Value| form.get("type").is_some() && types(form).contains(&"string") && choices(form).is_empty();
        if self.any(is_free_text) {
            return Vec::new();
        }
        self.forms.iter().flat_map(|form| choices(form.schema)).filter_map(Value::as_str).collect()
    }

    pub(super) fn is_wide_integer(&self) -> bool {
        self.any(formats::is_wide)
    }

    /// What fits here, with what the Rust type adds to the schema.
    pub(super) fn wanted(&self) -> Option<String> {
        let mut phrases: Vec<String> = self.nodes.iter().map(expectation).collect();
        phrases.dedup();
        let mut wanted = (!phrases.is_empty()).then(|| phrases.join(", or "))?;
        if let Some(example) = self.forms.iter().find_map(|form| formats::example(form.schema)) {
            wanted += &format!(", such as \"{example}\"");
        } else if let Some(range) = self.forms.iter().find_map(|form| formats::range(form.schema)) {
            wanted += &format!(", of a type that holds {range}");
        }
        Some(wanted)
    }
}
