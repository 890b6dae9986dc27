//! What the builder is given reaches the extensions and the client.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use helve::Mode;
use helve::prelude::*;
use helve_ext_notes as _;
use helve_mcp::{Answer, ErrorKind, Server, ServerBuilder};
use serde_json::json;

use crate::client::Client;

/// Is made by the program.
#[extension]
#[derive(Default)]
struct Memory {
    fact: &'static str,
    has_stopped: Arc<AtomicBool>,
}

#[extension]
impl Memory {
    #[create]
    fn new() -> Self {
        Self::default()
    }

    /// Gives the fact.
    #[tool(read_only)]
    fn recall(&self) -> &'static str {
        self.fact
    }

    /// Pretends to forget it.
    #[tool(approval)]
    fn forget(&self) -> &'static str {
        "forgotten"
    }

    #[stop]
    fn stop(&self) {
        self.has_stopped.store(true, Ordering::SeqCst);
    }
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Config {
    table: String,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Secrets {
    password: Secret,
}

struct Pool(u16);

/// Is made from its settings.
#[extension]
struct Database(String);

#[extension]
impl Database {
    #[create]
    fn open(cx: Context<Config, Secrets>) -> Result<Self> {
        let Pool(size) = *cx.resource::<Pool>()?;
        Ok(Self(format!("{} {size} {}", cx.config().table, cx.secrets().password.expose())))
    }

    /// Says what it was made from.
    #[tool(read_only)]
    fn describe(&self) -> String {
        self.0.clone()
    }
}

fn builder() -> ServerBuilder {
    Server::builder("memory", "1.2.0")
}

fn memory() -> ServerBuilder {
    builder().instance(Memory { fact: "it rains", ..Memory::default() })
}

#[test]
fn only_the_given_instance_is_served() {
    let mut client = Client::of(memory());
    assert_eq!(client.call("recall"), "it rains");
    assert_eq!(client.result("tools/list", json!({}))["tools"].as_array().unwrap().len(), 2);
}

#[test]
fn settings_and_resources_reach_an_extension() {
    let server = builder().extension::<Database>().resource(Pool(8)).config("database", json!({ "table": "facts" }));
    let mut client = Client::of(server.secrets("database", json!({ "password": "open-sesame-42" })));
    assert_eq!(client.call("describe"), "facts 8 [helve:redacted]");
}

#[test]
fn the_approver_is_asked_when_the_client_cannot_be() {
    assert_eq!(Client::of(memory().approver(Answer::Once)).call("forget"), "forgotten");
    assert!(Client::of(memory().approver(Answer::No)).call("forget").contains("refused"));
}

#[test]
fn with_nobody_to_ask_only_assume_yes_approves() {
    assert!(Client::of(memory()).call("forget").contains("needs a person's approval"));
    assert_eq!(Client::of(memory().assume_yes(true)).call("forget"), "forgotten");
}

#[test]
fn the_mode_applies() {
    assert!(Client::of(memory().assume_yes(true).mode(Mode::Plan)).call("forget").contains("plan mode"));
}

#[test]
fn a_tool_stands_behind_a_resource_and_a_prompt() {
    let mut client = Client::of(memory().tool_as_resource("memory://fact", "recall").tool_as_prompt("recall"));
    assert_eq!(client.read("memory://fact"), "it rains");
    assert_eq!(client.result("prompts/get", json!({ "name": "recall" }))["messages"][0]["content"]["text"], "it rains");
}

#[test]
fn an_extensions_manual_and_skill_are_served() {
    let mut client = Client::of(builder().extension_named("notes"));
    assert!(client.read("manual://notes/README.md").contains("USAGE"));
    let prompts = client.result("prompts/list", json!({}));
    assert!(prompts["prompts"][0]["description"].as_str().unwrap().starts_with("Keep and find notes"), "{prompts}");
    assert!(client.read("skill://notes/SKILL.md").contains("Search before you add"));
}

#[test]
fn an_instance_is_stopped_when_serving_ends() {
    let has_stopped = Arc::new(AtomicBool::new(false));
    let mut client = Client::of(builder().instance(Memory { fact: "on", has_stopped: has_stopped.clone() }));
    client.call("recall");
    assert!(!has_stopped.load(Ordering::SeqCst));
    client.finish().unwrap();
    assert!(has_stopped.load(Ordering::SeqCst));
}

#[test]
fn a_server_that_cannot_start_says_why() {
    let cases = [
        (builder().extension_named("memry"), ErrorKind::Configuration, "did you mean `memory`"),
        (memory().config("database", json!({})), ErrorKind::Configuration, "no extension `database`"),
        (memory().sealing_key("short"), ErrorKind::Configuration, "32 bytes"),
        (memory().tool_as_prompt("forget"), ErrorKind::Usage, "isn't read-only"),
    ];
    for (server, kind, words) in cases {
        let error = Client::of(server).finish().unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
    }
}
