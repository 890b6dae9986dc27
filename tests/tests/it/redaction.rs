//! Which values count as secrets, and what becomes of text that holds them.

use helve::catalog::{ProviderDefinition, Wire};
use helve::prelude::*;
use helve_runtime::testing::{Script, TestAgent, json};

use crate::workshop::{Trace, workshop};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Login {
    #[serde(rename = "password")]
    _password: Secret,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Config {
    #[serde(rename = "logins")]
    _logins: Vec<Login>,
}

#[extension]
struct Vault;

#[extension]
impl Vault {
    #[create]
    fn new(_cx: Context<Config>) -> Self {
        Self
    }
}

async fn agent(model: Script) -> TestAgent {
    let header = ("Authorization".to_owned(), "Bearer in-a-header".to_owned());
    let provider = ProviderDefinition::new("lab", Wire::OpenAiCompatible).with_headers([header]);
    let logins =
        json!({"logins": [{"password": "open-sesame"}, {"password": "open-sesame-street"}, {"password": "dact"}]});
    let agent = workshop(&Trace::default()).extension::<Vault>().config("vault", logins);
    agent.host(|host| host.provider(provider)).model(model).start().await
}

#[tokio::test]
async fn secrets_among_settings_and_in_headers_go_whole_and_nothing_else_does() {
    let text = "open-sesame \u{1a} open-sesame-street in-a-header";
    let shown = agent(Script::new()).await.call("look", json!({"text": text})).await.to_text();
    assert_eq!(shown, "[helve:redacted] \u{1a} [helve:redacted] [helve:redacted]");
}

#[tokio::test]
async fn a_call_that_holds_a_secret_is_refused_rather_than_left_pending_in_vain() {
    let agent = agent(Script::new().call("erase", json!({"name": "open-sesame"})).say("done")).await;
    assert!(agent.run("go").await.results()[0].contains("hold a secret"));
    assert!(agent.approvals("owner").await.unwrap().is_empty());
}
