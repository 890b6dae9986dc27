//! A plan's way from the model to the person and back.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use helve::{BoxFuture, Mode, Question};
use helve_ext_plan::Plan;
use helve_runtime::testing::{Script, TestAgent};
use helve_runtime::{Session, UserInterface};
use serde_json::json;

#[derive(Default)]
struct Person {
    answers: Mutex<VecDeque<&'static str>>,
    seen: Mutex<Vec<String>>,
}

impl UserInterface for Person {
    fn ask(&self, _: Question) -> BoxFuture<'_, Option<String>> {
        Box::pin(async { self.answers.lock().unwrap().pop_front().map(String::from) })
    }

    fn notify(&self, text: &str) {
        self.seen.lock().unwrap().push(text.to_owned());
    }

    fn panel(&self, _: &str, text: &str) {
        self.notify(text);
    }
}

async fn planning(agent: &TestAgent, answers: &[&'static str]) -> (Session, Arc<Person>) {
    let person = Arc::new(Person { answers: Mutex::new(answers.iter().copied().collect()), ..Person::default() });
    let session = agent.session().id("s").ui(person.clone()).open().await.unwrap();
    session.command("plan", "").await;
    (session, person)
}

async fn agent(script: Script) -> TestAgent {
    TestAgent::builder().extension::<Plan>().model(script.say("Done.")).start().await
}

fn proposing() -> Script {
    Script::new().call("propose_plan", json!({ "steps": ["Edit.", "Test."] }))
}

#[tokio::test]
async fn an_accepted_plan_changes_the_mode_and_keeps_its_panel() {
    let agent = agent(proposing().call("finish_step", json!({ "step": 1 }))).await;
    let (session, person) = planning(&agent, &["yes"]).await;
    session.run("Mend it.").await.unwrap();
    assert_eq!(session.mode(), Mode::Guided);
    let shown = ["The plan:\n1. Edit.\n2. Test.", "[ ] Edit.\n[ ] Test.\n", "[x] Edit.\n[ ] Test.\n"];
    assert_eq!(*person.seen.lock().unwrap(), shown);
    session.close().await;
    let (_resumed, person) = planning(&agent, &[]).await;
    assert_eq!(*person.seen.lock().unwrap(), shown[2..]);
}

#[tokio::test]
async fn a_refused_plan_keeps_the_mode_and_brings_back_the_wish() {
    let agent = agent(proposing()).await;
    let (session, _) = planning(&agent, &["no", "Test first."]).await;
    session.run("Mend it.").await.unwrap();
    assert_eq!(session.mode(), Mode::Plan);
    assert!(format!("{:?}", session.transcript().messages()).contains("and says: Test first."));
}

#[tokio::test]
async fn with_nobody_there_the_mode_stays() {
    let agent = agent(proposing()).await;
    let session = agent.session().open().await.unwrap();
    session.set_mode(Mode::Plan);
    session.run("Mend it.").await.unwrap();
    assert_eq!(session.mode(), Mode::Plan);
}

#[tokio::test]
async fn the_manual_is_current() {
    helve_runtime::testing::assert_manual(env!("CARGO_PKG_NAME"), env!("CARGO_MANIFEST_DIR")).await;
}

#[tokio::test]
async fn a_plan_of_version_1_is_shown_again() {
    let agent = agent(Script::new()).await;
    let (session, _) = planning(&agent, &[]).await;
    session.append("plan", json!({ "version": 1, "steps": ["Edit.", "Test."], "done": 1 }));
    session.close().await;
    let (_resumed, person) = planning(&agent, &[]).await;
    assert_eq!(*person.seen.lock().unwrap(), ["[x] Edit.\n[ ] Test.\n"]);
}
