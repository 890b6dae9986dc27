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
    agent_with(model, Contribution::new()).await
}

async fn agent_with(model: Script, parts: Contribution) -> TestAgent {
    let header = ("Authorization".to_owned(), "Bearer in-a-header".to_owned());
    let provider = ProviderDefinition::new("lab", Wire::OpenAiCompatible).with_headers([header]);
    let logins =
        json!({"logins": [{"password": "open-sesame"}, {"password": "open-sesame-street"}, {"password": "dact"}]});
    let agent = workshop(&Trace::default()).extension::<Vault>().config("vault", logins);
    agent.host(|host| host.provider(provider).contribute(parts)).model(model).start().await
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

/// Picks the last option, and notes what it was shown.
struct Picker(Trace);

impl helve_runtime::UserInterface for Picker {
    fn ask(&self, question: helve::Question) -> helve::BoxFuture<'_, Option<String>> {
        self.0.add(format!("{question:?}"));
        let helve::Question::Select(_, mut options) = question else { unreachable!() };
        Box::pin(async move { options.pop() })
    }

    fn notify(&self, _: &str) {}
}

#[tokio::test]
async fn options_summaries_and_the_errors_of_providers_are_redacted() {
    let choose = ToolDefinition::new("choose", "Asks.", |_: Args, call| async move {
        Ok(call.ui().select("Which?", &["none", "open-sesame"]).await.unwrap().len())
    });
    let sums_up = helve::Hook::new(|mut event: helve::events::BeforeFork| async {
        event.set_summary("it was open-sesame");
        Ok(event)
    });
    let model = Script::new().fail(helve::model::ProviderError::fatal("no open-sesame here")).say("hi");
    let parts = Contribution::new().tool(choose).hook(sums_up);
    let (agent, shown) = (agent_with(model.clone(), parts).await, Trace::default());
    assert_eq!(agent.call("choose", "{}").ui(Picker(shown.clone())).await.to_text(), "11");
    let error = agent.run("go").await.error().unwrap().to_string();
    agent.conversation().await.fork().await.unwrap().run("go on").await.unwrap();
    for text in [shown.all().remove(0), error, model.requests()[1].messages()[0].text()] {
        assert!(text.contains("[helve:redacted]") && !text.contains("sesame"), "{text}");
    }
}
