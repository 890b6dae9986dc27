//! The store by itself.

use std::io::ErrorKind;

use futures_util::future::join_all;
use helve_runtime::store::{MemoryStore, PostgresStore, Store};
use helve_runtime::testing::assert_store;

use crate::database::{Health, Line, Schema, eventually, password, variable};

#[tokio::test]
async fn it_keeps_the_contract() {
    assert_store(Schema::new().await.store().await).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn replicas_that_start_together_migrate_once_and_one_gets_a_log() {
    let schema = Schema::new().await;
    let stores = join_all((0..8).map(|_| schema.store())).await;
    assert_eq!(schema.admin.query("SELECT version FROM helve_migrations", &[]).await.unwrap().len(), 1);
    let opened = join_all(stores.iter().map(|store| store.open_log("s"))).await;
    let kinds: Vec<ErrorKind> =
        opened.iter().filter_map(|opened| opened.as_ref().err()).map(|error| error.kind()).collect();
    assert_eq!(kinds, [ErrorKind::WouldBlock; 7]);
    drop(opened);
    eventually(async || schema.store().await.open_log("s").await.ok()).await;
}

#[tokio::test]
async fn tables_of_a_later_version_are_refused() {
    let schema = Schema::new().await;
    schema.store().await;
    schema.admin.batch_execute("INSERT INTO helve_migrations VALUES (99)").await.unwrap();
    let error = PostgresStore::connect(&schema.url("")).await.unwrap_err().to_string();
    assert!(error.contains("version 99") && error.contains("upgrade"), "{error}");
}

#[tokio::test]
async fn what_version_1_stored_is_read() {
    let schema = Schema::new().await;
    schema.admin.batch_execute(include_str!("../../../runtime/crates/postgres/src/migrations/1.sql")).await.unwrap();
    schema.admin.batch_execute(include_str!("../../samples/v1/postgres.sql")).await.unwrap();
    let store = schema.store().await;
    let log = store.open_log("s").await.unwrap().1;
    assert_eq!(log, b"{\"version\":2,\"id\":\"s\",\"participant\":\"ann\",\"created\":1}\n{\"name\":\"Soup\"}\n");
    assert_eq!(store.logs_of("ann", "", 5).await.unwrap(), ["s"]);
    assert_eq!(store.keys_of("ann", "grants/").await.unwrap(), ["grants/a.json"]);
}

#[tokio::test]
async fn it_agrees_with_the_memory_store_on_any_appends_cuts_and_reads() {
    let (ours, model) = (Schema::new().await.store().await, MemoryStore::default());
    let mut journals = [ours.open_log("s").await.unwrap().0, model.open_log("s").await.unwrap().0];
    let (mut random, mut size) = (fastrand::Rng::with_seed(3), 0);
    for _ in 0..150 {
        let length = [0, 1, 100, 262_143, 262_144, 262_145, 600_000][random.usize(..7)];
        let (cut, fill) = (random.bool().then(|| random.usize(..size + 2)), random.u8(..));
        let bytes: Vec<u8> = (0..length).map(|place| fill.wrapping_add((place % 251) as u8)).collect();
        for journal in &mut journals {
            match cut {
                Some(from) => journal.set_aside(from as u64).await.unwrap(),
                None => journal.append(bytes.clone()).await.unwrap(),
            }
        }
        size = cut.map_or(size + length, |from| from.min(size));
        let from = random.u64(..size as u64 + 2);
        let parts = [ours.read_log_part("s", from, length).await, model.read_log_part("s", from, length).await];
        let [ours, expected] = parts.map(Result::unwrap);
        assert!(ours == expected, "{length} bytes from {from} of {size}");
    }
    assert!(ours.read_log("s").await.unwrap() == model.read_log("s").await.unwrap());
}

#[tokio::test]
async fn a_log_that_is_longer_than_one_read_comes_whole() {
    let store = Schema::new().await.store().await;
    let bytes: Vec<u8> = (0..17_000_000_u32).map(|place| (place % 251) as u8).collect();
    store.open_log("s").await.unwrap().0.append(bytes.clone()).await.unwrap();
    assert!(store.open_log("s").await.unwrap().1 == bytes && store.read_log("s").await.unwrap().unwrap() == bytes);
}

#[tokio::test]
async fn a_lost_acknowledgement_doubles_nothing_and_loses_no_claim() {
    let (schema, line) = (Schema::new().await, Line::new().await);
    let store = schema.store_behind(&line, "").await;
    let lose = |text| {
        assert!(line.is(&Health::Whole), "the last answer wasn't lost");
        line.set(Health::LosesAnswerTo(text, Box::new(Health::Whole)));
    };
    lose("the-log");
    let (mut journal, _) = store.open_log("the-log").await.unwrap();
    lose("entry");
    journal.append(b"entry\n".into()).await.unwrap();
    lose("the-job");
    store.put("the-job", b"call".into()).await.unwrap();
    lose("the-job");
    assert!(store.claim("the-job", "taken").await.unwrap());
    assert!(line.is(&Health::Whole));
    assert_eq!(store.read_log("the-log").await.unwrap().unwrap(), b"entry\n");
}

#[tokio::test]
async fn a_put_that_is_sent_again_does_not_bring_back_what_was_claimed_meanwhile() {
    let (schema, line) = (Schema::new().await, Line::new().await);
    let (store, other) = (schema.store_behind(&line, "&helve_patience=5m").await, schema.store().await);
    line.set(Health::LosesAnswerTo("the-job", Box::new(Health::Down)));
    let claim = async {
        eventually(async || line.is(&Health::Down).then_some(())).await;
        assert!(other.claim("the-job", "taken").await.unwrap());
        line.set(Health::Whole);
    };
    tokio::join!(store.put("the-job", b"call".into()), claim).0.unwrap();
    assert_eq!(other.keys("").await.unwrap(), ["taken"]);
}

#[tokio::test]
async fn an_append_that_failed_but_happened_is_not_doubled_by_the_next() {
    let (schema, line) = (Schema::new().await, Line::new().await);
    let store = schema.store_behind(&line, "&helve_patience=2s").await;
    let (mut journal, _) = store.open_log("s").await.unwrap();
    line.set(Health::LosesAnswerTo("first", Box::new(Health::Down)));
    assert_eq!(journal.append_at(0, b"first\n".into()).await.unwrap_err().kind(), ErrorKind::NotConnected);
    line.set(Health::Whole);
    assert!(journal.append(b"blind\n".into()).await.is_err());
    journal.append_at(0, b"first\nsecond\n".into()).await.unwrap();
    assert_eq!(store.read_log("s").await.unwrap().unwrap(), b"first\nsecond\n");
}

#[tokio::test]
async fn a_writer_that_is_cut_off_loses_its_log_and_its_lease_for_good() {
    let (schema, line) = (Schema::new().await, Line::new().await);
    let (first, second) = (schema.store_behind(&line, "&helve_lease=1s").await, schema.store().await);
    let ((mut stale, _), (mut untouched, _)) = (first.open_log("s").await.unwrap(), first.open_log("t").await.unwrap());
    let lease = first.lease("task").await.unwrap();
    line.set(Health::Down);
    let (mut taken, _) = eventually(async || second.open_log("s").await.ok()).await;
    assert!(futures_util::FutureExt::now_or_never(lease.lost()).is_some(), "it must stop before another can start");
    taken.append(b"second\n".into()).await.unwrap();
    taken.release().await.unwrap();
    line.set(Health::Whole);
    assert!(stale.append(b"stale\n".into()).await.unwrap_err().to_string().contains("taken it over"));
    assert!(stale.delete().await.is_err());
    stale.lost().unwrap().await;
    assert_eq!(second.read_log("s").await.unwrap().unwrap(), b"second\n");
    untouched.append(b"still mine\n".into()).await.unwrap();
}

#[tokio::test]
async fn tls_is_used_and_a_certificate_is_checked_when_the_url_asks() {
    let (schema, authority) = (Schema::new().await, variable("TEST_POSTGRES_AUTHORITY"));
    let trusting = format!("&sslmode=verify-full&sslrootcert={authority}");
    for (number, more) in ["", "&sslmode=require", &trusting].into_iter().enumerate() {
        let name = format!("tls{number}_{}", fastrand::u32(..));
        let _store = PostgresStore::connect(&schema.url(&format!("{more}&application_name={name}"))).await.unwrap();
        let sql = "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = $1";
        assert!(schema.admin.query_one(sql, &[&name]).await.unwrap().get::<_, bool>(0), "{more}");
    }
    for url in [schema.url("&sslmode=verify-full"), schema.url(&trusting).replace("127.0.0.1", "localhost")] {
        let error = PostgresStore::connect(&url).await.unwrap_err().to_string();
        assert!(error.contains("certificate"), "{error}");
    }
}

#[tokio::test]
async fn the_password_is_in_no_error_and_no_debug_output() {
    let schema = Schema::new().await;
    let wrong = schema.url("").replace(&password(), "Wrong-9f3a7");
    let error = PostgresStore::connect(&wrong).await.unwrap_err();
    assert!(error.to_string().contains("password authentication failed") && !format!("{error:?}").contains("9f3a7"));
    assert!(!format!("{:?}", schema.store().await).contains(&password()));
}
