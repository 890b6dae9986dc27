//! Each default limit from both sides, in a process whose memory is capped.

mod children;
mod models;
mod serving;
mod sessions;

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use helve::Failure;
use helve::catalog::SubAgent;
use helve::prelude::*;
use helve_runtime::testing::{Script, TestAgentBuilder, json};
use helve_runtime::{Event, Purpose};
use serde_json::Value;

use crate::disk::{alone_under, assert_says, put, text_of};
use crate::mcp::http::{Site, assert_is, response};
use crate::mcp::wire::{Client, OLD, text};
use crate::process::Sandbox;
use crate::workshop::{Trace, assert_fails, workshop};

const KIB: usize = 1024;
const MIB: usize = KIB * KIB;

/// The cap counts the heap and threads' stacks, and each child process has the same.
pub fn capped() -> bool {
    alone_under(&["prlimit", &format!("--data={}", 512 * MIB)], &[])
}

/// Measures what it is given.
#[extension]
#[derive(Default)]
struct Gauge {
    running: AtomicUsize,
}

#[extension]
impl Gauge {
    #[create]
    fn new(_cx: Context) -> Self {
        Self::default()
    }

    /// Takes anything.
    #[tool(read_only)]
    fn take(&self, _value: Value) {}

    /// Works for a time, and gives how many calls were at work when it began.
    #[tool(read_only, concurrent)]
    async fn work(&self, millis: u64) -> usize {
        let running = self.running.fetch_add(1, SeqCst) + 1;
        tokio::time::sleep(Duration::from_millis(millis)).await;
        self.running.fetch_sub(1, SeqCst);
        running
    }

    /// Draws a picture.
    #[tool(read_only)]
    fn draw(&self, bytes: usize) -> Output {
        Output::new().with_image("image/png", vec![0; bytes])
    }
}

fn gauge(model: &Script) -> TestAgentBuilder {
    workshop(&Trace::default()).extension::<Gauge>().model(model.clone())
}

/// JSON text of just this size: the end, after as much filling as it takes.
fn of_size(start: &str, filling: &str, end: &str, size: usize) -> String {
    let room = size - start.len() - end.len();
    format!("{start}{}{}{end}", filling.repeat(room / filling.len()), " ".repeat(room % filling.len()))
}

#[tokio::test]
async fn the_size_of_arguments() {
    if !capped() {
        return;
    }
    let agent = gauge(&Script::new()).start().await;
    // One long text, and the most values that fit.
    for (start, filling, end) in [(r#"{"value":""#, "x", r#""}"#), (r#"{"value":["#, "0,", "0]}")] {
        let call = async |size| agent.call("take", of_size(start, filling, end, size)).await;
        assert_eq!(call(4 * MIB).await, Output::new());
        assert_fails(&call(4 * MIB + 1).await, Failure::BadArguments, "limits.argument_bytes");
        assert_fails(&call(64 * MIB).await, Failure::BadArguments, "limits.argument_bytes");
    }
}

#[tokio::test]
async fn the_depth_of_arguments() {
    if !capped() {
        return;
    }
    let agent = gauge(&Script::new()).start().await;
    let nested = |depth: usize| format!(r#"{{"value":{}{}}}"#, "[".repeat(depth - 1), "]".repeat(depth - 1));
    let parsed = |depth| serde_json::from_str::<Value>(&nested(depth)).unwrap();
    assert_eq!(agent.call("take", nested(64)).await, Output::new());
    assert_eq!(agent.call("take", parsed(64)).await, Output::new());
    assert_fails(&agent.call("take", parsed(65)).await, Failure::BadArguments, "limits.argument_depth");
    for depth in [65, 2_000_000] {
        assert_fails(&agent.call("take", nested(depth)).await, Failure::BadArguments, "limits.argument_depth");
    }
}

/// A call of `sum` that is padded to a size.
fn message(filling: &str, size: usize) -> String {
    let meta = crate::mcp::wire::meta(&json!({})).to_string();
    let call = r#"{"jsonrpc":"2.0","id":70,"method":"tools/call","params":{"name":"sum","arguments":{"a":1,"b":2}"#;
    of_size(&format!(r#"{call},"_meta":{},"padding":["#, meta.strip_suffix('}').unwrap()), filling, "0]}}}", size)
}

#[test]
fn the_size_of_a_message_over_stdio() {
    if !capped() {
        return;
    }
    let sandbox = Sandbox::new("served");
    let mut client = Client::start(&sandbox, OLD, &[]);
    for (size, is_taken) in [(16 * MIB, true), (16 * MIB + 1, false), (100 * MIB, false), (KIB, true)] {
        client.write(message(" ", size));
        match client.answer_to(70) {
            answer if is_taken => assert_eq!(text(&answer["result"]), "3"),
            answer => assert_says(answer["error"]["message"].as_str().unwrap(), &["limits.message_bytes"]),
        }
    }
    client.write(message("0,", 4 * MIB));
    assert_eq!(text(&client.answer_to(70)["result"]), "3");
    client.write(message("0,", 16 * MIB));
    assert_says(&client.answer_to(70)["error"].to_string(), &["limits.argument_bytes"]);
    client.finish();
}

#[test]
fn the_size_of_a_message_over_http() {
    if !capped() {
        return;
    }
    let sandbox = Sandbox::new("served");
    let site = Site::start(&sandbox, &[]);
    let post = |filling, size| response(site.send_call("sum", &message(filling, size), &[]));
    assert_is(&post(" ", 16 * MIB), 200, r#""text":"3""#);
    assert_is(&post(" ", 16 * MIB + 1), 413, "limits.message_bytes");
    assert_is(
        &post(r#""\",,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,","#, 8 * MIB),
        200,
        r#""text":"3""#,
    );
    assert_is(&post("0,", 16 * MIB), 413, "limits.argument_bytes");
}

#[tokio::test]
async fn the_size_of_a_settings_file() {
    if !capped() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let open = async || gauge(&Script::new()).folder(folder.path()).try_start().await.map(drop);
    for file in ["agent.json", "capabilities.json", "mcp.json"] {
        let start = r#"{"$comment":["#;
        put(&folder, file, of_size(start, "0,", "0]}", MIB + 1));
        assert_says(&open().await.unwrap_err().to_string(), &[file, "limits.settings_bytes"]);
        std::fs::File::create(folder.path().join(file)).unwrap().set_len(1 << 33).unwrap();
        assert_says(&open().await.unwrap_err().to_string(), &[file, "limits.settings_bytes"]);
        put(&folder, file, of_size(start, "0,", "0]}", MIB));
        open().await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn the_time_of_a_call() {
    if !capped() {
        return;
    }
    let agent = gauge(&Script::new()).start().await;
    assert_eq!(agent.call("work", json!({"millis": 119_990})).await.to_text(), "1");
    assert_fails(&agent.call("work", json!({"millis": 120_020})).await, Failure::TimedOut, "limits.call_time");
}

#[tokio::test]
async fn the_result_that_a_model_sees() {
    if !capped() {
        return;
    }
    let cases = [("x\n", 2000), ("x\n", 2001), ("x", 50 * KIB), ("x", 50 * KIB + 1), ("x", 32 * MIB)];
    for ((piece, times), is_cut) in cases.into_iter().zip([false, true, false, true, true]) {
        let model = Script::new().call("flood", json!({"start": "", "piece": piece, "times": times})).say("done");
        let run = gauge(&model).start().await.run("go").await;
        let seen = model.requests()[1].messages().last().unwrap().text();
        assert_eq!(run.results()[0].len(), piece.len() * times);
        assert!(if is_cut {
            seen.contains("limits.result_") && seen.len() < 51 * KIB
        } else {
            seen == run.results()[0]
        });
    }
}

#[tokio::test]
async fn the_picture_that_a_model_sees() {
    if !capped() {
        return;
    }
    for (bytes, is_shown) in [(3 * MIB, true), (3 * MIB + 1, false)] {
        let model = Script::new().call("draw", json!({"bytes": bytes})).say("done");
        gauge(&model).start().await.run("go").await.reply();
        let seen = model.requests()[1].messages().last().unwrap().clone();
        assert_eq!((seen.parts().len() == 2, seen.text().contains("limits.image_bytes")), (is_shown, !is_shown));
    }
}

#[tokio::test(start_paused = true)]
async fn the_calls_at_once() {
    if !capped() {
        return;
    }
    for calls in [8, 9, 1000] {
        let model = Script::new().calls(vec![("work", json!({"millis": 1000})); calls]).say("done");
        let run = gauge(&model).start().await.run("go").await;
        let at_once: Vec<usize> = run.results().iter().map(|count| count.parse().unwrap()).collect();
        assert_eq!((at_once.len(), at_once.iter().max()), (calls, Some(&8)));
    }
}

#[tokio::test]
async fn the_turns_of_a_run() {
    if !capped() {
        return;
    }
    let taking =
        |turns| (1..turns).fold(Script::new(), |model, _| model.call("look", json!({"text": "a"}))).say("done");
    assert_eq!(gauge(&taking(100)).start().await.run("go").await.reply(), "done");
    let model = taking(101);
    assert_says(&gauge(&model).start().await.run("go").await.error().unwrap().to_string(), &["limits.turns"]);
    assert_eq!(model.requests().len(), 100);
}

#[tokio::test]
async fn the_depth_of_sub_agents() {
    if !capped() {
        return;
    }
    // Each level reports what the one below it answered.
    let descend = ToolDefinition::new("descend", "Goes down.", |_: Args, call| async move {
        call.spawn_agent("helper", "go on").await
    });
    let parts = Contribution::new().item(SubAgent::new("helper", "Helps.", "")).tool(descend.with_read_only(true));
    let model = (0..3).fold(Script::new(), |model, _| model.call("descend", json!({})));
    let model = model.say("second").say("first").say("top");
    assert_eq!(gauge(&model).host(|host| host.contribute(parts)).start().await.run("go").await.reply(), "top");
    let heard: Vec<String> = model.requests()[3..].iter().map(|it| it.messages().last().unwrap().text()).collect();
    assert!(heard[0].contains("limits.agent_depth") && heard[1..] == ["second", "first"], "{heard:?}");
}

#[tokio::test]
async fn the_life_of_a_pending_approval() {
    if !capped() {
        return;
    }
    for (minutes, is_alive) in [(57, true), (60, false)] {
        let model = Script::new().call("erase", json!({"name": "a"})).say("waiting");
        let agent = gauge(&model).purpose(Purpose::Single).start().await;
        let run = agent.run("go").await;
        assert!(run.events().iter().any(|it| matches!(it, Event::CallEnd { failure: Some(Failure::Pending), .. })));
        let id = agent.approvals("owner").await.unwrap()[0].id().to_owned();
        let file = format!("approvals/{id}.json");
        let mut record: Value = serde_json::from_str(&text_of(agent.agent_dir(), &file)).unwrap();
        record["expires"] = (record["expires"].as_u64().unwrap() - minutes * 60_000).into();
        put(agent.agent_dir(), &file, record.to_string());
        match agent.approve(&id, "owner").await {
            Ok(output) => assert!(is_alive && output.to_text() == "erased a"),
            Err(error) => assert!(!is_alive && error.to_string().contains("expired"), "{error}"),
        }
    }
}

#[test]
fn limits_that_are_set_out_of_reach_overflow_nothing() {
    let sandbox = Sandbox::new("served");
    let (most, ages) = (u64::MAX, "500000000000years");
    let limits = json!({"message_bytes": most, "argument_bytes": most, "argument_depth": most, "calls_in_flight": most,
        "settings_bytes": most, "call_time": ages, "hook_time": ages, "server_wait": ages});
    sandbox.configure("agent.json", json!({"limits": limits}));
    let mock = json!({"command": env!("CARGO_BIN_EXE_fixture"), "args": ["mcp-mock"]});
    sandbox.configure("mcp.json", json!({"mcpServers": {"mock": mock}}));
    let mut client = Client::start(&sandbox, OLD, &["--include", "mcp__*"]);
    assert_eq!(text(&client.call("sum", json!({"a": 1, "b": 2}))), "3");
    assert!(client.tools().iter().any(|tool| tool.starts_with("mcp__mock__")));
    client.finish();
}

#[test]
fn the_main_threads_stack_on_windows() {
    if !alone_under(&["prlimit", &format!("--stack={MIB}")], &[]) {
        return;
    }
    let model = crate::cli::model::Model::calling(&[vec![("enter", json!({"entry": "a"}))]]);
    let sandbox = model.sandbox("ledger");
    for command in [&["run", "go"][..], &["call", "enter", "--entry", "b"], &["check"], &["chat"], &["mcp"], &["acp"]] {
        sandbox.run_with_input(command, "").ok();
    }
    assert_eq!(sandbox.ledger(), ["a", "b"]);
}
