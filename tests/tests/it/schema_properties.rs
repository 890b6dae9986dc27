//! Seeded properties of coercion, validation and the dialects, over random schemas and values.

use fastrand::Rng;
use helve::Contribution;
use helve::model::Dialect;
use helve_runtime::schema::lower;
use helve_runtime::testing::TestAgent;
use serde_json::{Value, json};

use crate::arguments::{Echo, raw_echo};

const NAMES: [&str; 6] = ["a", "type", "title", "format", "$ref", "x/~y"];
const TEXTS: [&str; 12] = ["", "3", "5.0", "true", "null", "[4]", "{}", "deep", "Deep", "ab", "::1", "é"];

fn pick<T: Clone>(rng: &mut Rng, from: &[T]) -> T {
    from[rng.usize(..from.len())].clone()
}

fn object_schema(rng: &mut Rng, depth: u32) -> Value {
    let mut schema = json!({"type": "object", "properties": {}, "required": []});
    for _ in 0..rng.usize(1..4) {
        schema["properties"][pick(rng, &NAMES)] = any_schema(rng, depth);
    }
    let required = schema["properties"].as_object().unwrap().keys().filter(|_| rng.u8(..3) == 0);
    schema["required"] = required.cloned().collect();
    if rng.bool() {
        schema["additionalProperties"] = false.into();
    }
    schema
}

fn any_schema(rng: &mut Rng, depth: u32) -> Value {
    let inner = |rng: &mut Rng| any_schema(rng, depth - 1);
    match rng.u8(..if depth == 0 { 9 } else { 17 }) {
        0 => json!({"type": "string", "description": "Text."}),
        1 => {
            json!({"type": "string", "maxLength": pick(rng, &[2, 5000]), "pattern": pick(rng, &["^[a-z]*$", r"\d|e"])})
        }
        2 => json!({"type": "integer", "minimum": 0, "default": 1}),
        3 => json!({"type": "number", "exclusiveMaximum": 100.5, "format": "double"}),
        4 => json!({"type": pick(rng, &[json!("boolean"), json!(["integer", "null"]), json!(["string", "array"])])}),
        5 => json!({"enum": pick(rng, &[json!(["deep", "ab"]), json!(["deep", "Deep"]), json!([3, "3", null])])}),
        6 => json!({"const": pick(rng, &TEXTS)}),
        7 => json!({"$ref": pick(rng, &["#/$defs/shared", "#"]), "description": "Shared."}),
        8 => pick(rng, &[json!(true), json!({}), json!({"not": {"type": "string"}})]),
        9 => json!({"type": "array", "items": inner(rng), "uniqueItems": rng.bool()}),
        10 => json!({"type": "array", "prefixItems": [inner(rng), inner(rng)], "items": false}),
        11 => json!({"type": "object", "additionalProperties": inner(rng)}),
        12 => json!({"type": "object", "patternProperties": {"^[at]": inner(rng)}, "additionalProperties": false}),
        13 => json!({pick(rng, &["anyOf", "oneOf"]): [inner(rng), inner(rng)]}),
        14 => json!({"allOf": [object_schema(rng, depth - 1), {"properties": {"extra": inner(rng)}}]}),
        _ => object_schema(rng, depth - 1),
    }
}

fn root_schema(rng: &mut Rng) -> Value {
    let mut schema = object_schema(rng, 2);
    schema["$defs"]["shared"] = object_schema(rng, 1);
    if rng.u8(..8) == 0 {
        schema["anyOf"] = json!([{"required": ["a"]}, {"properties": {"title": any_schema(rng, 0)}}]);
    }
    schema
}

/// A value that mostly follows the schema, and now and then goes its own way.
fn sample(rng: &mut Rng, schema: &Value, root: &Value, depth: u32) -> Value {
    let within = |rng: &mut Rng, schema: &Value| sample(rng, schema, root, depth + 1);
    let list = |keywords: &[&str]| keywords.iter().find_map(|keyword| schema[keyword].as_array());
    let numbers = [json!(0), json!(3), json!(-1), json!(300), json!(2.5), json!(u64::MAX), json!(1e30)];
    if depth > 7 || (depth > 0 && rng.u8(..10) == 0) {
        let stray = [Value::Null, json!(pick(rng, &TEXTS)), pick(rng, &numbers), json!([]), json!({"a": "3"})];
        return pick(rng, &stray);
    }
    if let Some(reference) = schema["$ref"].as_str() {
        return within(rng, root.pointer(&reference[1..]).unwrap());
    }
    match (schema["type"].as_str(), list(&["enum"]), list(&["anyOf", "oneOf", "allOf"])) {
        (_, Some(choices), _) => pick(rng, choices),
        (None, _, Some(branches)) => {
            let branch = pick(rng, branches);
            within(rng, &branch)
        }
        _ if schema.get("const").is_some() => schema["const"].clone(),
        (Some("integer" | "number"), ..) => pick(rng, &numbers),
        (Some("boolean"), ..) => rng.bool().into(),
        (Some("array"), ..) => match list(&["prefixItems"]) {
            Some(positions) => positions.iter().map(|position| within(rng, position)).collect(),
            None => (0..rng.u8(..3)).map(|_| within(rng, &schema["items"])).collect(),
        },
        (Some("object"), ..) => {
            let others = json!({"a": schema["additionalProperties"]});
            let fields = schema.get("properties").unwrap_or(&others).as_object().unwrap().iter();
            let given: Vec<_> = fields.filter(|_| rng.u8(..5) > 0).collect();
            given.into_iter().map(|(name, field)| (name.clone(), within(rng, field))).collect()
        }
        _ => pick(rng, &TEXTS).into(),
    }
}

#[tokio::test]
async fn coercion_never_changes_valid_arguments_and_only_valid_ones_run() {
    let mut rng = Rng::with_seed(3);
    let mut schemas: Vec<Value> = (0..150).map(|_| root_schema(&mut rng)).collect();
    for schema in &mut schemas {
        schema["properties"]["slip"] = json!({"type": "integer"});
    }
    let tools = schemas.iter().enumerate().map(|(n, schema)| raw_echo(&format!("tool_{n}"), schema.clone()));
    let tools = tools.fold(Contribution::new(), Contribution::tool);
    let agent = TestAgent::builder().extension::<Echo>().host(|host| host.contribute(tools)).start().await;
    let (mut valid, mut mended, mut refused) = (0, 0, 0);
    for (n, schema) in schemas.iter().enumerate() {
        let (tool, validator) = (format!("tool_{n}"), jsonschema::validator_for(schema).unwrap());
        for _ in 0..20 {
            let mut args = sample(&mut rng, schema, schema, 0);
            args["slip"] = json!(1);
            let output = agent.call(&tool, args.clone()).await;
            let reached = serde_json::from_str::<Value>(&output.to_text());
            if validator.is_valid(&args) {
                valid += 1;
                assert_eq!(reached.ok().as_ref(), Some(&args), "{schema}");
                // One slip sends all the other fields through coercion too.
                let mut slipped = args.clone();
                slipped["slip"] = json!("1");
                assert_eq!(agent.call(&tool, slipped).await.to_text(), args.to_string(), "{schema}");
            } else if output.is_error() {
                refused += 1;
                assert!(output.to_text().contains("invalid arguments"), "{}", output.to_text());
            } else {
                mended += 1;
                assert!(validator.is_valid(&reached.unwrap()), "{args} ran under {schema}");
            }
        }
    }
    assert!(valid > 500 && mended > 30 && refused > 500, "{valid} valid, {mended} mended, {refused} refused");
}

#[tokio::test]
async fn what_passes_validation_decodes_or_names_its_field() {
    let (mut rng, agent) = (Rng::with_seed(4), TestAgent::of::<Echo>().await);
    let (mut decoded, mut named) = (0, 0);
    for name in ["order", "read_note", "work_out", "narrow"] {
        let schema = agent.tools().get(name).unwrap().input_schema().clone();
        let validator = jsonschema::validator_for(&schema).unwrap();
        for args in (0..600).map(|_| sample(&mut rng, &schema, &schema, 0)).filter(|args| validator.is_valid(args)) {
            let output = agent.call(name, args.clone()).await;
            if output.is_error() {
                named += 1;
                let mut fields = args.as_object().unwrap().keys();
                let names = |field: &String| {
                    ['`', '.', '['].iter().any(|end| output.to_text().contains(&format!("`{field}{end}")))
                };
                assert!(fields.any(names), "{}", output.to_text());
            } else {
                decoded += 1;
            }
        }
    }
    assert!(decoded > 100 && named > 100, "{decoded} decoded, {named} named");
}

#[tokio::test]
async fn arguments_give_the_same_result_as_text_and_as_a_value() {
    let (mut rng, agent) = (Rng::with_seed(6), TestAgent::of::<Echo>().await);
    let mut ran = 0;
    for name in ["order", "read_note", "work_out", "narrow"] {
        let schema = agent.tools().get(name).unwrap().input_schema().clone();
        for args in (0..600).map(|_| sample(&mut rng, &schema, &schema, 0)) {
            let output = agent.call(name, format!("{args:#}")).await;
            assert_eq!(output, agent.call(name, args.clone()).await, "{args}");
            ran += usize::from(!output.is_error());
        }
    }
    assert!((200..2200).contains(&ran), "{ran}");
}

#[test]
fn every_dialect_gives_valid_json_schema_that_takes_what_the_tool_takes() {
    let mut rng = Rng::with_seed(5);
    let (mut strict, mut taken) = (0, 0);
    for _ in 0..300 {
        let schema = root_schema(&mut rng);
        let original = jsonschema::validator_for(&schema).unwrap();
        let valid: Vec<Value> =
            (0..10).map(|_| sample(&mut rng, &schema, &schema, 0)).filter(|it| original.is_valid(it)).collect();
        for &dialect in Dialect::ALL {
            let lowered = lower(&schema, dialect);
            let sent = lowered.schema();
            // Compiling checks it against the meta-schema, and resolves every reference.
            let validator =
                jsonschema::draft202012::new(sent).unwrap_or_else(|error| panic!("{dialect}: {error} in {sent}"));
            assert!(sent["type"] == "object" && sent["properties"].is_object(), "{dialect}: {sent}");
            assert!(dialect == Dialect::Mcp || sent.get("anyOf").is_none(), "{dialect}: {sent}");
            if lowered.is_strict() {
                strict += 1;
                assert_closed(sent);
                continue;
            }
            taken += valid.len();
            for args in &valid {
                assert!(validator.is_valid(args), "{dialect} refuses {args}\n{schema}\n{sent}");
            }
        }
    }
    assert!(strict > 20 && taken > 1000, "{strict} strict, {taken} taken");
}

fn assert_closed(schema: &Value) {
    if let Some(fields) = schema["properties"].as_object() {
        assert_eq!(schema["required"], fields.keys().cloned().collect::<Value>(), "{schema}");
        assert_eq!(schema["additionalProperties"], false, "{schema}");
    }
    assert!(
        ["oneOf", "allOf", "not", "default", "prefixItems"].iter().all(|word| schema.get(word).is_none()),
        "{schema}"
    );
    let named =
        ["properties", "$defs"].into_iter().filter_map(|key| schema[key].as_object()).flat_map(|all| all.values());
    for inner in named.chain(schema["anyOf"].as_array().into_iter().flatten()).chain(schema.get("items")) {
        assert_closed(inner);
    }
}
