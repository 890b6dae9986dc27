//! Single arguments whose answer is worth spelling out.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use helve::model::Dialect;
use helve::prelude::*;
use helve_runtime::testing::TestAgent;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::dialects::model_calls;
use crate::oracle::Answer;
use crate::properties::{agent_of, answer};
use crate::server::{call_params, command, request};

async fn flattened(shape: &str, args: &str) -> Answer {
    answer(&agent_of(shape).await.call("flattened", args).await)
}

async fn named(shape: &str, value: &str) -> Answer {
    answer(&agent_of(shape).await.call("named", format!(r#"{{"value":{value}}}"#)).await)
}

#[track_caller]
fn assert_refused(answer: Answer, words: &[&str]) {
    let refusal = answer.unwrap_err();
    assert!(words.iter().all(|word| refusal.contains(word)), "{refusal}");
}

#[tokio::test]
async fn a_tagged_variant_has_the_fields_of_its_struct() {
    let circle = r#"{"kind":"circle","radius":2}"#;
    assert_eq!(named("figure", circle).await.unwrap(), "Circle(Circle { radius: 2.0, label: None })");
    assert_eq!(flattened("figure", circle).await, named("figure", circle).await);
    let tools = agent_of("figure").await.tools();
    let variant = &tools.get("named").unwrap().input_schema()["properties"]["value"]["oneOf"][0];
    assert_eq!(variant["required"], json!(["kind", "radius"]));
}

#[tokio::test]
async fn null_reaches_a_type_that_takes_it() {
    assert_eq!(flattened("patch", r#"{"due":null}"#).await.unwrap(), "Patch { due: Some(None), title: None }");
    assert_eq!(named("patch", "{}").await.unwrap(), "Patch { due: None, title: None }");
    assert_eq!(named("defaults", r#"{"limit":null}"#).await.unwrap(), "Defaults { count: 0, limit: None, tags: [] }");
}

#[tokio::test]
async fn null_is_dropped_only_where_the_type_refuses_it() {
    assert_eq!(named("patch", r#"{"due":null,"title":null}"#).await.unwrap(), "Patch { due: Some(None), title: None }");
    assert_eq!(
        named("defaults", r#"{"count":null}"#).await.unwrap(),
        "Defaults { count: 0, limit: Some(5), tags: [] }"
    );
}

#[tokio::test]
async fn under_a_strict_dialect_null_is_absence() {
    let calls = [r#"{"due":null,"title":null}"#.to_owned()];
    let strict = model_calls("patch", Dialect::OpenAiStrict, "flattened", &calls).await;
    assert_eq!(strict, [Ok("Patch { due: None, title: None }".to_owned())]);
    let plain = model_calls("patch", Dialect::OpenAi, "flattened", &calls).await;
    assert_eq!(plain, [Ok("Patch { due: Some(None), title: None }".to_owned())]);
}

#[tokio::test]
async fn half_of_an_optional_flattened_struct_is_refused() {
    let half = r#"{"query":"a","limit":5}"#;
    assert_refused(flattened("maybe-paging", half).await, &["`limit`", "`offset`, which is missing", "an integer"]);
    assert_refused(named("maybe-paging", half).await, &["`value.limit`", "`offset`"]);
    assert_eq!(named("maybe-paging", r#"{"query":"a"}"#).await.unwrap(), r#"MaybePaging { query: "a", paging: None }"#);
}

#[tokio::test]
async fn an_optional_flattened_struct_that_cannot_be_read_is_refused() {
    let args = r#"{"days":3,"from":"tomorrow"}"#;
    assert_refused(flattened("two-optional", args).await, &["`from`", "such as \"2024-01-15\""]);
}

#[tokio::test]
async fn a_field_of_another_variant_is_refused() {
    assert_refused(flattened("action", r#"{"action":"stop","seconds":1}"#).await, &["`seconds`", "leave it out"]);
    assert_refused(named("with-action", r#"{"id":1,"action":"stop","seconds":1}"#).await, &["`value.seconds`"]);
    assert_refused(named("overlapping-list", r#"[{"a":1},{"a":1,"b":"x"}]"#).await, &["`value[1].b`"]);
}

#[tokio::test]
async fn a_missing_field_of_a_flattened_variant_is_described() {
    assert_refused(flattened("action", r#"{"action":"wait"}"#).await, &["`seconds`", "missing", "an integer"]);
}

#[tokio::test]
async fn an_alias_is_accepted_at_any_depth() {
    let real = r#"{"user_name":"oak","home_town":{"zip_code":1}}"#;
    let aliased = r#"{"userName":"oak","homeTown":{"zipCode":"1"}}"#;
    assert_eq!(flattened("aliased", aliased).await.unwrap(), flattened("aliased", real).await.unwrap());
    assert_eq!(named("aliased", aliased).await, named("aliased", real).await);
    assert_eq!(named("figure", r#"{"zipCode":1,"kind":"town"}"#).await.unwrap(), "Town(Town { zip_code: 1 })");
}

#[tokio::test]
async fn an_alias_is_under_its_fields_rules() {
    assert_refused(flattened("aliased", r#"{"login":"much too long"}"#).await, &["`user_name`", "at most 8"]);
    assert_refused(flattened("aliased", r#"{"login":"oak","user_name":"ash"}"#).await, &["`login`"]);
}

#[tokio::test]
async fn a_variant_may_come_under_an_alias_or_as_the_other() {
    assert_eq!(named("colour", r#""lime""#).await.unwrap(), "Green");
    assert_eq!(flattened("action", r#"{"action":"halt"}"#).await.unwrap(), "Stop");
    assert_eq!(named("external-with-data", r#"{"Dot":{"x":1,"y":2}}"#).await.unwrap(), "At(Point { x: 1, y: 2 })");
    assert_eq!(named("with-other", r#"{"event":"renamed"}"#).await.unwrap(), "Unknown");
    assert_eq!(named("plain-other", r#""new""#).await.unwrap(), "Unknown");
    assert_refused(named("colour", r#""mauve""#).await, &["`value`", "\"deep_blue\""]);
}

#[tokio::test]
async fn hooks_see_the_real_name_of_an_alias() {
    let cases = [
        ("aliased", json!({"login": "oak"}), json!({"user_name": "oak"})),
        ("action", json!({"action": "halt"}), json!({"action": "stop"})),
        ("with-rest", json!({"id": 1, "size": 2, "nickName": "oak"}), json!({"id": 1, "size": 2, "nick": "oak"})),
    ];
    for (shape, given, real) in cases {
        let seen = Arc::new(Mutex::new(Value::Null));
        let noted = seen.clone();
        let hook = helve::Hook::new(move |event: BeforeTool| {
            *noted.lock().unwrap() = event.args().clone().into();
            async move { Ok(event) }
        });
        let builder = TestAgent::builder().extension_named(shape);
        let agent = builder.host(|host| host.contribute(Contribution::new().hook(hook))).start().await;
        assert!(!agent.call("flattened", given).await.is_error());
        assert_eq!(*seen.lock().unwrap(), real);
    }
}

#[tokio::test]
async fn text_that_its_type_refuses_is_told_the_form() {
    let form = "such as \"2024-01-15T09:30:00Z\"";
    assert_refused(named("moment", r#""2024-01-15""#).await, &["`value`", form]);
    assert_refused(flattened("times", r#"{"day":"2024-01-15","at":"2024-01-15"}"#).await, &["`at`", form]);
    assert_refused(
        flattened("addresses", r#"{"id":"7","page":"https://a.example"}"#).await,
        &["`id`", "such as \"67e5"],
    );
}

#[tokio::test]
async fn the_field_is_found_inside_what_serde_buffers() {
    let args = r#"{"value":{"outer":1,"at":"2024-01-15T09:30:00Z","day":"soon","time":"09:30:00"}}"#;
    assert_refused(answer(&agent_of("times").await.call("around", args).await), &["`value.day`", "\"2024-01-15\""]);
    let terms = r#"{"op":"Sum","terms":[{"op":"Number","value":1},{"op":"Number","value":5000000000}]}"#;
    assert_refused(named("expression", terms).await, &["`value.terms[1].value`", "to 2147483647"]);
}

#[tokio::test]
async fn a_bad_key_of_a_map_is_told_the_form() {
    assert_refused(named("number-keys", r#"{"first":"a"}"#).await, &["`value.first`", "a key must be an integer"]);
    assert_refused(named("number-keys", r#"{"5000000000":"a"}"#).await, &["`value.5000000000`", "u32"]);
    assert_refused(named("uuid-keys", r#"{"first":1}"#).await, &["`value.first`", "UUID"]);
}

#[tokio::test]
async fn a_key_that_is_there_twice_must_agree_with_itself() {
    assert_refused(flattened("point", r#"{"x":1,"y":2,"x":3}"#).await, &["`x` is given twice"]);
    assert_refused(
        named("nested", r#"{"via":[{"x":1,"x":2,"y":0}],"start":{"x":1,"y":2}}"#).await,
        &["`value.via[0].x`"],
    );
    assert_refused(named("single", r#"1,"value":2"#).await, &["`value` is given twice"]);
    assert_eq!(flattened("point", r#"{"x":1,"y":2,"x":1}"#).await.unwrap(), "Point { x: 1, y: 2 }");
}

#[tokio::test]
async fn a_wide_integer_is_exact_or_refused() {
    let most = u128::MAX.to_string();
    assert_eq!(named("unsigned", &most).await.unwrap(), most);
    assert_eq!(named("unsigned", &format!("\"{most}\"")).await.unwrap(), most);
    assert_refused(named("unsigned", "340282366920938463463374607431768211456").await, &["`value`", &most]);
    let rounded = agent_of("unsigned").await.call("named", json!({"value": 1e30})).await;
    assert_refused(answer(&rounded), &["as text if it has more than 64 bits"]);
}

#[test]
fn a_wide_integer_is_exact_over_http() {
    let folder = tempfile::tempdir().unwrap();
    let mut server = command("unsigned", &folder).args(["mcp", "--http", "0"]).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(server.stderr.take().unwrap()).lines().map(Result::unwrap);
    let address = lines.find_map(|line| Some(line.split_once("at http://")?.1.replace("/mcp", ""))).unwrap();
    let body = request("tools/call", &call_params("named", &format!(r#"{{"value":{}}}"#, u128::MAX)));
    let head = "Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\nConnection: close\r\n\
        MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\nMcp-Name: named";
    let mut stream = TcpStream::connect(&address).unwrap();
    write!(stream, "POST /mcp HTTP/1.1\r\nHost: {address}\r\n{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
        .unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    server.kill().unwrap();
    server.wait().unwrap();
    assert!(response.contains(&format!(r#""text":"{}""#, u128::MAX)), "{response}");
}

#[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
struct Borrowing<'a> {
    #[serde(rename = "name")]
    _name: &'a str,
    #[serde(flatten, borrow)]
    _more: Option<More<'a>>,
}

#[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
struct More<'a> {
    #[serde(rename = "first")]
    _first: &'a str,
    #[serde(rename = "second")]
    _second: &'a str,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Size {
    size: u8,
}

#[extension(name = "particular")]
struct Particular;

#[extension]
impl Particular {
    /// Has a default that null overrides.
    #[tool]
    fn limited(&self, #[arg(default = 10)] limit: Option<u32>, #[arg(default = 1)] page: u32) -> String {
        format!("{limit:?} {page}")
    }

    /// Has a default that its question could show wrongly.
    #[tool(approval(preview = "Keep [{newest}]"))]
    fn prune(&self, #[arg(default = 10)] newest: Option<u32>) -> String {
        format!("{newest:?}")
    }

    /// Has a wide integer with a bound.
    #[tool]
    fn bounded(&self, #[arg(max = 100)] amount: u128) -> String {
        amount.to_string()
    }

    /// Borrows its text.
    #[tool]
    fn borrowing(&self, value: Borrowing<'_>) -> String {
        format!("{value:?}")
    }

    /// Takes JSON as text.
    #[tool]
    fn raw(&self, value: Box<RawValue>) -> String {
        Box::<str>::from(value).into()
    }

    /// Flattens twice.
    #[tool]
    fn both(&self, #[arg(flatten)] size: Size, #[arg(flatten)] rest: std::collections::BTreeMap<String, u8>) -> String {
        format!("{} {rest:?}", size.size)
    }
}

async fn particular(tool: &str, args: &str) -> Answer {
    answer(&TestAgent::of::<Particular>().await.call(tool, args).await)
}

#[tokio::test]
async fn null_overrides_the_default_of_an_option_alone() {
    assert_eq!(particular("limited", r#"{"limit":null,"page":null}"#).await.unwrap(), "None 1");
    assert_eq!(particular("limited", "{}").await.unwrap(), "Some(10) 1");
}

#[tokio::test]
async fn a_person_is_not_shown_a_default_that_null_overrides() {
    let agent = TestAgent::of::<Particular>().await;
    agent.conversation().await.call("prune", r#"{"newest":null}"#).await;
    assert_eq!(agent.approvals("owner").await.unwrap()[0].preview(), "Keep []");
}

#[tokio::test]
async fn a_hook_reads_a_wide_integer_as_its_tool_does() {
    let hook = helve::Hook::new(|mut event: BeforeTool| async move {
        let value: u128 = event.arg("value")?;
        event.block(format!("{value} is too much"));
        Ok(event)
    });
    let builder = TestAgent::builder().extension_named("unsigned");
    let agent = builder.host(|host| host.contribute(Contribution::new().hook(hook))).start().await;
    let blocked = agent.call("named", format!(r#"{{"value":{}}}"#, u128::MAX)).await;
    assert_refused(answer(&blocked), &[&format!("{} is too much", u128::MAX)]);
}

#[tokio::test]
async fn a_bound_holds_for_digits_too() {
    for amount in [u128::MAX.to_string(), format!("\"{}\"", u128::MAX)] {
        assert_refused(particular("bounded", &format!(r#"{{"amount":{amount}}}"#)).await, &["at most 100"]);
    }
}

#[tokio::test]
async fn a_type_that_borrows_is_examined_too() {
    let whole = particular("borrowing", r#"{"value":{"name":"a\n","first":"b","second":"c"}}"#).await.unwrap();
    assert!(whole.contains(r#"_name: "a\n", _more: Some("#), "{whole}");
    assert_refused(
        particular("borrowing", r#"{"value":{"name":"a","first":"b"}}"#).await,
        &["`value.first`", "`second`"],
    );
}

#[tokio::test]
async fn a_raw_value_gets_its_text() {
    assert_eq!(particular("raw", r#"{"value":{"a":[1,"b"]}}"#).await.unwrap(), r#"{"a":[1,"b"]}"#);
}

#[tokio::test]
async fn each_flattened_parameter_gets_its_own_fields() {
    assert_eq!(particular("both", r#"{"size":1,"other":2}"#).await.unwrap(), r#"1 {"other": 2}"#);
}
