//! Input on which a plain validator would overflow its stack, or never finish.

use fastrand::Rng;
use helve_core::schema::Checker;
use serde_json::{Value, json};

use crate::generate::pick;
use crate::rules::assert_divides;

/// Definitions that each lead to the next, and a last one that asks for a string.
fn chain(length: usize, link: impl Fn(Value) -> Value) -> Value {
    let mut schema = json!({"$ref": "#/$defs/0"});
    for index in 0..length {
        schema["$defs"][index.to_string()] = link(json!({"$ref": format!("#/$defs/{}", index + 1)}));
    }
    schema["$defs"][length.to_string()] = json!({"type": "string"});
    schema
}

#[test]
fn a_cycle_of_references_adds_no_rule() {
    let schema = json!({"type": "string", "$ref": "#/$defs/a", "$defs": {"a": {"allOf": [{"$ref": "#"}]}}});
    assert_divides(schema, json!("a"), json!(1));
}

#[test]
fn a_chain_too_long_to_follow_refuses_even_under_not() {
    let mut schema = chain(5000, |next| json!({"anyOf": [next], "unevaluatedItems": false}));
    assert!(!Checker::new(&schema).unwrap().fits(&json!([])));
    schema["not"] = json!({"$ref": schema["$ref"].take()});
    schema["$ref"] = "#/$defs/5000".into();
    assert!(!Checker::new(&schema).unwrap().fits(&json!("a")));
}

#[test]
fn the_deepest_json_fits_a_recursive_schema() {
    let nested = |leaf: Value| (0..127).fold(leaf, |inner, _| json!([inner]));
    let schema = json!({"anyOf": [{"type": "string"}, {"type": "array", "items": {"$ref": "#"}}]});
    assert_divides(schema, nested(json!("a")), nested(json!(1)));
}

#[test]
fn references_that_double_at_each_level_are_followed_once() {
    assert_divides(chain(60, |next| json!({"allOf": [next, next]})), json!("a"), json!(1));
    assert_divides(chain(60, |next| json!({"anyOf": [next, next], "unevaluatedItems": false})), json!("a"), json!([]));
}

#[test]
fn a_long_list_is_checked_for_repeats() {
    let distinct: Vec<Value> = (0..100_000).map(|n| json!({"n": n, "kind": "a"})).collect();
    let repeating = [distinct.clone(), vec![json!({"kind": "a", "n": 7.0})]].concat();
    assert_divides(json!({"uniqueItems": true}), distinct.into(), repeating.into());
}

#[test]
fn a_pattern_that_backtracks_still_gets_the_right_answer() {
    let letters = "a".repeat(20_000);
    for pattern in ["^(a+)+$|!$", "^(a|aa)*$|!$", "(a*)*b|!$", "[a-z]+@|!$"] {
        assert_divides(json!({"pattern": pattern}), format!("{letters}!").into(), format!("{letters}?").into());
    }
}

#[test]
fn a_search_that_gives_up_refuses_even_under_not() {
    let schema = json!({"not": {"pattern": r"^(a+)+\1$"}});
    assert_divides(schema, json!("aaa!"), format!("{}!", "a".repeat(200)).into());
}

#[test]
fn no_pattern_panics() {
    let pieces: Vec<&str> =
        r"( ) (? (?<= (?= [ ] [^ - \ \1 \u \x \p \k< > { } , 2 * + ? | ^ $ . é a i :".split(' ').collect();
    let mut rng = Rng::with_seed(2);
    let (mut fitting, mut refused) = (0, 0);
    for _ in 0..20_000 {
        let pattern: String = (0..rng.u8(..9)).map(|_| pick(&mut rng, &pieces)).collect();
        if let Ok(checker) = Checker::new(&json!({"pattern": pattern})) {
            let fits = checker.fits(&json!("aé2éa"));
            fitting += usize::from(fits);
            refused += usize::from(!fits);
        }
    }
    assert!(fitting > 500 && refused > 500, "{fitting} fitting, {refused} refused");
}
