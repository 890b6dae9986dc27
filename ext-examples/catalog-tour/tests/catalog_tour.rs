//! Each stop of the tour, seen by its effect.

use helve::catalog::{McpServer, Model, Origin, ServerStatus, Skill};
use helve_ext_catalog_tour::CatalogTour;
use helve_ext_notes::Notes;
use helve_runtime::testing::{Script, TestAgent, TestAgentBuilder};
use serde_json::json;

fn tour() -> TestAgentBuilder {
    let builder = TestAgent::builder().extension::<Notes>().extension::<CatalogTour>();
    builder.config("catalog-tour", json!({ "active": true }))
}

#[tokio::test]
async fn until_it_is_switched_on_the_model_sees_no_difference() {
    let script = Script::new().say("One.").say("Two.");
    let plain = || TestAgent::builder().extension::<Notes>().model(script.clone());
    plain().start().await.run("Hello").await;
    plain().extension::<CatalogTour>().start().await.run("Hello").await;
    let requests = script.requests();
    assert_eq!(requests[0].system(), requests[1].system());
    assert_eq!(format!("{:?}", requests[0].tools()), format!("{:?}", requests[1].tools()));
}

#[tokio::test]
async fn its_items_and_edits_are_traced_to_it() {
    let agent = tour().start().await;
    let origin = agent.call("tour_origin", json!({ "tool": "notes_delete" })).await;
    assert_eq!(origin.to_text(), "from extension:notes, edited by extension:catalog-tour");
    let skills = agent.catalog::<Skill>();
    assert_eq!(skills.entry("tour-haiku").unwrap().origin(), &Origin::Extension("catalog-tour".into()));
    assert_eq!(skills.entry("tour-packing").unwrap().origin(), &Origin::Plugin("tour-plugin".into()));
    assert_eq!(agent.catalog::<Model>().get("tour/echo").unwrap().title(), Some("Echo"));
    assert!(agent.catalog::<McpServer>().get("tour-git").is_some());
    assert_eq!(agent.server_status("tour-git"), ServerStatus::Disabled);
}

#[tokio::test]
async fn each_account_has_its_own_models() {
    for (account, model, reply) in [("visitor", "tour/echo", "hello"), ("member", "tour/shout", "HELLO")] {
        let agent = tour().agent(move |agent| agent.account(account).model(model)).start().await;
        assert_eq!(agent.catalog::<Model>().get("tour/shout").is_some(), account == "member");
        assert_eq!(agent.run("hello").await.reply(), reply);
    }
}

#[tokio::test]
async fn a_pin_is_for_one_session_until_it_is_removed() {
    let script = Script::new().say("1").say("2").say("3");
    let agent = tour().model(script.clone()).start().await;
    let (pinned, other) = (agent.session().open().await.unwrap(), agent.session().open().await.unwrap());
    pinned.command("pin", "Speak in rhyme.").await;
    pinned.run("Hello").await.unwrap();
    other.run("Hello").await.unwrap();
    pinned.command("pin", "").await;
    pinned.run("Hello").await.unwrap();
    assert!(script.requests().iter().map(|request| request.system().contains("in rhyme")).eq([true, false, false]));
}

#[tokio::test]
async fn the_language_changes_without_a_new_instance() {
    let script = Script::new().say("Bonjour.");
    let agent = TestAgent::builder().extension::<CatalogTour>().model(script.clone()).start().await;
    let folder = agent.agent_dir().join("config/ext/catalog-tour");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("config.json"), r#"{ "active": true }"#).unwrap();
    agent.reload(Some("catalog-tour")).await.unwrap();
    let before = agent.service::<CatalogTour>().unwrap();
    std::fs::write(folder.join("config.json"), r#"{ "active": true, "language": "French" }"#).unwrap();
    agent.reload(Some("catalog-tour")).await.unwrap();
    agent.run("Hello").await;
    assert!(script.requests()[0].system().contains("Answer in French."));
    assert!(std::sync::Arc::ptr_eq(&before, &agent.service().unwrap()));
}

#[tokio::test]
async fn the_profile_narrows_the_tools_and_their_results_are_counted() {
    let script = Script::new().call("tour_origin", json!({ "tool": "tour_origin" })).say("Mine.");
    let agent = tour().model(script.clone()).start().await;
    let session = agent.session().open().await.unwrap();
    session.set_profile("tour-guide").unwrap();
    session.run("Whose is it?").await.unwrap();
    let request = &script.requests()[0];
    assert!(request.tools().iter().all(|tool| tool.name() != "notes_delete"));
    assert!(request.system().contains("Explain where tools come from."));
    let row = ("Tour results".to_owned(), format!("{} bytes", "from extension:catalog-tour".len()));
    assert!(session.transcript().context_rows().contains(&row));
}

#[tokio::test]
async fn the_critic_takes_a_task() {
    let script = Script::new().say("Rain.");
    let agent = tour().model(script.clone()).start().await;
    let session = agent.session().open().await.unwrap();
    assert_eq!(session.spawn_agent("tour-critic", "A picnic").await.unwrap(), "Rain.");
    assert!(script.requests()[0].system().contains("biggest risk"));
}

#[tokio::test]
async fn the_manual_is_current() {
    helve_runtime::testing::assert_manual(env!("CARGO_PKG_NAME"), env!("CARGO_MANIFEST_DIR")).await;
}
