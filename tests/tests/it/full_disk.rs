//! An agent's folder on a small file system of its own, which is then filled.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use helve::prelude::*;
use helve::{FileTool, LockedFolder};
use helve_runtime::testing::{Script, json};
use helve_runtime::{Answer, ErrorKind};

use crate::disk::{alone_under, assert_says, put};
use crate::process::Sandbox;
use crate::workshop::{Trace, workshop};

const FULL: &str = "No space left";

struct Disk(tempfile::TempDir);

impl Disk {
    /// Only this process and its children see the mount, and it needs no privilege.
    fn mount() -> Option<Self> {
        alone_under(&["unshare", "--map-root-user", "--mount"], &[]).then(|| {
            let folder = tempfile::tempdir().unwrap();
            let mut mount = std::process::Command::new("mount");
            assert!(
                mount.args(["-t", "tmpfs", "-o", "size=1m", "none"]).arg(folder.path()).status().unwrap().success()
            );
            Self(folder)
        })
    }

    fn path(&self, inside: &str) -> PathBuf {
        self.0.path().join(inside)
    }

    fn fill(&self) {
        let mut filler = fs::File::create(self.path("filler")).unwrap();
        assert_eq!(filler.write_all(&[0; 2 << 20]).unwrap_err().kind(), std::io::ErrorKind::StorageFull);
    }

    fn make_room(&self) {
        fs::remove_file(self.path("filler")).unwrap();
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        let _ = std::process::Command::new("umount").arg("--lazy").arg(self.0.path()).status();
    }
}

/// What the files below a folder hold. Empty ones, such as locks, don't count.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let of =
        |path: PathBuf| if path.is_dir() { contents(&path) } else { [(path.clone(), fs::read(path).unwrap())].into() };
    paths.flat_map(of).filter(|(_, bytes)| !bytes.is_empty()).collect()
}

#[tokio::test]
async fn a_session_stops_with_its_log_whole_and_goes_on_when_there_is_room() {
    let Some(disk) = Disk::mount() else { return };
    let (trace, long) = (Trace::default(), "x".repeat(10_000));
    let model = Script::new().say("first").call("save", json!({"name": long})).say("last");
    let agent = workshop(&trace).model(model).folder(disk.path("agent")).start().await;
    let session = agent.session().id("s").open().await.unwrap();
    session.run("one").await.unwrap();
    disk.fill();
    // The prompt still fits in the log's last block, and the reply is cut off in the middle.
    let error = session.run("two").await.unwrap_err();
    assert!(error.kind() == ErrorKind::Storage && error.to_string().contains(FULL), "{error}");
    assert!(trace.all().is_empty(), "a call ran that wasn't logged");
    let log = fs::read_to_string(disk.path("agent/sessions/s.jsonl")).unwrap();
    assert!(log.ends_with('\n') && log.contains("two") && !log.contains("xxx"), "{log}");
    assert_eq!(agent.session().id("new").open().await.unwrap_err().kind(), ErrorKind::Storage);

    disk.make_room();
    assert_eq!(session.run("three").await.unwrap(), "last");
    session.close().await;
    assert_eq!(agent.transcript("s").await.unwrap().messages(), session.transcript().messages());
    assert_eq!(agent.sessions("owner").await.unwrap().len(), 1);
}

#[tokio::test]
async fn approvals_and_grants_fail_closed_and_no_call_runs_twice() {
    let Some(disk) = Disk::mount() else { return };
    let trace = Trace::default();
    let model = Script::new().call("erase", json!({"name": "a"})).say("waiting");
    let agent = workshop(&trace).model(model).folder(disk.path("agent")).start().await;
    agent.run("go").await.reply();
    let id = agent.approvals("owner").await.unwrap()[0].id().to_owned();
    disk.fill();
    let erase = || json!({"name": "b"});
    assert_says(&agent.call("erase", erase()).approver(Answer::Always).await.to_text(), &["refused", FULL]);
    assert_says(&agent.conversation().await.call("erase", erase()).await.to_text(), &["refused", FULL]);
    assert!(trace.all().is_empty() && agent.approvals("owner").await.unwrap().len() == 1);

    assert_says(&agent.approve(&id, "owner").await.unwrap_err().to_string(), &["the call ran", "erased a", FULL]);
    disk.make_room();
    assert!(agent.approve(&id, "owner").await.is_err());
    assert_eq!(trace.all(), ["erase a"]);
}

#[tokio::test]
async fn a_file_that_cannot_be_replaced_stays_as_it_was() {
    let Some(disk) = Disk::mount() else { return };
    let (work, folder) = (disk.path("own/work"), disk.path("own/agent"));
    put(&work, "text.txt", "before");
    put(&folder, "config/ext/leaky-safe/secrets.json", r#"{"api_token": "the-old-one"}"#);
    let tools = Contribution::new().file_tools([FileTool::Read, FileTool::Write, FileTool::Edit]);
    let agent = workshop(&Trace::default()).host(|host| host.contribute(tools)).answer(Answer::Once);
    let working = work.clone();
    let agent = agent.agent(|agent| agent.working_dir(working)).start().await;
    assert!(!agent.call("read", json!({"path": "text.txt"})).await.is_error());
    let before = contents(&disk.path("own"));
    disk.fill();

    assert_says(&agent.call("write", json!({"path": "text.txt", "content": "after"})).await.to_text(), &[FULL]);
    assert_says(
        &agent.call("edit", json!({"path": "text.txt", "old_text": "before", "new_text": "after"})).await.to_text(),
        &[FULL],
    );
    assert_says(&LockedFolder::acquire(&work).unwrap().write("text.txt", "after").unwrap_err().to_string(), &[FULL]);
    let secret = ["--agent", folder.to_str().unwrap(), "secret", "leaky-safe", "api_token"];
    let stored = Sandbox::new("leaky-safe").run_with_input(&secret, "the-new-one");
    assert!(stored.status != Some(0) && stored.stderr.contains(FULL), "{stored:?}");
    assert_eq!(contents(&disk.path("own")), before);
}
