//! A result is what serde_json writes, and fits its own schema.

use std::collections::BTreeMap;

use fastrand::Rng;
use helve::Output;
use helve_shapes::{SHAPES, Shape};
use serde::Serialize;
use serde_json::{Value, json};

use crate::generator::{Generator, text_of};
use crate::properties::{agent_of, seed};
use crate::server::{Server, call_params};

struct Case {
    args: Value,
    /// The text, and the same as a value.
    written: String,
    value: Value,
}

fn cases(shape: &Shape) -> Vec<Case> {
    let (root, mut rng) = ((shape.schema)(), Rng::with_seed(seed(4)));
    let mut generator = Generator { root: &root, rng: &mut rng };
    // A type's schema may have rules, such as a length, that serde doesn't hold it to.
    let rules = jsonschema::validator_for(&root).unwrap();
    let case = |text: String| {
        let keeps_lengths =
            !rules.iter_errors(&serde_json::from_str(&text).unwrap()).any(|it| it.to_string().contains("longer"));
        let written = (shape.written)(&text).filter(|_| keeps_lengths)?;
        let value: Value = serde_json::from_str(&written).unwrap();
        // A string is just text, and a value with nothing in it is no content.
        let written =
            if shape.name == "unit-struct" { String::new() } else { value.as_str().map_or(written, str::to_owned) };
        Some(Case { args: json!({ "text": text }), written, value })
    };
    let all: Vec<Case> = (0..30).filter_map(|_| case(text_of(&generator.value()))).collect();
    assert!(!all.is_empty(), "{}", shape.name);
    all
}

#[tokio::test]
async fn by_text() {
    for shape in SHAPES {
        let agent = agent_of(shape.name).await;
        let tools = agent.tools();
        let schema = tools.get("written").unwrap().output_schema().map(|it| jsonschema::validator_for(it).unwrap());
        for Case { args, written, value } in cases(shape) {
            let output = agent.call("written", args).await;
            assert_eq!(output.to_text(), written, "{}", shape.name);
            if let Some(schema) = &schema {
                assert_eq!(output.value(), Some(&value), "{}", shape.name);
                assert!(schema.is_valid(&value), "{}: {value}", shape.name);
            }
        }
    }
}

#[test]
fn over_mcp() {
    for shape in SHAPES {
        let mut server = Server::of(shape.name);
        let listed = server.result("tools/list", "");
        let tool = listed["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == "written").unwrap();
        let schema = tool.get("outputSchema").map(|schema| jsonschema::validator_for(schema).unwrap());
        for Case { args, written, value } in cases(shape) {
            let result = server.result("tools/call", &call_params("written", &args.to_string()));
            assert_eq!(result["content"][0]["text"].as_str().unwrap_or_default(), written, "{}", shape.name);
            if let Some(schema) = &schema {
                assert_eq!(result["structuredContent"], value, "{}", shape.name);
                assert!(schema.is_valid(&value), "{}: {value}", shape.name);
            }
        }
    }
}

#[test]
fn a_single_float_and_a_wide_integer_keep_their_digits() {
    assert_eq!(Output::json(&0.1f32).to_text(), "0.1");
    assert_eq!(Output::json(&[0.1f32]).value(), Some(&json!([0.1])));
    assert_eq!(Output::json(&u128::MAX).to_text(), "340282366920938463463374607431768211455");
}

#[test]
fn a_number_that_json_lacks_is_an_error_that_names_its_field() {
    #[derive(Serialize)]
    enum Reading {
        Mean { of: Option<f32> },
        Pair(u8, f64),
    }

    let named = |output: Output| {
        assert!(output.is_error());
        output.to_text().replace("the result can't be written as JSON: ", "")
    };
    assert_eq!(named(Output::json(&f64::NAN)), "it is NaN");
    assert_eq!(named(Output::json(&Reading::Mean { of: Some(f32::NAN) })), "`Mean.of` is NaN");
    assert_eq!(
        named(Output::json(&[Reading::Mean { of: None }, Reading::Pair(1, f64::INFINITY)])),
        "`[1].Pair[1]` is inf"
    );
    assert_eq!(named(Output::json(&BTreeMap::from([(7, [f64::NEG_INFINITY])]))), "`7[0]` is -inf");
    assert_eq!(Output::json(&Reading::Mean { of: None }).to_text(), r#"{"Mean":{"of":null}}"#);
}

#[test]
fn a_result_may_be_nested_deeper_than_arguments() {
    let deep = (0..200).fold(json!(1), |inner, _| json!([inner]));
    assert_eq!(Output::json(&deep).value(), Some(&deep));
}
