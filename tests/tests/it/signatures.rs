//! What `#[tool]` makes of parameters, names, doc comments and keys, seen through the pipeline.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use helve::prelude::*;
use helve::{Failure, Need};
use helve_runtime::testing::TestAgent;
use serde_json::{Value, json};

#[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema, Default)]
struct Point {
    x: i8,
    y: i8,
}

type Maybe<T> = Option<T>;
type Caller = Call;
type Numbers<'a> = &'a [u32];

const MOST: u32 = 5;

#[extension]
struct HTTPSignatures2Go;

#[extension]
impl HTTPSignatures2Go {
    /// Borrows everything.
    #[tool]
    #[allow(clippy::needless_lifetimes, reason = "the named lifetime is what is tested")]
    async fn borrowed<'a>(
        &self,
        text: &'a str,
        bytes: &[u8],
        words: &[&str],
        more: Option<&[u8]>,
        name: Option<&str>,
        at: &Point,
    ) -> Value {
        std::future::ready(()).await;
        json!([text, bytes, words, more, name, at])
    }

    /// Has keywords for names.
    #[tool]
    fn r#match(r#type: String, _unused: Option<u8>, #[arg(rename = "from-to")] (from, to): (u8, u8)) -> String {
        format!("{type} {}", to - from)
    }

    /// Hides its types behind aliases.
    #[tool]
    fn aliased(self: Arc<Self>, limit: Maybe<u8>, numbers: Numbers<'_>, call: &Caller, _: Call) -> Value {
        json!([limit, numbers, call.id().is_empty()])
    }

    /// Has defaults and bounds.
    #[tool]
    fn bounded(
        #[arg(default = 2, min = 1, max = MOST)] count: u32,
        #[arg(default = "ab", min_len = 2, max_len = 3, pattern = "^[a-z]+$")] word: &str,
        #[arg(default)] at: Point,
        #[arg(default = [], max_len = 1)] tags: Vec<String>,
        #[arg(default = -0.5, min = -1)] ratio: f64,
        #[arg(default = 10_000_000_000)] big: u64,
    ) -> Value {
        json!([count, word, at, tags, ratio, big])
    }

    /// Takes a struct's fields beside its own.
    #[tool]
    fn flattened(name: &str, #[arg(flatten)] Point { x, y }: Point) -> String {
        format!("{name} {x} {y}")
    }

    /// Takes any other names too.
    #[tool]
    fn open_ended(name: &str, #[arg(flatten)] rest: BTreeMap<String, u8>) -> Value {
        json!([name, rest])
    }
}

#[extension]
impl HTTPSignatures2Go {
    /// The first paragraph,
    /// on two lines.
    ///
    #[tool]
    /// - a list
    ///   - that nests
    #[doc(alias = "other")]
    fn documented(
        /// One line.
        ///
        /// And "another".
        _text: &str,
    ) {
    }

    /// Before the file.
    #[doc = include_str!("signatures.md")]
    #[tool]
    fn included() {}

    /**
     * A block
     * comment.
     */
    #[cfg_attr(all(), tool)]
    fn starred() {}

    /// Is no tool.
    #[cfg(any())]
    #[tool]
    fn off(&self) {}

    /// Is replaced.
    #[tool(
        name = "every-key",
        title = "Every key",
        description = concat!("Has ", "them all."),
        destructive,
        concurrent = is_small,
        self_asking,
        timeout = "1m 500ms",
        label = "Paying {cents}",
        folded = ["made {n} payment", "made {n} payments"],
        snippet = "Pays",
        guidelines = ["Ask first."],
        group = "Money",
        needs(program = "cargo", feature = "bank"),
        approval(preview = "Pay {cents}", expires = "2h", approver = "owner")
    )]
    fn keys(cents: u32) -> u32 {
        cents
    }

    /// Is blocked by a method.
    #[tool(approval(filter = decide))]
    fn filtered(cents: u32) -> u32 {
        cents
    }

    fn is_small(args: &Args) -> bool {
        args["cents"] == 1
    }

    fn decide(&self, args: &Args) -> Result<Decision> {
        Ok(if Self::is_small(args) { Decision::Run } else { Decision::Block("too much".into()) })
    }
}

async fn agent() -> TestAgent {
    TestAgent::of::<HTTPSignatures2Go>().await
}

/// A tool of the agent, as it is defined.
pub fn definition(agent: &TestAgent, name: &str) -> ToolDefinition {
    agent.tools().get(name).unwrap_or_else(|| panic!("there is no tool `{name}`")).clone()
}

async fn value(tool: &str, args: Value) -> Value {
    let output = agent().await.call(tool, args).await;
    output.value().unwrap_or_else(|| panic!("{}", output.to_text())).clone()
}

#[tokio::test]
async fn tools_of_all_blocks_are_listed_in_the_order_of_the_source() {
    let agent = agent().await;
    let names: Vec<String> = agent.tools().list().map(|tool| tool.name().to_owned()).collect();
    let expected = "borrowed match aliased bounded flattened open_ended documented included starred every-key filtered";
    assert_eq!(names.join(" "), expected);
    assert!(agent.extensions().iter().any(|extension| extension.name() == "http-signatures2-go"));
}

#[tokio::test]
async fn borrowed_parameters_last_across_an_await() {
    let args = json!({"text": "a\n\"é", "bytes": [1, 2], "words": ["x"], "more": [3], "at": {"x": 1, "y": -1}});
    assert_eq!(value("borrowed", args).await, json!(["a\n\"é", [1, 2], ["x"], [3], null, {"x": 1, "y": -1}]));
}

#[tokio::test]
async fn names_lose_what_only_rust_needs() {
    let agent = agent().await;
    let tool = definition(&agent, "match");
    let names: Vec<&String> = tool.input_schema()["properties"].as_object().unwrap().keys().collect();
    assert_eq!(names, ["type", "unused", "from-to"]);
    assert_eq!(agent.call("match", json!({"type": "gap", "from-to": [2, 5]})).await.to_text(), "gap 3");
}

#[tokio::test]
async fn aliases_work_as_their_types_do() {
    let tool = definition(&agent().await, "aliased");
    assert_eq!(tool.input_schema()["required"], json!(["numbers"]));
    assert_eq!(tool.input_schema()["properties"].as_object().unwrap().len(), 2);
    assert_eq!(value("aliased", json!({"numbers": [7]})).await, json!([null, [7], false]));
}

#[tokio::test]
async fn defaults_fill_in_and_bounds_are_enforced() {
    assert_eq!(value("bounded", json!({})).await, json!([2, "ab", {"x": 0, "y": 0}, [], -0.5, 10_000_000_000_u64]));
    assert_eq!(value("bounded", json!({"count": 5})).await[0], 5);
    let agent = agent().await;
    let refused = json!([
        ["count", 0],
        ["count", 6],
        ["word", "a"],
        ["word", "abcd"],
        ["word", "AB"],
        ["tags", ["a", "b"]],
        ["ratio", -2]
    ]);
    for case in refused.as_array().unwrap() {
        let field = case[0].as_str().unwrap();
        let output = agent.call("bounded", json!({field: case[1]})).await;
        assert_eq!(output.failure(), Some(Failure::BadArguments), "{case}");
        assert!(output.to_text().contains(field), "{}", output.to_text());
    }
}

#[tokio::test]
async fn flattened_fields_stand_beside_the_named_ones() {
    let agent = agent().await;
    assert_eq!(agent.call("flattened", json!({"name": "p", "x": 1, "y": 2})).await.to_text(), "p 1 2");
    assert_eq!(agent.call("flattened", json!({"name": "p", "x": 1})).await.failure(), Some(Failure::BadArguments));
    assert_eq!(value("open_ended", json!({"name": "p", "a": 1})).await, json!(["p", {"a": 1}]));
}

#[tokio::test]
async fn descriptions_keep_the_whole_doc_comment() {
    let agent = agent().await;
    let documented = definition(&agent, "documented");
    assert_eq!(documented.description(), "The first paragraph,\non two lines.\n\n- a list\n  - that nests");
    assert_eq!(documented.input_schema()["properties"]["text"]["description"], "One line.\n\nAnd \"another\".");
    let included = format!("Before the file.\n{}", include_str!("signatures.md").trim_end());
    assert_eq!(definition(&agent, "included").description(), included);
    assert_eq!(definition(&agent, "starred").description(), "A block\ncomment.");
}

#[tokio::test]
async fn every_key_reaches_the_definition() {
    let tool = definition(&agent().await, "every-key");
    assert_eq!((tool.title(), tool.description()), (Some("Every key"), "Has them all."));
    assert_eq!((tool.is_read_only(), tool.is_destructive(), tool.is_self_asking()), (false, true, true));
    let cents = |cents: u32| json!({"cents": cents}).as_object().unwrap().clone();
    assert!(tool.is_concurrent(&cents(1)) && !tool.is_concurrent(&cents(2)));
    assert_eq!(tool.timeout(), Some(Duration::from_millis(60_500)));
    let label = tool.label("en").unwrap();
    assert_eq!((label.line(), label.folded(3).unwrap().as_str()), ("Paying {cents}", "made 3 payments"));
    assert_eq!((tool.snippet(), tool.group()), (Some("Pays"), Some("Money")));
    assert_eq!(tool.guidelines(), ["Ask first."]);
    assert_eq!(tool.needs(), [Need::Program("cargo".into()), Need::Feature("bank".into())]);
    let approval = tool.approval().unwrap();
    assert_eq!((approval.preview(), approval.is_owner_only()), (Some("Pay {cents}"), true));
    assert_eq!(approval.expires(), Some(Duration::from_secs(7200)));
}

#[tokio::test]
async fn a_filter_is_a_method_of_the_instance() {
    let agent = agent().await;
    assert_eq!(agent.call("filtered", json!({"cents": 1})).await.to_text(), "1");
    let blocked = agent.call("filtered", json!({"cents": 2})).await;
    assert_eq!(blocked.failure(), Some(Failure::Refused));
    assert!(blocked.to_text().contains("too much"));
}
