//! The client, against a mock that misbehaves and against our own server.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex};

use helve::catalog::ServerStatus;
use helve::{BoxFuture, Failure, Mode, Output, Question};
use helve_runtime::testing::{Script, TestAgent};
use helve_runtime::{Answer, Event, UserInterface};
use serde_json::{Value, json};

use super::http::Site;
use crate::process::{Sandbox, eventually};
use crate::workshop::{eventually_async, skip_time};

pub(super) const FIXTURE: &str = env!("CARGO_BIN_EXE_fixture");

pub(super) fn mock(quirks: &[&str]) -> Value {
    json!({ "command": FIXTURE, "args": ([&["mcp-mock"], quirks].concat()), "trustHints": true })
}

fn with(mut server: Value, key: &str, value: impl Into<Value>) -> Value {
    server[key] = value.into();
    server
}

pub(super) fn sandbox(servers: Value) -> Sandbox {
    let sandbox = Sandbox::new("served");
    sandbox.configure("mcp.json", json!({ "mcpServers": servers }));
    sandbox
}

async fn agent(sandbox: &Sandbox, mode: Mode, script: Script) -> TestAgent {
    let builder = TestAgent::builder().host(|host| host.no_extensions()).folder(sandbox.agent_dir());
    builder.mode(mode).model(script).start().await
}

pub(super) async fn connected(sandbox: &Sandbox) -> TestAgent {
    let agent = agent(sandbox, Mode::Guided, Script::new()).await;
    agent.connect_servers().await;
    agent
}

/// The imported tools that `tools` lists, and what it said on stderr.
pub(super) fn imported(sandbox: &Sandbox) -> (Vec<String>, String) {
    let listing = sandbox.run(&["tools", "--json"]);
    let tools = listing.json();
    let names = tools.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().to_owned());
    (names.filter(|name| name.starts_with("mcp__")).collect(), listing.stderr)
}

#[track_caller]
pub(super) fn assert_fails(output: &Output, words: &str) {
    assert!(output.is_error() && output.to_text().contains(words), "no error with `{words}`: {output:?}");
}

/// Gives these answers in turn, and keeps the questions.
#[derive(Default)]
pub(super) struct Person(Mutex<VecDeque<&'static str>>, pub(super) Mutex<Vec<Question>>);

pub(super) fn person(answers: &[&'static str]) -> Arc<Person> {
    Arc::new(Person(Mutex::new(answers.iter().copied().collect()), Mutex::default()))
}

impl UserInterface for Person {
    fn ask(&self, question: Question) -> BoxFuture<'_, Option<String>> {
        self.1.lock().unwrap().push(question);
        Box::pin(async { self.0.lock().unwrap().pop_front().map(Into::into) })
    }

    fn notify(&self, _: &str) {}

    fn status(&self, _: &str) {}
}

#[test]
fn a_banner_is_logged_and_only_unusable_tools_are_skipped() {
    let (tools, stderr) = imported(&sandbox(json!({ "m": mock(&["banner", "unusable", "tool=echo"]) })));
    assert_eq!(tools.len(), 9, "all pages, and no more: {tools:?}");
    for words in ["Welcome to the mock!", r#"{"level":"info"}"#, "no_schema", "bad_schema", "listed twice"] {
        assert!(stderr.contains(words), "no `{words}` in {stderr}");
    }
}

#[test]
fn a_cursor_that_never_advances_stops_with_a_warning() {
    let (tools, stderr) = imported(&sandbox(json!({ "m": mock(&["stuck"]) })));
    assert_eq!(tools, ["mcp__m__echo", "mcp__m__die"]);
    assert!(stderr.contains("without end"), "{stderr}");
}

#[test]
fn a_server_that_exits_at_discovery_is_started_again_the_old_way() {
    assert_eq!(sandbox(json!({ "m": mock(&["fragile"]) })).run(&["call", "mcp__m__echo", "{}"]).ok(), "{}");
}

#[test]
fn imported_names_are_valid_distinct_and_stable() {
    let mut random = fastrand::Rng::with_seed(6);
    let letters: Vec<char> = "ab_-. /é日".chars().collect();
    let mut word =
        |longest| (0..random.usize(1..longest)).map(|_| *random.choice(&letters).unwrap()).collect::<String>();
    let long = "x".repeat(70);
    let mut tools: HashSet<String> = (0..60).map(|round| word(if round % 2 == 0 { 4 } else { 90 })).collect();
    tools.extend(["a.b", "a_b", "b", "_b", "a__b", &format!("{long}1"), &format!("{long}2")].map(String::from));
    let quirks: Vec<String> = tools.iter().map(|tool| format!("tool={tool}")).collect();
    let server = mock(&quirks.iter().map(String::as_str).collect::<Vec<_>>());
    let servers = ["s", "s_", "s__a", "s.t", "s-t", &long].map(|name| (name.to_owned(), server.clone()));
    let (names, _) = imported(&sandbox(Value::from_iter(servers)));
    assert_eq!(names.iter().collect::<HashSet<_>>().len(), 6 * (tools.len() + 9));
    for name in &names {
        assert!(name.len() <= 64 && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)), "{name}");
    }
    let alone = sandbox(json!({ "s": mock(&["tool=a.b"]) }));
    let name = imported(&alone).0.pop().unwrap();
    assert!(name == "mcp__s__a_b_2e7336dc" && names.contains(&name), "{name}");
    assert_eq!(alone.run(&["call", &name, "{}"]).ok(), "a.b");
}

#[test]
fn a_child_gets_only_what_it_needs_and_what_its_entry_names() {
    let server = with(mock(&[]), "env", json!({ "NAMED": "yes" }));
    let seen = sandbox(json!({ "m": server })).env("UNNAMED", "no").run(&["call", "mcp__m__env", "{}"]).json();
    assert_eq!(seen.as_object().unwrap().keys().collect::<Vec<_>>(), ["HOME", "NAMED", "PATH"]);
}

#[tokio::test]
async fn a_call_that_is_never_answered_times_out_and_is_cancelled() {
    let sandbox = sandbox(json!({ "m": with(mock(&[]), "timeout", "50s") }));
    let agent = connected(&sandbox).await;
    let received = async |method: &str| {
        let find = || {
            let log = std::fs::read_to_string(agent.working_dir().join("mock.log")).ok()?;
            log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()).find(|it| it["method"] == method)
        };
        eventually_async(method, async || find().is_some()).await;
        find().unwrap()
    };
    let (output, call) = tokio::join!(agent.call("mcp__m__hang", "{}").into_future(), async {
        let call = received("tools/call").await;
        skip_time(std::time::Duration::from_secs(51)).await;
        call
    });
    assert_fails(&output, "50s");
    assert_eq!(received("notifications/cancelled").await["params"]["requestId"], call["id"]);
    agent.close().await;
}

#[cfg(unix)]
#[test]
fn no_process_of_a_launcher_is_left() {
    // The first launcher waits for its stubborn child, and the second leaves it behind.
    for script in [r#"trap '' TERM; "$0" mcp-mock stubborn; :"#, r#""$0" mcp-mock stubborn </dev/null & "$0" mcp-mock"#]
    {
        // Every process of the launcher's holds this pipe open, so its end means that all have gone.
        let script = format!("exec 9>alive; {script}");
        let sandbox = sandbox(json!({ "m": { "command": "sh", "args": ["-c", script, FIXTURE] } }));
        let pipe = sandbox.working_dir().join("alive");
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let reader = std::thread::spawn(|| std::fs::read(pipe).unwrap());
        assert_eq!(sandbox.run(&["--yes", "call", "mcp__m__echo", "{}"]).ok(), "{}");
        assert!(eventually(|| reader.is_finished()));
    }
}

#[tokio::test]
async fn a_server_that_dies_in_a_call_is_started_again_by_the_next() {
    let sandbox = sandbox(json!({ "m": mock(&[]) }));
    let agent = connected(&sandbox).await;
    for _ in 0..3 {
        assert_fails(&agent.call("mcp__m__die", "{}").await, "went away");
        assert_eq!(agent.call("mcp__m__echo", r#"{"a":1}"#).await.to_text(), r#"{"a":1}"#);
    }
    assert_eq!(agent.call("mcp__m__fail", "{}").await.failure(), Some(Failure::Failed));
    agent.close().await;
}

#[tokio::test]
async fn slow_and_broken_servers_hold_up_nothing() {
    let sandbox = sandbox(json!({
        "mute": with(mock(&["mute"]), "timeout", "1h"),
        "late": with(mock(&["mute"]), "timeout", "50ms"),
        "absent": { "command": "./no-such-program" },
        "crashing": { "command": FIXTURE, "args": ["--no-such-option"] },
        "off": with(mock(&[]), "disabled", true),
        "good": mock(&[]),
    }));
    sandbox.configure("agent.json", json!({ "limits": { "server_wait": "100ms", "message_bytes": 100_000 } }));
    let agent = agent(&sandbox, Mode::Guided, Script::new().say("done")).await;
    assert_eq!(agent.server_status("good"), ServerStatus::Idle);
    assert_eq!(agent.run("go").await.reply(), "done");
    let has_settled = |server: &str| agent.server_status(server) != ServerStatus::Connecting;
    eventually_async("the good server connects", async || has_settled("good")).await;
    assert_eq!(agent.call("mcp__good__echo", "{}").await.to_text(), "{}");
    assert_fails(&agent.call("mcp__good__flood", "{}").await, "limits.message_bytes");
    assert_eq!(agent.server_status("mute"), ServerStatus::Connecting);
    assert_eq!(agent.server_status("off"), ServerStatus::Disabled);
    for (server, words) in [("late", "within 50ms"), ("absent", "no-such-program"), ("crashing", "exit status: 2")] {
        eventually_async(server, async || has_settled(server)).await;
        assert!(agent.server_status(server).to_string().contains(words), "{}", agent.server_status(server));
    }
    agent.close().await;
}

#[tokio::test]
async fn the_next_run_has_the_new_list_through_the_same_gates() {
    let sandbox = sandbox(json!({ "m": mock(&[]), "u": with(mock(&[]), "trustHints", false) }));
    let script = Script::new().call("mcp__m__grown", json!({})).call("mcp__u__grown", json!({})).say("done");
    let agent = agent(&sandbox, Mode::Guided, script).await;
    agent.connect_servers().await;
    for tool in ["mcp__m__grow", "mcp__u__grow"] {
        assert_eq!(agent.call(tool, "{}").approver(Answer::Once).await.to_text(), "grew");
    }
    let session = agent.session().open().await.unwrap();
    session.set_mode(Mode::Plan);
    session.run("go").await.unwrap();
    assert_eq!(session.call("mcp__m__grown", "{}").await.to_text(), "grown");
    assert_fails(&session.call("mcp__u__grown", "{}").await, "plan mode");
    agent.close().await;
}

#[tokio::test]
async fn progress_and_forms_reach_the_caller() {
    let sandbox = sandbox(json!({ "m": mock(&[]) }));
    let agent = connected(&sandbox).await;
    let (sender, events) = std::sync::mpsc::channel();
    agent.call("mcp__m__steps", "{}").on_event(move |event| sender.send(event).unwrap()).await;
    let done = events.try_iter().filter_map(|event| match event {
        Event::Progress { progress, .. } => progress.done(),
        _ => None,
    });
    assert_eq!(done.collect::<Vec<_>>(), [1.0, 2.0, 3.0]);

    let form = json!({ "type": "object", "required": ["age"], "properties": {
        "age": { "type": "integer", "minimum": 0 },
        "city": { "type": "string", "default": "Oslo" },
        "note": { "type": "string" },
        "size": { "type": "string", "oneOf": [{ "const": "s", "title": "Small" }, { "const": "l", "title": "Large" }] },
        "sure": { "type": "boolean" },
    }});
    let parsed = |output: Output| serde_json::from_str::<Value>(&output.to_text()).unwrap();
    let ask = || agent.call("mcp__m__ask", form.clone());
    let content = json!({ "age": 30, "city": "Oslo", "size": "l", "sure": true });
    let answered = parsed(ask().ui(person(&["-1", "30", "", "", "Large", "yes", "Send"])).await);
    assert_eq!(answered, json!({ "action": "accept", "content": content }));
    assert_eq!(parsed(ask().ui(person(&["30"])).await), json!({ "action": "cancel" }));
    assert_eq!(parsed(ask().await), json!({ "action": "decline" }));
    agent.close().await;
}

#[tokio::test]
async fn a_server_of_2026_works_over_stdio_and_http() {
    let remote = Sandbox::new("served");
    let site = Site::start(&remote, &[]);
    let folder = remote.working_dir().join("other");
    let stdio =
        json!({ "command": FIXTURE, "args": ["--agent", folder, "mcp"], "env": { "FIXTURE_EXTENSIONS": "served" } });
    for server in [stdio, json!({ "url": format!("http://{}/mcp", site.address) })] {
        let sandbox = sandbox(json!({ "new": server }));
        let agent = connected(&sandbox).await;
        let call = |tool: &'static str, args: &'static str| agent.call(tool, args).approver(Answer::Once);
        assert_eq!(call("mcp__new__point", r#"{"x":1}"#).await.value(), Some(&json!({ "x": 1, "y": -1 })));
        assert_eq!(call("mcp__new__media", "{}").await.content().len(), 6);
        // Only under 2026-07-28 does the server find nobody to ask in mid-call.
        assert_eq!(call("mcp__new__pick", "{}").ui(person(&["red"])).await.to_text(), "nobody");
        let owner = person(&["yes"]);
        assert_eq!(call("mcp__new__erase", r#"{"name":"c"}"#).ui(owner.clone()).await.to_text(), "erased c");
        assert!(format!("{:?}", owner.1.lock().unwrap()).contains("Erase c"));
        assert_fails(&call("mcp__new__erase", r#"{"name":"c"}"#).await, "said no");

        call("mcp__new__grow", "{}").await;
        let listed = async {
            while let (seen, None) = (agent.generation(), agent.tools().get("mcp__new__grown")) {
                agent.changed(seen).await;
            }
        };
        tokio::time::timeout(std::time::Duration::from_secs(90), listed).await.unwrap();
        agent.close().await;
    }
}

#[test]
fn a_workflow_that_is_called_as_a_tool_has_its_servers_connected() {
    let sandbox = Sandbox::new("served");
    let own =
        json!({ "command": FIXTURE, "args": ["mcp", "--agent", "other"], "env": { "FIXTURE_EXTENSIONS": "served" } });
    sandbox.configure("mcp.json", json!({ "mcpServers": { "own": with(own, "trustHints", true) } }));
    for (name, tool, args) in [("inner", "mcp__own__sum", json!({ "a": 1, "b": 2 })), ("outer", "inner", json!({}))] {
        let nodes = json!([{ "id": "it", "tool": tool, "args": args }]);
        let file = json!({ "version": 1, "description": "Adds.", "tool": true, "nodes": nodes });
        sandbox.configure(&format!("workflows/{name}.json"), file);
        assert_eq!(sandbox.run(&["call", name]).ok(), "3");
    }
}
