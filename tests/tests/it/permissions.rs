//! Answers that cover only what was asked, the rules in `permissions`, and denials with a reason.

use std::sync::{Arc, Mutex};

use helve::prelude::*;
use helve::{BoxFuture, Failure, Mode};
use helve_runtime::store::{FileStore, Store};
use helve_runtime::testing::{Script, TestAgent, TestAgentBuilder};
use helve_runtime::{Answer, ApprovalRequest, Approver};
use serde_json::{Value, json};

/// Runs jobs.
#[extension]
struct Jobs;

#[extension]
impl Jobs {
    /// Runs the jobs.
    #[tool(approval(covers = needed, filter = judge))]
    fn run(&self, jobs: Vec<String>) -> String {
        jobs.join(",")
    }

    fn needed(jobs: Vec<String>) -> Result<Vec<String>> {
        if jobs == ["fail"] { Err("no idea".into()) } else { Ok(jobs) }
    }

    fn judge(jobs: Vec<String>) -> Decision {
        if jobs == ["blocked"] { Decision::Block("not that".into()) } else { Decision::Ask }
    }

    /// Needs no approval.
    #[tool(read_only)]
    fn look(&self) {}

    /// Is the owner's to approve.
    #[tool(approval(approver = "owner"))]
    fn sign(&self) {}

    #[hook(tool = "run")]
    fn demand(&self, event: &mut BeforeTool) {
        if event.args()["jobs"] == json!(["watched"]) {
            event.require_approval();
        }
    }
}

fn jobs(permissions: Value) -> TestAgentBuilder {
    TestAgent::builder().extension::<Jobs>().settings(json!({ "permissions": permissions }))
}

#[derive(Clone)]
struct Person(Answer, Arc<Mutex<Vec<String>>>);

impl Approver for Person {
    fn decide<'a>(&'a self, request: &'a ApprovalRequest) -> BoxFuture<'a, Result<Answer>> {
        self.1.lock().unwrap().push(request.reach().to_string().split(", in ").next().unwrap().into());
        Box::pin(async { Ok(if self.0 == Answer::No { request.deny("Not on a Friday.") } else { self.0 }) })
    }
}

/// What becomes of a call: "ran" unasked, "refused" unasked, or else the reach of the question.
async fn fate(agent: &TestAgent, tool: &str, args: Value, answer: Answer) -> String {
    let person = Person(answer, Arc::default());
    let output = agent.call(tool, args).approver(person.clone()).await;
    let asked = person.1.lock().unwrap().pop();
    asked.unwrap_or_else(|| if output.is_error() { "refused" } else { "ran" }.into())
}

async fn run(agent: &TestAgent, jobs: &[&str], answer: Answer) -> String {
    fate(agent, "run", json!({ "jobs": jobs }), answer).await
}

#[tokio::test]
async fn always_and_never_hold_for_their_items_until_they_are_forgotten() {
    let agent = jobs(json!({})).start().await;
    assert_eq!(run(&agent, &["a", "b", "a"], Answer::Always).await, "only `a` and `b`");
    assert_eq!(run(&agent, &["b"], Answer::No).await, "ran");
    assert_eq!(run(&agent, &["a", "c"], Answer::Never).await, "only `c`");
    assert_eq!(run(&agent, &["a"], Answer::No).await, "ran");
    assert_eq!(run(&agent, &["d", "c", ""], Answer::Once).await, "refused");
    assert!(agent.forget_grant("owner", "run").await.unwrap());
    assert_eq!(run(&agent, &["a", "c"], Answer::No).await, "only `a` and `c`");
}

#[tokio::test]
async fn what_cannot_be_listed_is_asked_about_every_time() {
    let agent = jobs(json!({ "allow": ["run(*)"] })).start().await;
    for unlisted in [&[][..], &["fail"], &["a", ""]] {
        for answer in [Answer::Always, Answer::Never, Answer::Once] {
            assert_eq!(run(&agent, unlisted, answer).await, "this call alone");
        }
    }
}

#[tokio::test]
async fn an_answer_holds_only_in_its_working_folder() {
    let (folder, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let open = |working: &std::path::Path| {
        let working = working.to_owned();
        jobs(json!({})).folder(folder.path()).agent(move |agent| agent.working_dir(working)).start()
    };
    let (one, two) = (elsewhere.path().join("one"), elsewhere.path().join("two"));
    let agent = open(&one).await;
    run(&agent, &["a"], Answer::Always).await;
    let session = agent.session().id("s").approver(Answer::Session).open().await.unwrap();
    session.call("run", json!({ "jobs": ["b"] })).await;
    agent.close().await;
    for (working, failure) in [(one, None), (two, Some(Failure::Refused))] {
        let agent = open(&working).await;
        let session = agent.session().id("s").approver(Answer::No).open().await.unwrap();
        for job in ["a", "b"] {
            assert_eq!(session.call("run", json!({ "jobs": [job] })).await.failure(), failure);
        }
        agent.close().await;
    }
}

#[tokio::test]
async fn stored_grants_keep_their_meaning() {
    let folder = tempfile::tempdir().unwrap();
    let store = FileStore::new(folder.path());
    let working = |agent: helve_runtime::AgentBuilder| agent.working_dir("/srv/project");
    let agent = jobs(json!({})).folder(folder.path()).agent(working).start().await;
    run(&agent, &["ls"], Answer::Always).await;
    let [key] = &store.keys("grants/").await.unwrap()[..] else { panic!() };
    let sample = include_bytes!("../../samples/v1/item-grant.json");
    assert_eq!(store.get(key).await.unwrap().unwrap(), sample.trim_ascii());

    let for_the_whole_tool = br#"{"version":1,"participant":"owner","tool":"run","allowed":true}"#;
    store.put(&format!("{}.json", key.split('-').next().unwrap()), for_the_whole_tool.into()).await.unwrap();
    for anything in [&["rm"][..], &[]] {
        assert_eq!(run(&agent, anything, Answer::No).await, "ran");
    }
}

#[tokio::test]
async fn the_stronger_of_two_rules_wins() {
    let rules = json!({ "allow": ["run(*)", "sign"], "ask": ["run(ask *)", "lo*"], "deny": [" run( deny * ) "] });
    let agent = jobs(rules).start().await;
    for (jobs, expected) in [
        (&["a", "asked"][..], "ran"),
        (&["blocked"], "refused"),
        (&["a", "ask", "deny it"], "refused"),
        (&["watched"], "only `watched`"),
        (&["ask me"], "only `ask me`"),
        // Although it was just answered "always".
        (&["ask me"], "only `ask me`"),
    ] {
        assert_eq!(run(&agent, jobs, Answer::Always).await, expected, "{jobs:?}");
    }
    assert_eq!(run(&agent, &["watched"], Answer::Never).await, "only `watched`");
    assert_eq!(run(&agent, &["watched"], Answer::Once).await, "refused");
    for tool in ["look", "sign"] {
        assert_eq!(fate(&agent, tool, json!({}), Answer::Once).await, "every call of this tool");
    }
}

#[tokio::test]
async fn a_rule_for_the_whole_tool_does_not_pass_what_a_deny_rule_cannot_judge() {
    assert_eq!(run(&jobs(json!({ "allow": ["run"] })).start().await, &[], Answer::No).await, "ran");
    let agent =
        jobs(json!({ "allow": ["run"], "deny": ["run(x)", "look"] })).agent(|it| it.assume_yes(true)).start().await;
    assert_eq!(fate(&agent, "look", json!({}), Answer::Once).await, "refused");
    assert_eq!(run(&agent, &["x", ""], Answer::Once).await, "refused");
    let agent = jobs(json!({ "allow": ["run"], "deny": ["run(x)"] })).start().await;
    assert_eq!(run(&agent, &[], Answer::No).await, "this call alone");
}

#[tokio::test]
async fn an_allow_rule_holds_in_every_mode_but_plan() {
    for (mode, expected) in [(Mode::Plan, "refused"), (Mode::Interactive, "ran"), (Mode::Autonomous, "ran")] {
        assert_eq!(
            run(&jobs(json!({ "allow": ["run(a)"] })).mode(mode).start().await, &["a"], Answer::No).await,
            expected
        );
    }
}

#[tokio::test]
async fn a_rule_for_a_tool_with_paths_names_where_they_lead() {
    let rules = json!({ "allow": ["write(src/*)"], "deny": ["read(*.env)"] });
    let agent =
        jobs(json!({})).settings(json!({ "file_tools": ["read", "write"], "permissions": rules })).start().await;
    let write = async |path: &str| fate(&agent, "write", json!({ "path": path, "content": "x" }), Answer::Once).await;
    assert_eq!(write("./src/a/b.rs").await, "ran");
    assert_eq!(write("src/../.env").await, "every call of this tool");
    for (path, expected) in [("src/a/b.rs", "ran"), ("src/../.env", "refused")] {
        assert_eq!(fate(&agent, "read", json!({ "path": path }), Answer::Once).await, expected);
    }
}

#[tokio::test]
async fn a_rule_that_is_miswritten_stops_the_agent_and_is_located() {
    for (rule, words) in
        [("run(a", "end with `)`"), ("", "names no tool"), ("run a", "more than a name"), ("run()", "nothing in")]
    {
        let error = jobs(json!({ "deny": ["look", rule] })).try_start().await.err().unwrap().to_string();
        assert!(error.contains(words) && error.contains("permissions.deny"), "{error}");
    }
}

#[tokio::test]
async fn a_pending_call_meets_the_rules_and_answers_of_the_time_when_it_is_approved() {
    let folder = tempfile::tempdir().unwrap();
    let working = |agent: helve_runtime::AgentBuilder| agent.working_dir("/srv/project");
    let agent = jobs(json!({})).folder(folder.path()).agent(working).start().await;
    let session = agent.session().approver(Answer::Defer).open().await.unwrap();
    for job in ["a", "b"] {
        assert_eq!(session.call("run", json!({ "jobs": [job] })).await.failure(), Some(Failure::Pending));
    }
    run(&agent, &["b"], Answer::Never).await;
    agent.close().await;
    let agent = jobs(json!({ "deny": ["run(a)"] })).folder(folder.path()).start().await;
    let pending = agent.approvals("owner").await.unwrap();
    assert_eq!(pending.len(), 2);
    for call in pending {
        assert_eq!(agent.approve(call.id(), "owner").await.unwrap().failure(), Some(Failure::Refused));
    }
}

#[tokio::test]
async fn a_reason_reaches_the_model_at_once_or_later() {
    let script = || Script::new().call("sign", json!({})).say("I see.").say("I see.");
    for answer in [Answer::No, Answer::Defer] {
        let agent = jobs(json!({})).model(script()).start().await;
        let session = agent.session().approver(Person(answer, Arc::default())).open().await.unwrap();
        session.run("Sign.").await.unwrap();
        for call in agent.approvals("owner").await.unwrap() {
            agent.deny_because(call.id(), "owner", "Not on a Friday.").await.unwrap();
        }
        session.run("Well?").await.unwrap();
        assert!(format!("{:?}", session.transcript().messages()).contains("reason: Not on a Friday."));
    }
}
