//! How arguments are read, coerced and refused on their way to a tool.

use helve::prelude::*;
use helve_runtime::testing::{Script, TestAgent};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Depth {
    Quick,
    Deep,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Filter {
    tag: Option<String>,
    #[serde(default)]
    level: u8,
    #[serde(default)]
    within: Vec<Filter>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "snake_case")]
enum Sum {
    Number { value: i32 },
    Plus { of: Vec<Sum> },
    Times { of: Vec<Sum> },
}

/// Gives back what it decoded.
#[extension(name = "argument-echo")]
pub struct Echo;

#[extension]
impl Echo {
    /// Takes values that look alike.
    #[tool(read_only)]
    fn order(&self, count: u8, ids: Vec<u32>, zip: String) -> Value {
        json!([count, ids, zip])
    }

    /// Takes only optional values.
    #[tool(read_only)]
    fn read_note(
        &self,
        #[arg(default = 20, min = 1, max = 100)] limit: u32,
        depth: Option<Depth>,
        filter: Option<Filter>,
    ) -> Value {
        json!([limit, depth, filter])
    }

    /// Takes a recursive union.
    #[tool(read_only)]
    fn work_out(&self, sum: Sum) -> Value {
        json!(sum)
    }

    /// Takes types that are narrower than their schemas.
    #[tool(read_only)]
    fn narrow(&self, size: Option<u32>, address: Option<std::net::IpAddr>, pair: Option<(i64, bool)>) -> Value {
        json!([size, address, pair])
    }
}

async fn outcome(agent: &TestAgent, tool: &str, args: impl ToString) -> Result<Value, String> {
    let output = agent.call(tool, args.to_string()).await;
    if output.is_error() { Err(output.to_text()) } else { Ok(serde_json::from_str(&output.to_text()).unwrap()) }
}

async fn call(tool: &str, args: impl ToString) -> Result<Value, String> {
    outcome(&TestAgent::of::<Echo>().await, tool, args).await
}

/// A tool with a schema such as an MCP server's, which gives back the arguments that reach it.
pub fn raw_echo(name: &str, schema: Value) -> ToolDefinition {
    ToolDefinition::raw(name, "Echoes.", schema, |args, _| async { Ok(Value::Object(args).to_string()) })
}

async fn call_with_schema(schema: Value, args: Value) -> Result<Value, String> {
    let tools = Contribution::new().tool(raw_echo("raw", schema));
    outcome(&TestAgent::builder().extension::<Echo>().host(|host| host.contribute(tools)).start().await, "raw", args)
        .await
}

#[track_caller]
fn assert_refused(outcome: Result<Value, String>, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.contains(words), "`{words}` is not in: {error}");
}

#[tokio::test]
async fn text_becomes_what_the_schema_wants_and_stays_text_where_that_fits() {
    assert_eq!(call("order", r#"{"count":"3","ids":"[4,5]","zip":"00123"}"#).await, Ok(json!([3, [4, 5], "00123"])));
    assert_eq!(call("order", r#"{"count":3,"ids":"[\"4\"]","zip":"[1]"}"#).await, Ok(json!([3, [4], "[1]"])));
}

#[tokio::test]
async fn an_integer_may_be_a_whole_float_and_nothing_else() {
    let order = |count: &str| call("order", format!(r#"{{"count":{count},"ids":[1e2],"zip":""}}"#));
    assert_eq!(order("5.0").await, Ok(json!([5, [100], ""])));
    for count in ["5.5", "300", "-1", r#""5.5""#, r#""five""#, "true", "null"] {
        let message = format!("`count`: expected an integer (at least 0, at most 255), got {count}");
        assert_refused(order(count).await, &message);
    }
}

#[tokio::test]
async fn arguments_may_be_empty_or_encoded_twice() {
    for nothing in ["", " \n", "null", r#""""#, "\u{feff}{}"] {
        assert_eq!(call("read_note", nothing).await, Ok(json!([20, null, null])), "{nothing:?}");
    }
    assert_eq!(call("read_note", json!(r#"{"limit":5}"#)).await, Ok(json!([5, null, null])));
    let parsed = TestAgent::of::<Echo>().await.call("read_note", json!(r#"{"limit":5}"#)).await;
    assert_eq!(parsed.to_text(), "[5,null,null]");
    assert_refused(call("read_note", "[5]").await, "must be a JSON object");
}

#[tokio::test]
async fn null_for_an_optional_field_is_as_if_absent_at_any_depth() {
    let nulls = json!({"tag": null, "level": null, "within": [{"level": null, "within": null}]});
    let with_nulls = call("read_note", json!({"limit": null, "depth": null, "filter": nulls})).await.unwrap();
    assert_eq!(Ok(with_nulls), call("read_note", json!({"filter": {"within": [{}]}})).await);
}

#[tokio::test]
async fn a_choice_in_other_capitals_is_taken_when_only_one_matches() {
    assert_eq!(call("read_note", json!({"depth": "Deep"})).await, Ok(json!([20, "deep", null])));
    assert_refused(call("read_note", json!({"depth": "deap"})).await, r#"got "deap"; did you mean "deep"?"#);
    let units = json!({"properties": {"unit": {"enum": ["mb", "MB"]}}});
    assert_refused(call_with_schema(units, json!({"unit": "Mb"})).await, r#"expected one of "mb", "MB""#);
}

#[tokio::test]
async fn an_error_lists_every_bad_field() {
    assert_refused(call("read_note", json!({"limt": 5})).await, "`limt` is not a known field; did you mean `limit`?");
    let lines = [
        "invalid arguments:",
        r#"- `ids[1]`: expected an integer (at least 0), got "x""#,
        "- `zip`: expected a string, got 123",
        "- `colour` is not a known field; the fields are `count`, `ids`, `zip`",
        "- `count` is missing; expected an integer (at least 0, at most 255)",
    ];
    assert_refused(call("order", json!({"ids": ["1", "x"], "zip": 123, "colour": 1})).await, &lines.join("\n"));
    let endless = call("order", json!({"count": 1, "zip": "", "ids": vec!["x".repeat(999); 999]})).await.unwrap_err();
    assert!(endless.len() < 8000 && endless.ends_with("and more"), "{endless}");
}

#[tokio::test]
async fn broken_json_is_never_completed() {
    assert_refused(call("order", r#"{"count":1,"ids":[],"zip":"first ha"#).await, "cut off");
    assert_refused(call("order", r#"{"count":1,"ids":[],"zip":"z""#).await, "cut off");
    assert_refused(call("order", json!(r#"{"count":1,"ids":[4,"#)).await, "cut off");
    assert_refused(call("read_note", "{limit: 5}").await, "not valid JSON");
    assert_refused(call("read_note", "{}{}").await, "not valid JSON");
}

#[tokio::test]
async fn a_misspelt_tool_is_an_error_result_and_the_run_goes_on() {
    let script = Script::new().call("raed_note", json!({})).say("sorry");
    let run = TestAgent::builder().extension::<Echo>().model(script).start().await.run("Read.").await;
    assert!(run.results()[0].contains("did you mean `read_note`"), "{:?}", run.results());
    assert_eq!(run.reply(), "sorry");
}

#[tokio::test]
async fn limits_on_size_and_depth_name_their_settings() {
    let nested = |levels: usize| format!(r#"{{"ids":{}{}}}"#, "[".repeat(levels - 1), "]".repeat(levels - 1));
    assert_refused(call("order", nested(64)).await, "`ids[0]`");
    assert_refused(call("order", nested(65)).await, "limits.argument_depth");
    assert_refused(call("order", nested(100_000)).await, "limits.argument_depth");
    let large = json!({"zip": "z".repeat(4 << 20)});
    assert_refused(call("order", &large).await, "limits.argument_bytes");
    assert!(TestAgent::of::<Echo>().await.call("order", large).await.to_text().contains("limits.argument_bytes"));
}

#[tokio::test]
async fn a_union_is_coerced_and_explained_by_the_branch_that_was_meant() {
    let sum = |value: Value| json!({"sum": {"op": "Plus", "of": [{"op": "number", "value": value}]}});
    assert_eq!(
        call("work_out", sum(json!("7"))).await,
        Ok(json!({"op": "plus", "of": [{"op": "number", "value": 7}]}))
    );
    assert_refused(call("work_out", sum(json!([]))).await, "invalid arguments: `sum.of[0].value`: expected an integer");
    assert_refused(call("work_out", json!({"sum": {"op": "minus"}})).await, r#"(with `op`: "times", `of`)"#);
}

/// With the tag last, each level has two branches to look into: 2^30 ways in all.
#[tokio::test]
async fn a_deeply_nested_union_does_not_multiply_the_work() {
    let nested = |value: Value| {
        (0..30).fold(json!({"value": value, "op": "number"}), |of, _| json!({"of": [of], "op": "times"}))
    };
    assert_eq!(call("work_out", json!({"sum": nested(json!(7))})).await, Ok(nested(json!(7))));
    assert_eq!(call("work_out", json!({"sum": nested(json!("7"))})).await, Ok(nested(json!(7))));
    assert_refused(call("work_out", json!({"sum": nested(json!("x"))})).await, ".of[0].value`: expected an integer");
}

#[tokio::test]
async fn a_value_with_two_readings_is_left_alone() {
    let either = |a: Value, b: Value| json!({"properties": {"v": {"anyOf": [a, b]}, "n": {"type": "integer"}}});
    let text_or_number = either(json!({"type": "string"}), json!({"type": "integer"}));
    assert_eq!(call_with_schema(text_or_number, json!({"v": "3", "n": "3"})).await, Ok(json!({"v": "3", "n": 3})));
    let list = |item: &str| json!({"type": "array", "items": {"type": item}});
    assert_refused(call_with_schema(either(list("string"), list("integer")), json!({"v": "[\"3\",4.5]"})).await, "`v`");
    let cases = either(json!({"const": "ab"}), json!({"const": "AB"}));
    assert_refused(call_with_schema(cases, json!({"v": "Ab"})).await, "`v`");
    let nullable = either(json!({"type": "string"}), json!({"type": "null"}));
    assert_eq!(call_with_schema(nullable, json!({"v": null, "n": null})).await, Ok(json!({"v": null})));
}

#[tokio::test]
async fn schemas_of_older_drafts_and_with_loops_are_enforced() {
    let old = json!({
        "properties": {"at": {"$ref": "#/definitions/a%20b"}, "loop": {"$ref": "#/definitions/loop"}},
        "definitions": {
            "a b": {"type": "array", "items": [{"type": "integer"}, {"type": "string"}], "additionalItems": false},
            "loop": {"anyOf": [{"type": "boolean"}, {"$ref": "#/definitions/loop"}]},
        },
    });
    let coerced = call_with_schema(old.clone(), json!({"at": ["1", "2"], "loop": true})).await;
    assert_eq!(coerced, Ok(json!({"at": [1, "2"], "loop": true})));
    assert_refused(call_with_schema(old, json!({"at": [1, "2", 3], "loop": 1.0})).await, "`at[2]`: expected nothing");
}

#[tokio::test]
async fn a_tool_whose_schema_is_unusable_never_runs() {
    for property in [json!({"pattern": "("}), json!({"$ref": "elsewhere.json"}), json!({"type": "text"})] {
        assert_refused(
            call_with_schema(json!({"properties": {"v": property}}), json!({})).await,
            "schema is not valid",
        );
    }
}
