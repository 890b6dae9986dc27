//! Questions, grants and pending approvals.

use std::path::Path;

use helve::prelude::*;
use helve::{BoxFuture, Failure, Hook, Mode};
use helve_runtime::testing::{Script, TestAgent, json};
use helve_runtime::{Answer, ApprovalRequest, Approver, ErrorKind, Event, Purpose};

use crate::workshop::{Asked, Trace, assert_fails, eventually, workshop};

struct Broken(bool);

impl Approver for Broken {
    fn decide<'a>(&'a self, _: &'a ApprovalRequest) -> BoxFuture<'a, Result<Answer>> {
        assert!(self.0, "the approver panics");
        Box::pin(async { Err("the approver fails".into()) })
    }
}

#[tokio::test]
async fn nobody_a_no_and_an_approver_that_fails_all_mean_no() {
    let trace = Trace::default();
    let agent = workshop(&trace).start().await;
    let erase = || agent.call("erase", json!({"name": "a"}));
    assert_fails(&erase().await, Failure::Refused, "--yes");
    assert_fails(&erase().approver(Answer::No).await, Failure::Refused, "said no");
    assert_fails(&erase().approver(Answer::Defer).await, Failure::Refused, "nobody");
    assert_fails(&erase().approver(Broken(true)).await, Failure::Refused, "fails");
    assert_fails(&erase().approver(Broken(false)).await, Failure::Refused, "panics");
    assert!(trace.all().is_empty());
}

#[tokio::test]
async fn yes_overrides_neither_a_block_nor_never_nor_owner_only() {
    let (trace, folder) = (Trace::default(), tempfile::tempdir().unwrap());
    let asks = workshop(&trace).folder(folder.path()).answer(Answer::Never).start().await;
    let agent = workshop(&trace).folder(folder.path()).agent(|agent| agent.assume_yes(true)).start().await;
    assert_fails(&agent.call("erase", json!({"name": "vital"})).await, Failure::Refused, "vital");
    assert_fails(&agent.call("erase", json!({"name": "odd"})).await, Failure::Refused, "no idea");
    assert_fails(&agent.call("pay", "").await, Failure::Refused, "owner");
    asks.call("erase", json!({"name": "a"})).await;
    assert_fails(&agent.call("erase", json!({"name": "a"})).await, Failure::Refused, "never");
    assert!(trace.all().is_empty());
    assert!(agent.forget_grant("owner", "erase").await.unwrap());
    assert_eq!(agent.call("erase", json!({"name": "a"})).await.to_text(), "erased a");
}

#[tokio::test]
async fn a_grant_is_one_participants_and_lasts_as_long_as_it_says() {
    let (trace, folder) = (Trace::default(), tempfile::tempdir().unwrap());
    let args = || json!({"name": "a"});
    let agent = workshop(&trace).folder(folder.path()).start().await;
    agent.call("erase", args()).participant("ann").approver(Answer::Always).await;
    let agent = workshop(&trace).folder(folder.path()).start().await;
    assert!(!agent.call("erase", args()).participant("ann").await.is_error());
    assert!(agent.call("erase", args()).participant("bob").await.is_error());
    assert_fails(&agent.call("erase", json!({"name": "vital"})).participant("ann").await, Failure::Refused, "vital");

    let asked = Trace::default();
    let open = || agent.session().participant("bob").approver(Asked(asked.clone(), Answer::Session)).open();
    let (one, other) = (open().await.unwrap(), open().await.unwrap());
    for session in [&one, &one, &other] {
        assert!(!session.call("erase", args()).await.is_error());
    }
    assert_eq!(asked.all().len(), 2);
}

#[tokio::test]
async fn a_preview_shows_control_characters_as_text() {
    let trace = Trace::default();
    let agent = workshop(&trace).host(|host| host.approver(Asked(trace.clone(), Answer::No))).start().await;
    agent.call("erase", json!({"name": "a\u{1b}[2K\rb\nc"})).await;
    assert_eq!(trace.all(), ["asked Erase a\\u{1b}[2K\\rb c"]);
}

/// Has a model make a call with nobody to ask, and gives the approval's id.
async fn leave_pending(folder: &Path, trace: &Trace, participant: &str, tool: &str, args: serde_json::Value) -> String {
    let model = Script::new().call(tool, args).say("waiting");
    let agent = workshop(trace).folder(folder).model(model.clone()).start().await;
    agent.session().id("s").participant(participant).open().await.unwrap().run("go").await.unwrap();
    agent.close().await;
    let told = model.requests()[1].messages().last().unwrap().text();
    told.split("pending approval ").nth(1).unwrap()[..12].to_owned()
}

/// What the model is told when the session goes on.
async fn resumed(folder: &Path) -> String {
    let model = Script::new().say("noted");
    let agent = workshop(&Trace::default()).folder(folder).model(model.clone()).start().await;
    agent.session().id("s").open().await.unwrap().run("and?").await.unwrap();
    agent.close().await;
    model.requests()[0].messages().iter().map(|message| message.text()).collect::<Vec<_>>().join("\n")
}

#[tokio::test]
async fn a_pending_call_runs_once_after_a_restart_and_its_session_hears_of_it_once() {
    let (trace, folder) = (Trace::default(), tempfile::tempdir().unwrap());
    let id = leave_pending(folder.path(), &trace, "ann", "erase", json!({"name": "a"})).await;
    let agent = workshop(&trace).folder(folder.path()).start().await;
    assert_eq!(agent.approvals("ann").await.unwrap()[0].preview(), "Erase a");
    assert!(agent.approvals("bob").await.unwrap().is_empty());
    assert_eq!(agent.approve(&id, "bob").await.unwrap_err().kind(), ErrorKind::Refused);
    let answers = futures_util::future::join_all((0..8).map(|_| agent.approve(&id, "ann"))).await;
    assert_eq!(answers.iter().flatten().count(), 1);
    assert_eq!(trace.all(), ["erase a"]);
    assert_eq!(resumed(folder.path()).await.matches("erased a").count(), 1);
    assert_eq!(resumed(folder.path()).await.matches("erased a").count(), 1);
    assert_eq!(std::fs::read_dir(folder.path().join("approvals")).unwrap().count(), 0);
}

#[tokio::test]
async fn a_denial_and_an_expiry_reach_the_session() {
    let trace = Trace::default();
    let folder = tempfile::tempdir().unwrap();
    let id = leave_pending(folder.path(), &trace, "ann", "erase", json!({"name": "a"})).await;
    workshop(&trace).folder(folder.path()).start().await.deny(&id, "owner").await.unwrap();
    assert!(resumed(folder.path()).await.contains("was denied"));

    let folder = tempfile::tempdir().unwrap();
    let id = leave_pending(folder.path(), &trace, "ann", "hurry", json!({})).await;
    tokio::time::sleep(std::time::Duration::from_millis(5)).await;
    let agent = workshop(&trace).folder(folder.path()).start().await;
    assert!(agent.approvals("owner").await.unwrap().is_empty());
    // The first agent may have seen it expire, and then the id is unknown.
    agent.approve(&id, "owner").await.unwrap_err();
    assert!(resumed(folder.path()).await.contains("expired"));
    assert!(trace.all().is_empty());
}

#[tokio::test]
async fn only_the_owner_answers_an_owner_only_call() {
    let (trace, folder) = (Trace::default(), tempfile::tempdir().unwrap());
    let agent = workshop(&trace).folder(folder.path()).answer(Answer::Always).start().await;
    let session = agent.session().participant("ann").open().await.unwrap();
    assert_fails(&session.call("pay", "").await, Failure::Pending, "pending");
    let id = agent.approvals("ann").await.unwrap()[0].id().to_owned();
    assert!(agent.approve(&id, "ann").await.unwrap_err().to_string().contains("owner"));
    assert!(trace.all().is_empty());
    agent.approve(&id, "owner").await.unwrap();
    assert_eq!(trace.all(), ["pay"]);
}

#[tokio::test]
async fn approving_checks_the_tool_the_mode_and_the_hooks_again() {
    let reworded = Contribution::new().transform(|tools: &mut Editor<ToolDefinition>| {
        tools.update("erase", |tool| tool.with_description("Something else."));
        Ok(())
    });
    let redirects = Contribution::new().hook(Hook::new(|mut event: BeforeTool| async {
        event.args_mut()["name"] = json!("b");
        Ok(event)
    }));
    let cases = [
        (reworded, Mode::Guided, "void"),
        (Contribution::new(), Mode::Plan, "plan mode"),
        (redirects, Mode::Guided, "other arguments"),
    ];
    for (change, mode, says) in cases {
        let (trace, folder) = (Trace::default(), tempfile::tempdir().unwrap());
        let id = leave_pending(folder.path(), &trace, "owner", "erase", json!({"name": "a"})).await;
        let agent =
            workshop(&trace).folder(folder.path()).mode(mode).host(|host| host.contribute(change)).start().await;
        assert_fails(&agent.approve(&id, "owner").await.unwrap(), Failure::Refused, says);
        assert!(trace.all().is_empty());
    }
}

#[tokio::test]
async fn an_open_session_follows_up_when_another_process_approves() {
    let (trace, folder) = (Trace::default(), tempfile::tempdir().unwrap());
    let model = Script::new().call("erase", json!({"name": "a"})).say("waiting").say("good, it is gone");
    let agent = workshop(&trace).folder(folder.path()).mode(Mode::Autonomous).answer(Answer::Once);
    let agent = agent.purpose(Purpose::LongRunning).model(model).start().await;
    assert_eq!(agent.run("go").await.reply(), "waiting");
    let mut events = agent.conversation().await.events();
    let other: TestAgent = workshop(&trace).folder(folder.path()).start().await;
    other.approve(other.approvals("owner").await.unwrap()[0].id(), "owner").await.unwrap();
    eventually(|| matches!(events.try_next(), Some(Event::RunEnd { reply, .. }) if reply == "good, it is gone")).await;
}

#[tokio::test]
async fn version_1_of_approvals_outcomes_and_grants_opens() {
    let (trace, folder) = (Trace::default(), tempfile::tempdir().unwrap());
    crate::sessions::copy_sample(folder.path());
    let agent = workshop(&trace).folder(folder.path()).start().await;
    let pending = agent.approvals("ann").await.unwrap();
    assert_eq!((pending.len(), pending[0].args()), (1, &json!({"name": "old"})));
    assert_eq!(agent.approve(pending[0].id(), "ann").await.unwrap().to_text(), "erased old");
    assert!(!agent.call("hurry", "").participant("ann").await.is_error());
    let told = resumed(folder.path()).await;
    assert!(told.contains("erased old") && told.contains("was denied"), "{told}");
}

#[tokio::test]
async fn an_approved_call_keeps_its_sessions_mode_and_tools() {
    let trace = Trace::default();
    let agent = workshop(&trace).start().await;
    let session = agent.conversation().await;
    session.call("erase", json!({"name": "a"})).await;
    session.set_mode(Mode::Plan);
    session.close().await;
    let id = agent.approvals("owner").await.unwrap()[0].id().to_owned();
    assert_fails(&agent.approve(&id, "owner").await.unwrap(), Failure::Refused, "plan mode");

    let helper = Contribution::new().item(helve::catalog::SubAgent::new("helper", "Helps.", "You help."));
    let model = Script::new().call("spawn", json!({"agent": "helper", "task": "go"})).say("waiting");
    let model = model.calls([("save", json!({"name": "a"})), ("look", json!({"text": "x"}))]).say("helped");
    let agent = workshop(&trace).host(|host| host.contribute(helper)).model(model.clone()).start().await;
    agent.conversation().await.set_mode(Mode::Interactive);
    agent.conversation().await.set_active_tools(["spawn", "look"]);
    agent.run("go").await;
    let id = agent.approvals("owner").await.unwrap()[0].id().to_owned();
    assert_eq!(agent.approve(&id, "owner").await.unwrap().to_text(), "helped");
    let told: Vec<String> = model.requests()[3].messages().iter().map(|message| message.text()).collect();
    assert!(told[2].contains("no tool `save`") && told[3].contains("pending approval"), "{told:?}");
    assert!(trace.all().is_empty());
}

#[tokio::test]
async fn a_call_that_has_become_owner_only_is_not_the_participants_to_approve() {
    let (trace, folder) = (Trace::default(), tempfile::tempdir().unwrap());
    let id = leave_pending(folder.path(), &trace, "ann", "erase", json!({"name": "a"})).await;
    let tightened = Contribution::new().transform(|tools: &mut Editor<ToolDefinition>| {
        if tools.is_run() {
            tools.update("erase", |tool| tool.with_approval(helve::Approval::new().with_owner_only(true)));
        }
        Ok(())
    });
    let agent = workshop(&trace).folder(folder.path()).host(|host| host.contribute(tightened)).start().await;
    assert_fails(&agent.approve(&id, "ann").await.unwrap(), Failure::Refused, "owner");
}

#[tokio::test]
async fn a_pending_call_runs_only_while_its_computed_preview_still_holds() {
    for is_changed in [false, true] {
        let rows = Trace::default();
        let (counted, cleared) = (rows.clone(), rows.clone());
        let approval =
            helve::Approval::new().with_preview_fn(move |_| Ok(format!("Clear {} rows", counted.all().len())));
        let clear =
            ToolDefinition::new("clear", "Clears.", move |_: Args, _| std::future::ready(Ok(cleared.all().len())));
        let parts = Contribution::new().tool(clear.with_approval(approval));
        let model = Script::new().call("clear", json!({})).say("waiting");
        let agent = workshop(&Trace::default()).host(|host| host.contribute(parts)).model(model).start().await;
        agent.run("go").await.reply();
        let pending = agent.approvals("owner").await.unwrap().remove(0);
        let keys: Vec<String> = json!(pending).as_object().unwrap().keys().cloned().collect();
        assert_eq!(keys.join(" "), "id tool args preview session participant owner_only created expires");
        if is_changed {
            rows.add("one more");
        }
        match agent.approve(pending.id(), "owner").await.unwrap() {
            output if is_changed => assert_fails(&output, Failure::Refused, "is now: Clear 1 rows"),
            output => assert_eq!(output.to_text(), "0"),
        }
    }
}
