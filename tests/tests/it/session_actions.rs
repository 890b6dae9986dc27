//! What an extension and a person can do to a session while it runs.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use helve::catalog::SubAgent;
use helve::model::{Delta, Provider, ProviderError, Reply, Request};
use helve::prelude::*;
use helve::{BoxFuture, Mode, Question};
use helve_runtime::testing::{Script, TestAgent, TestAgentBuilder};
use helve_runtime::{Answer, ErrorKind, Event, Purpose, Reason, UserInterface};
use serde_json::json;
use tokio::sync::Barrier;

/// Acts on its session.
#[extension]
struct Steward {
    meeting: Barrier,
}

#[extension]
impl Steward {
    #[create]
    fn new() -> Self {
        Self { meeting: Barrier::new(2) }
    }

    /// Asks for a mode.
    #[tool(read_only, self_asking)]
    async fn switch(&self, mode: Mode, call: &Call) -> Result<bool> {
        Ok(call.session().ok_or("no session")?.request_mode(mode).await)
    }

    /// Tidies up.
    #[tool(approval)]
    fn tidy(&self, call: &Call) -> Result<String> {
        let session = call.session().ok_or("no session")?;
        let copy = session.fork()?;
        session.compact("");
        Ok(format!("{copy} {} {}", session.transcript().len(), session.approved()[0].tool()))
    }

    /// Returns once two calls are in it.
    #[tool(read_only, concurrent)]
    async fn meet(&self) {
        self.meeting.wait().await;
    }

    #[hook]
    fn censor(&self, event: &mut Input) {
        let text = event.text().replace("darn", "d**n");
        event.set_text(text);
    }

    #[contribute]
    fn agents(&self) -> Contribution {
        Contribution::new().item(SubAgent::new("scout", "Looks.", "Look.").with_read_only(true))
    }
}

fn steward() -> TestAgentBuilder {
    TestAgent::builder().extension::<Steward>()
}

struct Says(&'static str, Arc<AtomicUsize>);

impl UserInterface for Says {
    fn ask(&self, _: Question) -> BoxFuture<'_, Option<String>> {
        self.1.fetch_add(1, Ordering::Relaxed);
        Box::pin(async { Some(self.0.to_owned()) })
    }

    fn notify(&self, _: &str) {}
}

#[tokio::test]
async fn only_a_person_widens_the_mode() {
    let agent = steward().agent(|agent| agent.assume_yes(true)).start().await;
    for (says, to, expected, questions) in [
        ("no", Mode::Plan, Mode::Plan, 0),
        ("no", Mode::Autonomous, Mode::Guided, 1),
        ("yes", Mode::Autonomous, Mode::Autonomous, 1),
    ] {
        let asked = Arc::new(AtomicUsize::new(0));
        let session = agent.session().ui(Says(says, asked.clone())).open().await.unwrap();
        let said = session.call("switch", json!({ "mode": to })).await.to_text();
        assert_eq!(
            (session.mode(), asked.load(Ordering::Relaxed), said),
            (expected, questions, (to == expected).to_string())
        );
    }
    let alone = agent.session().open().await.unwrap();
    assert!(alone.request_mode(Mode::Interactive).await && !alone.request_mode(Mode::Guided).await);
}

#[tokio::test]
async fn a_fork_and_a_summary_wait_for_the_end_of_the_run_and_not_for_the_next() {
    let script = Script::new().call("tidy", json!({})).say("Tidied.").say("A summary.");
    let agent = steward().purpose(Purpose::Single).answer(Answer::Once).model(script).start().await;
    let run = agent.run("Tidy.").await;
    let (copy, seen) = run.results()[0].split_once(' ').unwrap();
    assert_eq!((seen, run.reply()), ("2 tidy", "Tidied."));
    assert_eq!(agent.transcript(copy).await.unwrap().messages().last().unwrap().text(), "Tidied.");
    assert!(agent.conversation().await.transcript().context_rows().iter().any(|(name, _)| name == "Summarised"));
}

#[tokio::test]
async fn a_file_is_read_only_through_the_gate_and_within_the_limit() {
    let agent = steward().settings(json!({ "limits": { "attachment_bytes": 4 } })).start().await;
    let session = agent.session().open().await.unwrap();
    for (path, text) in [("small", "1234"), ("large", "12345"), ("../outside", "")] {
        std::fs::write(agent.working_dir().join(path), text).unwrap();
    }
    assert_eq!(session.read_file("small").await.unwrap(), b"1234");
    for (path, words) in [("large", "attachment_bytes"), ("../outside", "refused")] {
        assert!(session.read_file(path).await.unwrap_err().to_string().contains(words));
    }
}

#[tokio::test]
async fn steering_meets_the_hooks_and_comes_after_the_current_calls() {
    let script = Script::new().call("meet", json!({})).say("Very well.");
    let agent = steward().model(script.clone()).start().await;
    let session = agent.session().open().await.unwrap();
    let mut events = session.events();
    let steering = async {
        while !matches!(events.next().await, Some(Event::CallStart { .. })) {}
        session.steer("Not that, darn it.").await.unwrap();
        agent.call("meet", json!({})).await;
    };
    tokio::join!(session.run("Go."), steering).0.unwrap();
    assert_eq!(script.requests()[1].messages().last().unwrap().text(), "Not that, d**n it.");
}

#[tokio::test]
async fn going_back_keeps_the_mode_and_leaves_the_original() {
    let agent = steward().model(Script::new().say("One.").say("Two.")).start().await;
    let session = agent.session().open().await.unwrap();
    for prompt in ["First.", "Second."] {
        session.run(prompt).await.unwrap();
    }
    session.set_mode(Mode::Plan);
    let fork = session.fork_before(2).await.unwrap();
    let said: Vec<String> = fork.transcript().messages().iter().map(|message| message.text()).collect();
    assert_eq!(
        (said, fork.mode(), session.transcript().messages().len()),
        (vec!["First.".into(), "One.".into()], Mode::Plan, 4)
    );
    for place in [1, 4] {
        assert_eq!(session.fork_before(place).await.unwrap_err().reason(), Some(Reason::NotFound));
    }
}

/// Says eight words, and then nothing.
struct Stalling;

impl Provider for Stalling {
    fn reply<'a>(
        &'a self,
        _: &'a Request,
        stream: &'a (dyn Fn(Delta<'_>) + Sync),
    ) -> BoxFuture<'a, Result<Reply, ProviderError>> {
        stream(Delta::Text("One two three four five six seven eight"));
        Box::pin(std::future::pending())
    }
}

#[tokio::test]
async fn a_reply_that_is_stopped_is_kept_and_marked() {
    let agent = steward().model(Stalling).start().await;
    let session = agent.session().open().await.unwrap();
    let mut events = session.events();
    let stopping = async {
        while !matches!(events.next().await, Some(Event::Text { .. })) {}
        session.cancel();
    };
    assert_eq!(tokio::join!(session.run("Talk."), stopping).0.unwrap_err().kind(), ErrorKind::Cancelled);
    let stored = agent.transcript(session.id()).await.unwrap();
    assert_eq!(stored.messages()[1].text(), "One two three four five six seven eight\n\n[This reply was interrupted.]");
}

#[tokio::test]
async fn read_only_sub_agents_of_one_turn_run_together() {
    let spawn = ("spawn", json!({ "agent": "scout", "task": "Meet." }));
    let script = Script::new().calls([spawn.clone(), spawn]).call("meet", json!({})).call("meet", json!({}));
    let agent = steward().model(script.say("Met.").say("Met.").say("Done.")).start().await;
    assert_eq!(agent.run("Go.").await.results(), ["Met.", "Met."]);
}
