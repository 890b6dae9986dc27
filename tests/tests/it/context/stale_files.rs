//! A pending call is approved for its files as they were.

use std::fs;
use std::path::Path;

use helve::Failure;
use helve_runtime::testing::{TestAgent, json};
use serde_json::Value;

use super::shop::defer;
use crate::workshop::assert_fails;

/// Each one stands for another process with the same folders.
async fn process(root: &Path) -> TestAgent {
    let work = root.join("work");
    let builder = TestAgent::builder().host(|host| host.no_extensions()).folder(root.join("agent"));
    builder
        .settings(json!({"file_tools": ["read", "write", "edit"]}))
        .agent(|agent| agent.working_dir(work))
        .start()
        .await
}

fn folder_with(text: &str) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir(root.path().join("work")).unwrap();
    fs::write(root.path().join("work/a.txt"), text).unwrap();
    root
}

fn edit(old: &str, new: &str) -> Value {
    json!({"path": "a.txt", "old_text": old, "new_text": new})
}

#[tokio::test]
async fn an_edit_of_a_file_that_has_changed_is_stale_in_any_process() {
    for is_elsewhere in [false, true] {
        let root = folder_with("one\n");
        let (agent, other, file) =
            (process(root.path()).await, process(root.path()).await, root.path().join("work/a.txt"));
        let session = agent.conversation().await;
        session.call("read", json!({"path": "a.txt"})).await;
        let id = defer(&agent, session, "edit", edit("one", "two")).await;
        fs::write(&file, "one\nmore\n").unwrap();
        let approver = if is_elsewhere { &other } else { &agent };
        assert_fails(&approver.approve(&id, "owner").await.unwrap(), Failure::Refused, "stale");
        assert_eq!(fs::read_to_string(file).unwrap(), "one\nmore\n");
    }
}

#[tokio::test]
async fn an_edit_that_is_stale_already_never_becomes_pending() {
    let root = folder_with("one\n");
    let agent = process(root.path()).await;
    let session = agent.conversation().await;
    session.call("read", json!({"path": "a.txt"})).await;
    fs::write(root.path().join("work/a.txt"), "one\nmore\n").unwrap();
    assert_fails(&session.call("edit", edit("one", "two")).await, Failure::Refused, "has changed since you read it");
}

#[tokio::test]
async fn a_write_is_stale_once_its_file_has_appeared() {
    let root = folder_with("");
    let agent = process(root.path()).await;
    let id = defer(&agent, agent.conversation().await, "write", json!({"path": "new.txt", "content": "ours"})).await;
    fs::write(root.path().join("work/new.txt"), "theirs").unwrap();
    assert_fails(&process(root.path()).await.approve(&id, "owner").await.unwrap(), Failure::Refused, "stale");
}

#[cfg(unix)]
#[tokio::test]
async fn a_path_that_now_leads_elsewhere_is_stale_even_with_the_same_text() {
    let root = folder_with("one\n");
    let (agent, work) = (process(root.path()).await, root.path().join("work"));
    let id = defer(&agent, agent.conversation().await, "edit", edit("one", "two")).await;
    fs::rename(work.join("a.txt"), work.join("b.txt")).unwrap();
    std::os::unix::fs::symlink("b.txt", work.join("a.txt")).unwrap();
    assert_fails(&process(root.path()).await.approve(&id, "owner").await.unwrap(), Failure::Refused, "another file");
}

#[tokio::test]
async fn several_pending_edits_of_one_file_can_all_be_approved() {
    let root = folder_with("one two three");
    let agent = process(root.path()).await;
    let mut ids = Vec::new();
    for word in ["one", "two", "three"] {
        ids.push(defer(&agent, agent.conversation().await, "edit", edit(word, &word.to_uppercase())).await);
    }
    for id in ids.iter().rev() {
        let output = process(root.path()).await.approve(id, "owner").await.unwrap();
        assert!(!output.is_error(), "{}", output.to_text());
    }
    assert_eq!(fs::read_to_string(root.path().join("work/a.txt")).unwrap(), "ONE TWO THREE");
}

#[tokio::test]
async fn one_approver_can_go_on_approving_edits_of_a_file_that_others_change_in_between() {
    let root = folder_with("one");
    let (agent, approver) = (process(root.path()).await, process(root.path()).await);
    let session = agent.conversation().await;
    for round in 0..2 {
        fs::write(root.path().join("work/a.txt"), format!("one {round}")).unwrap();
        session.call("read", json!({"path": "a.txt"})).await;
        let id = defer(&agent, session, "edit", edit("one", "two")).await;
        assert_eq!(approver.approve(&id, "owner").await.unwrap().to_text(), "Replaced 1 passage in a.txt");
    }
}
