//! The example workflows, saved in an agent's folder.

use std::path::Path;

use serde_json::json;

use super::*;

async fn agent() -> TestAgent {
    let agent = toolbox().await;
    let saved = agent.agent_dir().join("workflows");
    std::fs::create_dir_all(&saved).unwrap();
    for file in Path::new(env!("CARGO_MANIFEST_DIR")).join("workflows").read_dir().unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), saved.join(file.file_name())).unwrap();
    }
    agent.reload(Some("helve-flows")).await.unwrap();
    agent
}

#[tokio::test]
async fn release_notes_sort_the_commits() {
    let agent = agent().await;
    let log = "fix(cli): keep {braces}\r\nchore: tidy\r\nfeat: add résumés\r\nfeat(api)!: drop v1\r\nfix: close files";
    let notes = "## 2.0\n\n- **Breaking:** drop v1\n- New: add résumés\n- Fixed: keep {braces}\n- Fixed: close files\n";
    assert_eq!(value(agent.call("release_notes", json!({ "log": log, "release": "2.0" })).await), notes);
    assert_eq!(value(agent.call("release_notes", json!({ "log": "" })).await), "## Unreleased\n\nMaintenance only.\n");
}

#[tokio::test]
async fn a_column_is_summarised() {
    let agent = agent().await;
    let table = "item;price\ndesk;1.200,50\nlamp;30\ngift;\npen;2,5\n";
    let summary = json!({ "count": 3, "sum": 1233, "mean": 411, "median": 30, "min": 2.5, "max": 1200.5 });
    assert_eq!(value(agent.call("column_summary", json!({ "table": table, "column": "price" })).await), summary);
    assert_fails(agent.call("column_summary", json!({ "table": table, "column": "cost" })).await, "no column `cost`");
}

#[tokio::test]
async fn a_row_of_totals_is_not_added_in_unasked() {
    let agent = agent().await;
    let mut args =
        json!({ "table": "Item,Price\n,EUR\ndesk,5\nlamp,2\nTotal,7\n", "column": "price", "skip_first": 1 });
    assert_fails(agent.call("column_summary", args.clone()).await, "give `skip_last`");
    for (skip_last, sum) in [(1, 7), (0, 14)] {
        args["skip_last"] = skip_last.into();
        assert_eq!(value(agent.call("column_summary", args.clone()).await)["sum"], sum);
    }
}
