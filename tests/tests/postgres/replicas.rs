//! Two agents on one database.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use helve::prelude::*;
use helve_runtime::store::{PostgresStore, Store};
use helve_runtime::testing::{Script, TestAgent, json};
use helve_runtime::{ErrorKind, Event, Events, Purpose, Reason, Session};

use crate::database::{Health, Line, Schema, eventually, password};

/// Counts what it does.
#[extension]
struct Counter {
    handle: Handle,
    calls: AtomicUsize,
    ticks: Arc<AtomicUsize>,
}

#[extension]
impl Counter {
    #[create]
    fn new(cx: Context) -> Self {
        let ticks = Arc::new(AtomicUsize::new(0));
        let counted = ticks.clone();
        cx.handle().spawn(async move {
            loop {
                counted.fetch_add(1, Ordering::SeqCst);
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        });
        Self { handle: cx.handle(), calls: AtomicUsize::new(0), ticks }
    }

    /// Counts.
    #[tool(read_only)]
    fn count(&self, text: String) -> String {
        self.calls.fetch_add(1, Ordering::SeqCst);
        text
    }

    /// Pays.
    #[tool(approval)]
    fn pay(&self) -> &'static str {
        self.calls.fetch_add(1, Ordering::SeqCst);
        "paid"
    }
}

async fn replica(store: PostgresStore, model: Script) -> (TestAgent, Arc<Counter>) {
    let builder = TestAgent::builder().extension::<Counter>().purpose(Purpose::LongRunning).model(model);
    let agent = builder.host(|host| host.store(Arc::new(store))).start().await;
    let counter = agent.service::<Counter>().unwrap();
    (agent, counter)
}

async fn join(agent: &TestAgent) -> Result<Session, helve_runtime::Error> {
    agent.session().id("s").participant("ann").join().await
}

async fn next_reply(events: &mut Events) -> String {
    loop {
        if let Event::RunEnd { reply, .. } = events.next().await.unwrap() {
            return reply;
        }
    }
}

async fn times_said(agent: &TestAgent, text: &str) -> usize {
    agent.transcript("s").await.unwrap().messages().iter().filter(|message| message.text().contains(text)).count()
}

#[tokio::test]
async fn an_approval_that_is_answered_on_one_replica_wakes_the_session_on_the_other() {
    let schema = Schema::new().await;
    let model = Script::new().call("pay", json!({})).say("Waiting.").say("It is paid.");
    let ((first, ran_first), (second, ran_second)) =
        (replica(schema.store().await, model).await, replica(schema.store().await, Script::new()).await);
    let session = join(&first).await.unwrap();
    session.run("Pay.").await.unwrap();
    assert_eq!(join(&second).await.unwrap_err().reason(), Some(Reason::Busy));
    assert!(second.approvals("bob").await.unwrap().is_empty() && second.sessions("bob").await.unwrap().is_empty());
    assert_eq!(second.sessions("ann").await.unwrap()[0].opening(), "Pay.");
    let mut events = session.events();
    let id = second.approvals("ann").await.unwrap()[0].id().to_owned();
    assert_eq!(second.approve(&id, "ann").await.unwrap().to_text(), "paid");
    assert_eq!(next_reply(&mut events).await, "It is paid.");
    assert_eq!([ran_first, ran_second].map(|ran| ran.calls.load(Ordering::SeqCst)), [0, 1]);
    session.try_close().await.unwrap();
    join(&second).await.unwrap();
}

#[tokio::test]
async fn a_delivery_reaches_the_replica_that_has_the_session_once() {
    let schema = Schema::new().await;
    let (first, _) = replica(schema.store().await, Script::new().say("Heard.")).await;
    let (second, counter) = replica(schema.store().await, Script::new()).await;
    let session = join(&first).await.unwrap();
    let mut events = session.events();
    assert_eq!(counter.handle.deliver("The parcel has left.").reply_to("s").await.unwrap(), "");
    assert_eq!(next_reply(&mut events).await, "Heard.");
    session.close().await;
    join(&second).await.unwrap().leave().await.unwrap();
    assert_eq!(times_said(&second, "parcel").await, 1);
    assert!(schema.store().await.keys("inbox/").await.unwrap().is_empty());
}

#[tokio::test]
async fn a_delivery_of_version_1_is_read() {
    let store = Schema::new().await.store().await;
    let key = "inbox/043a718774c572bd8a25adbeb1bfcd5c/001798700000000-aaaaaaaaaaaa.json";
    store.put(key, include_bytes!("../../samples/v1/delivery.json").into()).await.unwrap();
    let (agent, _) = replica(store, Script::new().say("Heard.")).await;
    join(&agent).await.unwrap().leave().await.unwrap();
    assert_eq!(times_said(&agent, "the extension post, not from the user]\nThe parcel has left.").await, 1);
}

#[tokio::test]
async fn a_replica_that_is_cut_off_loses_its_session_its_delivery_and_its_background_task() {
    let (schema, line) = (Schema::new().await, Line::new().await);
    let (first, on_first) =
        replica(schema.store_behind(&line, "&helve_lease=3s").await, Script::new().say("Hello.")).await;
    eventually(async || (on_first.ticks.load(Ordering::SeqCst) > 0).then_some(())).await;
    let (second, on_second) = replica(schema.store().await, Script::new().say("Heard.")).await;
    let session = join(&first).await.unwrap();
    session.run("Hi.").await.unwrap();
    let mut events = session.events();
    assert_eq!(on_second.ticks.load(Ordering::SeqCst), 0);

    line.set(Health::Down);
    on_second.handle.deliver("The parcel has left.").reply_to("s").await.unwrap();
    eventually(async || (times_said(&second, "Heard.").await == 1).then_some(())).await;
    eventually(async || (on_second.ticks.load(Ordering::SeqCst) > 0).then_some(())).await;
    let ticks = on_first.ticks.load(Ordering::SeqCst);

    line.set(Health::Whole);
    while events.next().await.is_some() {}
    assert_eq!(session.run("Again.").await.unwrap_err().reason(), Some(Reason::Closed));
    assert_eq!((times_said(&first, "parcel").await, on_first.ticks.load(Ordering::SeqCst)), (1, ticks));
    second.close().await;
    eventually(async || (on_first.ticks.load(Ordering::SeqCst) > ticks).then_some(())).await;
}

#[tokio::test]
async fn while_the_database_is_away_no_call_starts_and_afterwards_the_session_goes_on() {
    let (schema, line) = (Schema::new().await, Line::new().await);
    let model = Script::new().call("count", json!({ "text": "marked" })).say("Back.");
    let (agent, counter) = replica(schema.store_behind(&line, "&helve_patience=2s").await, model).await;
    let session = join(&agent).await.unwrap();
    line.set(Health::LosesAnswerTo("marked", Box::new(Health::Down)));
    let error = session.run("First.").await.unwrap_err();
    assert!(error.kind() == ErrorKind::Storage && error.to_string().contains("can't be reached"), "{error}");
    assert!(agent.sessions("ann").await.is_err());
    line.set(Health::Whole);
    assert_eq!(session.run("Second.").await.unwrap(), "Back.");
    assert_eq!(counter.calls.load(Ordering::SeqCst), 0);
    assert_eq!(agent.transcript("s").await.unwrap().messages(), session.transcript().messages());
}

#[tokio::test]
async fn the_password_is_redacted_from_results() {
    let (agent, _) = replica(Schema::new().await.store().await, Script::new()).await;
    let result = agent.call("count", json!({ "text": format!("it is {}", password()) })).await.to_text();
    assert!(result.starts_with("it is ") && !result.contains(&password()), "{result}");
}
