//! Makes the root a plain object, as providers refuse a whole request for one root that is a union.

use helve::__private::is_required;
use serde_json::{Value, json};

use super::normal::merge;
use super::visit::{Place, Schema, remark, restrict};

pub(super) fn flatten(schema: &mut Value, notes: &mut Vec<String>) {
    let Value::Object(root) = schema else { return };
    if let Some(Value::Array(members)) = root.shift_remove("allOf") {
        for member in members.iter().filter_map(Value::as_object) {
            merge(root, member.clone());
        }
    }
    root.insert("type".into(), "object".into());
    if !root.get("properties").is_some_and(Value::is_object) {
        root.insert("properties".into(), json!({}));
    }
    for keyword in ["anyOf", "oneOf"] {
        if let Some(Value::Array(variants)) = root.shift_remove(keyword) {
            unite(root, &variants, if keyword == "oneOf" { "exactly" } else { "at least" });
            notes.push(format!("the root: `{keyword}` became one object with the fields of all its branches"));
        }
    }
    let refused = ["allOf", "$ref", "enum", "const", "not"];
    restrict(root, &Place::default(), notes, |keyword, _| !refused.contains(&keyword));
}

fn unite(root: &mut Schema, variants: &[Value], how_many: &str) {
    let mut fields = Schema::new();
    for (name, property) in variants.iter().filter_map(|variant| variant["properties"].as_object()).flatten() {
        if let Value::Array(forms) = fields.entry(name).or_insert(json!([]))
            && !forms.contains(property)
        {
            forms.push(property.clone());
        }
    }
    let always = fields.keys().filter(|name| variants.iter().all(|variant| is_required(variant, name)));
    let required: Vec<String> = always.cloned().collect();
    for forms in fields.values_mut() {
        *forms = if forms.get(1).is_some() { json!({"anyOf": forms}) } else { forms[0].take() };
    }
    merge(root, Schema::from_iter([("properties".to_owned(), fields.into())]));
    if !required.is_empty() {
        merge(root, Schema::from_iter([("required".to_owned(), required.into())]));
    }
    let sets: Vec<String> = variants.iter().map(needs).collect();
    remark(root, &format!("give {how_many} one of these sets of fields: {}", sets.join("; ")));
}

/// The fields that a variant requires, with the values of its tags.
fn needs(variant: &Value) -> String {
    let names = variant["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let names = names.map(|name| match crate::schema::node::choices(&variant["properties"][name]) {
        [tag] => format!("{name} = {tag}"),
        _ => name.to_owned(),
    });
    format!("{{{}}}", names.collect::<Vec<_>>().join(", "))
}
