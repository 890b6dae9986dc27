//! What each dialect makes of derived and imported schemas.

use std::collections::HashMap;

use helve::model::Dialect;
use helve::prelude::*;
use helve_runtime::schema::{Lowered, lower};
use helve_runtime::testing::TestAgent;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize, JsonSchema)]
struct Step {
    /// What follows.
    then: Vec<Step>,
}

#[derive(Deserialize, JsonSchema)]
enum Pace {
    Slow,
    Fast,
}

/// Has signatures that some dialect can't express.
#[extension(name = "dialect-samples")]
struct Samples;

#[extension]
impl Samples {
    /// Takes a map.
    #[tool(read_only)]
    fn label(&self, tags: HashMap<String, String>) -> usize {
        tags.len()
    }

    /// Takes any JSON.
    #[tool(read_only)]
    fn keep(&self, blob: Value) -> Value {
        blob
    }

    /// Takes a recursive type.
    #[tool(read_only)]
    fn plan(&self, first: Step) -> usize {
        first.then.len()
    }

    /// Takes optional values and a tuple.
    #[tool(read_only)]
    fn travel(&self, at: (f64, bool), pace: Option<Pace>, #[arg(default = 2, max = 9)] days: u32) -> String {
        format!("{at:?} {} {days}", pace.is_some())
    }

    /// Takes constrained text.
    #[tool(read_only)]
    fn file(
        &self,
        /// The ticket.
        #[arg(pattern = "[A-Z]+")]
        loose: &str,
        #[arg(pattern = r"^\d+$")] digits: &str,
        #[arg(max_len = 100_000)] body: &str,
        #[arg(pattern = "^[a-z]{1,8}$", max_len = 8)] plain: &str,
    ) -> String {
        [loose, digits, body, plain].concat()
    }
}

async fn lowered(tool: &str, dialect: Dialect) -> Lowered {
    lower(TestAgent::of::<Samples>().await.tools().get(tool).unwrap().input_schema(), dialect)
}

#[tokio::test]
async fn the_portable_form_needs_no_lowering_for_mcp_openai_and_anthropic() {
    for tool in TestAgent::of::<Samples>().await.tools().list() {
        for dialect in [Dialect::Mcp, Dialect::OpenAi, Dialect::Anthropic] {
            let lowered = lower(tool.input_schema(), dialect);
            assert_eq!(lowered.schema(), tool.input_schema(), "{dialect}");
            assert!(lowered.notes().is_empty() && !lowered.is_strict());
        }
    }
}

#[tokio::test]
async fn a_tool_that_cannot_be_strict_stays_non_strict_with_a_reason() {
    for (tool, reason) in [("label", "`tags` takes keys of any name"), ("keep", "`blob` takes any JSON value")] {
        let strict = lowered(tool, Dialect::OpenAiStrict).await;
        assert!(!strict.is_strict());
        assert_eq!(strict.notes(), [format!("not strict, because {reason}")]);
        assert_eq!(strict.schema(), lowered(tool, Dialect::OpenAi).await.schema());
    }
    let object = |field: Value| json!({"type": "object", "properties": {"v": field}});
    let reasons = [
        (object(json!({"type": ["string", "null"]})), "null and leaving it out"),
        ((0..11).fold(json!({"type": "string"}), |inner, _| object(inner)), "more than 10 deep"),
        (object(json!({"enum": (0..1001).collect::<Vec<u32>>()})), "more than 1000 enum values"),
    ];
    for (schema, reason) in reasons {
        let strict = lower(&schema, Dialect::OpenAiStrict);
        assert!(!strict.is_strict() && strict.notes()[0].contains(reason), "{:?}", strict.notes());
    }
}

#[tokio::test]
async fn strict_mode_requires_every_field_and_lets_optional_ones_be_null() {
    let strict = lowered("travel", Dialect::OpenAiStrict).await;
    let fields = &strict.schema()["properties"];
    assert!(strict.is_strict());
    assert_eq!(strict.schema()["required"], json!(["at", "pace", "days"]));
    assert_eq!(fields["pace"], json!({"type": ["string", "null"], "enum": ["Slow", "Fast", null]}));
    let days = json!({"type": ["integer", "null"], "minimum": 0, "maximum": 9, "description": "(default: 2)"});
    assert_eq!(fields["days"], days);
    assert_eq!(fields["at"]["items"], json!({"anyOf": [{"type": "number"}, {"type": "boolean"}]}));
    assert!(fields["at"].get("prefixItems").is_none());
    assert!(lowered("plan", Dialect::OpenAiStrict).await.is_strict());
}

#[tokio::test]
async fn what_llama_cpp_cannot_express_moves_to_the_description_and_is_still_enforced() {
    let llama = lowered("file", Dialect::LlamaCpp).await;
    let expected = json!({
        "loose": {"type": "string", "description": "The ticket. (matching the pattern `[A-Z]+`)"},
        "digits": {"type": "string", "description": r"(matching the pattern `^\d+$`)"},
        "body": {"type": "string", "description": "(at most 100000 characters)"},
        "plain": {"type": "string", "pattern": "^[a-z]{1,8}$", "maxLength": 8},
    });
    assert_eq!(llama.schema()["properties"], expected);
    assert_eq!(llama.notes()[0], "`loose`: `pattern` moved into the description");

    let args = json!({"loose": "a", "digits": "x", "body": "é".repeat(100_001), "plain": "ok"});
    let error = TestAgent::of::<Samples>().await.call("file", args).await.to_text();
    assert!(["`loose`", "`digits`", "`body`"].iter().all(|field| error.contains(field)), "{error}");
}

/// llama-server refuses each of these as it is.
#[test]
fn llama_cpp_gets_nothing_that_breaks_its_converter() {
    let fields = json!({
        "wide": {"type": "integer", "minimum": i64::MIN, "maximum": i64::MAX},
        "nested": {"type": "string", "pattern": "^([a-z]{1,100}x){1,100}$"},
        "pair": {"type": "array", "prefixItems": [{"type": "string"}, {"type": "number"}], "items": false},
        "$ref": {"type": "string"},
        "either": {"anyOf": [true, {"type": "string"}]},
    });
    let lowered = lower(&json!({"properties": fields}), Dialect::LlamaCpp);
    let sent = &lowered.schema()["properties"];
    assert_eq!([sent["wide"].get("minimum"), sent["wide"].get("maximum"), sent["nested"].get("pattern")], [None; 3]);
    assert_eq!(
        (&sent["pair"]["items"]["anyOf"], &sent["pair"]["maxItems"]),
        (&fields["pair"]["prefixItems"], &json!(2))
    );
    assert!(sent["either"]["anyOf"][0]["type"].is_array() && sent.get("$ref").is_none());
}

#[tokio::test]
async fn gemini_gets_bare_references_and_cycles_only_through_optional_fields() {
    let gemini = lowered("plan", Dialect::Gemini).await;
    let step = &gemini.schema()["$defs"]["Step"];
    assert_eq!(step["required"], json!([]));
    assert_eq!(step["properties"]["then"]["description"], "What follows. (required)");

    let tree = json!({"properties": {"next": {"$ref": "#", "description": "More."}, "kind": {"const": "leaf"}}});
    let fields = lower(&tree, Dialect::Gemini).schema()["properties"].clone();
    assert_eq!(fields["next"], json!({"description": "More.", "anyOf": [{"$ref": "#/$defs/Root"}]}));
    assert_eq!(fields["kind"], json!({"type": "string", "enum": ["leaf"]}));
}

#[test]
fn an_imported_schema_is_brought_to_the_portable_form() {
    let imported = json!({
        "$schema": "http://json-schema.org/draft-04/schema#",
        "title": "Arguments",
        "properties": {
            "title": {"allOf": [{"$ref": "#/definitions/Name"}], "description": "Its name."},
            "format": {"type": "integer", "format": "int32", "minimum": 0, "exclusiveMinimum": true},
            "list": {"type": "array"},
            "blob": true,
        },
        "definitions": {"Name": {"title": "Name", "type": "string", "default": {"$ref": "data"}}},
    });
    let any = json!({"type": ["string", "number", "boolean", "object", "array", "null"], "items": {}});
    let properties = json!({
        "title": {"type": "string", "description": "Its name.", "default": {"$ref": "data"}},
        "format": {"type": "integer", "exclusiveMinimum": 0},
        "list": {"type": "array", "items": any},
        "blob": any,
    });
    assert_eq!(lower(&imported, Dialect::OpenAi).schema(), &json!({"type": "object", "properties": properties}));
    assert_eq!(lower(&imported, Dialect::Mcp).schema(), &imported);
}

#[test]
fn a_union_at_the_root_becomes_one_object() {
    let variant = |kind: &str, field: &str| json!({"properties": {"kind": {"const": kind}, field: {"type": "string"}}, "required": ["kind", field]});
    let lowered = lower(&json!({"oneOf": [variant("a", "id"), variant("b", "name")]}), Dialect::Anthropic);
    let schema = lowered.schema();
    assert_eq!((schema.get("oneOf"), &schema["type"], &schema["required"]), (None, &json!("object"), &json!(["kind"])));
    assert_eq!(schema["properties"].as_object().unwrap().keys().collect::<Vec<_>>(), ["kind", "id", "name"]);
    assert!(schema["description"].as_str().unwrap().contains(r#"{kind = "a", id}; {kind = "b", name}"#), "{schema}");
}

/// Inlined in full, the first would have 2^40 subschemas and the second would be 5,000 deep.
#[test]
fn references_are_not_inlined_without_end() {
    for (levels, names) in [(40, &["a", "b"][..]), (5000, &["a"])] {
        let mut schema = json!({"properties": {"top": {"$ref": "#/$defs/0"}}});
        for level in 0..levels {
            for name in names {
                schema["$defs"][level.to_string()]["properties"][name] =
                    json!({"$ref": format!("#/$defs/{}", level + 1)});
            }
        }
        schema["$defs"][levels.to_string()] = json!({"type": "string"});
        assert!(lower(&schema, Dialect::Gemini).schema().to_string().len() < 1 << 20);
    }
}

#[test]
fn check_fails_on_mistakes_that_only_a_schema_shows() {
    let ended = crate::process::Sandbox::new("schema-faults").run(&["check"]);
    let said = format!("{}{}", ended.stdout, ended.stderr);
    let faults = [
        "`overdrawn`: the default of `limit` is 200, but it takes an integer (at least 0, at most 100)",
        "`unclosed`: its schema is not valid at `/properties/word/pattern`",
        "`unreachable`: nothing fits `level`: its minimum is 300 and its maximum is 255",
    ];
    assert!(faults.iter().all(|fault| said.contains(fault)), "{said}");
    ended.fails(1, "6 faults");
}

#[test]
fn strict_mode_adds_null_to_a_type_or_a_list_only_once() {
    let fields = json!({"a": {"type": "null", "enum": [5]}, "b": {"type": "string", "enum": ["x", null]}});
    let lowered = lower(&json!({"type": "object", "properties": fields}), Dialect::OpenAiStrict);
    let expected =
        json!({"a": {"type": "null", "enum": [5, null]}, "b": {"type": ["string", "null"], "enum": ["x", null]}});
    assert_eq!(lowered.schema()["properties"], expected);
}
