//! Feeds, against a server of the test's own.

mod delivery;
mod published;
mod server;

use std::time::Duration;

use helve::Failure;
use helve::model::ProviderError;
use helve_ext_feeds::Feeds;
use helve_runtime::testing::{Script, TestAgent, TestAgentBuilder};
use helve_runtime::{Answer, Event, Purpose};
use serde_json::{Value, json};

use server::Server;

fn reading(config: Value) -> TestAgentBuilder {
    TestAgent::builder().extension::<Feeds>().config("feeds", config)
}

fn watching(server: &Server, script: &Script) -> TestAgentBuilder {
    reading(json!({ "feeds": [server.url("/news")], "interval_seconds": 1 }))
        .capabilities(json!({ "extensions": { "feeds": { "channel": "inbox" } } }))
        .answer(Answer::Once)
        .model(script.clone())
}

async fn subscribe(agent: &TestAgent, server: &Server) {
    assert_eq!(agent.call("feeds_subscribe", json!({ "url": server.url("/news") })).await.to_text(), "Subscribed.");
}

async fn check(agent: &TestAgent) -> Vec<String> {
    agent.service::<Feeds>().unwrap().check().await.into_iter().map(Result::unwrap).collect()
}

async fn read(agent: &TestAgent, url: String) -> String {
    agent.call("feeds_read", json!({ "url": url })).await.to_text()
}

fn last_message(script: &Script) -> String {
    script.requests().last().unwrap().messages().last().unwrap().text()
}

#[tokio::test]
async fn a_new_item_is_delivered_once_also_across_restarts() {
    let (server, script) = (Server::start(), Script::new().say("Seen the second.").say("Seen the third."));
    server.publish("/news", &["first"]);
    let before = watching(&server, &script).start().await;
    subscribe(&before, &server).await;
    assert!(check(&before).await.is_empty());
    server.publish("/news", &["second", "second", "first"]);
    assert_eq!(check(&before).await, ["Seen the second."]);
    assert_eq!(last_message(&script).matches("second").count(), 1);
    server.publish("/news", &[]);
    assert!(check(&before).await.is_empty());
    before.close().await;

    server.publish("/news", &["third", "second", "first"]);
    let after = watching(&server, &script).folder(before.agent_dir()).start().await;
    assert_eq!(check(&after).await, ["Seen the third."]);
    let message = last_message(&script);
    assert!(message.contains("third") && !message.contains("second") && !message.contains("first"), "{message}");
}

#[tokio::test]
async fn of_two_agents_on_one_folder_one_delivers() {
    let (server, script) = (Server::start(), Script::new().say("Once.").say("Twice."));
    server.publish("/news", &[]);
    let one = watching(&server, &script).start().await;
    let other = watching(&server, &script).folder(one.agent_dir()).start().await;
    subscribe(&one, &server).await;
    server.rss("/news", "<item><description>No id, link or title</description></item>");
    let (first, second) = tokio::join!(check(&one), check(&other));
    assert_eq!([first, second].concat(), ["Once."]);
}

#[tokio::test]
async fn a_new_item_wakes_the_idle_session_that_subscribed() {
    let (server, script) = (Server::start(), Script::new().say("There is news."));
    server.publish("/news", &[]);
    let agent = watching(&server, &script).purpose(Purpose::LongRunning).start().await;
    let session = agent.session().open().await.unwrap();
    let subscribed = session.call("feeds_subscribe", json!({ "url": server.url("/news"), "here": true })).await;
    assert_eq!(subscribed.to_text(), "Subscribed.");
    let mut events = session.events();
    server.publish("/news", &["a comet"]);
    let woken = async { while !matches!(events.next().await.unwrap(), Event::RunEnd { .. }) {} };
    tokio::time::timeout(Duration::from_secs(60), woken).await.unwrap();
    assert!(last_message(&script).contains("a comet"));
}

#[tokio::test]
async fn news_that_cant_be_delivered_waits() {
    let (server, script) = (Server::start(), Script::new().say("At last."));
    server.publish("/news", &[]);
    let agent = watching(&server, &script).start().await;
    subscribe(&agent, &server).await;
    let other = watching(&server, &script).folder(agent.agent_dir()).start().await;
    let holder = other.session().id("inbox").open().await.unwrap();
    server.publish("/news", &["late"]);
    assert!(agent.service::<Feeds>().unwrap().check().await[0].is_err());
    holder.close().await;
    assert_eq!(check(&agent).await, ["At last."]);
}

#[tokio::test]
async fn news_that_the_model_failed_to_answer_is_not_repeated() {
    let (server, script) = (Server::start(), Script::new().fail(ProviderError::fatal("no credit")).say("Again."));
    server.publish("/news", &[]);
    let agent = watching(&server, &script).start().await;
    subscribe(&agent, &server).await;
    server.publish("/news", &["once"]);
    let error = agent.service::<Feeds>().unwrap().check().await.remove(0).unwrap_err();
    assert!(error.to_string().contains("no credit"), "{error}");
    assert!(check(&agent).await.is_empty());
}

#[tokio::test]
async fn subscribing_needs_approval_and_can_be_undone() {
    let (server, script) = (Server::start(), Script::new());
    server.publish("/news", &[]);
    let agent = watching(&server, &script).start().await;
    let args = json!({ "url": server.url("/news") });
    let refused = agent.call("feeds_subscribe", args.clone()).approver(Answer::No).await;
    assert_eq!(refused.failure(), Some(Failure::Refused));
    subscribe(&agent, &server).await;
    assert_eq!(agent.call("feeds_list", json!({})).await.value().unwrap()[0]["subscribed"], true);
    assert!(!agent.call("feeds_unsubscribe", args.clone()).await.is_error());
    assert!(agent.call("feeds_unsubscribe", args).await.is_error());
    server.publish("/news", &["unwanted"]);
    assert!(check(&agent).await.is_empty());
}

#[tokio::test]
async fn subscriptions_are_offered_only_with_a_channel() {
    let (server, script) = (Server::start(), Script::new().say("Hello.").say("Hello."));
    let without = reading(json!({ "feeds": [server.url("/news")] })).model(script.clone());
    let without = without.host(|host| host.prefix("feeds", "work_"));
    for (builder, offered) in [(without, false), (watching(&server, &script), true)] {
        builder.start().await.run("Hello").await;
        let request = script.requests().pop().unwrap();
        assert_eq!(request.system().contains("subscribe"), offered);
        assert_eq!(request.tools().iter().any(|tool| tool.name().contains("subscribe")), offered);
    }
}

#[tokio::test]
async fn requests_stay_on_the_list_and_the_token_with_its_feeds() {
    let (server, unlisted) = (Server::start(), Server::start());
    server.redirect("/members", "/public");
    server.publish("/public", &["for all"]);
    server.redirect("/away", &unlisted.url("/public"));
    let feeds = ["/members", "/away", "/public"].map(|path| server.url(path));
    let config = json!({ "feeds": feeds, "token_feeds": feeds[..2] });
    let agent = reading(config).secrets("feeds", json!({ "token": "marker-token" })).start().await;

    assert!(read(&agent, server.url("/members")).await.contains("for all"));
    for url in [server.url("/away"), server.url("/public/../other"), unlisted.url("/public")] {
        assert!(read(&agent, url).await.contains("is not in the setting `feeds`"));
    }
    assert_eq!(server.requests(), ["/members Bearer marker-token", "/public", "/away Bearer marker-token"]);
    assert!(unlisted.requests().is_empty());
}

#[tokio::test]
async fn connect_lists_what_it_reaches_and_explains_the_rest() {
    let server = Server::start();
    server.serve("/atom", "200 OK", "\u{feff}<feed xmlns=\"http://www.w3.org/2005/Atom\"><title>Tides</title></feed>");
    server.serve("/locked", "401 Unauthorized", "");
    server.serve("/page", "200 OK", "<html></html>");
    server.publish("/large", &[&"x".repeat(2000)]);
    server.redirect("/loop", "/loop");
    let feeds = ["/atom", "/locked", "/page", "/large", "/loop"].map(|path| server.url(path));
    let agent = reading(json!({ "feeds": feeds, "max_bytes": 1000 })).start().await;

    let connection = agent.connect("feeds").await.unwrap();
    assert!(!connection.is_ok());
    assert!(connection.items().iter().map(|item| (item.id(), item.label())).eq([(&*feeds[0], "Tides")]));
    for reason in ["`token`", "not an RSS or Atom feed", "`max_bytes`", "redirects 5 times"] {
        assert!(connection.message().contains(reason), "{}", connection.message());
    }
}

#[tokio::test]
async fn a_flood_of_long_items_is_one_short_message() {
    let (server, script) = (Server::start(), Script::new().say("Many."));
    server.publish("/news", &[]);
    let agent = watching(&server, &script).start().await;
    subscribe(&agent, &server).await;
    let titles: Vec<_> = (0..50).map(|n| format!("{}{n}", "é".repeat(2000))).collect();
    server.publish("/news", &titles.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(check(&agent).await, ["Many."]);
    assert_eq!(last_message(&script).matches('é').count(), 20 * 500);
    assert!(last_message(&script).contains("30 more"));
}

#[tokio::test]
async fn bad_settings_say_what_to_mend() {
    let url = Server::start().url("/news");
    for (config, reason) in [
        (json!({}), "config/ext/feeds/config.json"),
        (json!({ "feeds": [url, "news.xml"] }), "entry 2 of the setting `feeds`"),
        (json!({ "feeds": [url.replace("//", "//me:pw@")] }), "use the secret `token`"),
        (json!({ "feeds": [url], "token_feeds": [format!("{url}2")] }), "which `feeds` lacks"),
    ] {
        let found =
            reading(config).start().await.extensions().into_iter().find(|found| found.name() == "feeds").unwrap();
        assert!(found.reason().unwrap().contains(reason), "{:?}", found.reason());
    }
}

#[tokio::test]
async fn version_1_is_read_and_a_later_one_is_left_alone() {
    let (server, script) = (Server::start(), Script::new().say("Read."));
    let agent = watching(&server, &script).start().await;
    let file = agent.agent_dir().join("data/ext/feeds/subscriptions.json");
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    let subscription =
        json!({ "url": server.url("/news"), "session": null, "seen": ["a7937b64b8caa58f03721bb6bacf5c78"] });
    std::fs::write(&file, json!({ "version": 1, "subscriptions": [subscription] }).to_string()).unwrap();
    server.publish("/news", &["second", "first"]);
    assert_eq!(check(&agent).await, ["Read."]);
    assert!(!last_message(&script).contains("first"));

    std::fs::write(&file, r#"{"version":2}"#).unwrap();
    assert!(agent.call("feeds_subscribe", json!({ "url": server.url("/news") })).await.to_text().contains("version 1"));
    assert_eq!(std::fs::read_to_string(file).unwrap(), r#"{"version":2}"#);
}

#[tokio::test]
async fn the_manual_is_current() {
    helve_runtime::testing::assert_manual(env!("CARGO_PKG_NAME"), env!("CARGO_MANIFEST_DIR")).await;
}
