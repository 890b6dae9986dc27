//! Requests that don't fit, and summaries.

use helve::model::{Part, ProviderError, ProviderErrorKind, Reply, StopReason, Usage};
use helve_runtime::Reason;
use helve_runtime::testing::Script;

use super::*;

/// Settings that are wrong about the window, so that only a refusal tells.
fn misled(vendor: Vendor, mock: &Mock) -> TestAgentBuilder {
    at(vendor, mock, mock.models()[0].name).extension::<Awkward>().settings(json!({"context_window": 500_000}))
}

fn overflows(mock: &Mock) -> usize {
    mock.refusals().iter().filter(|refusal| refusal.kind == RefusalKind::Overflow).count()
}

fn scripted(model: &Script, window: u64) -> TestAgentBuilder {
    TestAgent::builder().extension::<NoTools>().model(model.clone()).settings(json!({"context_window": window}))
}

fn overflow() -> ProviderError {
    ProviderError::new(ProviderErrorKind::Overflow, "too long")
}

#[tokio::test]
async fn an_overflow_teaches_the_window_and_the_session_goes_on() {
    for vendor in Vendor::ALL {
        let mock = Mock::start(vendor, 32_000, saying([]));
        let agent = misled(vendor, &mock).start().await;
        for number in 0..12 {
            let run = agent.run(&format!("Part {number}: {}", "word ".repeat(6000))).await;
            assert_eq!(run.error().map(ToString::to_string), None, "{vendor:?}");
            assert_has(last_body(&mock), &[&format!("Part {number}: word")]);
        }
        agent.conversation().await.compact().await.unwrap();
        assert_eq!(overflows(&mock), 1, "{vendor:?}");
    }
}

#[tokio::test]
async fn a_history_from_a_larger_model_can_be_compacted_by_a_small_one() {
    let (large, folder) =
        (Script::new().say("word ".repeat(40_000)).say("more ".repeat(40_000)), tempfile::tempdir().unwrap());
    let agent = scripted(&large, 1_000_000).folder(folder.path()).start().await;
    let session = agent.session().id("s").open().await.unwrap();
    session.run("One.").await.unwrap();
    session.run("Two.").await.unwrap();
    agent.close().await;
    // This one doesn't say what its window is.
    let mock = Mock::start(Vendor::Responses, 4000, saying([]));
    let agent = misled(Vendor::Responses, &mock).folder(folder.path()).start().await;
    let session = agent.session().id("s").open().await.unwrap();
    session.compact().await.unwrap();
    assert_eq!(session.run("Three.").await.unwrap(), "done");
}

#[tokio::test]
async fn a_long_result_is_cut_to_fit_and_can_be_read_on_and_the_prompt_stays() {
    let mock = Mock::start(Vendor::LlamaCpp, 8000, |seen| {
        let last = seen.texts.last().unwrap();
        let Some((_, footer)) = last.split_once("with id \"").filter(|_| !is_for_a_summary(seen)) else {
            return if last == "Read it all." {
                Turn::call("long", json!({"bytes": 50_000}))
            } else {
                Turn::say(&last[last.len() - 10..])
            };
        };
        let (id, offset) = footer.split_once("\" and offset ").unwrap();
        assert!(seen.texts.iter().any(|text| text == "Read it all."), "{:?}", seen.texts);
        Turn::call("read_result", json!({"id": id, "offset": offset.trim_end_matches(".]").parse::<u32>().unwrap()}))
    });
    let run = at(Vendor::LlamaCpp, &mock, "alder").extension::<Awkward>().start().await.run("Read it all.").await;
    assert_eq!((run.reply(), broken_rules(&mock)), ("line 4999\n", vec![]));
    assert_has(notices(&run).concat(), &["replaced by a summary"]);
}

#[tokio::test]
async fn a_result_that_overflows_is_cut_once_the_window_is_known() {
    let mock = Mock::start(Vendor::OpenAiChat, 4000, saying([Turn::call("long", json!({"bytes": 50_000}))]));
    let run = misled(Vendor::OpenAiChat, &mock).start().await.run("Read it.").await;
    assert_eq!((run.reply(), overflows(&mock), bodies(&mock).len()), ("done", 1, 3));
    assert_has(last_body(&mock), &["Read it.", "line 0000", "Truncated to fit"]);
}

#[tokio::test]
async fn a_message_that_can_never_fit_fails_alone() {
    let mock = Mock::start(Vendor::Anthropic, 4000, saying([]));
    let agent = at(Vendor::Anthropic, &mock, "alder").start().await;
    let run = agent.run(&"word ".repeat(10_000)).await;
    assert_has(run.error().unwrap(), &["window of 4000 tokens", "the last message 12504"]);
    assert_eq!(run.error().unwrap().reason(), Some(Reason::OverLimit));
    assert_eq!(agent.run("Never mind.").await.reply(), "done");
}

#[tokio::test]
async fn an_output_limit_that_fills_the_window_is_lowered() {
    let mock = Mock::start(Vendor::DeepSeek, 8000, saying([]));
    for (window, refused) in [(8000, 0), (500_000, 1)] {
        let settings = json!({"max_output_tokens": 4000, "context_window": window});
        let run =
            at(Vendor::DeepSeek, &mock, "alder").settings(settings).start().await.run(&"word ".repeat(4000)).await;
        assert_eq!((run.reply(), notices(&run), overflows(&mock)), ("done", vec![], refused));
    }
}

#[tokio::test]
async fn an_overflow_inside_a_stream_heals_too() {
    use crate::model_server::{ModelServer, Turn};
    let full =
        json!({"type": "error", "error": {"code": "context_length_exceeded", "message": "Your input is too long."}});
    let turns = [Turn::say(&"word ".repeat(4000)), Turn::frames([full]), Turn::say("summary"), Turn::say("healed")];
    let server = ModelServer::start(helve::catalog::Wire::OpenAi, turns);
    let agent = crate::providers::agent(&server, json!({}), None).await;
    agent.run("Talk.").await;
    assert_eq!(agent.run("More.").await.reply(), "healed");
}

#[tokio::test]
async fn a_prompt_and_tools_that_fill_the_window_get_one_message_and_no_summaries() {
    let mock = Mock::start(Vendor::Vllm, 6000, saying(vec![Turn::call("add", json!({"a": 1, "b": 2})); 5]));
    let agent = at(Vendor::Vllm, &mock, "birch").extension::<Awkward>();
    let agent = agent.settings(json!({"instructions": "rule ".repeat(3700)})).start().await;
    let run = agent.run("Go.").await;
    let [notice] = notices(&run)[..] else { panic!("{:?}", notices(&run)) };
    assert_has(notice, &["The system prompt and the tools alone", "6000 tokens", "fewer tools"]);
    assert_eq!((notices(&agent.run("More.").await).len(), bodies(&mock).len()), (0, 7));
}

#[tokio::test]
async fn a_summary_that_was_cut_off_is_not_taken() {
    let long = Reply::new([Part::Text("word ".repeat(700))]).with_usage(Usage::default().with_input(900));
    let cut = Reply::new([Part::Text("They spoke of".into())]).with_stop(StopReason::Length);
    let model = Script::new().reply(long).reply(cut.clone()).say("fine").reply(cut);
    let agent = scripted(&model, 1000).start().await;
    agent.run("Talk.").await;
    let run = agent.run("More.").await;
    assert_has(notices(&run).concat(), &["couldn't be compacted", "cut off"]);
    assert_eq!(model.requests()[2].messages()[0].text(), "Talk.");
    assert_has(agent.conversation().await.compact().await.unwrap_err(), &["cut off"]);
}

#[tokio::test]
async fn without_a_usable_summary_older_messages_are_left_out_rather_than_block_the_session() {
    let model = Script::new().say("word ".repeat(3000)).fail(overflow()).say("").say("healed");
    let agent = scripted(&model, 100_000).start().await;
    agent.run("Talk.").await;
    let run = agent.run("More.").await;
    assert_eq!(run.reply(), "healed");
    assert_has(notices(&run).concat(), &["left out to make room", "summary was empty"]);
    assert_has(model.requests()[3].messages()[0].text(), &["left out here"]);
}

#[tokio::test]
async fn text_that_has_more_tokens_than_it_seems_to_heals() {
    let model = Script::new().say("語".repeat(2000)).fail(overflow().with_context_window(4000));
    let model = (0..5).fold(model, |model, _| model.say("short"));
    let agent = scripted(&model, 4000).start().await;
    agent.run("Talk.").await;
    assert_eq!(agent.run("More.").await.reply(), "short");
    assert!(model.requests().last().unwrap().messages().iter().all(|message| !message.text().contains('語')));
}

#[tokio::test]
async fn a_wish_guides_the_summary() {
    let model = Script::new().say("hi").say("summary");
    let agent = scripted(&model, 100_000).start().await;
    agent.run("Talk.").await;
    agent.conversation().await.compact_with("keep the file names").await.unwrap();
    assert_has(model.requests()[1].system(), &["keep the file names"]);
}

#[tokio::test]
async fn a_server_that_only_ever_sends_empty_summaries_does_not_block_the_session() {
    let mock = Mock::start(Vendor::Gemini, 4000, |seen| Turn::say(if is_for_a_summary(seen) { "" } else { "done" }));
    let agent = at(Vendor::Gemini, &mock, "alder").settings(json!({"limits": {"model_attempts": 1}})).start().await;
    for _ in 0..3 {
        assert_eq!(agent.run(&"word ".repeat(2000)).await.reply(), "done");
    }
}

#[tokio::test]
async fn compacting_gets_rid_of_a_message_that_the_provider_filters() {
    let filtered = Reply::new([]).with_stop(StopReason::Filtered);
    let model = Script::new().reply(filtered.clone()).reply(filtered).say("fine");
    let agent = scripted(&model, 100_000).start().await;
    assert!(agent.run("Something awful.").await.error().is_some());
    agent.conversation().await.compact().await.unwrap();
    assert_eq!(agent.run("Hello.").await.reply(), "fine");
    assert!(model.requests()[2].messages().iter().all(|message| !message.text().contains("awful")));
}
