//! What a listing shows of long logs, and how much of them it reads.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};

use helve::BoxFuture;
use helve_runtime::store::{OpenLog, Store};
use helve_runtime::testing::TestAgent;
use serde_json::Value;

use super::*;

/// A store with only the methods that every store must have.
struct Plain(MemoryStore);

/// A store that counts the bytes of logs that it hands out.
#[derive(Default)]
struct Counting(MemoryStore, AtomicUsize);

macro_rules! delegate {
    () => {
        fn open_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<OpenLog>> {
            self.0.open_log(id)
        }
        fn logs(&self) -> BoxFuture<'_, io::Result<Vec<String>>> {
            self.0.logs()
        }
        fn delete_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<()>> {
            self.0.delete_log(id)
        }
        fn put<'a>(&'a self, key: &'a str, bytes: Vec<u8>) -> BoxFuture<'a, io::Result<()>> {
            self.0.put(key, bytes)
        }
        fn get<'a>(&'a self, key: &'a str) -> BoxFuture<'a, io::Result<Option<Vec<u8>>>> {
            self.0.get(key)
        }
        fn keys<'a>(&'a self, prefix: &'a str) -> BoxFuture<'a, io::Result<Vec<String>>> {
            self.0.keys(prefix)
        }
        fn claim<'a>(&'a self, from: &'a str, to: &'a str) -> BoxFuture<'a, io::Result<bool>> {
            self.0.claim(from, to)
        }
        fn remove<'a>(&'a self, key: &'a str) -> BoxFuture<'a, io::Result<()>> {
            self.0.remove(key)
        }
    };
}

impl Store for Plain {
    delegate!();

    fn read_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<Option<Vec<u8>>>> {
        self.0.read_log(id)
    }
}

impl Store for Counting {
    delegate!();

    fn read_log<'a>(&'a self, _: &'a str) -> BoxFuture<'a, io::Result<Option<Vec<u8>>>> {
        Box::pin(async { Err(io::Error::other("a whole log was asked for")) })
    }

    fn read_log_part<'a>(
        &'a self,
        id: &'a str,
        from: u64,
        length: usize,
    ) -> BoxFuture<'a, io::Result<Option<Vec<u8>>>> {
        Box::pin(async move {
            let part = self.0.read_log_part(id, from, length).await?;
            self.1.fetch_add(part.as_ref().map_or(0, Vec::len), Ordering::Relaxed);
            Ok(part)
        })
    }
}

fn sample(path: &str) -> String {
    crate::disk::text_of(env!("CARGO_MANIFEST_DIR"), &format!("samples/v1/{path}"))
}

/// The sample of version 1, with a result of a megabyte and an outcome of as much.
fn long_log() -> String {
    let long = "x".repeat(1_000_000);
    sample("sessions/s.jsonl").replace("and the rest", &long).replace("a long outcome", &long)
}

fn row(name: &str, messages: usize) -> Value {
    json!([{
        "id": "s", "name": name, "participant": "ann", "created": 1_798_200_000_000_u64, "messages": messages,
        "opening": "Show me.",
    }])
}

async fn append(store: &dyn Store, text: &str) {
    store.open_log("s").await.unwrap().0.append(text.into()).await.unwrap();
}

async fn agent_over(store: Arc<dyn Store>, log: &str) -> TestAgent {
    append(&*store, log).await;
    workshop(&Trace::default()).host(|host| host.store(store)).start().await
}

async fn listed(agent: &TestAgent) -> Value {
    json!(agent.sessions("owner").await.unwrap())
}

async fn open_and_close(agent: &TestAgent) {
    agent.session().id("s").open().await.unwrap().close().await;
}

#[tokio::test]
async fn a_long_log_of_version_1_is_listed_from_any_store() {
    let stores: [Arc<dyn Store>; 2] = [Arc::new(Counting::default()), Arc::new(Plain(MemoryStore::default()))];
    for store in stores {
        assert_eq!(listed(&agent_over(store, &long_log()).await).await, row("Sample", 5));
    }
}

#[tokio::test]
async fn a_long_result_that_was_cut_short_is_not_counted() {
    let log = &long_log()[..900_000];
    assert_eq!(listed(&agent_over(Arc::new(Counting::default()), log).await).await[0]["messages"], 2);
}

#[tokio::test]
async fn once_a_session_has_closed_a_listing_reads_only_its_start_and_what_was_added() {
    let store = Arc::new(Counting::default());
    let agent = agent_over(store.clone(), &long_log()).await;
    open_and_close(&agent).await;
    let messages = agent.transcript("s").await.unwrap().messages().len();
    append(&*store, "{\"name\":\"Later\"}\n").await;
    store.1.store(0, Ordering::Relaxed);
    assert_eq!(listed(&agent).await, row("Later", messages));
    assert!(store.1.load(Ordering::Relaxed) < 300_000);
}

#[tokio::test]
async fn a_log_that_was_edited_is_listed_as_it_is_now() {
    let store = Arc::new(MemoryStore::default());
    let agent = agent_over(store.clone(), &long_log()).await;
    open_and_close(&agent).await;
    store.delete_log("s").await.unwrap();
    append(&*store, &long_log().replace("\"Sample\"", "\"Edited by hand\"")).await;
    assert_eq!(listed(&agent).await, row("Edited by hand", 5));
}

#[tokio::test]
async fn deleting_a_session_deletes_its_record() {
    let store = Arc::new(MemoryStore::default());
    let agent = agent_over(store.clone(), &long_log()).await;
    open_and_close(&agent).await;
    assert_eq!(store.keys("listings/").await.unwrap().len(), 1);
    agent.delete_session("s").await.unwrap();
    assert!(store.keys("listings/").await.unwrap().is_empty());
}

#[tokio::test]
async fn a_record_of_version_1_is_used_and_one_of_a_later_version_is_passed_over() {
    let store = Arc::new(MemoryStore::default());
    let agent = agent_over(store.clone(), &long_log()).await;
    // Its name is not the log's, so that the listing shows which of the two it read.
    let key = "listings/043a718774c572bd8a25adbeb1bfcd5c.json";
    store.put(key, sample(key).into()).await.unwrap();
    assert_eq!(listed(&agent).await, row("From the record", 5));
    store.put(key, sample(key).replace("\"version\":1", "\"version\":2").into()).await.unwrap();
    assert_eq!(listed(&agent).await, row("Sample", 5));
}

#[tokio::test]
async fn an_announcement_is_not_a_sessions_opening() {
    let agent = workshop(&Trace::default()).model(Script::new().say("hi")).start().await;
    let session = agent.session().id("s").open().await.unwrap();
    session.set_mode(Mode::Plan);
    session.run("Hello.").await.unwrap();
    assert_eq!(session.transcript().messages().len(), 3);
    assert_eq!(listed(&agent).await[0]["opening"], "Hello.");
}
