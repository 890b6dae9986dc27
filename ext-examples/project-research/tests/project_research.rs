//! Studies of a small project, with a scripted model as the sub-agent.

use std::fs;
use std::path::PathBuf;

use helve::catalog::Skill;
use helve_ext_project_research::ProjectResearch;
use helve_runtime::Answer;
use helve_runtime::testing::{Script, TestAgent, TestAgentBuilder};
use serde_json::json;

fn researching(script: &Script) -> TestAgentBuilder {
    let builder = TestAgent::builder().extension::<ProjectResearch>().answer(Answer::Once);
    builder.config("project-research", json!({ "active": true })).model(script.clone())
}

fn findings() -> Script {
    Script::new().say("Code is in src.").say("Run make.").say("Tabs.")
}

async fn study(agent: &TestAgent) -> String {
    agent.session().open().await.unwrap().call("project_research", json!({})).await.to_text()
}

fn skill(agent: &TestAgent, name: &str) -> Option<String> {
    Some(agent.catalog::<Skill>().get(name)?.body().trim().to_owned())
}

fn plugin(agent: &TestAgent) -> PathBuf {
    fs::read_dir(agent.agent_dir().join("shared/ext/project-research")).unwrap().next().unwrap().unwrap().path()
}

fn reason(agent: &TestAgent) -> Option<&'static str> {
    agent.service::<ProjectResearch>().unwrap().reason_to_study().unwrap()
}

#[tokio::test]
async fn until_it_is_switched_on_the_agent_gets_no_tools() {
    let agent = TestAgent::of::<ProjectResearch>().await;
    for tool in ["project_research", "read"] {
        assert_eq!(agent.call(tool, json!({})).await.failure(), Some(helve::Failure::UnknownTool));
    }
}

#[tokio::test]
async fn findings_load_at_once_and_after_a_restart_in_the_same_project() {
    let script = findings();
    let agent = researching(&script).start().await;
    study(&agent).await;
    assert_eq!(skill(&agent, "project-commands").unwrap(), "Run make.");
    assert!(study(&agent).await.contains("project-layout: up to date"));
    agent.close().await;

    let project = agent.working_dir().to_owned();
    let same = researching(&script).folder(agent.agent_dir()).agent(|agent| agent.working_dir(project)).start().await;
    assert_eq!(skill(&same, "project-conventions").unwrap(), "Tabs.");
    let other = researching(&script).folder(agent.agent_dir()).start().await;
    assert_eq!(skill(&other, "project-conventions"), None);
}

#[tokio::test]
async fn the_researcher_reads_and_cant_write() {
    let script = Script::new()
        .call("read", json!({ "path": "Makefile" }))
        .call("write", json!({ "path": "Makefile", "content": "gone" }))
        .say("Flat.")
        .say("Run make.")
        .say("Tabs.");
    let agent = researching(&script).settings(json!({ "file_tools": ["write"] })).start().await;
    fs::write(agent.working_dir().join("Makefile"), "all: lighthouse").unwrap();
    assert!(study(&agent).await.contains("project-conventions: written"));
    assert!(script.requests()[1].messages().last().unwrap().text().contains("lighthouse"));
    assert_eq!(fs::read_to_string(agent.working_dir().join("Makefile")).unwrap(), "all: lighthouse");
}

#[tokio::test]
async fn it_offers_when_knowledge_is_missing_or_stale() {
    let script = Script::new().say("Hi.").say("Flat.").say("Run make.").say("Tabs.").say("Hi.").say("Hi.");
    let agent = researching(&script).start().await;
    let prompt = async || {
        agent.run("Hello").await;
        script.requests().last().unwrap().system().to_owned()
    };
    assert!(prompt().await.contains("Knowledge of this project is missing"));
    study(&agent).await;
    fs::write(agent.working_dir().join("README.md"), "Not a dependency file").unwrap();
    assert!(!prompt().await.contains("offer to run"));
    fs::write(agent.working_dir().join("go.mod"), "module lighthouse").unwrap();
    assert!(prompt().await.contains("dependency files have changed"));
}

#[tokio::test]
async fn a_persons_edit_is_never_overwritten() {
    let agent = researching(&findings().say("Code is in cmd.").say("Spaces.")).start().await;
    study(&agent).await;
    let file = plugin(&agent).join("skills/project-commands/SKILL.md");
    let edited = fs::read_to_string(&file).unwrap().replace("make", "make -j4");
    fs::write(&file, &edited).unwrap();
    fs::write(agent.working_dir().join("go.mod"), "module lighthouse").unwrap();

    assert!(study(&agent).await.contains("project-commands: kept"));
    assert_eq!(fs::read_to_string(file).unwrap(), edited);
    assert_eq!(skill(&agent, "project-conventions").unwrap(), "Spaces.");
    assert_eq!(reason(&agent), None);
}

#[tokio::test]
async fn a_study_that_fails_keeps_what_it_had_found() {
    let agent = researching(&Script::new().say("Flat.").say("x".repeat(40_000))).start().await;
    assert!(study(&agent).await.contains("32 KiB"));
    assert_eq!(skill(&agent, "project-layout").unwrap(), "Flat.");
    assert!(reason(&agent).unwrap().contains("missing"));
}

#[tokio::test]
async fn version_1_is_read_and_a_later_one_is_left_alone() {
    let agent = researching(&findings().say("Newer.")).start().await;
    study(&agent).await;
    let record = plugin(&agent).join("record.json");
    fs::write(plugin(&agent).join("skills/project-layout/SKILL.md"), "old").unwrap();
    fs::write(&record, r#"{"version":2,"skills":{}}"#).unwrap();
    assert!(study(&agent).await.contains("not version 1"));

    let written =
        json!({ "text": "cba06b5736faf67e54b07b561eae94395e774c517a7d910a54369e1263ccfbd4", "dependencies": "0" });
    fs::write(&record, json!({ "version": 1, "skills": { "project-layout": written } }).to_string()).unwrap();
    study(&agent).await;
    assert_eq!(skill(&agent, "project-layout").unwrap(), "Newer.");
}

#[tokio::test]
async fn a_dependency_file_that_could_never_change_is_refused_at_once() {
    for (file, reason) in [(".", "name a file"), ("$HOME/go.mod", "only `~/` is expanded")] {
        let config = json!({ "active": true, "dependency_files": ["go.mod", file] });
        let agent =
            TestAgent::builder().extension::<ProjectResearch>().config("project-research", config).start().await;
        let found = agent.extensions().into_iter().find(|found| found.name() == "project-research").unwrap();
        assert!(found.reason().unwrap().contains(reason), "{:?}", found.reason());
    }
}

#[tokio::test]
async fn the_manual_is_current() {
    helve_runtime::testing::assert_manual(env!("CARGO_PKG_NAME"), env!("CARGO_MANIFEST_DIR")).await;
}
