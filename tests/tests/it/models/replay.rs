//! A reply goes back as it came.

use helve::Hook;
use helve::catalog::Wire;
use helve::model::{Message, Part};
use helve_vendors::Step;

use super::*;
use crate::model_frames::{delta, finish};
use crate::model_server::{self, ModelServer};
use crate::providers::agent;

fn think(text: &str) -> Step {
    Step::Think(text.into())
}

fn add(a: u8) -> Step {
    Step::Call { name: "add".into(), arguments: json!({"a": a, "b": 1}) }
}

fn kinds(items: &Value) -> Vec<&str> {
    let kinds = items.as_array().unwrap().iter().filter_map(|item| item["type"].as_str());
    kinds.map(|kind| kind.trim_start_matches("redacted_")).collect()
}

/// One run in the session `s`, by an agent that is started for it.
async fn after_a_restart(agent: TestAgentBuilder, folder: &std::path::Path, settings: Value) -> String {
    let agent = agent.extension::<Awkward>().settings(settings).folder(folder).start().await;
    let reply = agent.session().id("s").open().await.unwrap().run("Go on.").await.unwrap();
    agent.close().await;
    reply
}

#[tokio::test]
async fn claudes_blocks_go_back_whole_and_in_order_also_after_a_restart() {
    let turn = Turn::of([think("one"), add(1), think("two"), Step::Search, add(2)]);
    let (mock, folder) = (Mock::start(Vendor::Anthropic, 50_000, saying([turn])), tempfile::tempdir().unwrap());
    for _ in 0..2 {
        after_a_restart(at(Vendor::Anthropic, &mock, "elm"), folder.path(), json!({})).await;
        let body = last_body(&mock);
        let mut sent = kinds(&body["messages"][1]["content"]);
        sent.dedup();
        assert_eq!(sent, ["thinking", "tool_use", "thinking", "server_tool_use", "web_search_tool_result", "tool_use"]);
    }
    assert_eq!((bodies(&mock).len(), broken_rules(&mock)), (3, vec![]));
}

#[tokio::test]
async fn commentary_goes_back_with_its_phase_and_is_no_part_of_the_reply() {
    let turn = Turn::of([think("hm"), Step::Comment("Let me see.".into()), Step::Say("It is 4.".into())]);
    let mock = Mock::start(Vendor::Responses, 50_000, saying([turn]));
    let agent = at(Vendor::Responses, &mock, "cedar").start().await;
    let run = agent.run("2 + 2?").await;
    assert_eq!((run.reply(), streamed(&run).1.as_str()), ("It is 4.", "It is 4."));
    agent.run("Sure?").await;
    let body = last_body(&mock);
    let phases: Vec<&str> = body["input"].as_array().unwrap().iter().filter_map(|it| it["phase"].as_str()).collect();
    assert_eq!((phases, broken_rules(&mock)), (vec!["commentary", "final_answer"], vec![]));
}

#[tokio::test]
async fn every_field_that_a_vendor_adds_goes_back() {
    let call = json!({"index": 0, "id": "c", "function": {"name": "quiet", "arguments": "{}"}, "extra_content": {"a": {"b": 1}}});
    let frames = [
        delta(json!({"role": "assistant", "novel": "pie", "label": "x", "listed": [1]})),
        delta(json!({"novel": "ces", "label": "x", "listed": [2], "tool_calls": [call]})),
        finish("tool_calls"),
    ];
    let turns = [model_server::Turn::frames(frames), model_server::Turn::say("done")];
    let server = ModelServer::start(Wire::OpenAiCompatible, turns);
    agent(&server, json!({}), None).await.run("Go.").await;
    let body = server.body(1);
    let sent = body["messages"].as_array().unwrap().iter().find(|it| it["role"] == "assistant").unwrap();
    assert_eq!((&sent["novel"], &sent["label"], &sent["listed"]), (&json!("pieces"), &json!("x"), &json!([1, 2])));
    assert_eq!(sent["tool_calls"][0]["extra_content"], json!({"a": {"b": 1}}));
}

#[tokio::test]
async fn new_instructions_strip_reasoning_only_where_the_vendor_demands_it() {
    let vendors = [
        (Vendor::Anthropic, "elm", "signature", false),
        (Vendor::Responses, "cedar", "encrypted_content\":", true),
        (Vendor::Gemini, "birch", "thoughtSignature", true),
        (Vendor::GeminiChat, "alder", "thought_signature", true),
        (Vendor::DeepSeek, "alder", "reasoning_content", true),
        (Vendor::OpenRouter, "maker/alder", "reasoning_details", true),
        (Vendor::Ollama, "alder", "\"thinking\"", true),
    ];
    for (vendor, model, sign, is_kept) in vendors {
        let mock = Mock::start(vendor, 50_000, saying([Turn::of([think("hm"), add(1)])]));
        let folder = tempfile::tempdir().unwrap();
        for (instructions, is_sent) in [("Be brief.", true), ("Be kind.", is_kept)] {
            let settings = json!({"instructions": instructions, "thinking": "high"});
            after_a_restart(at(vendor, &mock, model), folder.path(), settings).await;
            let body = last_body(&mock).to_string();
            assert_eq!(body.contains(sign) && !body.contains("skip_thought"), is_sent, "{vendor:?}: {body}");
        }
        assert_eq!(broken_rules(&mock), [""; 0], "{vendor:?}");
    }
}

#[tokio::test]
async fn a_summary_in_a_tool_loop_leaves_the_later_calls_their_signatures() {
    let long = || Turn::of([think("hm"), Step::Call { name: "long".into(), arguments: json!({"bytes": 6000}) }]);
    let mock = Mock::start(Vendor::Gemini, 6000, saying([long(), long(), long(), long()]));
    let run = at(Vendor::Gemini, &mock, "birch").extension::<Awkward>().start().await.run("Read it all.").await;
    assert_has(notices(&run).concat(), &["replaced by a summary"]);
    assert_has(last_body(&mock), &["They talked.", "Read it all.", "thoughtSignature"]);
    assert!(!last_body(&mock).to_string().contains("skip_thought"));
    assert_eq!(broken_rules(&mock), [""; 0]);
}

#[tokio::test]
async fn a_hook_that_edits_an_early_message_costs_claude_its_thinking_and_no_refusal() {
    let mock = Mock::start(Vendor::Anthropic, 50_000, saying([Turn::of([think("hm"), add(1)])]));
    let stamp = Hook::new(|mut event: BeforeModel| async move {
        let count = event.request().messages().len();
        let later = event.request().messages()[1..].to_vec();
        event.edit(|request| {
            request.with_messages([Message::user(format!("Message {count}."))].into_iter().chain(later))
        });
        Ok(event)
    });
    let agent = at(Vendor::Anthropic, &mock, "elm").extension::<Awkward>();
    let agent = agent.host(|host| host.contribute(Contribution::new().hook(stamp))).start().await;
    assert_eq!((agent.run("Go.").await.reply(), broken_rules(&mock)), ("done", vec![]));
}

#[tokio::test]
async fn a_reply_that_holds_a_secret_loses_its_raw_form() {
    for (vendor, model) in [(Vendor::Anthropic, "elm"), (Vendor::Responses, "cedar"), (Vendor::Gemini, "birch")] {
        let turn = Turn::of([think("hm"), Step::Comment(format!("The key is {KEY}.")), add(1)]);
        let mock = Mock::start(vendor, 50_000, saying([turn]));
        let agent = at(vendor, &mock, model).extension::<Awkward>().start().await;
        assert_eq!(agent.run("Go.").await.reply(), "done");
        let log = format!("sessions/{}.jsonl", agent.conversation().await.id());
        assert!(!std::fs::read_to_string(agent.agent_dir().join(log)).unwrap().contains(KEY), "{vendor:?}");
        assert!(!last_body(&mock).to_string().contains(KEY), "{vendor:?}");
        assert!(mock.refusals().iter().all(|it| it.status == 200), "{vendor:?}: {:?}", mock.refusals());
    }
}

#[tokio::test]
async fn a_calls_id_is_kept_unless_its_api_refuses_it() {
    for (wire, is_kept) in [(Wire::OpenAiCompatible, true), (Wire::OpenAi, true), (Wire::Anthropic, false)] {
        let calls = model_server::Turn::default().and_call("functions.quiet:0", "quiet", "{}");
        let server = ModelServer::start(wire, [calls, model_server::Turn::say("done")]);
        let agent = agent(&server, json!({}), None).await;
        agent.run("Go.").await;
        assert_eq!(server.body(1).to_string().matches("functions.quiet:0").count(), if is_kept { 2 } else { 0 });
        let transcript = agent.conversation().await.transcript();
        assert_eq!(transcript.messages()[1].calls().next().unwrap().id(), "functions.quiet:0");
    }
}

#[tokio::test]
async fn ollama_is_sent_its_window_the_tools_name_and_its_thinking() {
    let mock = Mock::start(Vendor::Ollama, 20_000, saying([Turn::of([think("hm"), add(1)])]));
    at(Vendor::Ollama, &mock, "alder").extension::<Awkward>().start().await.run("Go.").await;
    let body = last_body(&mock);
    let [.., reply, result] = body["messages"].as_array().unwrap().as_slice() else { panic!("{body}") };
    assert_eq!((&body["options"]["num_ctx"], &body["truncate"]), (&json!(20_000), &json!(false)));
    assert_eq!((&reply["thinking"], &result["tool_name"], broken_rules(&mock)), (&json!("hm"), &json!("add"), vec![]));
}

#[tokio::test]
async fn a_parameter_that_anthropic_refuses_is_renamed_on_the_wire_and_back() {
    let mock = Mock::start(Vendor::Anthropic, 50_000, |seen| {
        let (_, schema) = seen.tools.iter().find(|(name, _)| name == "query").unwrap();
        let inner = schema["properties"]["filter"]["properties"].as_object().unwrap().keys().next().unwrap();
        let arguments = json!({schema["required"][0].as_str().unwrap(): 5, "_top": 6, "filter": {inner: "pet"}});
        if seen.texts.len() == 1 { Turn::call("query", arguments) } else { Turn::say("done") }
    });
    let agent = at(Vendor::Anthropic, &mock, "alder").extension::<Awkward>().start().await;
    assert_eq!(agent.run("Go.").await.results(), [r#"{"$top":5,"_top":6,"filter":{"@type":"pet"}}"#]);
    agent.conversation().await.set_model("anthropic/birch").unwrap();
    assert_eq!((agent.run("More.").await.reply(), broken_rules(&mock)), ("done", vec![]));
    assert!(!last_body(&mock).to_string().contains("$top\":5,\"_"), "{}", last_body(&mock));
}

#[tokio::test]
async fn reasoning_that_is_refused_is_left_out_from_then_on() {
    // The mock is new, so it takes every signature of the stored session for a forged one.
    let folder = tempfile::tempdir().unwrap();
    for (vendor, model) in [(Vendor::Anthropic, "elm"), (Vendor::Responses, "cedar"), (Vendor::Gemini, "birch")] {
        let first = Mock::start(vendor, 50_000, saying([Turn::of([think("hm"), add(1)])]));
        after_a_restart(at(vendor, &first, model), folder.path(), json!({})).await;
        let second = Mock::start(vendor, 50_000, saying([Turn::of([think("so"), add(2)])]));
        assert_eq!(after_a_restart(at(vendor, &second, model), folder.path(), json!({})).await, "done");
        assert_eq!((bodies(&second).len(), broken_rules(&second).len()), (3, 1), "{vendor:?}: {:?}", second.refusals());
    }
}

#[tokio::test]
async fn a_wrapper_that_changes_a_reply_changes_what_goes_back() {
    use helve::model::{Delta, Provider, ProviderError, Reply, Request};
    struct Shouting(std::sync::Arc<dyn Provider>);
    impl Provider for Shouting {
        fn reply<'a>(
            &'a self,
            request: &'a Request,
            stream: &'a (dyn Fn(Delta<'_>) + Sync),
        ) -> helve::BoxFuture<'a, Result<Reply, ProviderError>> {
            Box::pin(async { Ok(self.0.reply(request, stream).await?.with_parts([Part::Text("LOUD".into())])) })
        }
    }
    let mock = Mock::start(Vendor::Ollama, 20_000, saying([Turn::say("quiet")]));
    let provider = helve::catalog::ProviderDefinition::new("ollama", Wire::Ollama).wrap(Shouting);
    let agent = at(Vendor::Ollama, &mock, "alder").host(|host| host.provider(provider)).start().await;
    agent.run("Go.").await;
    agent.run("More.").await;
    let body = last_body(&mock);
    assert!(body.to_string().contains("LOUD") && !body.to_string().contains("quiet"), "{body}");
    assert_eq!(body["options"]["num_ctx"], 20_000, "the wrapper doesn't hide what the provider tells");
}
