//! Tokens, headers and further fields.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use helve::catalog::{Credential, ProviderDefinition, Token, Wire};
use helve_runtime::ErrorKind;
use helve_runtime::testing::{Script, TestAgent, TestAgentBuilder};
use serde_json::{Value, json};

use super::{NoTools, assert_has};
use crate::model_server::{ModelServer, Turn};

fn lab(server: &ModelServer, mut provider: Value) -> TestAgentBuilder {
    provider["base_url"] = server.url().into();
    TestAgent::builder().extension::<NoTools>().settings(json!({"model": "lab/m", "providers": {"lab": provider}}))
}

fn sent(server: &ModelServer, header: &str) -> Vec<String> {
    server.requests().iter().map(|request| request.header(header).concat()).collect()
}

/// Prints this, with a higher number for `$N` each time.
#[cfg(unix)]
fn counting(printed: &str) -> String {
    format!("echo >> runs; N=$(wc -l < runs | tr -d ' '); echo \"{}\"", printed.replace('"', "\\\""))
}

#[cfg(unix)]
#[tokio::test]
async fn a_key_command_runs_again_after_a_401_and_its_token_is_a_secret() {
    let refusal = Turn::status(401, "token-no-2 has expired");
    let turns = [Turn::say("one"), Turn::say("two"), refusal.clone(), Turn::say("three"), refusal.clone(), refusal];
    let server = ModelServer::start(Wire::OpenAiCompatible, turns);
    let agent = lab(&server, json!({"key_command": counting("token-no-$N")})).start().await;
    for reply in ["one", "two", "three"] {
        assert_eq!(agent.run("Go.").await.reply(), reply);
    }
    assert_has(agent.run("Go.").await.error().unwrap(), &["401: [helve:redacted] has expired"]);
    assert_eq!(sent(&server, "authorization"), [1, 1, 1, 2, 2, 3].map(|number| format!("Bearer token-no-{number}")));
}

#[cfg(unix)]
#[tokio::test]
async fn a_token_that_says_when_it_ends_is_replaced_by_then() {
    // The claims are {"exp":1}.
    let printed = [
        (r#"{"access_token": "token-no-$N", "expires_in": 3600}"#, true),
        (r#"{"accessToken": "token-no-$N", "expires_on": 1}"#, false),
        ("head.eyJleHAiOjF9.token-no-$N", false),
    ];
    for (printed, lasts) in printed {
        let server = ModelServer::start(Wire::OpenAiCompatible, [Turn::say("one"), Turn::say("two")]);
        let agent = lab(&server, json!({"key_command": ["sh", "-c", counting(printed)]})).start().await;
        agent.run("Go.").await;
        agent.run("Go.").await;
        let [first, second] = sent(&server, "authorization").try_into().unwrap();
        assert!(first.contains("token-no-") && (first == second) == lasts, "{printed}: {first}, {second}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_key_command_that_fails_says_why_and_never_what_it_printed() {
    let failures = [
        (json!("echo s3cr3t; echo please log in >&2; exit 3"), "please log in"),
        (json!("echo Your token is s3cr3t"), "one token"),
        (json!("true"), "one token"),
        (json!(["no-such-program"]), "not installed"),
        (json!([]), "is empty"),
    ];
    for (command, why) in failures {
        let server = ModelServer::start(Wire::OpenAiCompatible, []);
        let run = lab(&server, json!({"key_command": command})).start().await.run("Go.").await;
        let error = run.error().unwrap();
        assert_has(error, &["`lab` could not get a key", why]);
        assert!(error.kind() == ErrorKind::Configuration && !error.to_string().contains("s3cr3t"), "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_extensions_token_is_shared_by_sessions_until_it_expires() {
    let (fetched, model) = (Arc::new(AtomicUsize::new(0)), Script::new().say("a").say("b").say("c"));
    let tokens = Credential::from_fn(move || {
        let number = fetched.fetch_add(1, Ordering::Relaxed);
        async move {
            tokio::time::sleep(Duration::from_secs(1)).await;
            Ok(Token::new(format!("token-no-{number}")).with_lifetime(Duration::from_secs(600)))
        }
    });
    let provider = ProviderDefinition::custom("lab", model.clone()).with_credential(tokens);
    let agent = TestAgent::builder().extension::<NoTools>().host(|host| host.provider(provider));
    let agent = agent.agent(|agent| agent.model("lab/m")).start().await;
    let run = async || agent.session().open().await.unwrap().run("Go.").await.unwrap();
    tokio::join!(run(), run());
    tokio::time::sleep(Duration::from_secs(550)).await;
    run().await;
    let keys: Vec<String> = model.requests().iter().map(|it| it.api_key().unwrap().expose().to_owned()).collect();
    assert_eq!(keys, ["token-no-0", "token-no-0", "token-no-1"]);
}

#[tokio::test]
async fn a_header_is_filled_in_from_the_environment() {
    let server = ModelServer::start(Wire::OpenAiCompatible, [Turn::say("I saw pass-9911")]);
    let provider = json!({"headers": {"X-Team": "${TEAM:-none}", "X-Auth": "Basic ${LAB_TOKEN}"}});
    let run =
        lab(&server, provider.clone()).host(|host| host.env("LAB_TOKEN", "pass-9911")).start().await.run("Go.").await;
    assert_eq!(
        (sent(&server, "x-team"), sent(&server, "x-auth")),
        (vec!["none".into()], vec!["Basic pass-9911".into()])
    );
    assert_eq!(run.reply(), "I saw [helve:redacted]");
    assert_has(
        lab(&server, provider).start().await.run("Go.").await.error().unwrap(),
        &["`X-Auth`", "LAB_TOKEN is not set"],
    );
}

#[tokio::test]
async fn a_key_goes_in_the_header_that_is_named() {
    for (wire, header, value) in
        [(Wire::Gemini, "Authorization", "Bearer pass-9911"), (Wire::OpenAi, "api-key", "pass-9911")]
    {
        let server = ModelServer::start(wire, [Turn::say("hi")]);
        let provider = json!({"api": wire.name(), "key_env": "LAB_KEY", "key_header": header});
        lab(&server, provider).host(|host| host.env("LAB_KEY", "pass-9911")).start().await.run("Go.").await;
        let with_key: Vec<_> =
            server.requests()[0].headers.iter().filter(|it| it.1.contains("pass-")).cloned().collect();
        assert_eq!(with_key, [(header.to_lowercase(), value.to_owned())]);
    }
}

#[tokio::test]
async fn a_providers_body_adds_replaces_and_removes_fields() {
    let server = ModelServer::start(Wire::Ollama, [Turn::say("hi")]);
    let body = json!({"keep_alive": "1h", "truncate": true, "shift": null, "options": {"seed": 7}});
    lab(&server, json!({"api": "ollama", "body": body})).start().await.run("Go.").await;
    let sent = server.body(0);
    assert_eq!((&sent["keep_alive"], &sent["truncate"], sent.get("shift")), (&json!("1h"), &json!(true), None));
    assert_eq!(sent["options"], json!({"num_ctx": 32_768, "seed": 7}));

    let server = ModelServer::start(Wire::OpenAi, [Turn::say("hi")]);
    let provider = json!({"api": "openai", "body": {"tools": [{"type": "web_search"}]}});
    lab(&server, provider).extension::<super::Awkward>().start().await.run("Go.").await;
    assert_has(&server.body(0)["tools"], &["\"add\"", "web_search"]);
}
