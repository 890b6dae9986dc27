//! The forms in which a secret is recognised, and the values that only look like one.

use helve::catalog::{ProviderDefinition, Wire};
use helve::prelude::*;
use helve_runtime::testing::{Script, TestAgent, TestAgentBuilder, json};

use crate::disk::{assert_says, put};
use crate::process::Sandbox;
use crate::workshop::{Trace, workshop};

const MARKER: &str = "[helve:redacted]";

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Secrets {
    #[serde(rename = "key")]
    _key: Secret,
}

#[extension]
struct Keyring;

#[extension]
impl Keyring {
    #[create]
    fn new(_cx: Context<(), Secrets>) -> Self {
        Self
    }
}

fn with_secret(secret: &str) -> TestAgentBuilder {
    workshop(&Trace::default()).extension::<Keyring>().secrets("keyring", json!({"key": secret}))
}

async fn with_header(name: &str, value: &str) -> TestAgent {
    let header = (name.to_owned(), value.to_owned());
    let provider = ProviderDefinition::new("lab", Wire::OpenAiCompatible).with_headers([header]);
    workshop(&Trace::default()).host(|host| host.provider(provider)).start().await
}

async fn shown(agent: &TestAgent, text: &str) -> String {
    agent.call("look", json!({"text": text})).await.to_text()
}

#[tokio::test]
async fn a_plain_word_in_a_providers_variable_leaves_the_prompt_intact() {
    let model = Script::new().say("done");
    let agent = workshop(&Trace::default()).model(model.clone()).host(|host| host.env("OPENAI_API_KEY", "test"));
    agent.start().await.run("run the test please").await.reply();
    assert_eq!(model.requests()[0].messages()[0].text(), "run the test please");
}

#[tokio::test]
async fn a_guessed_value_is_redacted_unless_it_is_a_short_plain_word() {
    for word in ["CORE", "test", "Dummy", "placeholder"] {
        assert_eq!(shown(&with_header("X-Project-Key", word).await, word).await, word);
    }
    for key in ["hunter2", "xKqPzWmA", "123456", "correcthorsebattery", "two words"] {
        assert_eq!(shown(&with_header("X-Project-Key", key).await, key).await, MARKER);
    }
}

#[tokio::test]
async fn a_declared_secret_is_redacted_even_if_it_is_a_plain_word() {
    assert_eq!(shown(&with_secret("test").start().await, "a test").await, format!("a {MARKER}"));
}

#[test]
fn check_names_the_values_that_are_left_alone() {
    let sandbox = Sandbox::new("ledger").env("OPENAI_API_KEY", "test").env("GEMINI_API_KEY", "k3y-of-gemini");
    let server = json!({"command": "no-such-program", "env": {"JIRA_PROJECT_KEY": "CORE"}});
    sandbox.configure("mcp.json", json!({"mcpServers": {"jira": server}}));
    let checked = sandbox.run(&["check"]).stdout;
    assert_says(&checked, &["`OPENAI_API_KEY` is not redacted", "`JIRA_PROJECT_KEY` is not redacted"]);
    assert!(!checked.contains("GEMINI_API_KEY"), "{checked}");
}

#[tokio::test]
async fn the_credential_of_any_scheme_is_redacted() {
    for value in ["Token t0ken-9", "bearer  t0ken-9", "SSWS t0ken-9", "Token token=\"t0ken-9\", realm=x", "t0ken-9"] {
        let agent = with_header("Authorization", value).await;
        assert_eq!(shown(&agent, "Token is t0ken-9").await, format!("Token is {MARKER}"), "{value}");
    }
}

#[tokio::test]
async fn a_secret_is_redacted_whichever_of_its_characters_are_escaped() {
    let agent = with_secret("a b/c+é😀%\\").start().await;
    for spelling in [
        "a%20b%2Fc%2B%C3%A9%F0%9F%98%80%25%5C",
        "a+b%2fc%2b%c3%a9%f0%9f%98%80%25%5c",
        "a%20b/c+é😀%\\",
        r"a b\/c+é😀%\\",
        r"\u0061 b/c\u002B\u00e9\ud83d\ude00%\\",
    ] {
        assert_eq!(shown(&agent, &format!("<{spelling}>")).await, format!("<{MARKER}>"), "{spelling}");
    }
}

#[tokio::test]
async fn the_lines_of_a_secret_are_redacted_in_a_search_and_in_a_partial_read() {
    let key = "-----BEGIN KEY-----\nMIIEvQIBADAN\nBgkqhkiG9w0B\n-----END KEY-----\n";
    let agent = with_secret(key).settings(json!({"file_tools": ["read", "grep"]})).start().await;
    put(agent.working_dir(), "key.pem", key.replace('\n', "\r\n"));
    assert_eq!(agent.call("grep", json!({"pattern": "MII"})).await.to_text(), format!("key.pem:2:{MARKER}"));
    let end = agent.call("read", json!({"path": "key.pem", "offset": 3})).await.to_text();
    assert_eq!(end, format!("{MARKER}\r\n-----END KEY-----\r\n"));
}

#[tokio::test]
async fn a_search_that_cuts_a_long_line_shows_no_part_of_a_secret() {
    let agent = with_secret("horse battery staple").settings(json!({"file_tools": ["grep"]})).start().await;
    put(agent.working_dir(), "long.txt", format!("{}horse battery staple and on it goes", "x ".repeat(242)));
    let found = agent.call("grep", json!({"pattern": "x"})).await.to_text();
    assert!(found.ends_with('…') && !found.contains("horse"), "{found}");
}
