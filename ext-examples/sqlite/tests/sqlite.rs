//! Queries on a real database file.

use std::fs;

use helve_ext_sqlite::Sqlite;
use helve_runtime::testing::TestAgent;
use serde_json::{Value, json};
use tempfile::TempDir;

const BIRDS: &str = "CREATE TABLE birds (name TEXT, wingspan REAL, photo BLOB);
    INSERT INTO birds VALUES ('wren', 15.5, x'0102'), ('heron', 185, NULL), ('kite', 180, NULL);
    CREATE VIRTUAL TABLE sightings USING fts5(text);
    INSERT INTO sightings VALUES ('a heron by the weir');";
const ENDLESS: &str = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";

async fn birds(mut config: Value) -> (TestAgent, TempDir) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("birds.db");
    rusqlite::Connection::open(&path).unwrap().execute_batch(BIRDS).unwrap();
    config["path"] = json!(path);
    // Only the test of this limit may meet it, however slow the machine is.
    config.as_object_mut().unwrap().entry("max_millis").or_insert(100_000.into());
    (TestAgent::builder().extension::<Sqlite>().config("sqlite", config).start().await, folder)
}

async fn query(agent: &TestAgent, sql: &str, params: Value) -> Result<Value, String> {
    let output = agent.call("sqlite_query", json!({ "sql": sql, "params": params })).await;
    output.value().cloned().ok_or(output.to_text())
}

#[tokio::test]
async fn it_answers_queries_and_describes_tables() {
    let (agent, _folder) = birds(json!({})).await;
    let wren = json!({ "columns": ["name", "wingspan", "photo"], "rows": [["wren", 15.5, "[blob of 2 bytes]"]] });
    assert_eq!(query(&agent, "SELECT * FROM birds WHERE wingspan < ?;", json!([100])).await, Ok(wren));
    for (sql, params, rows) in [
        ("SELECT count(*) FROM birds WHERE name = ?", json!(["' OR ''='"]), json!([[0]])),
        ("SELECT text FROM sightings(?)", json!(["weir"]), json!([["a heron by the weir"]])),
        ("SELECT sum(value) FROM json_each(?)", json!(["[1, 2]"]), json!([[3]])),
        ("SELECT name FROM pragma_table_info('birds') LIMIT 1", json!([]), json!([["name"]])),
    ] {
        assert_eq!(query(&agent, sql, params).await.unwrap()["rows"], rows, "{sql}");
    }
    let schema = agent.call("sqlite_schema", json!({ "table": "Birds" })).await;
    assert_eq!(schema.value().unwrap()["rows"], json!([["birds", BIRDS.split(';').next()]]));
    assert!(query(&agent, "SELECT nmae FROM birds", json!([])).await.unwrap_err().contains("no such column: nmae"));
}

#[tokio::test]
async fn nothing_writes_or_reaches_another_file() {
    let (agent, folder) = birds(json!({})).await;
    let before = fs::read(folder.path().join("birds.db")).unwrap();
    let other = folder.path().join("other.db").display().to_string();
    for sql in [
        "DELETE FROM birds RETURNING name",
        "SELECT 1; DROP TABLE birds",
        "CREATE TEMP TABLE copy AS SELECT * FROM birds",
        "PRAGMA soft_heap_limit = 1000000",
        "-- nothing",
        &format!("ATTACH '{other}' AS other"),
        &format!("VACUUM INTO '{other}'"),
    ] {
        assert!(query(&agent, sql, json!([])).await.is_err(), "{sql}");
    }
    assert_eq!(fs::read(folder.path().join("birds.db")).unwrap(), before);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[tokio::test]
async fn results_say_which_limit_cut_them() {
    let (agent, _folder) = birds(json!({ "max_rows": 3 })).await;
    let sqlite = agent.service::<Sqlite>().unwrap();
    assert_eq!(sqlite.query("SELECT * FROM birds", &[]).unwrap().cut(), None);
    let many = sqlite.query(&format!("{ENDLESS} SELECT i FROM n"), &[]).unwrap();
    assert!(many.rows().len() == 3 && many.cut().unwrap().contains("`max_rows`"));
    let wide = sqlite.query("SELECT hex(zeroblob(300000)) FROM birds", &[]).unwrap();
    assert!(wide.rows().len() == 1 && wide.cut().unwrap().contains("1 MiB"));
    assert!(sqlite.query("SELECT randomblob(900000000)", &[]).unwrap_err().to_string().contains("1 MiB"));
}

#[tokio::test]
async fn an_endless_query_is_stopped() {
    let (agent, _folder) = birds(json!({ "max_millis": 300 })).await;
    let error = query(&agent, &format!("{ENDLESS} SELECT max(i) FROM n"), json!([])).await.unwrap_err();
    assert!(error.contains("`max_millis`"), "{error}");
}

#[tokio::test]
async fn without_a_database_it_is_inactive_and_creates_none() {
    let not_one = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
    for (config, reason) in [
        (json!({}), "config/ext/sqlite/config.json"),
        (json!({ "path": "typo.db" }), "typo.db"),
        (json!({ "path": not_one }), "not a database"),
    ] {
        let is_a_fault = config.get("path").is_some();
        let agent = TestAgent::builder().extension::<Sqlite>().config("sqlite", config).start().await;
        let found = agent.extensions().into_iter().find(|found| found.name() == "sqlite").unwrap();
        assert!(found.reason().unwrap().contains(reason), "{:?}", found.reason());
        assert_eq!(found.is_enabled(), is_a_fault);
        assert!(!agent.working_dir().join("typo.db").exists());
    }
}

#[tokio::test]
async fn the_manual_is_current() {
    helve_runtime::testing::assert_manual(env!("CARGO_PKG_NAME"), env!("CARGO_MANIFEST_DIR")).await;
}
