//! The toolbox, through an agent's pipeline.

mod catalog;
mod dates;
mod files;
mod limits;
mod markup;
mod numbers;
mod patterns;
mod script;
mod tables;
mod workflows;

use helve::Output;
use helve_ext_toolbox::Toolbox;
use helve_runtime::testing::TestAgent;
use serde_json::Value;

async fn toolbox() -> TestAgent {
    TestAgent::of::<Toolbox>().await
}

#[track_caller]
fn value(output: Output) -> Value {
    assert!(!output.is_error(), "{}", output.to_text());
    output.value().cloned().unwrap_or_else(|| output.to_text().into())
}

#[track_caller]
fn assert_fails(output: Output, phrase: &str) {
    let text: String = output.to_text().chars().take(500).collect();
    assert_eq!(output.failure(), Some(helve::Failure::Failed), "expected {phrase:?}, got: {text}");
    assert!(text.contains(phrase), "{phrase:?} is not in: {text}");
}
