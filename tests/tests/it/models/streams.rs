//! Streams as real servers bend them.

use helve::catalog::Wire;
use helve::model::Part;
use serde_json::{Value, json};

use super::{assert_has, streamed, usage_of};
use crate::model_frames::{delta, finish};
use crate::model_server::{ModelServer, Turn};
use crate::providers::agent;

async fn run(wire: Wire, turns: impl IntoIterator<Item = Turn>) -> (helve_runtime::testing::Run, ModelServer) {
    let server = ModelServer::start(wire, turns);
    (agent(&server, json!({"limits": {"model_attempts": 2}}), None).await.run("Go.").await, server)
}

fn content(text: &str) -> Value {
    delta(json!({"content": text}))
}

#[tokio::test]
async fn a_call_that_comes_in_pieces_and_then_whole_runs_once() {
    let piece = |index: u8, id: Value, name: Value, arguments: &str| {
        delta(json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}]}))
    };
    for (index, name) in [(0, json!("add")), (1, json!("add")), (0, Value::Null)] {
        let frames = [
            piece(0, json!("c"), json!("add"), r#"{"a":1,"#),
            piece(0, Value::Null, Value::Null, r#""b":2,"note":"}{"}"#),
            piece(index, json!("c"), name, r#"{"b": 2, "a": 1, "note": "}{"}"#),
            finish("tool_calls"),
        ];
        let (run, _) = run(Wire::OpenAiCompatible, [Turn::frames(frames), Turn::say("done")]).await;
        assert_eq!(run.results(), ["sum 3}{"]);
    }
}

#[tokio::test]
async fn text_and_then_done_with_no_reason_is_the_reply() {
    let (run, server) = run(Wire::OpenAiCompatible, [Turn::frames([content("hi")])]).await;
    assert_eq!((run.reply(), server.requests().len()), ("hi", 1));
}

#[tokio::test]
async fn a_reply_that_comes_whole_is_read() {
    let call = |a: u8| json!({"id": format!("c{a}"), "function": {"name": "add", "arguments": json!({"a": a, "b": 0}).to_string()}});
    let message = json!({"role": "assistant", "content": null, "tool_calls": [call(1), call(2)]});
    let calls = Turn::body(200, json!({"choices": [{"message": message, "finish_reason": "tool_calls"}]}));
    assert_eq!(run(Wire::OpenAiCompatible, [calls, Turn::say("ok")]).await.0.results(), ["sum 1", "sum 2"]);

    let output = json!([{"type": "message", "id": "msg_1", "role": "assistant", "content": [{"type": "output_text", "text": "hi"}]}]);
    let whole = [
        (Wire::OpenAiCompatible, json!({"choices": [{"message": {"content": "hi"}, "finish_reason": "stop"}]})),
        (Wire::OpenAi, json!({"status": "completed", "error": null, "output": output})),
        (
            Wire::Anthropic,
            json!({"type": "message", "content": [{"type": "text", "text": "hi"}], "stop_reason": "end_turn"}),
        ),
        (Wire::Gemini, json!([{"candidates": [{"content": {"parts": [{"text": "hi"}]}, "finishReason": "STOP"}]}])),
    ];
    for (wire, body) in whole {
        let (run, _) = run(wire, [Turn::body(200, format!("\n{body:#}"))]).await;
        assert_eq!((run.reply(), streamed(&run).1.as_str()), ("hi", "hi"), "{wire}");
    }
}

#[tokio::test]
async fn events_are_read_with_any_line_ends_comments_and_no_last_blank_line() {
    let body = format!("\u{feff}: hello\r\n\r\ndata:{}\r\n\r\ndata: {}", content("hé"), finish("stop"));
    assert_eq!(run(Wire::OpenAiCompatible, [Turn::body(200, body)]).await.0.reply(), "hé");
}

#[tokio::test]
async fn the_last_usage_in_the_stream_counts() {
    let counted = |mut frame: Value, output: u8| {
        frame["usage"] = json!({"prompt_tokens": 50, "completion_tokens": output});
        frame
    };
    let frames = [counted(content("hi"), 1), finish("stop"), counted(delta(json!({"content": ""})), 9)];
    let usage = usage_of(&run(Wire::OpenAiCompatible, [Turn::frames(frames)]).await.0);
    assert_eq!((usage.input(), usage.output()), (50, 9));
}

#[tokio::test]
async fn think_tags_at_the_start_are_thinking_wherever_the_pieces_part() {
    let cases =
        [("\n<think>h</b>m</think>\n\nYes <think>.", "h</b>m", "Yes <think>."), ("<thing> it is", "", "<thing> it is")];
    for (whole, thinking, reply) in cases {
        for size in [1, 2, 3, 5, whole.len()] {
            let pieces = whole.as_bytes().chunks(size).map(|piece| content(std::str::from_utf8(piece).unwrap()));
            let (run, _) = run(Wire::OpenAiCompatible, [Turn::frames(pieces.chain([finish("stop")]))]).await;
            assert_eq!((run.reply(), streamed(&run)), (reply, (thinking.into(), reply.into())), "{size}");
        }
        assert_eq!(run(Wire::Ollama, [Turn::say(whole)]).await.0.reply(), reply);
    }
}

#[tokio::test]
async fn a_malformed_or_empty_reply_is_tried_again() {
    let ended = |reason: &str| Turn::frames([json!({"candidates": [{"finishReason": reason}]})]);
    for reason in ["MALFORMED_RESPONSE", "OTHER", "MALFORMED_FUNCTION_CALL", "STOP"] {
        assert_eq!(run(Wire::Gemini, [ended(reason), Turn::say("hi")]).await.0.reply(), "hi", "{reason}");
    }
    for &wire in Wire::ALL {
        let (run, _) = run(wire, [Turn::say(""), Turn::say(" ")]).await;
        assert_has(run.error().unwrap(), &["reply was empty"]);
    }
}

#[tokio::test]
async fn nothing_after_results_is_an_error_unless_the_model_has_had_its_say() {
    let (silent, _) = run(Wire::Anthropic, [Turn::call("quiet", "{}"), Turn::say("")]).await;
    assert_has(silent.error().unwrap(), &["reply was empty"]);
    let mut spoken = Turn::call("quiet", "{}");
    spoken.text = "Saved.".into();
    assert_eq!(run(Wire::Anthropic, [spoken, Turn::say("")]).await.0.reply(), "Saved.");
}

#[tokio::test]
async fn a_paused_turn_goes_on() {
    let block = json!({"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "x"}});
    let frames = [
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "message_delta", "delta": {"stop_reason": "pause_turn"}}),
    ];
    let (run, server) = run(Wire::Anthropic, [Turn::frames(frames), Turn::say("found")]).await;
    assert_eq!((run.reply(), &server.body(1)["messages"][1]["content"]), ("found", &json!([block])));
}

#[tokio::test]
async fn one_frame_of_four_megabytes_arrives_whole() {
    let text = "é".repeat(4 << 20);
    for &wire in Wire::ALL {
        assert!(run(wire, [Turn::say(&text)]).await.0.reply() == text, "{wire}");
    }
}

#[tokio::test]
async fn a_reply_that_is_nested_too_deep_for_the_log_leaves_it_readable() {
    let deep = (0..120).fold(json!(1), |inner, _| json!({"a": inner}));
    let server = ModelServer::start(Wire::Gemini, [Turn::call("quiet", deep), Turn::say("done")]);
    let agent = agent(&server, json!({}), None).await;
    agent.run("Go.").await;
    let transcript = agent.transcript(agent.conversation().await.id()).await.unwrap();
    assert!(matches!(transcript.messages()[1].parts(), [Part::Call(_)]));
}

#[tokio::test]
async fn what_follows_a_complete_reply_does_not_spoil_it() {
    for junk in ["data: {\"usage\": {\"prom", "data: bye\n\n"] {
        let body = format!("data: {}\n\ndata: {}\n\n{junk}", content("hi"), finish("stop"));
        assert_eq!(run(Wire::OpenAiCompatible, [Turn::body(200, body)]).await.0.reply(), "hi");
    }
}
