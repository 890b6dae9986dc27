//! News arrives at least once, whenever the process stops.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use helve::events::SessionStart;
use helve::prelude::*;
use helve_ext_feeds::Feeds;
use helve_runtime::testing::{Script, TestAgent};
use serde_json::json;
use tokio::sync::Notify;

use crate::server::Server;
use crate::{check, last_message, subscribe, watching};

/// Holds a delivery up before its session opens, and tells the test so.
#[extension]
struct Stall(Arc<Notify>);

#[extension]
impl Stall {
    #[create]
    fn new(cx: Context) -> Result<Self> {
        Ok(Self(cx.resource()?))
    }

    #[hook(guard)]
    async fn stall(&self, _: &SessionStart) {
        self.0.notify_one();
        std::future::pending().await
    }
}

/// Leaves the folder as a process would that died with the item `comet` on its way to the session.
async fn crash(server: &Server) -> TestAgent {
    server.publish("/news", &[]);
    let builder = watching(server, &Script::new()).extension::<Stall>();
    let agent = builder.host(|host| host.resource(Notify::new())).start().await;
    subscribe(&agent, server).await;
    server.publish("/news", &["comet"]);
    let stall = agent.service::<Stall>().unwrap();
    tokio::select! {
        replies = check(&agent) => panic!("it was delivered: {replies:?}"),
        () = stall.0.notified() => {}
    }
    agent
}

fn stored(agent: &TestAgent, name: &str) -> PathBuf {
    agent.agent_dir().join("data/ext/feeds").join(name)
}

/// A new agent with a copy of the files, as the one that crashed still holds its session's lock.
async fn restart(crashed: &TestAgent, server: &Server, script: &Script) -> TestAgent {
    let agent = watching(server, script).start().await;
    for name in ["subscriptions.json", "outbox.json"] {
        fs::copy(stored(crashed, name), stored(&agent, name)).unwrap();
    }
    agent
}

#[tokio::test]
async fn news_that_a_crash_interrupted_comes_once_after_the_restart() {
    let (server, script) = (Server::start(), Script::new().say("Seen."));
    let agent = restart(&crash(&server).await, &server, &script).await;
    assert_eq!(check(&agent).await, ["Seen."]);
    assert_eq!(last_message(&script).matches("comet").count(), 1);
    assert!(check(&agent).await.is_empty());
}

#[tokio::test]
async fn it_comes_although_it_has_left_the_feed() {
    let (server, script) = (Server::start(), Script::new().say("Seen."));
    let agent = restart(&crash(&server).await, &server, &script).await;
    server.publish("/news", &["eclipse"]);
    assert_eq!(check(&agent).await, ["Seen."]);
    assert!(last_message(&script).contains("comet") && last_message(&script).contains("eclipse"));
}

#[tokio::test]
async fn it_comes_although_the_feed_is_down() {
    let (server, script) = (Server::start(), Script::new().say("Seen."));
    let agent = restart(&crash(&server).await, &server, &script).await;
    server.serve("/news", "503 Service Unavailable", "");
    let replies = agent.service::<Feeds>().unwrap().check().await;
    assert!(replies[0].as_ref().unwrap_err().to_string().contains("503"));
    assert_eq!(replies[1].as_ref().unwrap(), "Seen.");
}

#[tokio::test]
async fn a_crash_between_the_two_files_doubles_nothing() {
    let (server, script) = (Server::start(), Script::new().say("Seen."));
    let agent = restart(&crash(&server).await, &server, &script).await;
    let unseen =
        json!({ "version": 1, "subscriptions": [{ "url": server.url("/news"), "session": null, "seen": [] }] });
    fs::write(stored(&agent, "subscriptions.json"), unseen.to_string()).unwrap();
    assert_eq!(check(&agent).await, ["Seen."]);
    assert_eq!(last_message(&script).matches("comet").count(), 1);
}

#[tokio::test]
async fn unsubscribing_drops_the_news_that_waits() {
    let server = Server::start();
    let agent = restart(&crash(&server).await, &server, &Script::new()).await;
    assert!(!agent.call("feeds_unsubscribe", json!({ "url": server.url("/news") })).await.is_error());
    subscribe(&agent, &server).await;
    assert!(check(&agent).await.is_empty());
}

#[tokio::test]
async fn version_1_of_the_outbox_is_read() {
    let (server, script) = (Server::start(), Script::new().say("Seen."));
    server.publish("/news", &[]);
    let agent = watching(&server, &script).start().await;
    subscribe(&agent, &server).await;
    let item = json!({ "key": "a7937b64b8caa58f03721bb6bacf5c78", "line": r#"{"title":"first"}"# });
    let news = json!({ "url": server.url("/news"), "session": null, "items": [item], "more": 2 });
    fs::write(stored(&agent, "outbox.json"), json!({ "version": 1, "outbox": [news] }).to_string()).unwrap();
    assert_eq!(check(&agent).await, ["Seen."]);
    assert!(last_message(&script).contains("{\"title\":\"first\"}\nAnd 2 more"), "{}", last_message(&script));
}
