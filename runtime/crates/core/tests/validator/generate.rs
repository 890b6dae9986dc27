//! Random schemas and values, from so few names and numbers that the values often fit.

use fastrand::Rng;
use serde_json::{Map, Value, json};

const NAMES: [&str; 4] = ["a", "b", "ab", "x/~"];
const TEXTS: [&str; 7] = ["", "a", "ab", "b7", "é", "日本語", "a\nb"];
const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];
const PATTERNS: [&str; 5] = ["^a", "b$", r"\d", r"^\p{L}+$", "^(?!ab)"];
const SINGLE: [&str; 11] = [
    "items",
    "additionalItems",
    "additionalProperties",
    "unevaluatedItems",
    "unevaluatedProperties",
    "contains",
    "propertyNames",
    "not",
    "if",
    "then",
    "else",
];
const COUNTS: [&str; 8] =
    ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains"];

pub fn pick<T: Clone>(rng: &mut Rng, from: &[T]) -> T {
    from[rng.usize(..from.len())].clone()
}

fn number(rng: &mut Rng) -> Value {
    if rng.u8(..5) > 0 {
        return pick(rng, &[json!(0), json!(1), json!(1.0), json!(2), json!(-3), json!(0.5), json!(0.3), json!(6)]);
    }
    let edge = 1_u64 << 53;
    pick(rng, &[json!(edge), json!(edge + 1), json!(edge as f64), json!(u64::MAX), json!(i64::MIN), json!(-0.0)])
}

pub fn value(rng: &mut Rng, depth: u32) -> Value {
    match rng.u8(..if depth == 0 { 6 } else { 14 }) {
        0 => pick(rng, &[Value::Null, json!(true), json!(false)]),
        1..=3 => number(rng),
        4 | 5 => pick(rng, &TEXTS).into(),
        6..=9 => (0..rng.u8(..4)).map(|_| value(rng, depth - 1)).collect(),
        _ => (0..rng.u8(..4)).map(|_| (pick(rng, &NAMES), value(rng, depth - 1))).collect(),
    }
}

/// A document of any draft, or of none: some of its keywords are malformed.
pub fn document(rng: &mut Rng) -> Value {
    let mut root = Generator { rng, references: &["#/definitions/one", "#/definitions/two"] }.object(2);
    root["definitions"]["one"] = Generator { rng, references: &["#/definitions/two"] }.object(1);
    root["definitions"]["two"] = Generator { rng, references: &[] }.object(1);
    if rng.u8(..4) == 0 {
        root["definitions"]["two"]["properties"] = json!({"b": {"$ref": "#"}});
    }
    root
}

struct Generator<'a> {
    rng: &'a mut Rng,
    references: &'a [&'a str],
}

impl Generator<'_> {
    fn schema(&mut self, depth: u32) -> Value {
        if self.rng.u8(..12) == 0 { self.rng.bool().into() } else { self.object(depth) }
    }

    fn object(&mut self, depth: u32) -> Value {
        let mut schema = Map::new();
        for _ in 0..self.rng.u32(1..=2 + depth) {
            let (keyword, mut rule) =
                if depth > 0 && self.rng.u8(..3) > 0 { self.applicator(depth - 1) } else { self.assertion() };
            if self.rng.u8(..80) == 0 && keyword != "$ref" {
                rule = value(self.rng, 1);
            }
            schema.insert(keyword.into(), rule);
        }
        schema.into()
    }

    fn assertion(&mut self) -> (&'static str, Value) {
        let rng = &mut *self.rng;
        match rng.u8(..14) {
            0 => ("type", pick(rng, &TYPES).into()),
            1 => ("type", json!([pick(rng, &TYPES[..4]), pick(rng, &TYPES[4..])])),
            2 => ("enum", json!([value(rng, 1), value(rng, 0), value(rng, 0)])),
            3 => ("const", value(rng, 1)),
            4 => (pick(rng, &["minimum", "maximum"]), number(rng)),
            5 => (pick(rng, &["exclusiveMinimum", "exclusiveMaximum"]), number(rng)),
            6 => ("multipleOf", pick(rng, &[json!(2), json!(3), json!(0.5), json!(0.1)])),
            7 | 8 => (pick(rng, &COUNTS), rng.u8(..3).into()),
            9 => ("pattern", pick(rng, &PATTERNS).into()),
            10 => ("uniqueItems", true.into()),
            11 => (pick(rng, &["dependencies", "dependentRequired"]), json!({pick(rng, &NAMES): [pick(rng, &NAMES)]})),
            12 if !self.references.is_empty() => ("$ref", pick(rng, self.references).into()),
            _ => ("required", json!([pick(rng, &NAMES)])),
        }
    }

    fn applicator(&mut self, depth: u32) -> (&'static str, Value) {
        let inner = self.schema(depth);
        match self.rng.u8(..12) {
            0..=4 => (pick(self.rng, &SINGLE), inner),
            5..=7 => (pick(self.rng, &["allOf", "anyOf", "oneOf", "prefixItems"]), json!([inner, self.schema(depth)])),
            8 if self.rng.u8(..4) == 0 => ("items", json!([inner])),
            8 => ("patternProperties", json!({pick(self.rng, &PATTERNS): inner})),
            9 => (pick(self.rng, &["dependencies", "dependentSchemas"]), json!({pick(self.rng, &NAMES): inner})),
            _ => ("properties", json!({pick(self.rng, &NAMES): inner, "a": self.schema(depth)})),
        }
    }
}

/// A regular expression on which ECMA-262 and the `jsonschema` crate agree, for ASCII text.
pub fn pattern(rng: &mut Rng, depth: u32) -> String {
    let mut source = String::new();
    for _ in 0..rng.u8(1..4) {
        source += &match rng.u8(..if depth == 0 { 7 } else { 10 }) {
            0 => pick(rng, &["^", "$", r"\b", r"\B"]).to_owned(),
            1..=6 => {
                let atoms = ["a", "b", "A", ".", r"\d", r"\w", r"\S", "[ab]", "[^a]", r"[\d -]", r"\p{Lu}", r"\x61"];
                format!("{}{}", pick(rng, &atoms), quantifier(rng))
            }
            7 => format!("({}|{}){}", pattern(rng, depth - 1), pattern(rng, depth - 1), quantifier(rng)),
            8 => format!("({}{})", pick(rng, &["?=", "?!", "?i:"]), pattern(rng, depth - 1)),
            _ => format!("({}{})", pick(rng, &["?<=", "?<!"]), pick(rng, &["a", "ab", r"\d", "^", "[ab]1"])),
        };
    }
    source
}

fn quantifier(rng: &mut Rng) -> &'static str {
    pick(rng, &["", "", "", "*", "+", "?", "*?", "{2}", "{1,3}", "{2,}"])
}
