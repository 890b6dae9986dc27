//! Runs, and the log that they leave.

mod hooks;
mod listing;
mod log;
mod long_results;
mod redacted_log;
mod removed_lines;

use std::path::Path;
use std::sync::Arc;

use helve::events::{
    BeforeCompact, BeforeFork, RunEnd, RunStart, SessionEnd, SessionStart, ToolProgress, TurnEnd, TurnStart,
};
use helve::model::{Message, Part, ProviderError, Reasoning, Reply, Role, Thinking, ToolCall, Usage};
use helve::prelude::*;
use helve::{Hook, Mode, Timing};
use helve_runtime::store::MemoryStore;
use helve_runtime::testing::{Script, TestAgentBuilder, json};
use helve_runtime::{Answer, ErrorKind, Event};

use crate::workshop::{Trace, workshop};

pub fn copy_sample(to: &Path) {
    for kind in ["sessions", "approvals", "grants"] {
        std::fs::create_dir(to.join(kind)).unwrap();
        for file in std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("samples/v1").join(kind)).unwrap() {
            let file = file.unwrap();
            std::fs::copy(file.path(), to.join(kind).join(file.file_name())).unwrap();
        }
    }
}

fn texts(messages: &[Message]) -> Vec<String> {
    messages.iter().map(Message::text).collect()
}

fn hooked<E: helve::events::Event>(
    agent: TestAgentBuilder,
    edit: impl Fn(&mut E) + Send + Sync + 'static,
) -> TestAgentBuilder {
    let hook = Hook::new(move |mut event: E| {
        edit(&mut event);
        async { Ok(event) }
    });
    agent.host(|host| host.contribute(Contribution::new().hook(hook)))
}

/// Resumes the session `s` for one run, and gives what the model was sent first.
async fn go_on(folder: &Path, model: Script, prompt: &str) -> helve::model::Request {
    let agent = workshop(&Trace::default()).folder(folder).model(model.clone()).start().await;
    agent.session().id("s").open().await.unwrap().run(prompt).await.unwrap();
    agent.close().await;
    model.requests().remove(0)
}

#[tokio::test]
async fn neighbours_run_together_others_alone_and_results_keep_their_order() {
    let trace = Trace::default();
    let meet = |name| ("meet", json!({"name": name}));
    let model =
        Script::new().calls([meet("a"), meet("b"), ("save", json!({"name": "x"})), meet("c"), meet("d")]).say("done");
    workshop(&trace).model(model.clone()).start().await.run("go").await.reply();
    assert_eq!(trace.all(), ["met", "met", "save x", "met", "met"]);
    assert_eq!(texts(&model.requests()[1].messages()[2..]), ["a", "b", "(no output)", "c", "d"]);
}

#[tokio::test]
async fn each_result_is_paired_with_its_own_call_whatever_the_ids() {
    let call = |id: &str, text: &str| Part::Call(ToolCall::new(id, "look", json!({"text": text}).to_string()));
    let first =
        Reply::new([Part::Text(String::new()), call("", "a"), call("x", "b"), call("x", "c"), call("helve_1", "d")]);
    let model = Script::new().reply(first).reply(Reply::new([call("x", "e"), call("a b", "f")])).say("done");
    workshop(&Trace::default()).model(model.clone()).start().await.run("go").await.reply();
    let request = model.requests().remove(2);
    let parts = || request.messages().iter().flat_map(Message::parts);
    let calls: Vec<&ToolCall> = request.messages().iter().flat_map(Message::calls).collect();
    assert_eq!(calls.iter().map(|call| call.id()).collect::<std::collections::HashSet<_>>().len(), 6);
    for call in calls {
        let answers: Vec<_> = parts()
            .filter_map(|part| if let Part::Result(it) = part { Some(it) } else { None })
            .filter(|it| it.id() == call.id())
            .collect();
        assert_eq!(answers.len(), 1);
        assert_eq!(call.arguments(), json!({"text": answers[0].text()}).to_string());
    }
    assert!(!parts().any(|part| *part == Part::Text(String::new())));
}

#[tokio::test]
async fn a_long_result_is_cut_on_a_character_and_can_be_paged_after_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let flood = Reply::new([Part::Call(ToolCall::new(
        "big",
        "flood",
        json!({"start": "x", "piece": "é", "times": 1_000_000}).to_string(),
    ))]);
    go_on(folder.path(), Script::new().reply(flood).say("long"), "go").await;
    let model = Script::new().call("read_result", json!({"id": "big", "offset": 1_999_995})).say("read");
    let seen = go_on(folder.path(), model.clone(), "more").await.messages()[2].text();
    let (start, footer) = seen.split_once('\n').unwrap();
    assert_eq!(start, format!("x{}", "é".repeat(25_599)));
    assert!(
        footer.contains("1948802 more bytes") && footer.contains("read_result") && footer.contains("offset 51199"),
        "{footer}"
    );
    assert_eq!(model.requests()[1].messages().last().unwrap().text(), "ééé");
}

#[tokio::test]
async fn many_lines_are_cut_for_the_model_alone() {
    let model = Script::new().call("flood", json!({"start": "", "piece": "a\n", "times": 2001})).say("done");
    let run = workshop(&Trace::default()).model(model.clone()).start().await.run("go").await;
    assert_eq!(run.results()[0].len(), 4002);
    assert!(model.requests()[1].messages()[2].text().starts_with(&format!("{}\n[Truncated", "a\n".repeat(2000))));
}

#[tokio::test]
async fn cancelling_gives_every_call_a_result_and_the_session_goes_on() {
    let trace = Trace::default();
    let model = Script::new().calls([("hang", json!({})), ("save", json!({"name": "a"}))]).say("again");
    let agent = workshop(&trace).model(model.clone()).start().await;
    let session = agent.conversation().await;
    let (run, ()) = tokio::join!(agent.run("go"), async {
        trace.until("hang").await;
        session.cancel();
    });
    assert_eq!(run.error().unwrap().kind(), ErrorKind::Cancelled);
    assert!(
        run.events()
            .iter()
            .any(|event| matches!(event, Event::Progress { progress, .. } if progress.message() == Some("hanging")))
    );
    assert_eq!(agent.run("next").await.reply(), "again");
    assert!(texts(&model.requests()[1].messages()[2..4]).iter().all(|text| text.contains("cancelled")));
    assert_eq!(trace.all(), ["hang", "hang dropped"]);
}

#[tokio::test]
async fn a_run_ends_at_its_limit_of_turns_and_a_failed_attempt_leaves_no_trace() {
    let look = || json!({"text": "x"});
    let busy = ProviderError::transient("busy").with_retry_after(std::time::Duration::ZERO);
    let model = Script::new().fail(busy).call("look", look()).call("look", look()).call("look", look());
    let agent =
        workshop(&Trace::default()).model(model.clone()).settings(json!({"limits": {"turns": 2}})).start().await;
    assert!(agent.run("go").await.error().unwrap().to_string().contains("limits.turns"));
    assert_eq!(model.requests().len(), 3);
    assert_eq!(model.requests()[0].messages(), model.requests()[1].messages());
}

#[tokio::test]
async fn the_prefix_is_stable_across_turns_restarts_and_a_change_of_mode() {
    let folder = tempfile::tempdir().unwrap();
    let signed = Part::Reasoning(Reasoning::default().with_text("hm").with_signature("sig"));
    let first =
        go_on(folder.path(), Script::new().reply(Reply::new([signed.clone(), Part::Text("one".into())])), "go").await;
    assert!(first.system().contains("workshop: Tools of every") && first.system().contains("Look before you save."));

    let model = Script::new().say("two").say("three");
    let agent = workshop(&Trace::default()).folder(folder.path()).model(model.clone()).start().await;
    let session = agent.session().id("s").open().await.unwrap();
    session.set_mode(Mode::Plan);
    session.run("more").await.unwrap();
    let second = model.requests().remove(0);
    assert_eq!((second.system(), second.tools()), (first.system(), first.tools()));
    assert!(second.messages().starts_with(first.messages()) && second.messages()[1].parts().contains(&signed));
    assert!(second.messages()[2].text().contains("mode is now plan"));

    session.set_active_tools(["save"]);
    session.run("last").await.unwrap();
    let third = model.requests().remove(1);
    assert_eq!(third.messages()[1].parts(), [Part::Text("one".into())]);
    assert!(!third.system().contains("Look before you save."));
}

#[tokio::test]
async fn sessions_have_one_writer_and_one_participant() {
    let agent = workshop(&Trace::default())
        .model(Script::new().say("hi"))
        .host(|host| host.store(Arc::new(MemoryStore::default())))
        .start()
        .await;
    let session = agent.session().id("s").participant("ann").open().await.unwrap();
    session.set_name("Plans");
    session.run("hello").await.unwrap();
    assert_eq!(agent.session().id("s").open().await.unwrap_err().kind(), ErrorKind::Refused);
    assert_eq!(agent.delete_session("s").await.unwrap_err().kind(), ErrorKind::Refused);
    session.close().await;
    assert_eq!(agent.session().id("s").participant("bob").open().await.unwrap_err().kind(), ErrorKind::Refused);
    assert_eq!(agent.session().id("../s").open().await.unwrap_err().kind(), ErrorKind::Usage);
    assert_eq!(agent.sessions("ann").await.unwrap()[0].name(), Some("Plans"));
    assert!(agent.sessions("bob").await.unwrap().is_empty());
    agent.delete_session("s").await.unwrap();
    assert!(agent.sessions("owner").await.unwrap().is_empty());
    assert_eq!(std::fs::read_dir(agent.agent_dir()).unwrap().count(), 0);
}

#[tokio::test]
async fn a_fork_shares_the_past_and_not_the_future() {
    let model = Script::new().say("one").say("in the fork");
    let agent = workshop(&Trace::default()).model(model).answer(Answer::No).start().await;
    agent.run("go").await;
    let session = agent.conversation().await;
    let fork = session.fork().await.unwrap();
    fork.run("aside").await.unwrap();
    assert_eq!(texts(agent.transcript(fork.id()).await.unwrap().messages()), ["go", "one", "aside", "in the fork"]);
    assert_eq!(texts(session.transcript().messages()), ["go", "one"]);

    let agent = hooked(workshop(&Trace::default()), BeforeFork::cancel).start().await;
    assert_eq!(agent.conversation().await.fork().await.unwrap_err().kind(), ErrorKind::Refused);
}

#[tokio::test]
async fn near_the_window_older_turns_become_a_summary_and_the_log_keeps_them() {
    let used = |text: &str, input| Reply::new([Part::Text(text.into())]).with_usage(Usage::default().with_input(input));
    let long = "word ".repeat(300);
    let model = Script::new().reply(used(&long, 900)).say("they spoke of words").say("short");
    let agent =
        workshop(&Trace::default()).model(model.clone()).settings(json!({"context_window": 1000})).start().await;
    agent.run("talk").await;
    assert_eq!(agent.run("and now?").await.reply(), "short");
    let requests = model.requests();
    assert!(requests[1].messages()[0].text().contains("user: talk") && requests[1].tools().is_empty());
    assert_eq!(
        texts(requests[2].messages()),
        ["[Summary of the conversation so far]\nthey spoke of words", "and now?"]
    );
    assert_eq!(agent.conversation().await.transcript().messages().len(), 4);

    let model = Script::new().say("one").say("two");
    let agent = hooked(workshop(&Trace::default()), |event: &mut BeforeCompact| event.set_summary("supplied"))
        .model(model.clone())
        .start()
        .await;
    agent.run("go").await;
    agent.conversation().await.compact().await.unwrap();
    agent.run("next").await;
    assert!(model.requests()[1].messages()[0].text().ends_with("supplied"));
}

#[tokio::test]
async fn messages_steer_follow_up_or_wait_for_the_next_run() {
    let agent = hooked(workshop(&Trace::default()), |event: &mut BeforeTool| {
        let session = event.session().unwrap();
        session.send_user("later", Timing::FollowUp);
        session.send_custom("the clock", "now", Timing::Steer);
        session.append("mark", 1);
    });
    let model = Script::new().call("look", json!({"text": "x"})).say("one").say("two").say("three");
    let agent = agent.model(model).start().await;
    assert_eq!(agent.run("go").await.reply(), "one");
    let session = agent.conversation().await;
    session.send_user("whenever", Timing::NextTurn);
    session.idle().await;
    agent.run("last").await;
    let steered = "[Message from the clock, not from the user]\nnow";
    assert_eq!(
        texts(session.transcript().messages()),
        ["go", "", "x", steered, "one", "later", "two", "whenever", "last", "three"]
    );
    assert_eq!(session.entries("mark"), [json!(1)]);
}

#[tokio::test]
async fn compacting_can_be_cancelled() {
    let trace = Trace::default();
    let noting = trace.clone();
    let hangs = Hook::new(move |_: BeforeCompact| {
        noting.add("compacting");
        std::future::pending()
    });
    let agent = workshop(&trace).model(Script::new().say("hi")).settings(json!({"limits": {"hook_time": "1h"}}));
    let agent = agent.host(|host| host.contribute(Contribution::new().hook(hangs))).start().await;
    let session = agent.conversation().await;
    session.run("go").await.unwrap();
    let (compacted, ()) = tokio::join!(session.compact(), async {
        trace.until("compacting").await;
        session.cancel();
    });
    assert_eq!(compacted.unwrap_err().kind(), ErrorKind::Cancelled);
}

#[tokio::test]
async fn the_details_of_a_result_reach_the_host_and_not_the_model() {
    let detailed = ToolDefinition::new("detailed", "Has details.", |_: Args, _| async {
        Ok(Output::text("plain").with_details(json!({"row": 41})))
    });
    let model = Script::new().call("detailed", json!({})).say("done");
    let agent = workshop(&Trace::default()).model(model.clone());
    let run = agent.host(|host| host.contribute(Contribution::new().tool(detailed))).start().await.run("go").await;
    assert!(run.events().iter().any(|it| matches!(it, Event::CallEnd { details: Some(it), .. } if it["row"] == 41)));
    assert_eq!(model.requests()[1].messages().last().unwrap().text(), "plain");
}
