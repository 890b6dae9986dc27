//! What a writer that was killed leaves behind, and who removes it.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use helve_runtime::store::{FileStore, Store};
use helve_runtime::testing::{TestAgent, json};
use helve_runtime::{Answer, Purpose};

use crate::disk::put;
use crate::process::Sandbox;

const DRAFT: &str = ".helve-draft-0123456789abcdef";

fn leave(folder: &Path, name: &str, contents: &str) -> PathBuf {
    put(folder, name, contents);
    folder.join(name)
}

fn leave_long_ago(folder: &Path, name: &str, contents: &str) -> PathBuf {
    let path = leave(folder, name, contents);
    File::open(&path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(7200)).unwrap();
    path
}

async fn open(folder: &Path, purpose: Purpose) {
    TestAgent::builder().host(|host| host.no_extensions()).folder(folder).purpose(purpose).start().await.close().await;
}

fn drafts_in(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b".")).map(|entry| entry.path()).collect()
}

/// Whether its process is stopped in all its threads, so that no write is under way that could still end.
#[cfg(target_os = "linux")]
fn is_stopped(process: u32) -> bool {
    let mut threads = std::fs::read_dir(format!("/proc/{process}/task")).unwrap().flatten();
    threads.all(|thread| std::fs::read_to_string(thread.path().join("stat")).is_ok_and(|stat| stat.contains(") T ")))
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_draft_stays_while_its_writer_lives_and_goes_once_that_is_killed() {
    use nix::sys::signal::Signal;

    use crate::process::{Running, eventually};

    if let Some(folder) = std::env::var_os("TEST_WRITES_IN") {
        loop {
            FileStore::new(&folder).put("approvals/big.json", vec![b'x'; 8 << 20]).await.unwrap();
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let (store, approvals) = (FileStore::new(folder.path()), folder.path().join("approvals"));
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap()]).env("TEST_WRITES_IN", folder.path());
    let mut writer = Running::of(&mut command);
    let is_writing = || drafts_in(&approvals).iter().any(|draft| draft.metadata().is_ok_and(|found| found.len() > 0));
    assert!(eventually(|| {
        writer.signal(Signal::SIGSTOP);
        assert!(eventually(|| is_stopped(writer.child().id())));
        let is_caught = is_writing();
        if !is_caught {
            writer.signal(Signal::SIGCONT);
        }
        is_caught
    }));
    store.put("approvals/a.json", vec![]).await.unwrap();
    assert_eq!(drafts_in(&approvals).len(), 1);
    writer.child().kill().unwrap();
    writer.child().wait().unwrap();
    store.put("approvals/a.json", vec![]).await.unwrap();
    assert!(drafts_in(&approvals).is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn writers_in_one_folder_never_sweep_each_others_drafts() {
    let folder = tempfile::tempdir().unwrap();
    let mut writers = tokio::task::JoinSet::new();
    for writer in 0..8 {
        let store = FileStore::new(folder.path());
        writers.spawn(async move {
            for _ in 0..20 {
                store.put(&format!("grants/{writer}.json"), vec![b'x'; 4096]).await.unwrap();
            }
        });
    }
    writers.join_all().await;
    assert!(drafts_in(&folder.path().join("grants")).is_empty());
}

#[tokio::test]
async fn opening_an_agent_sweeps_its_folder_and_a_listing_does_not() {
    let folder = tempfile::tempdir().unwrap();
    let mut left = Vec::new();
    for inside in ["", "approvals", "grants", "config/ext/notes"] {
        left.push(leave(&folder.path().join(inside), DRAFT, "{\"half"));
        left.push(leave_long_ago(&folder.path().join(inside), ".tmpA1b2C3", "{\"half"));
    }
    open(folder.path(), Purpose::Listing).await;
    assert!(left.iter().all(|path| path.exists()));
    open(folder.path(), Purpose::Single).await;
    left.retain(|path| path.exists());
    assert!(left.is_empty(), "{left:?}");
}

#[tokio::test]
async fn what_may_be_a_persons_file_or_still_in_use_stays() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let kept = [
        leave_long_ago(root, ".tmpbackup", "{}"),
        leave_long_ago(root, ".tmpA1b2C3", "my notes"),
        leave_long_ago(root, ".helve-draft-of-my-letter", "Dear"),
        leave_long_ago(root, "data/ext/notes/.tmpA1b2C3", "{}"),
        leave(root, "approvals/.tmpA1b2C3", "{\"being written"),
        leave(root, DRAFT, ""),
    ];
    open(root, Purpose::Single).await;
    for path in kept {
        assert!(path.exists(), "{}", path.display());
    }
}

#[test]
fn saving_a_setting_sweeps_the_folder_of_its_file() {
    let sandbox = Sandbox::new("leaky-safe");
    let draft = leave(&sandbox.agent_dir().join("config/ext/leaky-safe"), DRAFT, "{\"api_token\": \"hal");
    sandbox.run_with_input(&["secret", "leaky-safe", "api_token"], "a-new-one").ok();
    assert!(!draft.exists());
}

#[tokio::test]
async fn a_file_tool_sweeps_only_helves_own_drafts() {
    let agent = TestAgent::builder().host(|host| host.no_extensions()).answer(Answer::Once);
    let agent = agent.settings(json!({"file_tools": ["write"]})).start().await;
    leave(agent.working_dir(), DRAFT, "half");
    let anothers = leave_long_ago(agent.working_dir(), ".tmpA1b2C3", "{}");
    assert!(!agent.call("write", json!({"path": "a.txt", "content": "whole"})).await.is_error());
    assert_eq!(drafts_in(agent.working_dir()), [anothers]);
}
