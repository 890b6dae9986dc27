//! Each of these must hold with the extension linked, and with `HELVE_TEST_DROPPED_IN=1`.

use std::time::Duration;

use crossing::Crossing;
use helve::catalog::Skill;
use helve::{BoxFuture, Failure, Question};
use helve_runtime::testing::{Script, TestAgent, TestAgentBuilder, json};
use helve_runtime::{Answer, Event, Purpose, UserInterface};

fn is_dropped_in() -> bool {
    std::env::var_os("HELVE_TEST_DROPPED_IN").is_some()
}

fn saying(word: &str) -> TestAgentBuilder {
    TestAgent::builder().extension::<Crossing>().config("crossing", json!({ "word": word }))
}

struct Four;

impl UserInterface for Four {
    fn ask(&self, _: Question) -> BoxFuture<'_, Option<String>> {
        Box::pin(async { Some("4".into()) })
    }

    fn notify(&self, _: &str) {}
}

#[tokio::test]
async fn it_runs_where_it_should_and_outlives_a_panic() {
    let agent = saying("hi").start().await;
    let said = agent.call("word", json!({})).await.to_text();
    assert_eq!(said == format!("hi {}", std::process::id()), !is_dropped_in(), "{said}");
    assert!(agent.call("boom", json!({})).await.to_text().contains("as planned"));
    assert_eq!(agent.call("word", json!({})).await.to_text(), said);
}

#[tokio::test]
async fn its_settings_are_checked_and_it_connects() {
    let connection = saying("hi").start().await.connect("crossing").await.unwrap();
    assert_eq!((connection.message(), connection.items()[0].label()), ("reached hi", "Hall"));
    let wrong = TestAgent::builder().extension::<Crossing>().config("crossing", json!({ "word": 3 })).start().await;
    assert!(wrong.extensions()[0].reason().unwrap().contains("word"));
    let unset = saying("unset").start().await;
    assert!(!unset.extensions()[0].is_enabled() && unset.extensions()[0].reason().unwrap().contains("set a word"));
}

#[tokio::test]
async fn what_cannot_cross_asks_to_be_linked() {
    let agent =
        TestAgent::builder().extension::<Crossing>().config("crossing", json!({ "has_api": true })).start().await;
    assert_eq!(agent.extensions()[0].reason().is_some_and(|why| why.contains("link this extension")), is_dropped_in());
}

#[tokio::test]
async fn it_follows_its_settings_in_one_instance() {
    let agent = TestAgent::builder().extension::<Crossing>().purpose(Purpose::LongRunning).start().await;
    let before = agent.call("word", json!({})).await.to_text();
    let folder = agent.agent_dir().join("config/ext/crossing");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("config.json"), r#"{"word": "new"}"#).unwrap();
    let followed = async {
        while agent.call("word", json!({})).await.to_text() != format!("new{before}") {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(120), followed).await.unwrap();
}

#[tokio::test]
async fn its_hooks_and_prompt_shape_a_run() {
    let script = Script::new().call("read", json!({ "path": "a.txt" })).say("Done.");
    let agent = saying("hi").model(script.clone()).start().await;
    std::fs::write(agent.working_dir().join("a.txt"), "quiet").unwrap();
    assert!(agent.run("Read teh file").await.results()[0].contains("QUIET"));
    let request = &script.requests()[0];
    assert!(request.system().contains("The word is hi.") && request.system().ends_with("Hooked."));
    assert_eq!((request.messages()[0].text().as_str(), request.temperature()), ("Read the file", Some(0.25)));
    assert_eq!(agent.conversation().await.entries("ended"), [json!("Done.")]);
}

#[tokio::test]
async fn its_transform_and_registrations_edit_the_catalogs() {
    let agent = saying("hi").start().await;
    assert!(agent.tools().get("unwanted").is_none());
    assert_eq!(agent.tools().get("read").unwrap().description(), "Reads, reworded.");
    for is_there in [true, false] {
        assert_eq!(agent.call("toggle", json!({})).await.to_text(), is_there.to_string());
        assert_eq!(agent.catalog::<Skill>().get("late").is_some(), is_there);
    }
}

#[tokio::test]
async fn its_paths_and_approvals_meet_the_gates() {
    let agent = saying("hi").answer(Answer::No).start().await;
    let copy = async |from: &str, to: &str| agent.call("copy", json!({ "from": from, "to": to })).await.failure();
    std::fs::write(agent.working_dir().join("small"), "abc").unwrap();
    std::fs::write(agent.working_dir().join("large"), "abcdefgh").unwrap();
    assert_eq!(copy("small", "copy").await, None);
    assert_eq!(copy("large", "copy").await, Some(Failure::Refused));
    assert_eq!(copy("small", "../out").await, Some(Failure::Refused));
    assert_eq!(std::fs::read_to_string(agent.working_dir().join("copy")).unwrap(), "abc");
}

#[tokio::test]
async fn a_call_reaches_the_person_other_tools_and_sub_agents() {
    let script = Script::new().call("ask_around", json!({})).say("Scouted.").say("Done.");
    let agent = saying("hi").host(|host| host.ui(Four)).model(script).start().await;
    let run = agent.run("Go").await;
    assert_eq!(run.results().last(), Some(&"Some(4) hi Scouted."));
    assert!(run.events().iter().any(|event| matches!(event, Event::Partial { text, .. } if text == "asking")));
}

#[tokio::test]
async fn its_resource_template_and_command_work() {
    let script = Script::new().say("Here.");
    let agent = saying("hi").model(script.clone()).start().await;
    assert!(agent.read("rooms://hall").await.to_text().contains("A hall."));
    assert_eq!(agent.read("rooms://attic").await.failure(), Some(Failure::NotFound));
    let session = agent.conversation().await;
    assert_eq!(session.command("note", "one").await.to_text(), "1 false owner");
    session.template("tour", "hall").await.unwrap();
    let sent = format!("{:?}", script.requests()[0].messages());
    assert!(sent.contains("Show me the hall.") && sent.contains("A noted message"), "{sent}");
}

#[tokio::test]
async fn it_delivers() {
    let agent = saying("hi").model(Script::new().say("Who is there?")).start().await;
    agent.conversation().await;
    assert_eq!(agent.call("ring", json!({})).await.to_text(), "Who is there?");
}
