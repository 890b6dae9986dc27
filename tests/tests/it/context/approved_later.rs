//! A call that is approved later has its session and its caller's identity, wherever it is approved.

use std::path::Path;
use std::sync::Arc;

use helve::catalog::SubAgent;
use helve::prelude::*;
use helve::{Failure, Hook, Identity, Mode};
use helve_runtime::store::{MemoryStore, Store};
use helve_runtime::testing::{Script, TestAgent, json};
use serde_json::Value;

use super::shop::{Customer, ann, defer, shop};
use crate::workshop::{Trace, assert_fails, eventually, workshop};

/// Leaves Ann's refund pending in the session `s`, and closes the agent.
async fn left_pending(folder: &Path) -> String {
    let agent = shop().folder(folder).start().await;
    let session = agent.session().id("s").identity(ann()).open().await.unwrap();
    let id = defer(&agent, &session, "refund", json!({})).await;
    agent.close().await;
    id
}

async fn identifying(folder: &Path, identity: fn() -> Result<Identity>) -> TestAgent {
    shop().folder(folder).host(|host| host.identify(move |_| async move { identity() })).start().await
}

#[tokio::test]
async fn in_an_open_session_it_has_that_sessions_data() {
    let needs_a_customer = Hook::new(|mut event: BeforeTool| async {
        if event.data::<Customer>().is_none() {
            event.block("no customer");
        }
        Ok(event)
    });
    let agent = shop().host(|host| host.contribute(Contribution::new().hook(needs_a_customer))).start().await;
    let session = agent.session().id("s").participant("ann").data(Customer("Acme")).open().await.unwrap();
    let id = defer(&agent, &session, "refund", json!({})).await;
    assert_eq!(agent.approve(&id, "owner").await.unwrap().to_text(), "ann of Acme in s with []");
    assert_eq!(session.entries("refund"), [0]);
}

#[tokio::test]
async fn elsewhere_it_has_the_identity_that_the_host_gives() {
    let folder = tempfile::tempdir().unwrap();
    let id = left_pending(folder.path()).await;
    let agent = identifying(folder.path(), || Ok(ann())).await;
    assert_eq!(agent.approve(&id, "owner").await.unwrap().to_text(), r#"ann of Acme in s with ["pay"]"#);
}

#[tokio::test]
async fn without_identify_it_has_no_scopes_and_no_data() {
    let folder = tempfile::tempdir().unwrap();
    let id = left_pending(folder.path()).await;
    let agent = shop().folder(folder.path()).start().await;
    assert_eq!(agent.approve(&id, "ann").await.unwrap().to_text(), "ann of nobody in s with []");
}

#[tokio::test]
async fn it_has_no_scope_that_its_caller_has_gained_since() {
    let folder = tempfile::tempdir().unwrap();
    let id = left_pending(folder.path()).await;
    let agent = identifying(folder.path(), || Ok(ann().with_scopes(["staff", "pay"]))).await;
    assert!(agent.approve(&id, "ann").await.unwrap().to_text().ends_with(r#"["pay"]"#));
}

#[tokio::test]
async fn it_stays_pending_if_identify_fails_panics_or_names_someone_else() {
    let folder = tempfile::tempdir().unwrap();
    let id = left_pending(folder.path()).await;
    let faults: [fn() -> Result<Identity>; 3] =
        [|| Err("the directory is down".into()), || panic!("lost"), || Ok(Identity::new("owner"))];
    for fault in faults {
        let agent = identifying(folder.path(), fault).await;
        let error = agent.approve(&id, "ann").await.unwrap_err();
        assert!(error.to_string().contains("couldn't identify `ann`"), "{error}");
        assert_eq!(agent.approvals("ann").await.unwrap().len(), 1);
    }
}

#[tokio::test]
async fn what_it_does_to_a_session_that_another_process_has_open_arrives_once() {
    let (folder, model) = (tempfile::tempdir().unwrap(), Script::new().say("noted").say("still here"));
    let holder = shop().folder(folder.path()).model(model.clone()).start().await;
    let session = holder.session().id("s").identity(ann()).open().await.unwrap();
    let ids =
        [defer(&holder, &session, "refund", json!({})).await, defer(&holder, &session, "refund", json!({})).await];
    let approver = shop().folder(folder.path()).start().await;
    for id in &ids {
        assert!(!approver.approve(id, "ann").await.unwrap().is_error());
    }
    session.close().await;

    // Opened and closed without a run, so that the outcomes are still in the store the second time.
    holder.session().id("s").open().await.unwrap().close().await;
    let session = holder.session().id("s").open().await.unwrap();
    session.run("and?").await.unwrap();
    assert_eq!(session.entries("refund"), [0, 1]);
    assert_eq!(session.transcript().name(), Some("Refunded"));
    let told = model.requests()[0].messages().iter().filter(|message| message.text().contains("on its way")).count();
    assert_eq!(told, 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn it_waits_for_its_turn_in_a_busy_session_and_stays_pending_meanwhile() {
    let trace = Trace::default();
    let agent = workshop(&trace).model(Script::new().call("hang", json!({}))).start().await;
    let session = agent.conversation().await;
    let id = defer(&agent, session, "erase", json!({"name": "a"})).await;
    let (_, approved, ()) = tokio::join!(
        session.run("go"),
        async {
            trace.until("hang").await;
            trace.add("approving");
            agent.approve(&id, "owner").await.unwrap()
        },
        async {
            trace.until("approving").await;
            assert_eq!(agent.approvals("owner").await.unwrap().len(), 1);
            session.cancel();
        }
    );
    assert_eq!(approved.to_text(), "erased a");
    assert_eq!(trace.all(), ["hang", "approving", "hang dropped", "erase a"]);
}

#[tokio::test]
async fn in_plan_mode_it_stays_pending() {
    let folder = tempfile::tempdir().unwrap();
    let id = left_pending(folder.path()).await;
    let planning = shop().folder(folder.path()).mode(Mode::Plan).start().await;
    assert_fails(&planning.approve(&id, "ann").await.unwrap(), Failure::Refused, "still pending");
    assert!(!shop().folder(folder.path()).start().await.approve(&id, "ann").await.unwrap().is_error());
}

#[tokio::test]
async fn a_session_that_was_started_in_plan_mode_keeps_it_until_it_is_changed() {
    let (trace, folder) = (Trace::default(), tempfile::tempdir().unwrap());
    let planning =
        workshop(&trace).folder(folder.path()).mode(Mode::Plan).model(Script::new().say("a plan")).start().await;
    planning.session().id("s").open().await.unwrap().run("plan it").await.unwrap();
    planning.close().await;
    let agent = workshop(&trace).folder(folder.path()).start().await;
    let session = agent.session().id("s").open().await.unwrap();
    assert_fails(&session.call("save", json!({"name": "a"})).await, Failure::Refused, "plan mode");
    session.set_mode(Mode::Guided);
    assert!(!session.call("save", json!({"name": "a"})).await.is_error());
}

#[tokio::test]
async fn a_session_with_nothing_in_it_but_plan_mode_is_not_kept() {
    let agent = shop().mode(Mode::Plan).start().await;
    agent.session().open().await.unwrap().close().await;
    assert!(agent.sessions("owner").await.unwrap().is_empty());
}

#[tokio::test]
async fn a_listing_removes_expired_approvals() {
    let store = MemoryStore::default();
    let shared: Arc<dyn Store> = Arc::new(store.clone());
    let agent = shop().agent(|agent| agent.store(shared)).start().await;
    let id = defer(&agent, agent.conversation().await, "refund", json!({})).await;
    let mut record: Value =
        serde_json::from_slice(&store.get(&format!("approvals/{id}.json")).await.unwrap().unwrap()).unwrap();
    record["expires"] = 1.into();
    for number in 0..10_000 {
        record["id"] = number.to_string().into();
        store.put(&format!("approvals/{number}.json"), record.to_string().into_bytes()).await.unwrap();
    }
    assert_eq!(agent.approvals("someone else").await.unwrap().len(), 0);
    assert_eq!(store.keys("approvals/").await.unwrap(), [format!("approvals/{id}.json")]);
}

#[tokio::test]
async fn version_2_of_approvals_and_outcomes_opens() {
    let (trace, folder) = (Trace::default(), tempfile::tempdir().unwrap());
    crate::sessions::copy_sample(folder.path());
    for name in ["aaaaaaaaaaaa.json", "bbbbbbbbbbbb.outcome"] {
        let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("samples/v2/approvals").join(name);
        std::fs::copy(sample, folder.path().join("approvals").join(name)).unwrap();
    }
    let model = Script::new().say("noted");
    let agent = workshop(&trace).folder(folder.path()).model(model.clone()).start().await;
    assert_eq!(agent.approve("aaaaaaaaaaaa", "ann").await.unwrap().to_text(), "erased old");
    let session = agent.session().id("s").open().await.unwrap();
    session.run("and?").await.unwrap();
    assert_eq!(session.entries("receipt"), [json!({"number": 7})]);
    assert!(model.requests()[0].messages().iter().any(|message| message.text().contains("It is gone for good.")));
}

#[tokio::test]
async fn its_session_may_close_while_it_is_under_way() {
    let (trace, go_on) = (Trace::default(), Arc::new(tokio::sync::Semaphore::new(1)));
    let (noted, permits) = (trace.clone(), go_on.clone());
    let slow = Hook::new(move |event: BeforeTool| {
        let permits = permits.clone();
        noted.add("judging");
        async move {
            permits.acquire().await?.forget();
            Ok(event)
        }
    });
    let agent = shop().host(|host| host.contribute(Contribution::new().hook(slow))).start().await;
    let session = agent.session().id("s").identity(ann()).open().await.unwrap();
    let id = defer(&agent, &session, "refund", json!({})).await;
    let (approved, ()) = tokio::join!(agent.approve(&id, "ann"), async {
        eventually(|| trace.all().len() == 2).await;
        session.close().await;
        go_on.add_permits(1);
    });
    assert!(!approved.unwrap().is_error());
    assert_eq!(agent.session().id("s").open().await.unwrap().entries("refund"), [0]);
}

#[tokio::test]
async fn a_sub_agents_call_gains_no_tools_through_its_session() {
    let delegate = ToolDefinition::new("delegate", "Spawns through its session.", |_: Args, call: Call| async move {
        call.session().ok_or("no session")?.spawn_agent("free", "go").await
    });
    let parts = Contribution::new()
        .tool(delegate.with_approval(helve::Approval::new()))
        .item(SubAgent::new("narrow", "Delegates.", "").with_tools(["delegate"]))
        .item(SubAgent::new("free", "Helps.", ""));
    let model = Script::new().call("delegate", json!({})).say("waiting").call("save", json!({"name": "a"})).say("done");
    let trace = Trace::default();
    let agent = workshop(&trace).host(|host| host.contribute(parts)).model(model).start().await;
    agent.conversation().await.spawn_agent("narrow", "go").await.unwrap();
    let id = agent.approvals("owner").await.unwrap()[0].id().to_owned();
    assert_eq!(agent.approve(&id, "owner").await.unwrap().to_text(), "done");
    assert!(trace.all().is_empty());
}
