//! `sessions copy`, `--store` and `HELVE_STORE`, in a real program.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use helve::prelude::*;
use helve_runtime::Purpose;
use helve_runtime::store::{FileStore, Store};
use helve_runtime::testing::{Script, TestAgent, json};
use serde_json::Value;

use crate::database::Schema;

/// As it was when the release made `samples/release`.
#[extension]
struct Shop;

#[extension]
impl Shop {
    /// Pays.
    #[tool(approval(expires = "36500d"))]
    fn shop_pay(&self, cents: u32) -> String {
        format!("paid {cents}")
    }

    /// Mails.
    #[tool(approval)]
    fn shop_mail(&self) -> &'static str {
        "mailed"
    }
}

fn printed(folder: &Path, store: &str, words: &[&str]) -> Value {
    let mut fixture = Command::new(env!("CARGO_BIN_EXE_fixture"));
    fixture.env("FIXTURE_EXTENSIONS", "ledger").env("HELVE_STORE", store).arg("--agent").arg(folder).args(words);
    let ended = fixture.arg("--json").output().unwrap();
    assert!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));
    serde_json::from_slice(&ended.stdout).unwrap()
}

#[tokio::test]
async fn a_folder_of_the_release_is_copied_whole_and_resumed() {
    let (schema, old, new) = (Schema::new().await, tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (old, new, url) = (old.path(), new.path(), schema.url(""));
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("samples/release/.");
    assert!(Command::new("cp").arg("-r").arg(samples).arg(old).status().unwrap().success());
    assert_eq!(printed(old, "", &["sessions", "copy", "--to", &url]), json!({ "sessions": 1, "records": 2 }));
    assert_eq!(printed(old, &url, &["sessions", "copy", "--to", &url]), json!({ "sessions": 0, "records": 0 }));

    let (files, store) = (FileStore::new(old), schema.store().await);
    assert_eq!(store.read_log("s").await.unwrap(), files.read_log("s").await.unwrap());
    for key in [files.keys("approvals/").await.unwrap(), files.keys("grants/").await.unwrap()].concat() {
        assert_eq!(store.get(&key).await.unwrap(), files.get(&key).await.unwrap(), "{key}");
    }
    let shown = printed(old, "", &["sessions", "show", "s"]);
    assert_eq!(printed(new, &url, &["sessions", "show", "s"]), shown);
    assert_eq!(printed(new, "", &["--store", &url, "sessions"]), printed(old, "", &["sessions"]));

    let builder = TestAgent::builder().extension::<Shop>().model(Script::new().say("Welcome back."));
    let builder = builder.purpose(Purpose::Single).host(|host| host.store(Arc::new(store)));
    let agent = builder.agent(|agent| agent.working_dir("/")).start().await;
    let id = agent.approvals("user-17").await.unwrap()[0].id().to_owned();
    assert_eq!(agent.approve(&id, "user-17").await.unwrap().to_text(), "paid 5");
    let session = agent.session().id("s").participant("user-17").open().await.unwrap();
    assert_eq!(session.call("shop_mail", "{}").await.to_text(), "mailed", "its grant holds");
    assert_eq!(session.run("Hello again.").await.unwrap(), "Welcome back.");
    let (before, after) = (shown["messages"].as_array().unwrap(), printed(new, &url, &["sessions", "show", "s"]));
    assert!(after["messages"].as_array().unwrap().starts_with(before) && after.to_string().contains("paid 5"));
}
