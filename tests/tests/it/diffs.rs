//! Diffs, from a tool to each face.

use helve::{Diff, Failure};
use helve_runtime::testing::{Script, TestAgent};
use helve_runtime::{Answer, Event};
use serde_json::json;

use crate::process::Sandbox;

fn edit(old: &str, new: &str) -> serde_json::Value {
    json!({ "path": "a.txt", "old_text": old, "new_text": new })
}

#[test]
fn the_excerpt_of_long_texts_holds_all_that_differs() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..200 {
        let old: Vec<&str> = (0..30_000).map(|_| ["a\n", "ä\r\n", "\n"][random.usize(..3)]).collect();
        let (mut new, start) = (old.clone(), [0, 29_998, random.usize(..29_998)][random.usize(..3)]);
        new.splice(start..start + random.usize(..3), (0..random.usize(..3)).map(|_| ["a\n", "b"][random.usize(..2)]));
        let (old, new) = (old.concat(), new.concat());
        let diff = Diff::new("f", &old, &new);
        let before: usize = old.split_inclusive('\n').take(diff.first_line() - 1).map(str::len).sum();
        let after = old[before..].strip_prefix(diff.old_text().unwrap()).unwrap();
        assert!(format!("{}{}{after}", &old[..before], diff.new_text()) == new && diff.new_text().len() < 100);
    }
}

#[tokio::test]
async fn a_change_is_in_the_events_and_the_log_and_is_never_sent_to_the_model() {
    let script = Script::new()
        .call("write", json!({ "path": "a.txt", "content": "one\nkept line\n" }))
        .call("edit", edit("one", "two"))
        .say("Done.");
    let builder =
        TestAgent::builder().host(|host| host.no_extensions()).settings(json!({ "file_tools": ["write", "edit"] }));
    let agent = builder.answer(Answer::Once).model(script.clone()).start().await;
    let run = agent.run("Go.").await;
    let ends = run.events().iter().filter_map(|event| match event {
        Event::CallEnd { id, diffs, .. } => Some((id, diffs)),
        _ => None,
    });
    let ends: Vec<_> = ends.collect();
    assert_eq!(*ends[0].1, [Diff::created("a.txt", "one\nkept line\n")]);
    assert_eq!(*ends[1].1, [Diff::new("a.txt", "one\nkept line\n", "two\nkept line\n")]);
    let stored = agent.transcript(agent.conversation().await.id()).await.unwrap();
    assert_eq!(stored.diffs_of(ends[1].0), ends[1].1);
    assert_eq!(format!("{:?}", script.requests()[2].messages()).matches("kept line").count(), 1);
}

#[tokio::test]
async fn a_pending_edit_shows_the_file_as_text_in_its_own_encoding() {
    let agent = TestAgent::builder()
        .host(|host| host.no_extensions())
        .settings(json!({ "file_tools": ["edit"] }))
        .start()
        .await;
    let utf16: Vec<u8> = "\u{feff}größe\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(agent.working_dir().join("a.txt"), utf16).unwrap();
    let session = agent.session().approver(Answer::Defer).open().await.unwrap();
    assert_eq!(session.call("edit", edit("größe", "maß")).await.failure(), Some(Failure::Pending));
    let pending = agent.approvals("owner").await.unwrap();
    assert_eq!(pending[0].diffs(), [Diff::new("a.txt", "größe\r\n", "maß\r\n")]);
}

#[test]
fn the_list_of_approvals_shows_a_diff_without_secrets_or_control_characters() {
    let sandbox = Sandbox::new("leaky-safe").env("HELVE_LEAKY_SAFE_API_TOKEN", "sesame-4711");
    sandbox.configure("agent.json", json!({ "file_tools": ["edit"] }));
    sandbox.write("a.txt", format!("{}sesame-4711\none\n", "x\n".repeat(50_000)));
    sandbox.run_with_input(&["chat"], format!("/call edit {}\n", edit("one", "\u{1b}[2Jtwo")));
    let shown = "│ @@ -49999,4 +49999,4 @@\n│  x\n│  x\n│  [helve:redacted]\n│ -one\n│ +\\u{1b}[2Jtwo";
    let listed = sandbox.run(&["approvals"]);
    assert!(listed.ok().ends_with(shown), "{listed:#?}");
    let stored = sandbox.paths().into_iter().filter(|path| path.starts_with(sandbox.agent_dir()) && path.is_file());
    assert!(stored.map(|path| std::fs::read_to_string(path).unwrap()).all(|text| !text.contains("sesame")));
}

#[tokio::test]
async fn a_log_of_version_3_keeps_its_diffs_answers_and_folder() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("sessions")).unwrap();
    std::fs::write(folder.path().join("sessions/s.jsonl"), include_str!("../../samples/v3/sessions/s.jsonl")).unwrap();
    let agent = TestAgent::builder().host(|host| host.no_extensions()).folder(folder.path()).start().await;
    assert_eq!(agent.sessions("owner").await.unwrap()[0].working_dir(), Some("/srv/project".as_ref()));
    let session = agent.session().id("s").open().await.unwrap();
    assert_eq!(session.transcript().diffs_of("c1"), [Diff::new("a.txt", "one\n", "two\n")]);
    let approved = session.approved();
    let approved: Vec<_> = approved.iter().map(|it| (it.tool(), it.items().len(), it.is_standing())).collect();
    assert_eq!(approved, [("run", 1, true), ("edit", 0, false), ("write", 0, true)]);
}
