//! Which fetches the person is asked about.

use helve::{Failure, Mode};
use helve_runtime::Answer;
use helve_runtime::testing::Script;
use serde_json::json;

use crate::server::Server;
use crate::{assert_error, fetch, text_of, web, with_loopback};

#[tokio::test]
async fn the_settings_decide_which_fetches_are_asked_about() {
    for (config, failure) in [
        (json!({}), Some(Failure::Refused)),
        (json!({ "allowed_domains": ["docs.test"] }), None),
        (json!({ "allowed_domains": ["docs.test"], "ask": "always" }), Some(Failure::Refused)),
        (json!({ "ask": "never" }), None),
    ] {
        let (server, agent) = (Server::start(), with_loopback(config.clone()).answer(Answer::No).start().await);
        server.page("/", "text/plain", "hello");
        assert_eq!(fetch(&agent, &server.url_as("docs.test", "/")).await.failure(), failure, "{config}");
        assert_eq!(server.connections(), usize::from(failure.is_none()));
    }
}

#[tokio::test]
async fn the_preview_shows_the_host_as_it_really_is() {
    let server = Server::start();
    let script =
        Script::new().call("web_fetch", json!({ "url": server.url_as("d\u{43e}cs.test", "/a#b") })).say("Waiting.");
    let agent = web(json!({})).answer(Answer::Defer).model(script).start().await;
    agent.run("Read it").await;
    let pending = agent.approvals(agent.owner()).await.unwrap();
    assert_eq!(pending[0].preview(), format!("Fetch {}", server.url_as("xn--dcs-sed.test", "/a")));
}

#[tokio::test]
async fn it_runs_in_plan_mode() {
    let (server, agent) = (Server::start(), with_loopback(json!({})).mode(Mode::Plan).start().await);
    server.page("/", "text/plain", "hello");
    assert_eq!(text_of(&fetch(&agent, &server.url("/")).await), "hello");
}

#[tokio::test]
async fn plan_mode_still_asks() {
    let (server, agent) = (Server::start(), with_loopback(json!({})).mode(Mode::Plan).answer(Answer::No).start().await);
    assert_eq!(fetch(&agent, &server.url("/")).await.failure(), Some(Failure::Refused));
    assert_eq!(server.connections(), 0);
}

#[tokio::test]
async fn reading_on_is_not_asked_about_again() {
    let (server, agent) = (Server::start(), with_loopback(json!({})).start().await);
    server.page("/", "text/plain", "hello");
    fetch(&agent, &server.url("/")).await;
    let rest = agent.call("web_fetch", json!({ "url": server.url("/"), "offset": 2 })).approver(Answer::No).await;
    assert_eq!(text_of(&rest), "llo");
}

#[tokio::test]
async fn an_offset_is_no_way_round_the_question() {
    let (server, agent) = (Server::start(), with_loopback(json!({})).answer(Answer::No).start().await);
    let output = agent.call("web_fetch", json!({ "url": server.url("/"), "offset": 2 })).await;
    assert_eq!((output.failure(), server.connections()), (Some(Failure::Refused), 0));
}

#[tokio::test]
async fn nobody_is_asked_about_what_is_no_address() {
    let agent = web(json!({})).answer(Answer::No).start().await;
    assert_error(&fetch(&agent, "docs.test/page").await, "write it like https://");
}
