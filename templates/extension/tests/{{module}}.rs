//! Runs the extension in an agent with temporary folders, and no model.

use helve_runtime::testing::{TestAgent, assert_manual};
use {{ crate_name }}::{{ type_name }};

#[tokio::test]
async fn greets_by_name() {
    let agent = TestAgent::of::<{{ type_name }}>().await;
    let output = agent.call("{{ module }}_greet", r#"{"name": "Ada"}"#).await;
    assert_eq!(output.to_text(), "Hello, Ada!");
}

#[tokio::test]
async fn refuses_an_empty_name() {
    let agent = TestAgent::of::<{{ type_name }}>().await;
    let output = agent.call("{{ module }}_greet", r#"{"name": ""}"#).await;
    assert!(output.failure().is_some(), "{}", output.to_text());
}

#[tokio::test]
async fn manual_is_current() {
    assert_manual(env!("CARGO_PKG_NAME"), env!("CARGO_MANIFEST_DIR")).await;
}
{%- if helve_source != "workspace" %}

/// Each file must fail to compile with the message beside it. `TRYBUILD=overwrite` records new messages.
#[test]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/compile_errors/*.rs");
}
{%- endif %}
