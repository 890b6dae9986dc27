//! The built-in providers, against a scripted server: what they send, and how they read a reply.

use std::path::Path;

use helve::catalog::Wire;
use helve::prelude::*;
use helve_runtime::testing::{TestAgent, TestAgentBuilder};
use helve_runtime::{Event, Session};
use serde_json::{Value, json};

use crate::model_frames::{delta, finish};
use crate::model_server::{ModelServer, Turn};

/// Tools for a scripted model to call.
#[extension(name = "wire-tools")]
pub struct WireTools;

#[extension]
impl WireTools {
    /// Adds two integers.
    #[tool(read_only)]
    fn add(&self, a: i64, b: i64, note: Option<String>) -> String {
        format!("sum {}{}", a + b, note.unwrap_or_default())
    }

    /// Says nothing.
    #[tool(read_only)]
    fn quiet(&self) {}

    /// Returns a schema.
    #[tool(read_only)]
    fn pointer(&self) -> Value {
        json!({"$ref": "#/$defs/Pet"})
    }

    /// Returns a picture.
    #[tool(read_only)]
    fn picture(&self) -> Output {
        Output::text("a dot").with_image("image/png", helve_vendors::png(1, 1))
    }

    /// Has the name of a vendor's own tool.
    #[tool(read_only)]
    fn web_search(&self) -> &'static str {
        "our own search"
    }
}

pub const KEY: &str = "key-for-the-mock";

/// An agent that can reach no address but the server's.
pub async fn agent(server: &ModelServer, settings: Value, folder: Option<&Path>) -> TestAgent {
    let mut builder = builder(server, settings);
    if let Some(folder) = folder {
        builder = builder.folder(folder);
    }
    builder.start().await
}

fn builder(server: &ModelServer, settings: Value) -> TestAgentBuilder {
    let (model, url) = (settings["model"].as_str().map_or_else(|| server.model(), String::from), server.url());
    let keys = ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"];
    let builder = TestAgent::builder().extension::<WireTools>().settings(settings);
    let builder = builder.host(move |host| keys.into_iter().fold(host, |host, name| host.env(name, KEY)));
    builder.agent(move |agent| agent.model(model).base_url(url))
}

/// Every value in a document, itself included.
fn values(value: &Value) -> Vec<&Value> {
    let children = value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|o| o.values()));
    children.flat_map(values).chain([value]).collect()
}

fn holds(body: &Value, wanted: Value) -> bool {
    values(body).contains(&&wanted)
}

fn conversation(body: &Value) -> &[Value] {
    ["messages", "input", "contents"].iter().find_map(|key| body[key].as_array()).unwrap()
}

#[tokio::test]
async fn every_wire_format_carries_calls_results_text_and_usage() {
    let paths = [
        (Wire::OpenAi, "/v1/responses", "authorization"),
        (Wire::OpenAiCompatible, "/v1/chat/completions", "authorization"),
        (Wire::Anthropic, "/v1/messages", "x-api-key"),
        (Wire::Gemini, "/v1beta/models/mock:streamGenerateContent?alt=sse", "x-goog-api-key"),
        (Wire::Ollama, "/api/chat", ""),
    ];
    for (wire, path, key_header) in paths {
        let calls = Turn::call("add", json!({"a": 1, "b": 2})).and_call("call_2", "add", json!({"a": 30, "b": 4}));
        let server = ModelServer::start(wire, [calls, Turn::say("Voilà: 3 and 34")]);
        let run = agent(&server, json!({}), None).await.run("Add.").await;
        assert_eq!(run.reply(), "Voilà: 3 and 34", "{wire}: {:?}", run.error());
        assert_eq!(run.results(), ["sum 3", "sum 34"], "{wire}");

        let second = &server.requests()[1];
        assert_eq!(second.path, path);
        assert_eq!(second.header(key_header).concat().ends_with(KEY), wire != Wire::Ollama, "{wire}");
        assert!(holds(&second.body, json!("sum 3")) && holds(&second.body, json!("sum 34")), "{}", second.body);
        let texts = run.events().iter().filter(|event| matches!(event, Event::Text { .. }));
        assert_eq!(texts.count(), 2, "{wire} streams the text as it comes");
        let Some(Event::RunEnd { usage, .. }) = run.events().last() else { panic!("{wire}: the run has no end") };
        assert_eq!((usage.input(), usage.cache_read(), usage.output()), (200, 80, 14), "{wire}");
    }
}

#[tokio::test]
async fn streamed_calls_stay_apart_whatever_their_indexes() {
    let piece = |index: Value, id: Value, name: Value, arguments: &str| {
        delta(json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}]}))
    };
    let open = |index: Value, id: &str| piece(index, json!(id), json!("add"), r#"{"a":"#);
    let close = |index: Value, id: Value, a: u8| piece(index, id, Value::Null, &format!(r#"{a},"b":0}}"#));
    let (zero, one, none, huge) = (|| json!(0), || json!(1), || Value::Null, || json!(u32::MAX));
    let streams = [
        ("index 0 twice", [open(zero(), "x"), close(zero(), none(), 1), open(zero(), "y"), close(zero(), none(), 2)]),
        ("no index", [open(none(), "x"), close(none(), none(), 1), open(none(), "y"), close(none(), none(), 2)]),
        ("no ids", [open(zero(), ""), close(zero(), none(), 1), open(zero(), ""), close(zero(), none(), 2)]),
        ("one id", [open(zero(), "x"), close(zero(), none(), 1), open(zero(), "x"), close(zero(), none(), 2)]),
        ("interleaved", [open(zero(), "x"), open(one(), "y"), close(zero(), none(), 1), close(one(), none(), 2)]),
        ("by id", [open(zero(), "x"), open(zero(), "y"), close(zero(), json!("x"), 1), close(zero(), json!("y"), 2)]),
        ("new ids", [open(zero(), "w"), close(zero(), json!("x"), 1), open(one(), "y"), close(one(), json!("z"), 2)]),
        ("huge index", [open(zero(), "x"), close(zero(), none(), 1), open(huge(), "y"), close(huge(), none(), 2)]),
    ];
    for (name, frames) in streams {
        let calls = Turn::frames(frames.into_iter().chain([finish("tool_calls")]));
        let server = ModelServer::start(Wire::OpenAiCompatible, [calls, Turn::say("done")]);
        assert_eq!(agent(&server, json!({}), None).await.run("Add.").await.results(), ["sum 1", "sum 2"], "{name}");

        let body = server.body(1);
        let [.., calls, first, second] = conversation(&body) else { panic!("{body}") };
        assert_eq!(calls["tool_calls"][0]["id"], first["tool_call_id"], "{name}");
        assert_eq!(calls["tool_calls"][1]["id"], second["tool_call_id"], "{name}");
        assert_ne!(first["tool_call_id"], second["tool_call_id"], "{name}");
    }
}

#[tokio::test]
async fn cut_arguments_never_run_and_leave_a_history_that_servers_take() {
    for wire in [Wire::OpenAi, Wire::OpenAiCompatible, Wire::Anthropic] {
        let server = ModelServer::start(wire, [Turn::call("add", r#"{"a":1,"b":2,"note":"fir"#), Turn::say("done")]);
        let run = agent(&server, json!({}), None).await.run("Add.").await;
        assert!(run.results()[0].contains("cut off"), "{wire}: {:?}", run.results());
        let body = server.body(1);
        let sent = values(&body);
        assert!(sent.iter().any(|call| call["arguments"] == "{}" || call["input"] == json!({})), "{body}");
        let is_marked = |it: &&Value| it["is_error"] == true || it.as_str().is_some_and(|it| it.starts_with("Error: "));
        assert!(sent.iter().any(is_marked), "{body}");
    }
}

async fn resume(agent: &TestAgent) -> Session {
    agent.session().id("kept").open().await.unwrap()
}

#[tokio::test]
async fn thinking_is_replayed_whole_also_after_a_restart() {
    let summary = [json!({"type": "summary_text", "text": "hmm"})];
    let call = json!({"name": "quiet", "args": {}});
    let expected = [
        (Wire::Anthropic, json!({"type": "thinking", "thinking": "hmm", "signature": "c2lnMQ=="})),
        (Wire::Anthropic, json!({"type": "redacted_thinking", "data": "hidden-c2lnMQ=="})),
        (Wire::Gemini, json!({"functionCall": call, "thoughtSignature": "c2lnMQ=="})),
        (Wire::Gemini, json!({"text": "first", "thoughtSignature": "c2lnMg=="})),
        (Wire::OpenAi, json!({"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": "c2lnMQ=="})),
        (Wire::OpenAiCompatible, json!("hmm")),
    ];
    for (wire, block) in expected {
        let (calls, first) = (Turn::call("quiet", "{}").thinking("hmm", "c2lnMQ=="), Turn::say("first"));
        let server = ModelServer::start(wire, [calls, first.thinking("so", "c2lnMg=="), Turn::say("second")]);
        let folder = tempfile::tempdir().unwrap();
        for reply in ["first", "second"] {
            let agent = agent(&server, json!({"thinking": "low"}), Some(folder.path())).await;
            let session = resume(&agent).await;
            assert_eq!(session.run("Go on.").await.unwrap(), reply);
            session.close().await;
            agent.close().await;
        }
        let (before, after) = (server.body(1), server.body(2));
        assert!(holds(&after, block.clone()), "{block} is not in {after}");
        let shared = conversation(&before).len() - 1;
        assert_eq!(conversation(&before)[..shared], conversation(&after)[..shared], "{wire}");
        assert_eq!(before["tools"].to_string(), after["tools"].to_string(), "{wire}");
    }
}

#[tokio::test]
async fn thinking_is_asked_for_only_when_a_level_is_set() {
    let fields = [
        (Wire::OpenAi, "/reasoning/effort", json!("medium")),
        (Wire::OpenAiCompatible, "/reasoning_effort", json!("medium")),
        (Wire::Anthropic, "/thinking/budget_tokens", json!(8000)),
        (Wire::Gemini, "/generationConfig/thinkingConfig/thinkingBudget", json!(8000)),
        (Wire::Ollama, "/think", json!("medium")),
    ];
    for (wire, field, value) in fields {
        let server = ModelServer::start(wire, [Turn::say("plain"), Turn::say("deep").thinking("hmm", "c2ln")]);
        agent(&server, json!({}), None).await.run("Go.").await;
        let run = agent(&server, json!({"thinking": "medium"}), None).await.run("Go.").await;
        assert!(run.events().iter().any(|event| matches!(event, Event::Thinking { .. })), "{wire}");
        assert_eq!(server.body(0).get(field.split('/').nth(1).unwrap()), None, "{wire}");
        assert_eq!(server.body(1).pointer(field), Some(&value), "{wire}");
    }
}

#[tokio::test]
async fn no_empty_text_is_sent() {
    for &wire in Wire::ALL {
        let mut calls = Turn::call("quiet", "{}");
        calls.text = "\n\n".into();
        let server = ModelServer::start(wire, [calls, Turn::say(""), Turn::say("done")]);
        let agent = agent(&server, json!({}), None).await;
        agent.run("Hush.").await;
        assert_eq!(agent.run("And?").await.reply(), "done", "{wire}");
        let body = server.body(2);
        // In Chat Completions, a message of only calls has no blocks at all.
        for value in values(&body).into_iter().filter(|value| value.get("tool_calls").is_none()) {
            for text in ["text", "content", "output", "parts"].iter().filter_map(|key| value.get(key)) {
                assert!(text.as_str().is_none_or(|text| !text.trim().is_empty()) && *text != json!([]), "{body}");
            }
        }
    }
}

#[tokio::test]
async fn a_result_with_a_ref_key_reaches_gemini_as_a_string() {
    let server = ModelServer::start(Wire::Gemini, [Turn::call("pointer", "{}"), Turn::say("done")]);
    agent(&server, json!({}), None).await.run("Point.").await;
    let body = server.body(1);
    let response = &conversation(&body).last().unwrap()["parts"][0]["functionResponse"];
    assert_eq!((&response["name"], response.get("id")), (&json!("pointer"), None));
    let text = response["response"]["content"].as_str().unwrap();
    assert_eq!(serde_json::from_str::<Value>(text).unwrap(), json!({"$ref": "#/$defs/Pet"}));
}

#[tokio::test]
async fn images_follow_all_the_results_of_their_turn() {
    for &wire in Wire::ALL {
        let calls = Turn::call("picture", "{}").and_call("call_2", "add", json!({"a": 1, "b": 1}));
        let server = ModelServer::start(wire, [calls, Turn::say("done")]);
        agent(&server, json!({}), None).await.run("Look.").await;
        let body = server.body(1);
        let [.., results, images] = conversation(&body) else { panic!("{body}") };
        assert!(holds(results, json!("sum 2")), "{body}");
        assert!(images["role"] == "user" && images.to_string().contains("iVBORw0KGgo"), "{body}");
    }
}

#[tokio::test]
async fn a_tool_named_like_a_vendors_own_stays_ours() {
    for &wire in Wire::ALL {
        let server = ModelServer::start(wire, [Turn::call("web_search", "{}"), Turn::say("done")]);
        assert_eq!(agent(&server, json!({}), None).await.run("Search.").await.results(), ["our own search"]);
        let body = server.body(1);
        assert!(holds(&body["tools"], json!("Has the name of a vendor's own tool.")), "{body}");
    }
}

#[tokio::test]
async fn a_models_name_is_sent_as_written() {
    for wire in [Wire::OpenAi, Wire::OpenAiCompatible] {
        for name in ["qwen3-max", "vendor/big-medium", "ft:small:acme::a1b2"] {
            let server = ModelServer::start(wire, [Turn::say("hi")]);
            agent(&server, json!({"model": format!("{wire}/{name}")}), None).await.run("Hi.").await;
            let body = server.body(0);
            assert_eq!(
                (&body["model"], body.get("reasoning"), body.get("reasoning_effort")),
                (&json!(name), None, None)
            );
        }
    }
}

#[tokio::test]
async fn requests_ask_for_caching() {
    let server = ModelServer::start(Wire::Anthropic, [Turn::call("quiet", "{}"), Turn::say("done")]);
    agent(&server, json!({"instructions": "Be brief."}), None).await.run("Go.").await;
    let (body, mark) = (server.body(1), json!({"type": "ephemeral"}));
    assert_eq!(body["system"][0]["cache_control"], mark);
    assert_eq!(body["messages"][2]["content"][0]["cache_control"], mark);
    assert_eq!(values(&body).into_iter().filter(|value| **value == mark).count(), 2);

    let server = ModelServer::start(Wire::OpenAi, [Turn::call("quiet", "{}"), Turn::say("done")]);
    agent(&server, json!({}), None).await.run("Go.").await;
    assert_eq!(server.body(0)["prompt_cache_key"].as_str().unwrap(), server.body(1)["prompt_cache_key"]);
}

#[tokio::test]
async fn strict_mode_is_opt_in_and_its_nulls_mean_absent() {
    let turns = [Turn::say("hi"), Turn::call("add", json!({"a": 1, "b": 2, "note": null})), Turn::say("done")];
    let server = ModelServer::start(Wire::OpenAi, turns);
    agent(&server, json!({}), None).await.run("Hi.").await;
    let strict = json!({"providers": {"openai": {"dialect": "openai-strict"}}});
    assert_eq!(agent(&server, strict, None).await.run("Add.").await.results(), ["sum 3"]);
    let add =
        |index| server.body(index)["tools"].as_array().unwrap().iter().find(|it| it["name"] == "add").cloned().unwrap();
    assert_eq!((&add(0)["strict"], &add(1)["strict"]), (&json!(false), &json!(true)));
    assert_eq!(add(1)["parameters"]["required"], json!(["a", "b", "note"]));
}

#[tokio::test]
async fn a_local_server_in_the_settings_needs_no_key_and_takes_any_usual_url() {
    let forms = [
        (Wire::OpenAiCompatible, "/v1/", "/v1/chat/completions"),
        (Wire::OpenAiCompatible, "/v1/chat/completions", "/v1/chat/completions"),
        (Wire::OpenAiCompatible, "/openai?api-version=1", "/openai/chat/completions?api-version=1"),
        (Wire::Anthropic, "/anthropic", "/anthropic/v1/messages"),
        (Wire::Ollama, "/api", "/api/chat"),
    ];
    for (wire, written, requested) in forms {
        let server = ModelServer::start(wire, [Turn::say("hi")]);
        let headers = json!({"AUTHORIZATION": "Basic b3du"});
        let provider = json!({"base_url": server.url() + written, "models": ["mock"], "headers": headers});
        let settings = json!({"model": wire.name(), "providers": {wire.name(): provider}});
        let run = TestAgent::builder().extension::<WireTools>().settings(settings).start().await.run("Hi.").await;
        assert_eq!(run.reply(), "hi", "{wire}: {:?}", run.error());
        let request = &server.requests()[0];
        assert_eq!((request.path.as_str(), request.header("authorization")), (requested, vec!["Basic b3du"]));
    }
}

#[tokio::test]
async fn more_tools_than_a_provider_takes_is_an_error_with_totals() {
    let tool = |n| ToolDefinition::raw(format!("tool_{n}"), "Does little.", json!({}), |_, _| async { Ok(()) });
    for (wire, is_refused) in [(Wire::OpenAi, true), (Wire::Anthropic, false)] {
        let server = ModelServer::start(wire, [Turn::say("hi")]);
        let (model, url) = (server.model(), server.url());
        let many = (0..124).map(tool).fold(Contribution::new(), Contribution::tool);
        let builder = TestAgent::builder().extension::<WireTools>().host(|host| host.contribute(many));
        let run = builder.agent(|agent| agent.model(model).base_url(url)).start().await.run("Hi.").await;
        if is_refused {
            let error = run.error().unwrap().to_string();
            assert!(
                ["128", "124", "wire-tools", "exclude", "defer"].iter().all(|part| error.contains(part)),
                "{error}"
            );
            assert!(server.requests().is_empty());
        } else {
            assert!(server.body(0)["tools"].as_array().unwrap().len() >= 129);
        }
    }
}

#[tokio::test]
async fn thinking_as_version_1_stored_it_goes_back_to_each_provider() {
    let expected = [
        (Wire::Anthropic, vec![json!("c2ln"), json!({"type": "redacted_thinking", "data": "aGlk"})]),
        (Wire::Gemini, vec![json!({"text": "As Gemini said it.", "thoughtSignature": "c2ln"})]),
        (Wire::OpenAi, vec![json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2ln"})]),
        (Wire::OpenAiCompatible, vec![json!("hmm")]),
    ];
    let sample = include_str!("../../samples/v1/reasoning.jsonl");
    assert_eq!(sample.lines().count(), expected.len());
    for (line, (wire, blocks)) in sample.lines().zip(expected) {
        use helve::model::Message;
        let messages = [Message::user("Go."), serde_json::from_str(line).unwrap(), Message::user("Go on.")];
        let stored = helve::Hook::new(move |mut event: BeforeModel| {
            event.edit(|request| request.with_messages(messages.clone()));
            async { Ok(event) }
        });
        let server = ModelServer::start(wire, [Turn::say("done")]);
        let agent = builder(&server, json!({})).host(|host| host.contribute(Contribution::new().hook(stored)));
        assert_eq!(agent.start().await.run("Go on.").await.reply(), "done");
        for block in blocks {
            assert!(holds(&server.body(0), block), "{wire}: {}", server.body(0));
        }
    }
}
