//! How much of long results a session keeps.

use helve_runtime::SessionBuilder;

use super::*;

fn flood(id: &str, start: &str, bytes: usize) -> Reply {
    let arguments = json!({"start": start, "piece": "x".repeat(1000), "times": bytes / 1000});
    Reply::new([Part::Call(ToolCall::new(id, "flood", arguments.to_string()))])
}

fn last_seen(model: &Script, request: usize) -> String {
    model.requests()[request].messages().last().unwrap().text()
}

#[tokio::test]
async fn the_log_keeps_a_limited_part_and_the_model_is_told_what_is_gone() {
    let folder = tempfile::tempdir().unwrap();
    let model = Script::new().reply(flood("big", "", 1_000_000));
    let model = model.call("read_result", json!({"id": "big", "offset": 99_997})).say("done");
    let agent = workshop(&Trace::default()).folder(folder.path()).model(model.clone());
    let agent = agent.settings(json!({"limits": {"kept_result_bytes": 100_000}})).start().await;
    agent.session().id("s").open().await.unwrap().run("go").await.unwrap();
    let gone = "\n[The last 900000 bytes of this result are gone";
    crate::disk::assert_says(&last_seen(&model, 1)[51_200..], &["read_result", gone]);
    assert!(last_seen(&model, 2).starts_with(&format!("xxx{gone}")), "{}", last_seen(&model, 2));
    assert!(folder.path().join("sessions/s.jsonl").metadata().unwrap().len() < 160_000);
}

#[tokio::test]
async fn a_limit_below_one_page_offers_no_paging() {
    let model = Script::new().reply(flood("big", "", 60_000)).say("done");
    let agent = workshop(&Trace::default()).model(model.clone()).settings(json!({"limits": {"kept_result_bytes": 1}}));
    agent.start().await.run("go").await.reply();
    let note = &last_seen(&model, 1)[51_200..];
    assert!(note.contains("8800 bytes of this result are gone") && !note.contains("read_result"), "{note}");
}

/// What a model is told that pages in the first of two results which don't fit in memory together.
async fn paging_back(session: fn(SessionBuilder) -> SessionBuilder) -> String {
    let model = Script::new().reply(flood("first", "one", 100_000)).reply(flood("second", "two", 17_000_000));
    let model = model.call("read_result", json!({"id": "first", "offset": 1})).say("done");
    let agent = workshop(&Trace::default()).model(model.clone());
    let agent = agent.settings(json!({"limits": {"kept_result_bytes": 20_000_000}})).start().await;
    session(agent.session()).open().await.unwrap().run("go").await.unwrap();
    last_seen(&model, 3)
}

#[tokio::test]
async fn a_result_that_memory_has_let_go_is_fetched_from_the_log() {
    assert!(paging_back(|session| session).await.starts_with("nexxx"));
}

#[tokio::test]
async fn without_a_log_the_model_is_told_that_it_is_gone() {
    assert!(paging_back(|session| session.unsaved()).await.contains("no longer kept"));
}
