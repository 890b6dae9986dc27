//! Our client logs in to our server, and keeps its tokens fresh.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use helve::Contribution;
use helve::catalog::McpServer;
use helve_runtime::testing::TestAgent;
use serde_json::{Value, json};

use super::app::{App, client};
use super::issuer::Issuer;
use super::jwt::guarded_desk;
use crate::process::Sandbox;

const WHO: &str = "mcp__desk__who";

async fn agent_of(app: &App, folder: &std::path::Path) -> TestAgent {
    let server = Contribution::new().mcp_server(McpServer::http("desk", &app.url).with_trust_hints(true));
    let agent = TestAgent::builder().extension::<crate::forms::Restaurant>().host(|host| host.contribute(server));
    agent.folder(folder).start().await
}

/// Where the issuer sends the browser.
async fn visit(url: &str) -> String {
    let browser = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build().unwrap();
    super::app::header(&browser.get(url).send().await.unwrap(), "location").to_owned()
}

async fn log_in(agent: &TestAgent, participant: &str) {
    let login = agent.login("desk", participant, "https://app.example/back").await.unwrap();
    let back = visit(login.url()).await;
    login.finish(&back).await.unwrap();
}

fn only_login(folder: &std::path::Path) -> PathBuf {
    let files = std::fs::read_dir(folder.join("logins")).unwrap().map(|entry| entry.unwrap().path());
    files.into_iter().find(|path| path.extension().unwrap() == "json").unwrap()
}

fn edit_login(folder: &std::path::Path, edit: impl FnOnce(&mut Value)) {
    let mut record: Value = serde_json::from_slice(&std::fs::read(only_login(folder)).unwrap()).unwrap();
    edit(&mut record);
    std::fs::write(only_login(folder), record.to_string()).unwrap();
}

async fn logged_in() -> (Issuer, App, tempfile::TempDir, TestAgent) {
    let ((issuer, app), folder) = (guarded_desk().await, tempfile::tempdir().unwrap());
    let agent = agent_of(&app, folder.path()).await;
    log_in(&agent, agent.owner()).await;
    assert_eq!(agent.call(WHO, json!({})).await.to_text(), "a");
    (issuer, app, folder, agent)
}

#[tokio::test(flavor = "multi_thread")]
async fn the_commands_log_in_and_out() {
    let ((_issuer, app), sandbox) = (guarded_desk().await, Sandbox::new("served"));
    sandbox.configure("mcp.json", json!({"mcpServers": {"desk": {"url": app.url, "trustHints": true}}}));
    let refused = sandbox.run(&["call", WHO]);
    assert!(refused.status != Some(0) && refused.stderr.contains("log in with `fixture login desk`"), "{refused:?}");

    let mut login = sandbox.start(&["login", "desk"]);
    let url = BufReader::new(login.child().stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let back = visit(&url).await;
    assert_eq!(client().get(back.replace("state=", "state=x")).send().await.unwrap().status(), 404);
    assert_eq!(client().get(back).send().await.unwrap().status(), 200);
    login.finish().ok();
    assert_eq!(sandbox.run(&["call", WHO]).ok().trim(), "a");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&only_login(&sandbox.agent_dir()).metadata().unwrap()) & 0o077, 0);

    assert!(sandbox.run(&["logout", "desk"]).stderr.contains("Logged out"));
    assert!(sandbox.run(&["call", WHO]).stderr.contains("login desk"));
    sandbox.run(&["login", "dusk"]).fails(2, "desk");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_token_that_is_due_is_renewed_once_for_all_who_share_it() {
    let (issuer, app, folder, agent) = logged_in().await;
    let other = agent_of(&app, folder.path()).await;
    edit_login(folder.path(), |record| record["renew_at"] = 1.into());
    let calls = [&agent, &other, &agent, &other].map(|agent| agent.call(WHO, json!({})).into_future());
    assert!(futures_util::future::join_all(calls).await.iter().all(|who| who.to_text() == "a"));
    assert_eq!(issuer.books().refreshes, 1);
}

#[tokio::test]
async fn a_refused_token_is_renewed_and_the_call_sent_again() {
    let (issuer, _app, folder, agent) = logged_in().await;
    edit_login(folder.path(), |record| record["access_token"] = "one-that-was-revoked".into());
    issuer.books().is_down = true;
    assert!(agent.call(WHO, json!({})).await.to_text().contains("can't be renewed now"));
    issuer.books().is_down = false;
    assert_eq!(agent.call(WHO, json!({})).await.to_text(), "a");
}

#[tokio::test]
async fn a_login_that_the_issuer_has_ended_asks_for_a_new_one() {
    let (issuer, _app, folder, agent) = logged_in().await;
    edit_login(folder.path(), |record| record["access_token"] = "one-that-was-revoked".into());
    issuer.books().refresh_tokens.clear();
    for _ in 0..2 {
        assert!(agent.call(WHO, json!({})).await.to_text().contains("login desk`"));
    }
    assert_eq!(issuer.books().refreshes, 1);
    log_in(&agent, agent.owner()).await;
    assert_eq!(agent.call(WHO, json!({})).await.to_text(), "a");
}

#[tokio::test]
async fn no_participant_acts_with_anothers_token() {
    let (issuer, _app, _folder, agent) = logged_in().await;
    let who = async |participant: &str| agent.call(WHO, json!({})).participant(participant).await.to_text();
    assert!(who("guest").await.contains("login desk --participant guest`"));
    issuer.books().user = "b".into();
    log_in(&agent, "guest").await;
    assert_eq!((who("guest").await.as_str(), who(agent.owner()).await.as_str()), ("b", "a"));
    let mut namesake = agent.mcp_client().identity(helve::Identity::new(agent.owner())).connect().await;
    assert!(namesake.call(WHO, json!({})).await.is_error());
    assert!(agent.logout("desk", "guest").await.unwrap());
    assert!(who("guest").await.contains("--participant guest"));
}

#[tokio::test]
async fn a_scope_that_the_server_asks_for_is_named_and_joins_the_next_login() {
    let (issuer, _app, folder, agent) = logged_in().await;
    issuer.books().withheld = vec!["clerk"];
    edit_login(folder.path(), |record| record["renew_at"] = 1.into());
    let refused = agent.call("mcp__desk__stamp", json!({})).await.to_text();
    assert!(refused.contains("more scopes (HTTP 403): clerk keys; log in"), "{refused}");
    edit_login(folder.path(), |record| assert_eq!(record["wanted_scopes"], json!(["clerk", "keys"])));
}

#[tokio::test]
async fn a_login_of_version_1_opens_and_a_later_or_damaged_one_is_named() {
    let (issuer, app, folder, agent) = logged_in().await;
    let sample = include_str!("../../../samples/v1/login.json").replace("https://tools.example/mcp", &app.url);
    let sample = sample.replace("the-access-token", &issuer.token(&app.url, json!({"sub": "from-the-sample"})));
    std::fs::write(only_login(folder.path()), sample).unwrap();
    assert_eq!(agent.call(WHO, json!({})).await.to_text(), "from-the-sample");
    for (text, words) in [(r#"{"version": 2}"#, "later version"), ("{", "damaged; log in again")] {
        std::fs::write(only_login(folder.path()), text).unwrap();
        assert!(agent.call(WHO, json!({})).await.to_text().contains(words), "{words}");
    }
}

#[tokio::test]
async fn an_answer_that_is_a_refusal_or_anothers_stores_nothing() {
    let ((_issuer, app), folder) = (guarded_desk().await, tempfile::tempdir().unwrap());
    let agent = agent_of(&app, folder.path()).await;
    for (from, to, words) in
        [("code=", "error=access_denied&x=", "refused: access_denied"), ("state=", "state=x", "no answer to this")]
    {
        let login = agent.login("desk", agent.owner(), "https://app.example/back").await.unwrap();
        let back = visit(login.url()).await.replace(from, to);
        assert!(login.finish(&back).await.unwrap_err().to_string().contains(words), "{words}");
    }
    assert!(!agent.logout("desk", agent.owner()).await.unwrap());
}

#[tokio::test]
async fn a_server_without_oauth_says_so() {
    let (app, folder) =
        (App::start(|server, _| server.extension::<super::app::Desk>()).await, tempfile::tempdir().unwrap());
    let agent = agent_of(&app, folder.path()).await;
    let error = agent.login("desk", agent.owner(), "https://app.example/back").await.unwrap_err();
    assert!(error.to_string().contains("names no OAuth issuer"), "{error}");
}
