//! Rules that random schemas seldom reach.

use helve_core::schema::Checker;
use serde_json::{Value, json};

const DRAFT_4: &str = "http://json-schema.org/draft-04/schema#";
const DRAFT_7: &str = "http://json-schema.org/draft-07/schema#";
const DRAFT_2019: &str = "https://json-schema.org/draft/2019-09/schema";

#[track_caller]
pub fn assert_divides(schema: Value, fitting: Value, refused: Value) {
    let checker = Checker::new(&schema).unwrap();
    assert!(checker.fits(&fitting), "{schema} refuses what it should take");
    assert!(!checker.fits(&refused), "{schema} takes what it should refuse");
}

pub fn fault(schema: Value) -> String {
    Checker::new(&schema).err().expect("the schema compiled").to_string()
}

#[test]
fn a_format_is_a_hint_under_every_draft() {
    for draft in [DRAFT_4, DRAFT_7, DRAFT_2019, ""] {
        assert_divides(json!({"$schema": draft, "type": "string", "format": "email"}), json!("nobody"), json!(1));
    }
}

#[test]
fn large_numbers_are_compared_exactly() {
    let edge = 1_u64 << 53;
    assert_divides(json!({"maximum": edge as f64}), json!(edge), json!(edge + 1));
    assert_divides(json!({"const": u64::MAX}), json!(u64::MAX), json!(u64::MAX as f64));
    assert_divides(json!({"exclusiveMinimum": -0.5}), json!(0), json!(-1));
}

#[test]
fn multiples_are_decimal() {
    assert_divides(json!({"multipleOf": 0.01}), json!(19.99), json!(19.999));
    assert_divides(json!({"multipleOf": 3}), json!(u64::MAX), json!(u64::MAX - 1));
    assert_divides(json!({"multipleOf": 3}), json!(3e300), json!(1e300));
}

#[test]
fn draft_4_makes_a_bound_exclusive_with_a_flag() {
    assert_divides(json!({"minimum": 1, "exclusiveMinimum": true}), json!(2), json!(1));
}

#[test]
fn references_find_ids_and_anchors_within_the_document() {
    for reference in ["../kinds/count.json", "https://example.com/kinds/count.json#top", "#/$defs/count"] {
        let count = json!({"$id": "/kinds/count.json", "$anchor": "top", "type": "integer"});
        let schema = json!({"$id": "https://example.com/tools/a.json", "$ref": reference, "$defs": {"count": count}});
        assert_divides(schema, json!(1), json!("x"));
    }
}

#[test]
fn a_reference_may_lead_under_an_unknown_keyword() {
    let schema = json!({"$ref": "#/components/Count", "components": {"Count": {"type": "integer"}}});
    assert_divides(schema, json!(1), json!("x"));
}

#[test]
fn a_reference_to_a_meta_schema_asks_for_a_schema() {
    assert_divides(json!({"$ref": DRAFT_7}), json!({"items": {"type": "string"}}), json!({"items": {"type": "text"}}));
}

#[test]
fn a_dynamic_reference_takes_the_outermost_anchor() {
    let list = json!({"$id": "list", "items": {"$dynamicRef": "#item"}, "$defs": {"any": {"$dynamicAnchor": "item"}}});
    let schema = json!({"$ref": "list", "$defs": {"list": list, "own": {"$dynamicAnchor": "item", "type": "string"}}});
    assert_divides(schema, json!(["a"]), json!([1]));
}

#[test]
fn a_recursive_reference_takes_the_outermost_anchor() {
    let tree = json!({"$id": "tree", "$recursiveAnchor": true, "items": {"$recursiveRef": "#"}});
    let schema = json!({"$schema": DRAFT_2019, "$recursiveAnchor": true, "$ref": "tree", "maxItems": 1, "$defs": {"tree": tree}});
    assert_divides(schema, json!([[1]]), json!([[1, 2]]));
}

#[test]
fn a_malformed_schema_is_refused_with_its_place() {
    let field = |schema: Value| fault(json!({"properties": {"a/b": schema}}));
    assert_eq!(
        field(json!({"minLength": -1})),
        "its schema is not valid at `/properties/a~1b/minLength`: expected an integer (at least 0), got -1"
    );
    assert!(field(json!({"anyOf": [{}, 3]})).contains("`/properties/a~1b/anyOf/1`: expected a schema"));
    assert!(field(json!({"$ref": "#/$defs/gone"})).contains(r##"/$ref`: "#/$defs/gone": nothing in this schema"##));
    assert!(field(json!({"$ref": "other.json"})).contains("never fetched"));
}

#[test]
fn a_broken_definition_that_nothing_uses_is_passed_over() {
    let schema = json!({"type": "integer", "$defs": {"a": {"$ref": "#/$defs/gone"}, "b": {"pattern": "("}}});
    assert_divides(schema, json!(1), json!("x"));
}

#[test]
fn a_whole_float_is_rewritten_only_where_an_integer_is_asked_for() {
    let checker = Checker::new(&json!({"properties": {"n": {"type": "integer"}, "x": {"type": "number"}}})).unwrap();
    let mut args = json!({"n": 5.0, "x": 5.0});
    assert!(checker.coerce(&mut args));
    assert_eq!(args.to_string(), r#"{"n":5,"x":5.0}"#);
}
