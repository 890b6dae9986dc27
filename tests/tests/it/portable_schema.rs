//! The schema that a signature gives, before any dialect lowers it.
#![allow(dead_code, reason = "most of these types are only described")]

use std::collections::HashMap;

use helve::Failure;
use helve::prelude::*;
use helve_runtime::testing::TestAgent;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::signatures::definition;

/// How hard to look.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Depth {
    /// Titles only.
    Fast,
    /// Whole texts.
    Deep,
    Auto,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "lowercase")]
enum Change {
    Add { id: u8, text: String },
    Remove { id: u8 },
}

#[derive(Deserialize, JsonSchema)]
struct Step {
    place: Place,
    then: Vec<Step>,
}

#[derive(Deserialize, JsonSchema)]
struct Place {
    title: String,
    depth: Option<Depth>,
}

/// Its name needs escaping in a reference.
#[derive(Deserialize, JsonSchema)]
#[serde(rename = "Größe/1")]
struct Size {
    metres: u8,
    parts: Option<Vec<Size>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Id {
    Number(u8),
    Name(String),
}

#[derive(Deserialize, JsonSchema)]
enum Shape {
    Dot,
    Circle(f32),
    Square { side: f32 },
}

#[derive(Deserialize, JsonSchema)]
struct Nested {
    #[serde(flatten)]
    change: Change,
    #[serde(default)]
    force: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Empty {}

#[extension]
struct Portable;

macro_rules! tools {
    ($($name:ident($($parameter:ident: $type:ty),*);)*) => {
        #[extension]
        #[allow(unused_variables, reason = "only its schema is used")]
        impl Portable {$(
            /// Has a schema.
            #[tool]
            fn $name($($parameter: $type),*) {}
        )*}
    };
}

tools! {
    nothing();
    anything(blob: Value, list: Vec<Value>, map: Option<Args>);
    numbers(lines: u32, format: String, small: Option<u8>);
    choice(depth: Depth, other: Option<Depth>);
    tuples(at: (f64, f64), mixed: (String, u8), fixed: [u8; 3]);
    recursive(step: Step);
    odd_name(size: Size);
    assorted(id: Option<Id>, shape: Shape, nested: Nested, tags: HashMap<String, Place>, gaps: Vec<Option<u8>>, empty: Empty);
}

#[extension]
impl Portable {
    /// Takes one of several shapes.
    #[tool]
    fn change(#[arg(flatten)] change: Change) -> String {
        format!("{change:?}")
    }
}

async fn schema(tool: &str) -> Value {
    definition(&TestAgent::of::<Portable>().await, tool).input_schema().clone()
}

#[tokio::test]
async fn no_parameters_give_an_object_with_empty_properties() {
    assert_eq!(schema("nothing").await, json!({"type": "object", "properties": {}, "additionalProperties": false}));
}

#[tokio::test]
async fn any_json_is_a_union_of_the_types() {
    let schema = schema("anything").await;
    let all = json!(["string", "number", "boolean", "object", "array", "null"]);
    assert_eq!(schema["properties"]["blob"]["type"], all);
    assert_eq!(schema["properties"]["list"]["items"]["type"], all);
}

#[tokio::test]
async fn numbers_keep_their_bounds_and_lose_their_format() {
    let properties = json!({
        "lines": {"type": "integer", "minimum": 0},
        "format": {"type": "string"},
        "small": {"type": "integer", "minimum": 0, "maximum": 255},
    });
    let schema = schema("numbers").await;
    assert_eq!((&schema["properties"], &schema["required"]), (&properties, &json!(["lines", "format"])));
}

#[tokio::test]
async fn documented_variants_are_one_string_enum() {
    let schema = schema("choice").await;
    let depth = &schema["properties"]["depth"];
    assert_eq!(depth["type"], "string");
    let mut values: Vec<&str> = depth["enum"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    values.sort_unstable();
    assert_eq!(values, ["auto", "deep", "fast"]);
    assert_eq!(depth["description"], "How hard to look.\nfast: Titles only.\ndeep: Whole texts.");
    assert_eq!(&schema["properties"]["other"], depth);
}

#[tokio::test]
async fn tuples_have_items_and_a_length() {
    let expected = json!({"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2});
    assert_eq!(schema("tuples").await["properties"]["at"], expected);
}

#[tokio::test]
async fn only_the_recursive_part_is_a_reference() {
    let schema = schema("recursive").await;
    let step = &schema["properties"]["step"]["properties"];
    assert_eq!(step["then"]["items"], json!({"$ref": "#/$defs/Step"}));
    assert_eq!(step["place"]["properties"]["title"], json!({"type": "string"}));
    assert_eq!(schema["$defs"].as_object().unwrap().keys().collect::<Vec<_>>(), ["Step"]);
}

#[tokio::test]
async fn a_type_of_any_name_is_inlined_and_enforced() {
    assert_eq!(schema("odd_name").await["properties"]["size"]["type"], "object");
    let agent = TestAgent::of::<Portable>().await;
    let size = |metres: u32| json!({"size": {"metres": 1, "parts": [{"metres": metres}]}});
    assert_eq!(agent.call("odd_name", size(2)).await.failure(), None);
    assert_eq!(agent.call("odd_name", size(300)).await.failure(), Some(Failure::BadArguments));
}

#[tokio::test]
async fn a_flattened_enum_leaves_the_root_a_plain_object() {
    let schema = schema("change").await;
    assert_eq!(schema["properties"]["action"], json!({"type": "string", "enum": ["add", "remove"]}));
    let agent = TestAgent::of::<Portable>().await;
    assert_eq!(agent.call("change", json!({"action": "remove", "id": 1})).await.to_text(), "Remove { id: 1 }");
    let incomplete = agent.call("change", json!({"action": "add", "id": 1})).await;
    assert_eq!(incomplete.failure(), Some(Failure::BadArguments));
    assert!(incomplete.to_text().contains("`text`"));
}

#[tokio::test]
async fn every_schema_keeps_the_portable_rules() {
    let agent = TestAgent::of::<Portable>().await;
    let mut all = String::new();
    for tool in agent.tools().list() {
        let schema = tool.input_schema();
        assert!(jsonschema::meta::is_valid(schema), "{schema}");
        assert_eq!((&schema["type"], &schema["additionalProperties"]), (&json!("object"), &json!(false)));
        assert!(["anyOf", "oneOf", "allOf"].iter().all(|keyword| schema.get(keyword).is_none()), "{schema}");
        assert_portable(schema);
        all += &format!("{}\n{schema}\n\n", tool.name());
    }
    insta::assert_snapshot!(all);
}

fn assert_portable(schema: &Value) {
    assert!(schema.is_object(), "{schema} is a boolean schema");
    assert!(
        ["$schema", "title", "format", "x-variants"].iter().all(|keyword| schema.get(keyword).is_none()),
        "{schema}"
    );
    assert!(schema["type"] != "array" || schema["items"].is_object(), "{schema}");
    let named = ["properties", "$defs"].into_iter().filter_map(|key| schema[key].as_object()).flat_map(Args::values);
    let listed = ["anyOf", "oneOf", "allOf", "prefixItems"].into_iter().filter_map(|key| schema[key].as_array());
    let others = schema.get("additionalProperties").filter(|others| others.is_object());
    for inner in named.chain(listed.flatten()).chain(schema.get("items")).chain(others) {
        assert_portable(inner);
    }
}
