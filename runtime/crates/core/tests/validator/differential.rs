//! Seeded comparisons with the `jsonschema` crate.

use fastrand::Rng;
use helve_core::schema::Checker;
use jsonschema::Draft;
use serde_json::{Value, json};

use crate::generate::{document, pattern, pick, value};

/// Compiles under the first of the drafts that takes the schema, as a `Checker` does.
fn oracle(schema: &Value, drafts: &[Draft]) -> Option<jsonschema::Validator> {
    drafts.iter().find_map(|draft| jsonschema::options().with_draft(*draft).offline().build(schema).ok())
}

fn assert_agreement(seed: u64, declared: &str, drafts: &[Draft]) {
    let mut rng = Rng::with_seed(seed);
    let (mut malformed, mut fitting, mut refused) = (0, 0, 0);
    for _ in 0..500 {
        let mut schema = document(&mut rng);
        let oracle = oracle(&schema, drafts);
        schema["$schema"] = declared.into();
        let checker = Checker::new(&schema);
        assert_eq!(checker.is_ok(), oracle.is_some(), "{schema}: {:?}", checker.as_ref().err());
        let (Ok(checker), Some(oracle)) = (checker, oracle) else {
            malformed += 1;
            continue;
        };
        for _ in 0..40 {
            let value = value(&mut rng, 2);
            let fits = checker.fits(&value);
            assert_eq!(fits, oracle.is_valid(&value), "{value} under {schema}");
            assert_eq!(fits, checker.problems(&value).is_empty(), "{value} under {schema}");
            fitting += usize::from(fits);
            refused += usize::from(!fits);
        }
    }
    assert!(malformed > 20 && fitting > 3000 && refused > 3000, "{malformed}, {fitting} fitting, {refused} refused");
}

#[test]
fn draft_4_is_judged_alike() {
    assert_agreement(4, "http://json-schema.org/draft-04/schema#", &[Draft::Draft4, Draft::Draft7]);
}

#[test]
fn draft_7_is_judged_alike() {
    assert_agreement(7, "http://json-schema.org/draft-07/schema#", &[Draft::Draft7, Draft::Draft4]);
}

#[test]
fn draft_2019_is_judged_alike() {
    assert_agreement(2019, "https://json-schema.org/draft/2019-09/schema", &[Draft::Draft201909]);
}

#[test]
fn draft_2020_is_judged_alike() {
    let drafts = [Draft::Draft202012, Draft::Draft7, Draft::Draft4];
    assert_agreement(2020, "https://json-schema.org/draft/2020-12/schema", &drafts);
}

#[test]
fn patterns_match_alike() {
    let mut rng = Rng::with_seed(1);
    let (mut found, mut missed) = (0, 0);
    for _ in 0..400 {
        let source = pattern(&mut rng, 2);
        let schema = json!({"pattern": source});
        let checker = Checker::new(&schema).unwrap();
        let Some(oracle) = oracle(&schema, &[Draft::Draft202012]) else { continue };
        // Beside a look-around or a word boundary, the oracle backtracks, and gives up on a long text.
        let backtracks = ["(?=", "(?!", "(?<", r"\b", r"\B"].iter().any(|part| source.contains(part));
        let longest = if backtracks { 10 } else { 80 };
        for _ in 0..30 {
            let length = pick(&mut rng, &[1, 3, 6, 10, longest]);
            let text: String = (0..rng.u8(..length)).map(|_| pick(&mut rng, &['a', 'a', 'b', 'A', '1', ' '])).collect();
            let text = Value::from(text);
            let fits = checker.fits(&text);
            assert_eq!(fits, oracle.is_valid(&text), "{text} under {schema}");
            found += usize::from(fits);
            missed += usize::from(!fits);
        }
    }
    assert!(found > 2000 && missed > 2000, "{found} found, {missed} missed");
}
