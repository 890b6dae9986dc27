//! What a service needs of sessions: sharing them, rejoining their events, and keeping users apart.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::StreamExt;
use helve::BoxFuture;
use helve::catalog::SubAgent;
use helve::prelude::*;
use helve_runtime::store::{FileStore, Journal, MemoryStore, OpenLog, Store, copy};
use helve_runtime::testing::{Script, TestAgent, TestAgentBuilder, assert_store, json};
use helve_runtime::{Error, ErrorKind, Event, NumberedEvent, NumberedEvents, Reason, Session};

/// Serves customers.
#[extension]
struct ServiceDesk;

#[extension]
impl ServiceDesk {
    /// Looks.
    #[tool(read_only)]
    fn desk_look(&self) -> &'static str {
        "seen"
    }

    /// Pays.
    #[tool(approval(preview = "Pay {cents}"))]
    fn desk_pay(&self, cents: u32) -> u32 {
        cents
    }

    #[contribute]
    fn clerk(&self) -> Contribution {
        Contribution::new().item(SubAgent::new("clerk", "Helps.", ""))
    }
}

fn desk(model: Script) -> TestAgentBuilder {
    TestAgent::builder().extension::<ServiceDesk>().model(model)
}

async fn join(agent: &TestAgent, user: &str) -> Result<Session, Error> {
    agent.session().id("s").participant(user).join().await
}

fn waiting(mut events: NumberedEvents) -> Vec<NumberedEvent> {
    std::iter::from_fn(|| events.try_next()).collect()
}

/// A memory store with one promise broken, or whose appends fail.
#[derive(Clone, Default)]
struct Flawed {
    inner: MemoryStore,
    has_greedy_claims: bool,
    is_full: Arc<AtomicBool>,
}

struct FlawedJournal(Box<dyn Journal>, Arc<AtomicBool>);

impl Journal for FlawedJournal {
    fn append(&mut self, bytes: Vec<u8>) -> BoxFuture<'_, io::Result<()>> {
        if self.1.load(Ordering::SeqCst) {
            Box::pin(async { Err(io::Error::other("no room")) })
        } else {
            self.0.append(bytes)
        }
    }

    fn set_aside(&mut self, from: u64) -> BoxFuture<'_, io::Result<()>> {
        self.0.set_aside(from)
    }
}

impl Store for Flawed {
    fn open_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<OpenLog>> {
        Box::pin(async move {
            let (journal, bytes) = self.inner.open_log(id).await?;
            Ok((Box::new(FlawedJournal(journal, self.is_full.clone())) as _, bytes))
        })
    }

    fn read_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<Option<Vec<u8>>>> {
        self.inner.read_log(id)
    }

    fn logs(&self) -> BoxFuture<'_, io::Result<Vec<String>>> {
        self.inner.logs()
    }

    fn delete_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<()>> {
        self.inner.delete_log(id)
    }

    fn put<'a>(&'a self, key: &'a str, bytes: Vec<u8>) -> BoxFuture<'a, io::Result<()>> {
        self.inner.put(key, bytes)
    }

    fn get<'a>(&'a self, key: &'a str) -> BoxFuture<'a, io::Result<Option<Vec<u8>>>> {
        self.inner.get(key)
    }

    fn keys<'a>(&'a self, prefix: &'a str) -> BoxFuture<'a, io::Result<Vec<String>>> {
        self.inner.keys(prefix)
    }

    fn claim<'a>(&'a self, from: &'a str, to: &'a str) -> BoxFuture<'a, io::Result<bool>> {
        Box::pin(async move { Ok(self.inner.claim(from, to).await? || self.has_greedy_claims) })
    }

    fn remove<'a>(&'a self, key: &'a str) -> BoxFuture<'a, io::Result<()>> {
        self.inner.remove(key)
    }
}

#[tokio::test]
async fn our_stores_keep_the_contract_and_so_does_one_with_only_the_required_methods() {
    let folder = tempfile::tempdir().unwrap();
    assert_store(FileStore::new(folder.path())).await;
    assert_store(MemoryStore::default()).await;
    assert_store(Flawed::default()).await;
}

#[tokio::test]
#[should_panic(expected = "exactly one `claim` must win")]
async fn a_store_that_breaks_the_contract_is_told_which_rule() {
    assert_store(Flawed { has_greedy_claims: true, ..Flawed::default() }).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn requests_that_join_and_leave_at_once_never_find_the_session_busy_or_closed() {
    let agent = Arc::new(desk(Script::new()).start().await);
    let mut requests = tokio::task::JoinSet::new();
    for _ in 0..8 {
        let agent = agent.clone();
        requests.spawn(async move {
            for _ in 0..25 {
                let session = join(&agent, "ann").await.unwrap();
                session.append("visit", json!(1));
                assert_eq!(session.call("desk_look", "{}").await.to_text(), "seen");
                session.leave().await.unwrap();
            }
        });
    }
    requests.join_all().await;
    assert_eq!(agent.session().id("s").open().await.unwrap().entries("visit").len(), 200);
}

#[tokio::test]
async fn only_its_participant_joins_a_session_and_open_still_finds_it_busy() {
    let agent = desk(Script::new()).start().await;
    let _held = join(&agent, "ann").await.unwrap();
    assert_eq!(join(&agent, "bob").await.unwrap_err().reason(), Some(Reason::Forbidden));
    assert_eq!(agent.session().id("s").participant("ann").open().await.unwrap_err().reason(), Some(Reason::Busy));
}

#[tokio::test]
async fn a_session_that_was_closed_or_dropped_is_opened_again_by_a_join() {
    let agent = desk(Script::new()).start().await;
    let closed = join(&agent, "ann").await.unwrap();
    closed.set_name("First");
    closed.close().await;
    drop(join(&agent, "ann").await.unwrap());
    assert_eq!(join(&agent, "ann").await.unwrap().transcript().name(), Some("First"));
}

#[tokio::test]
async fn try_close_tells_each_who_closes_that_the_last_write_failed() {
    let store = Flawed::default();
    let given = Arc::new(store.clone());
    let agent = desk(Script::new()).host(|host| host.store(given)).start().await;
    let session = join(&agent, "ann").await.unwrap();
    store.is_full.store(true, Ordering::SeqCst);
    session.set_name("Lost");
    for _ in 0..2 {
        assert_eq!(session.try_close().await.unwrap_err().kind(), ErrorKind::Storage);
    }
    store.is_full.store(false, Ordering::SeqCst);
    join(&agent, "ann").await.unwrap().try_close().await.unwrap();
}

#[tokio::test]
async fn a_transcript_and_a_deletion_are_for_the_participant_and_the_owner() {
    let agent = desk(Script::new().say("Hello.")).start().await;
    let session = join(&agent, "ann").await.unwrap();
    session.run("Hi.").await.unwrap();
    session.close().await;
    assert_eq!(agent.transcript_for("s", "bob").await.unwrap_err().reason(), Some(Reason::Forbidden));
    assert_eq!(agent.delete_session_for("s", "bob").await.unwrap_err().reason(), Some(Reason::Forbidden));
    for reader in ["ann", agent.owner()] {
        assert_eq!(agent.transcript_for("s", reader).await.unwrap().messages().len(), 2);
    }
    agent.delete_session_for("s", "ann").await.unwrap();
    assert_eq!(agent.transcript_for("s", "ann").await.unwrap_err().reason(), Some(Reason::NotFound));
}

#[tokio::test]
async fn the_file_store_tells_a_participants_logs_by_their_first_line() {
    let folder = tempfile::tempdir().unwrap();
    let store = FileStore::new(folder.path());
    for (id, log) in
        [("a", "{\"participant\":\"ann\"}\nrubbish"), ("b", "\u{feff}{\"participant\":\"bob\"}\r\n"), ("c", "torn")]
    {
        store.open_log(id).await.unwrap().0.append(log.into()).await.unwrap();
    }
    assert_eq!(store.logs_of("ann", "", 10).await.unwrap(), ["a", "c"]);
}

#[tokio::test]
async fn a_reader_who_rejoins_anywhere_gets_the_rest_of_what_a_subscriber_got() {
    let agent = desk(Script::new().call("desk_look", json!({})).say("Done.")).start().await;
    let session = join(&agent, "ann").await.unwrap();
    let (plain, numbered) = (session.events(), session.events_from(0));
    session.run("Look.").await.unwrap();
    session.close().await;
    let all: Vec<Event> = plain.collect().await;
    assert_eq!(numbered.map(NumberedEvent::into_event).collect::<Vec<_>>().await, all);
    assert_eq!(session.next_event_number(), all.len() as u64 + 1);
    for seen in 0..=all.len() {
        let rest: Vec<Event> = session.events_from(seen as u64 + 1).map(NumberedEvent::into_event).collect().await;
        assert_eq!(rest, all[seen..]);
    }
}

#[tokio::test]
async fn a_slow_reader_is_told_exactly_how_many_it_missed() {
    let agent = desk(Script::new()).settings(json!({ "limits": { "event_bytes": 4000 } })).start().await;
    let session = join(&agent, "ann").await.unwrap();
    let (mut reader, mut random) = (session.events_from(0), fastrand::Rng::with_seed(7));
    let (mut last, mut gaps) = (0, 0);
    for _ in 0..40 {
        for _ in 0..random.usize(..20) {
            session.call("desk_look", "{}").await;
        }
        for numbered in std::iter::from_fn(|| reader.try_next()).take(random.usize(..30)) {
            let step = match numbered.event() {
                Event::Missed { count, .. } => count.inspect(|_| gaps += 1).unwrap(),
                _ => 1,
            };
            assert_eq!(numbered.number(), last + step);
            last = numbered.number();
        }
        assert!(waiting(session.events_from(0)).len() < 40);
    }
    assert!(gaps > 0);
}

#[tokio::test]
async fn a_number_from_an_earlier_opening_or_from_nowhere_is_a_gap_of_unknown_size() {
    let agent = desk(Script::new().say("One.").say("Two.")).start().await;
    let session = join(&agent, "ann").await.unwrap();
    session.run("1").await.unwrap();
    let earlier = session.next_event_number();
    session.leave().await.unwrap();
    let session = join(&agent, "ann").await.unwrap();
    session.run("2").await.unwrap();
    for number in [earlier, u64::MAX] {
        let events = waiting(session.events_from(number));
        assert!(matches!(events[0].event(), Event::Missed { count: None, .. }), "{events:?}");
        assert_eq!(events[1..], waiting(session.events_from(0)));
        assert!(events[1].number() > earlier && events[1].number() < 1 << 53);
    }
}

#[tokio::test]
async fn an_approval_is_told_by_its_id_when_it_is_pending_and_when_it_is_answered() {
    let model = Script::new().call("desk_pay", json!({ "cents": 5 })).say("Waiting.").say("Pity.");
    let agent = desk(model).start().await;
    let session = join(&agent, "ann").await.unwrap();
    session.run("Pay.").await.unwrap();
    let id = agent.approvals("ann").await.unwrap()[0].id().to_owned();
    agent.deny(&id, "ann").await.unwrap();
    session.run("Well?").await.ok();
    let events: Vec<_> = waiting(session.events_from(0)).iter().map(|numbered| json!(numbered.event())).collect();
    let of = |kind: &str| events.iter().filter(|event| event["type"] == kind).collect::<Vec<_>>();
    let call = &of("call_start")[0]["id"];
    let pending = json!({ "type": "approval_pending", "id": id, "call": call, "tool": "desk_pay", "preview": "Pay 5", "args": { "cents": 5 } });
    assert_eq!(of("approval_pending"), [&pending]);
    let [answered] = of("approval_answered")[..] else { panic!("{events:?}") };
    assert_eq!((&answered["id"], &answered["approved"]), (&json!(id), &json!(false)));
}

#[tokio::test]
async fn a_sub_agents_calls_are_events_of_the_call_that_started_it() {
    let model = Script::new().call("spawn", json!({ "agent": "clerk", "task": "Look." })).call("desk_look", json!({}));
    let run = desk(model.say("Seen.").say("Done.")).start().await.run("Go.").await;
    let events: Vec<_> = run.events().iter().map(|event| json!(event)).collect();
    let spawn = &events.iter().find(|event| event["type"] == "call_start").unwrap()["id"];
    let below = events.iter().filter(|event| event["type"] == "sub_agent");
    let below: Vec<_> =
        below.map(|it| json!([it["call"], it["agent"], it["event"]["type"], it["event"]["tool"]])).collect();
    assert_eq!(below, ["call_start", "call_end"].map(|kind| json!([spawn, "clerk", kind, "desk_look"])), "{events:?}");
}

#[tokio::test]
async fn copying_again_adds_only_what_is_new_and_brings_no_answered_approval_back() {
    let (from, to) = (MemoryStore::default(), MemoryStore::default());
    from.open_log("s").await.unwrap().0.append(b"one\n".into()).await.unwrap();
    from.put("approvals/a.json", b"{}".into()).await.unwrap();
    from.put("config/ext/x/secrets.json", b"{}".into()).await.unwrap();
    let counts = async || copy(&from, &to).await.map(|copied| (copied.sessions(), copied.records()));
    assert_eq!(counts().await.unwrap(), (1, 1));
    assert!(to.keys("config").await.unwrap().is_empty());
    assert!(to.claim("approvals/a.json", "approvals/a.claimed").await.unwrap());
    let (mut journal, _) = from.open_log("s").await.unwrap();
    journal.append(b"two\n".into()).await.unwrap();
    assert_eq!(counts().await.unwrap_err().reason(), Some(Reason::Busy));
    drop(journal);
    assert_eq!(counts().await.unwrap(), (1, 0));
    to.open_log("s").await.unwrap().0.append(b"there\n".into()).await.unwrap();
    assert_eq!(counts().await.unwrap(), (0, 0));
    from.open_log("s").await.unwrap().0.append(b"here\n".into()).await.unwrap();
    assert!(counts().await.unwrap_err().to_string().contains("another session of that id"));
    assert_eq!(to.read_log("s").await.unwrap().unwrap(), b"one\ntwo\nthere\n");
}
