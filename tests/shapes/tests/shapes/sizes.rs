//! The work of examining an argument grows with its size, and no faster.

use std::sync::atomic::{AtomicUsize, Ordering};

use helve::prelude::*;
use helve_runtime::testing::TestAgent;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

static READINGS: AtomicUsize = AtomicUsize::new(0);

fn counted<'de, D: Deserializer<'de>>(given: D) -> Result<u8, D::Error> {
    READINGS.fetch_add(1, Ordering::Relaxed);
    u8::deserialize(given)
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(untagged)]
enum Row {
    Short {
        #[serde(rename = "a", deserialize_with = "counted")]
        _a: u8,
    },
    Long {
        #[serde(rename = "a")]
        _a: u8,
        #[serde(rename = "b")]
        _b: u8,
    },
}

#[extension(name = "rows")]
struct Rows;

#[extension]
impl Rows {
    /// Counts rows.
    #[tool]
    fn rows(&self, listed: Vec<Row>, named: std::collections::BTreeMap<String, Row>) -> usize {
        listed.len() + named.len()
    }
}

#[tokio::test]
async fn ten_times_the_rows_are_read_ten_times_as_often_and_the_last_is_still_judged() {
    let agent = TestAgent::of::<Rows>().await;
    let args = |rows: usize| {
        let named: Value = (0..rows).map(|row| (row.to_string(), json!({"a": 1}))).collect();
        json!({"listed": vec![json!({"a": 1}); rows], "named": named})
    };
    let mut readings = Vec::new();
    for rows in [300, 3_000] {
        assert_eq!(agent.call("rows", args(rows)).await.to_text(), (2 * rows).to_string());
        readings.push(READINGS.swap(0, Ordering::Relaxed));
    }
    assert!(readings[1] <= 11 * readings[0], "{readings:?}");

    let mut spoilt = args(3_000);
    spoilt["named"]["2999"]["b"] = json!(2);
    assert!(agent.call("rows", spoilt).await.to_text().contains("`named.2999.b`"));
}
