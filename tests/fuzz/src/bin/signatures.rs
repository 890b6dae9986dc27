//! Arguments give the same result as text, which has a quick reader of its own, and as a parsed value.
#![no_main]

use std::sync::LazyLock;

use helve::prelude::*;
use helve_fuzz::block_on;
use helve_runtime::{Agent, Host};
use serde_json::{Value, json};

#[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(tag = "op", rename_all = "snake_case")]
enum Tree {
    Leaf { n: i32, text: Option<String> },
    Fork { of: Vec<Tree> },
}

/// Gives back what it decoded.
#[tool(read_only)]
async fn typed(
    a: u8,
    _call: &Call,
    #[arg(default = 2.5, max = 9)] b: f64,
    #[arg(max_len = 3)] c: Option<&str>,
    tree: Option<Tree>,
    any: Option<Value>,
) -> Value {
    json!([a, b, c, tree, any])
}

static AGENT: LazyLock<Agent> = LazyLock::new(|| block_on(Host::builder().build().unwrap().agent().open()).unwrap());

libfuzzer_sys::fuzz_target!(|text: &str| {
    let agent = &*AGENT;
    let from_text = block_on(agent.call("typed", text).into_future());
    match serde_json::from_str::<Value>(text) {
        Ok(parsed) => assert_eq!(from_text, block_on(agent.call("typed", parsed).into_future())),
        Err(_) => assert!(from_text.is_error() || text.starts_with('\u{feff}')),
    }
});
