//! Going on with a log from which a damaged line was removed.

use helve_runtime::store::Store;
use helve_runtime::testing::TestAgent;

use super::*;

const INTERRUPTED: &str = "interrupted, effects unknown";

fn lines_of(folder: &Path) -> Vec<String> {
    crate::disk::text_of(folder, "sessions/s.jsonl").split_inclusive('\n').map(String::from).collect()
}

/// An agent that goes on with one log after another.
struct Resumer {
    agent: TestAgent,
    store: Arc<MemoryStore>,
    model: Script,
}

impl Resumer {
    async fn start() -> Self {
        let (store, model) =
            (Arc::new(MemoryStore::default()), (0..200).fold(Script::new(), |model, _| model.say("on")));
        let agent = TestAgent::builder().host(|host| host.no_extensions().store(store.clone())).model(model.clone());
        Self { agent: agent.start().await, store, model }
    }

    /// What the model is sent when a session with this log goes on.
    async fn request_after(&self, lines: &[String]) -> Vec<Message> {
        self.store.open_log("s").await.unwrap().0.append(lines.concat().into()).await.unwrap();
        let session = self.agent.session().id("s").open().await.unwrap();
        session.run("go on").await.unwrap();
        session.close().await;
        self.store.delete_log("s").await.unwrap();
        self.model.requests().last().unwrap().messages().to_vec()
    }
}

fn without(lines: &[String], removed: usize) -> Vec<String> {
    [&lines[..removed], &lines[removed + 1..]].concat()
}

/// What every provider demands: the person begins, and each reply is followed by its calls' results, in order.
fn broken_rule(messages: &[Message]) -> Option<String> {
    if messages[0].role() != Role::User {
        return Some("the person doesn't begin".into());
    }
    let mut awaited: std::collections::VecDeque<&str> = Default::default();
    for message in messages {
        match message.parts().first() {
            Some(Part::Result(result)) if awaited.pop_front() == Some(result.id()) => {}
            Some(Part::Result(result)) => return Some(format!("the result `{}` is out of place", result.id())),
            _ if !awaited.is_empty() => return Some(format!("{awaited:?} have no results")),
            _ => awaited.extend(message.calls().map(ToolCall::id)),
        }
    }
    None
}

async fn log_of_three_calls() -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let look = |text| ("look", json!({"text": text}));
    go_on(folder.path(), Script::new().calls([look("a"), look("b"), look("c")]).say("done"), "go").await;
    lines_of(folder.path())
}

fn position(lines: &[String], kind: &str) -> usize {
    lines.iter().position(|line| line.starts_with(&format!("{{\"{kind}\""))).unwrap()
}

#[tokio::test]
async fn a_removed_result_reads_as_interrupted_in_its_own_place() {
    let lines = log_of_three_calls().await;
    let sent = Resumer::start().await.request_after(&without(&lines, position(&lines, "result") + 1)).await;
    assert_eq!(texts(&sent), ["go", "", "a", INTERRUPTED, "c", "done", "go on"]);
}

#[tokio::test]
async fn the_results_of_a_removed_reply_become_notes() {
    let lines = log_of_three_calls().await;
    let sent = Resumer::start().await.request_after(&without(&lines, position(&lines, "reply"))).await;
    assert_eq!(sent[1].text(), "[Result of a call of `look` that is missing from the log, not from the user]\na");
    assert_eq!(broken_rule(&sent), None);
}

#[tokio::test]
async fn a_missing_header_is_not_to_be_mended_by_removing_more() {
    let folder = tempfile::tempdir().unwrap();
    let rest = without(&log_of_three_calls().await, 0).concat();
    crate::disk::put(&folder, "sessions/s.jsonl", &rest);
    let agent = workshop(&Trace::default()).folder(folder.path()).start().await;
    let error = agent.transcript("s").await.unwrap_err().to_string();
    assert!(error.contains("line 1") && !error.contains("remove"), "{error}");
    crate::disk::put(&folder, "sessions/s.jsonl", format!("{}\n{rest}", &error[error.find('{').unwrap()..]));
    assert_eq!(agent.transcript("s").await.unwrap().messages().len(), 6);
}

/// The log of some runs with random calls, in a window so small that they are summarised now and then.
async fn random_log(random: &mut fastrand::Rng) -> Vec<String> {
    let (mut model, mut number) = (Script::new(), 0);
    for run in 0..3 {
        for _ in 0..random.usize(1..3) {
            let calls = (0..random.usize(1..4)).map(|_| {
                number += 1;
                let text = format!("result {number} {}", "x".repeat(random.usize(..1500)));
                Part::Call(ToolCall::new(format!("c{number}"), "look", json!({"text": text}).to_string()))
            });
            let calls: Vec<Part> = calls.collect();
            let counted = if random.bool() { 3900 } else { 100 };
            model = model.reply(Reply::new(calls).with_usage(Usage::default().with_input(counted)));
        }
        model = model.say(format!("answer {run}"));
    }
    let store = Arc::new(MemoryStore::default());
    let agent = hooked(workshop(&Trace::default()), |event: &mut BeforeCompact| event.set_summary("earlier"));
    let agent = agent.host(|host| host.store(store.clone())).settings(json!({"context_window": 4000}));
    let agent = agent.model(model).start().await;
    let session = agent.session().id("s").open().await.unwrap();
    for run in 0..3 {
        session.run(format!("prompt {run}")).await.unwrap();
    }
    let log = String::from_utf8(store.read_log("s").await.unwrap().unwrap()).unwrap();
    log.split_inclusive('\n').map(String::from).collect()
}

#[tokio::test]
async fn whichever_line_is_removed_the_request_is_sound_and_no_other_message_is_lost() {
    let mut summaries = 0;
    for seed in 0..4 {
        let lines = random_log(&mut fastrand::Rng::with_seed(seed)).await;
        summaries += lines.iter().filter(|line| line.starts_with("{\"summary\"")).count();
        let resumer = Resumer::start().await;
        let intact = texts(&resumer.request_after(&lines).await);
        for removed in 1..lines.len() {
            let sent = resumer.request_after(&without(&lines, removed)).await;
            assert_eq!(broken_rule(&sent), None, "seed {seed}, line {removed}");
            let all = texts(&sent).concat();
            for text in intact.iter().filter(|text| !text.starts_with('[') && !lines[removed].contains(*text)) {
                assert!(all.contains(text), "seed {seed}, line {removed}: `{text}` is lost");
            }
        }
    }
    assert!(summaries > 3, "only {summaries} summaries were made");
}

#[tokio::test]
async fn a_summary_with_any_count_parts_no_result_from_its_call() {
    let lines = log_of_three_calls().await;
    let resumer = Resumer::start().await;
    for covers in 0..9 {
        let summary = format!("{}\n", json!({"summary": {"text": "earlier", "covers": covers}}));
        let sent = resumer.request_after(&[&lines[..], &[summary]].concat()).await;
        assert_eq!(broken_rule(&sent), None, "covers {covers}");
    }
}
