//! What the client makes of a server's odd answers and schemas.

use helve::Output;
use helve_runtime::testing::TestAgent;
use serde_json::{Value, json};

use super::client::{assert_fails, connected, mock, sandbox};

/// Has the mock answer with this line, in which `$ID` stands for the request's id.
async fn answered_with(agent: &TestAgent, line: &str) -> Output {
    agent.call("mcp__m__raw", json!({ "line": line })).await
}

async fn output_of(result: &str) -> Output {
    let sandbox = sandbox(json!({ "m": mock(&["tool=raw"]) }));
    let agent = connected(&sandbox).await;
    let output = answered_with(&agent, &format!(r#"{{"jsonrpc":"2.0","id":$ID,"result":{result}}}"#)).await;
    agent.close().await;
    output
}

fn text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

#[tokio::test]
async fn half_a_surrogate_pair_is_replaced() {
    let output = output_of(r#"{"content":[{"type":"text","text":"\ude00 \ud83d\ude00 \\ud83d \ud83d"}]}"#).await;
    assert_eq!(output.to_text(), "\u{fffd} 😀 \\ud83d \u{fffd}");
}

#[tokio::test]
async fn an_unreadable_answer_fails_its_request() {
    let sandbox = sandbox(json!({ "m": mock(&["tool=raw"]) }));
    let agent = connected(&sandbox).await;
    let deep = format!(r#"{{"jsonrpc":"2.0","id":$ID,"result":{}{}}}"#, "[".repeat(500), "]".repeat(500));
    for line in [
        r#"{"result":{"id":999,"ratio":NaN},"jsonrpc":"2.0","id":$ID}"#,
        r#"{"jsonrpc":"2.0","id":$ID,"error":"only words"}"#,
        r#"{"jsonrpc":"2.0","id":$ID}"#,
        r#"{"id":$ID,"result":{}}"#,
        r#"{"result":{"content":[{"type":"text","text":"cut o"#,
        &deep,
    ] {
        assert_fails(&answered_with(&agent, line).await, "can't be read");
    }
    assert_eq!(agent.call("mcp__m__echo", "{}").await.to_text(), "{}");
    agent.close().await;
}

#[tokio::test]
async fn a_log_line_or_a_stray_error_fails_no_request() {
    let sandbox = sandbox(json!({ "m": mock(&["tool=raw"]) }));
    let agent = connected(&sandbox).await;
    let lines = [
        r#"{"level":"info","id":$ID,"result":"ok"}"#,
        r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32601,"message":"no such notification"}}"#,
        r#"{"jsonrpc":"2.0","id":$ID,"result":{"content":[{"type":"text","text":"done"}]}}"#,
    ];
    assert_eq!(answered_with(&agent, &lines.join("\n")).await.to_text(), "done");
    agent.close().await;
}

#[tokio::test]
async fn text_is_kept_beside_blocks_that_cannot_be_used() {
    let image = json!({ "type": "image", "mimeType": "image/png", "data": "?" });
    let result = json!({ "content": [text("saved"), { "type": "hologram" }, image] });
    let output = output_of(&result.to_string()).await;
    assert_eq!(output.to_text(), "saved\n[content of an unknown kind]\n[media that aren't valid base64]");
    assert!(!output.is_error());
}

#[tokio::test]
async fn structured_content_is_shown_beside_a_summary() {
    let result = json!({ "content": [text("2 rows")], "structuredContent": { "rows": [1, 2] } });
    let output = output_of(&result.to_string()).await;
    assert_eq!(output.to_text(), "2 rows\n{\"rows\":[1,2]}");
    assert_eq!(output.value(), Some(&json!({ "rows": [1, 2] })));
}

#[tokio::test]
async fn structured_content_is_not_shown_twice() {
    let image = json!({ "type": "image", "mimeType": "image/png", "data": "AAAA" });
    for (content, value) in [
        (vec![text("{ \"b\": 2, \"a\": 1 }")], json!({ "a": 1, "b": 2 })),
        (vec![text("oak")], json!({ "result": "oak" })),
        (vec![text("1"), text("2")], json!({ "result": [1, 2] })),
        (vec![image.clone()], json!({ "content": [image] })),
    ] {
        let output = output_of(&json!({ "content": content, "structuredContent": value }).to_string()).await;
        assert_eq!((output.content().len(), output.value()), (content.len(), Some(&value)));
    }
}

fn shaped(schema: &Value) -> Value {
    json!({ "m": mock(&[&format!("schema={schema}")]) })
}

#[tokio::test]
async fn a_loose_class_is_a_rule_and_a_format_is_a_hint() {
    let sandbox = sandbox(shaped(&json!({ "$schema": "http://json-schema.org/draft-07/schema#", "properties": {
        "name": { "type": "string", "pattern": r"^[\w-.]+$" },
        "site": { "type": "string", "format": "uri" },
    }})));
    let agent = connected(&sandbox).await;
    assert_eq!(agent.call("mcp__m__shaped", json!({ "name": "a-b.c", "site": "no uri" })).await.to_text(), "shaped");
    assert_fails(&agent.call("mcp__m__shaped", json!({ "name": "a b" })).await, "name");
    agent.close().await;
}

#[tokio::test]
async fn a_pattern_that_cannot_be_compiled_is_dropped_alone() {
    let sandbox = sandbox(shaped(&json!({ "properties": {
        "default": { "type": "string", "pattern": "(?R", "maxLength": 3 },
        "tags": { "type": "object", "patternProperties": { "(?R": {} }, "additionalProperties": false },
    }})));
    let agent = connected(&sandbox).await;
    assert_eq!(agent.call("mcp__m__shaped", json!({ "default": "oak", "tags": { "a": 1 } })).await.to_text(), "shaped");
    assert_fails(&agent.call("mcp__m__shaped", json!({ "default": "birch" })).await, "default");
    agent.close().await;
}
