//! The file tools on a file that other processes change, or that another user owns.

use std::fs::{File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

use serde_json::json;

use crate::disk::{put, text_of};
use crate::file_tools::{agent, edit, said};
use crate::process::{Running, Sandbox};

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new("ledger");
    sandbox.configure("agent.json", json!({ "file_tools": ["edit"] }));
    sandbox
}

fn start_edit(sandbox: &Sandbox, old: &str, new: &str) -> Running {
    sandbox.start(&["--yes", "call", "edit", &edit(old, new).to_string()])
}

#[test]
fn no_edit_is_lost_among_processes_that_change_one_file() {
    let sandbox = sandbox();
    let lines = |word: &str| (0..12).map(|number| format!("{word} {number};\n")).collect::<String>();
    // The longer an edit takes, the surer it is that others start meanwhile.
    let rest = "more\n".repeat(100_000);
    sandbox.write("a.txt", lines("old") + &rest);
    let start = |number| start_edit(&sandbox, &format!("old {number};"), &format!("new {number};"));
    let editors: Vec<Running> = (0..12).map(start).collect();
    for editor in editors {
        assert_eq!(editor.finish().ok(), "Replaced 1 passage in a.txt");
    }
    assert_eq!(text_of(sandbox.working_dir(), "a.txt").strip_suffix(&rest), Some(lines("new").as_str()));
}

#[test]
fn an_edit_that_waited_for_the_lock_changes_the_file_that_is_there_by_then() {
    let sandbox = sandbox();
    let path = sandbox.working_dir().join("a.txt");
    sandbox.write("a.txt", "one two");
    let locked = File::open(&path).unwrap();
    locked.lock().unwrap();
    let editor = start_edit(&sandbox, "two", "TWO");
    sandbox.write("next.txt", "ONE two");
    std::fs::rename(sandbox.working_dir().join("next.txt"), &path).unwrap();
    drop(locked);
    editor.finish().ok();
    assert_eq!(text_of(sandbox.working_dir(), "a.txt"), "ONE TWO");
}

#[tokio::test]
async fn write_and_edit_keep_the_owner_the_group_and_the_mode() {
    let agent = agent().await;
    let path = agent.working_dir().join("a.txt");
    put(agent.working_dir(), "a.txt", "one");
    // Only root can give the file away. For anyone else it stays their own.
    let _ = chown(&path, Some(1234), Some(5678));
    std::fs::set_permissions(&path, Permissions::from_mode(0o6750)).unwrap();
    let rights = || path.metadata().map(|found| (found.uid(), found.gid(), found.mode())).unwrap();
    let before = rights();

    said(&agent, "write", json!({ "path": "a.txt", "content": "two" })).await;
    assert_eq!(rights(), before);
    said(&agent, "edit", edit("two", "three")).await;
    assert_eq!(rights(), before);
    assert_eq!(text_of(agent.working_dir(), "a.txt"), "three");
}
