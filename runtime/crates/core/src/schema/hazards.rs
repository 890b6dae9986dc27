//! Where fitting a derived schema isn't all there is to know. Most tools have none, and their calls pay for none.

use helve::__private::marks;
use serde_json::Value;

use super::formats;

#[derive(Default)]
pub(super) struct Hazards {
    /// It has an untagged or a flattened enum.
    pub(super) may_drop_fields: bool,
    /// It has a struct that takes any other name, so an alias would fit as one of those.
    pub(super) hides_aliases: bool,
    pub(super) has_wide_integers: bool,
}

impl Hazards {
    pub(super) fn of(schema: &Value) -> Self {
        let mut hazards = Self::default();
        let mut waiting = vec![schema];
        while let Some(node) = waiting.pop() {
            let is_loose = node[marks::LOOSE] == true;
            let has_fields = node["properties"].as_object().is_some_and(|fields| !fields.is_empty());
            let takes_others = |keyword: &str| node.get(keyword).is_some_and(|others| *others != false);
            let is_open = ["additionalProperties", "unevaluatedProperties"].into_iter().any(takes_others)
                || (is_loose && node.get("additionalProperties").is_none());
            hazards.may_drop_fields |= is_loose;
            hazards.hides_aliases |= has_fields && is_open;
            hazards.has_wide_integers |= formats::is_wide(node);
            match node {
                Value::Object(children) => waiting.extend(children.values()),
                Value::Array(children) => waiting.extend(children),
                _ => {}
            }
        }
        hazards
    }
}
