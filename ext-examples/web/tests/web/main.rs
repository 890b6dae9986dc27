//! `web_fetch`, against servers of the test's own.
//!
//! Every name goes to a stub resolver, and every address and port is one that the test listens on. So even with the
//! guard broken, nothing else could be reached.

mod approval;
mod guard;
mod limits;
mod server;
mod text;

use helve::Output;
use helve_ext_web::{Resolver, Web};
use helve_runtime::Answer;
use helve_runtime::testing::{TestAgent, TestAgentBuilder};
use serde_json::{Value, json};

fn resolving(config: Value, resolver: Resolver) -> TestAgentBuilder {
    let builder = TestAgent::builder().extension::<Web>().config("web", config).answer(Answer::Once);
    builder.host(|host| host.resource(resolver))
}

/// Every name is 127.0.0.1.
fn web(config: Value) -> TestAgentBuilder {
    resolving(config, Resolver::new(async |_| Ok(vec![[127, 0, 0, 1].into()])))
}

fn with_loopback(mut config: Value) -> TestAgentBuilder {
    config["allowed_private_addresses"] = json!(["127.0.0.1"]);
    web(config)
}

async fn fetch(agent: &TestAgent, url: &str) -> Output {
    agent.call("web_fetch", json!({ "url": url })).await
}

/// What follows the lines about the page.
#[track_caller]
fn text_of(output: &Output) -> String {
    assert!(!output.is_error(), "{output:?}");
    output.to_text().split_once("\n\n").unwrap().1.to_owned()
}

#[track_caller]
fn assert_error(output: &Output, reason: &str) {
    assert!(output.is_error() && output.to_text().contains(reason), "no `{reason}` in {output:?}");
}

#[tokio::test]
async fn the_manual_is_current() {
    helve_runtime::testing::assert_manual(env!("CARGO_PKG_NAME"), env!("CARGO_MANIFEST_DIR")).await;
}
