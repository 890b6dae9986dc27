//! Notes, as a model, a person and a host use them.

use std::fs;
use std::path::PathBuf;

use helve::Failure;
use helve_ext_notes::Notes;
use helve_runtime::Answer;
use helve_runtime::testing::{Script, TestAgent};
use serde_json::{Value, json};

const VERSION_1: &str =
    r#"{ "version": 1, "last_id": 7, "notes": [{ "id": 3, "text": "Releases go out on Tuesdays" }] }"#;

async fn add(agent: &TestAgent, text: &str) -> helve::Output {
    agent.call("notes_add", json!({ "text": text })).await
}

async fn search(agent: &TestAgent, query: &str) -> Value {
    serde_json::from_str(&agent.call("notes_search", json!({ "query": query })).await.to_text()).unwrap()
}

fn store(agent: &TestAgent, text: &str) -> PathBuf {
    let folder = agent.agent_dir().join("data/ext/notes");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("notes.json"), text).unwrap();
    folder.join("notes.json")
}

#[tokio::test]
async fn what_a_model_notes_is_there_after_a_restart() {
    let script = Script::new().call("notes_add", json!({ "text": "Zoë likes green tea" })).say("Noted.");
    let first = TestAgent::builder().extension::<Notes>().model(script).start().await;
    first.run("Remember Zoë's drink").await;
    first.close().await;

    let second = TestAgent::builder().extension::<Notes>().folder(first.agent_dir()).start().await;
    assert_eq!(search(&second, "TEA ZOË").await, json!([{ "id": 1, "text": "Zoë likes green tea" }]));
    assert_eq!(search(&second, "tea coffee").await, json!([]));
}

#[tokio::test]
async fn the_command_lists_the_newest_first() {
    let agent = TestAgent::of::<Notes>().await;
    add(&agent, "older").await;
    add(&agent, "newer").await;
    let session = agent.session().open().await.unwrap();
    assert_eq!(session.command("notes", "").await.to_text(), "2. newer\n1. older");
}

#[tokio::test]
async fn deleting_needs_approval_and_shows_the_note() {
    let script = Script::new().call("notes_delete", json!({ "id": 1 })).say("Waiting.");
    let agent = TestAgent::builder().extension::<Notes>().answer(Answer::Defer).model(script).start().await;
    add(&agent, "an old address").await;
    agent.run("Forget it").await;
    assert_eq!(search(&agent, "").await[0]["id"], 1);

    let pending = agent.approvals(agent.owner()).await.unwrap();
    assert_eq!(pending[0].preview(), "Delete note 1: an old address");
    agent.approve(pending[0].id(), agent.owner()).await.unwrap();
    add(&agent, "a new address").await;
    assert_eq!(search(&agent, "").await, json!([{ "id": 2, "text": "a new address" }]));
}

#[tokio::test]
async fn blank_notes_keys_and_too_many_are_refused() {
    let agent = TestAgent::builder().extension::<Notes>().config("notes", json!({ "capacity": 1 })).start().await;
    assert!(add(&agent, " \n").await.to_text().contains("blank"));
    assert_eq!(add(&agent, "-----BEGIN EC PRIVATE KEY-----").await.failure(), Some(Failure::Refused));
    assert!(!add(&agent, "one").await.is_error());
    assert!(add(&agent, "two").await.to_text().contains("`capacity`"));
}

#[tokio::test]
async fn file_tools_are_sent_to_the_search_tool() {
    let builder = TestAgent::builder().extension::<Notes>().config("notes", json!({ "folder": "memory" }));
    let agent = builder.settings(json!({ "file_tools": ["read"] })).start().await;
    add(&agent, "kept in the project").await;
    assert!(agent.working_dir().join("memory/notes.json").exists());
    let refusal = agent.call("read", json!({ "path": "memory/notes.json" })).await;
    assert_eq!(refusal.failure(), Some(Failure::Refused));
    assert!(refusal.to_text().contains("notes_search"), "{refusal:?}");
}

#[tokio::test]
async fn agents_that_share_a_folder_lose_no_note() {
    let first = TestAgent::of::<Notes>().await;
    let second = TestAgent::builder().extension::<Notes>().folder(first.agent_dir()).start().await;
    std::thread::scope(|scope| {
        for agent in [&first, &second] {
            let notes = agent.service::<Notes>().unwrap();
            scope.spawn(move || {
                for n in 0..25 {
                    notes.notes_add(&n.to_string()).unwrap();
                }
            });
        }
    });
    let all = first.service::<Notes>().unwrap().notes_search("", 100).unwrap();
    assert!(all.iter().map(|note| note.id()).eq((1..=50).rev()));
}

#[tokio::test]
async fn version_1_is_read_however_an_editor_saved_it() {
    let agent = TestAgent::of::<Notes>().await;
    for text in [VERSION_1, &format!("\u{feff}{VERSION_1}\r\n")] {
        store(&agent, text);
        add(&agent, "But not on a Tuesday in August").await;
        let found = search(&agent, "tuesday").await;
        assert_eq!([&found[0]["id"], &found[1]["id"]], [8, 3]);
    }
}

#[tokio::test]
async fn a_damaged_or_newer_file_is_left_alone() {
    let agent = TestAgent::of::<Notes>().await;
    for (text, reason) in [(&VERSION_1[..30], "line 1"), (r#"{ "version": 2 }"#, "version 2")] {
        let file = store(&agent, text);
        let error = add(&agent, "more").await.to_text();
        assert!(error.contains("notes.json") && error.contains(reason), "{error}");
        assert_eq!(fs::read_to_string(file).unwrap(), text);
    }
}

#[tokio::test]
async fn a_folder_that_cant_be_one_is_refused_at_once() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
    for (folder, reason) in [(file, "is not a folder"), ("$HOME/notes", "only `~/` is expanded")] {
        let agent =
            TestAgent::builder().extension::<Notes>().config("notes", json!({ "folder": folder })).start().await;
        let found = agent.extensions().into_iter().find(|found| found.name() == "notes").unwrap();
        assert!(found.reason().unwrap().contains(reason), "{:?}", found.reason());
    }
}

#[tokio::test]
async fn notes_in_a_folder_named_tilde_are_still_found() {
    let earlier = TestAgent::of::<Notes>().await;
    let project = earlier.working_dir().to_owned();
    fs::create_dir_all(project.join("~/notes")).unwrap();
    fs::write(project.join("~/notes/notes.json"), VERSION_1).unwrap();
    let builder = TestAgent::builder().extension::<Notes>().config("notes", json!({ "folder": "~/notes" }));
    let agent = builder.agent(|agent| agent.working_dir(project)).start().await;
    assert_eq!(search(&agent, "tuesday").await[0]["id"], 3);
}

#[tokio::test]
async fn the_manual_is_current() {
    helve_runtime::testing::assert_manual(env!("CARGO_PKG_NAME"), env!("CARGO_MANIFEST_DIR")).await;
}

/// A fixture of this test binary, which the check of the manual must leave out.
#[helve::extension]
struct Bystander;

#[helve::extension]
impl Bystander {
    /// Is in no table of the manual.
    #[helve::tool]
    fn look_on(&self) {}
}
