//! What a test learns when its extension can't be created.

use helve::prelude::*;
use helve_runtime::testing::{Script, TestAgent};

use crate::disk::assert_says;

const REASON: &str = "the pantry has no key";

/// Never starts.
#[extension(name = "locked-pantry")]
struct Pantry;

#[extension]
impl Pantry {
    #[create]
    fn new(_: Context) -> Result<Self> {
        Err(REASON.into())
    }

    /// Counts the jars.
    #[tool(read_only)]
    fn pantry_jars(&self) -> u32 {
        3
    }
}

#[tokio::test]
async fn a_call_gives_the_reason() {
    assert_says(&TestAgent::of::<Pantry>().await.call("pantry_jars", "{}").await.to_text(), &[REASON]);
}

#[tokio::test]
#[should_panic(expected = "`locked-pantry` is inactive: the pantry has no key")]
async fn the_reply_of_a_failed_run_gives_the_reason() {
    TestAgent::builder().extension::<Pantry>().model(Script::new()).start().await.run("Count them.").await.reply();
}

#[tokio::test]
async fn the_reason_shows_beside_any_assertion_that_fails() {
    if std::env::var_os("TEST_FAILS").is_some() {
        assert!(TestAgent::of::<Pantry>().await.service::<Pantry>().is_some());
        return;
    }
    let mut failing = std::process::Command::new(std::env::current_exe().unwrap());
    failing.args(["--exact", std::thread::current().name().unwrap()]).env("TEST_FAILS", "1");
    let report = failing.env_remove("RUST_TEST_NOCAPTURE").output().unwrap().stdout;
    assert_says(&String::from_utf8_lossy(&report), &["1 failed", "`locked-pantry` is inactive", REASON]);
}
