//! A host can tell errors apart without reading their messages.

use std::error::Error as _;

use helve::model::ProviderError;
use helve_runtime::testing::{Script, json};
use helve_runtime::{ErrorKind, Reason};

use super::shop::defer;
use crate::workshop::{Trace, workshop};

#[tokio::test]
async fn a_session_that_is_missing_anothers_or_open_says_which() {
    let agent = workshop(&Trace::default()).start().await;
    let open_as = |participant: &str| agent.session().id("s").participant(participant).open();
    assert_eq!(agent.transcript("s").await.unwrap_err().reason(), Some(Reason::NotFound));
    let session = open_as("ann").await.unwrap();
    session.set_name("Ann's");
    let busy = open_as("ann").await.unwrap_err();
    assert_eq!((busy.kind(), busy.reason()), (ErrorKind::Refused, Some(Reason::Busy)));
    assert_eq!(agent.delete_session("s").await.unwrap_err().reason(), Some(Reason::Busy));
    session.close().await;
    assert_eq!(open_as("bob").await.unwrap_err().reason(), Some(Reason::Forbidden));
}

#[tokio::test]
async fn an_approval_that_is_anothers_is_not_found_and_the_owners_is_forbidden() {
    let agent = workshop(&Trace::default()).start().await;
    let id = defer(&agent, &agent.session().participant("ann").open().await.unwrap(), "pay", json!({})).await;
    assert_eq!(agent.deny(&id, "bob").await.unwrap_err().reason(), Some(Reason::NotFound));
    assert_eq!(agent.approve(&id, "ann").await.unwrap_err().reason(), Some(Reason::Forbidden));
}

#[tokio::test]
async fn a_run_that_is_stopped_at_a_limit_says_so() {
    let model = Script::new().call("look", json!({"text": "a"}));
    let agent = workshop(&Trace::default()).settings(json!({"limits": {"turns": 1}})).model(model).start().await;
    assert_eq!(agent.run("go").await.error().unwrap().reason(), Some(Reason::OverLimit));
}

#[tokio::test]
async fn an_error_keeps_its_source_unless_that_tells_a_secret() {
    const KEY: &str = "sk-9f8e7d6c5b4a3210";
    let model =
        Script::new().fail(ProviderError::fatal("no such model")).fail(ProviderError::fatal(format!("bad key {KEY}")));
    let agent = workshop(&Trace::default()).host(|host| host.env("OPENAI_API_KEY", KEY)).model(model).start().await;
    let error = agent.run("go").await.error().unwrap().clone();
    assert!(error.source().unwrap().is::<ProviderError>());
    let error = agent.run("go").await.error().unwrap().clone();
    assert!(error.to_string().contains("bad key") && !format!("{error:?}").contains(KEY), "{error:?}");
}
