use serde_json::json;

use super::item;
use super::model::Model;
use crate::process::Sandbox;

#[test]
fn only_the_reply_goes_to_stdout() {
    let model = Model::calling(&[vec![("sum", json!({ "a": 2, "b": 3 }))]]);
    let sandbox = Sandbox::new("ledger");
    let options = ["--model", "openai-compatible/m", "--base-url", &model.url()];
    let ended = sandbox.run(&[&["run", "add"], &options[..]].concat());
    assert_eq!((ended.ok(), &*ended.stderr), ("All done.", ""));
    sandbox.run_with_input(&[&options[..], &["run", "-"]].concat(), "from stdin").ok();
    assert!(model.bodies()[2].to_string().contains("from stdin"));
}

#[test]
fn events_are_json_lines_in_order() {
    let model = Model::calling(&[vec![("sum", json!({ "a": 2, "b": 3 }))]]);
    let events = model.sandbox("ledger").run(&["run", "add", "--json"]).json_lines();
    let mut kinds: Vec<&str> = events.iter().map(|event| event["type"].as_str().unwrap()).collect();
    kinds.retain(|kind| !kind.starts_with("turn"));
    kinds.dedup();
    assert_eq!(kinds, ["run_start", "call_start", "call_end", "text", "run_end"]);
    assert_eq!(item(&json!(events), "type", "call_end")["text"], "5");
    assert_eq!(events.last().unwrap()["reply"], "All done.");
}

#[test]
fn a_model_that_cant_be_reached_is_status_one() {
    let sandbox = Sandbox::new("ledger");
    sandbox.configure("agent.json", json!({ "limits": { "model_attempts": 1 } }));
    // A server of our own that hangs up on everyone.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for connection in listener.incoming() {
            drop(connection);
        }
    });
    sandbox.run(&["run", "hi", "--model", "openai-compatible/m", "--base-url", &url]).fails(1, "127.0.0.1");
    sandbox.run(&["run", "hi", "--model", "opnai/m"]).fails(2, "openai");
    sandbox
        .run(&["run", "hi", "--model", "openai-compatible/m", "--base-url", &url, "--session", "../x"])
        .fails(2, "../x");
}

#[test]
fn sessions_are_resumed_named_forked_and_deleted() {
    let model = Model::calling(&[]);
    let sandbox = model.sandbox("ledger");
    sandbox.run(&["run", "first words", "--session", "one"]).ok();
    sandbox.run(&["sessions", "name", "one", "Plans"]).ok();
    let fork = sandbox.run(&["sessions", "fork", "one"]).ok().to_owned();
    sandbox.run(&["run", "second words", "--session", &fork]).ok();
    assert!(model.bodies()[1].to_string().contains("first words"));
    assert!(sandbox.run(&["sessions", "show", &fork]).ok().contains("> second words"));
    assert!(!sandbox.run(&["sessions", "show", "one"]).ok().contains("second words"));
    assert_eq!(item(&sandbox.run(&["sessions", "--json"]).json(), "id", "one")["name"], "Plans");
    sandbox.run(&["sessions", "delete", "one"]).ok();
    for action in [&["show", "one"][..], &["name", "one", "x"], &["fork", "one"], &["delete", "one"]] {
        sandbox.run(&[&["sessions"], action].concat()).fails(2, "one");
    }
    let listed = sandbox.run(&["sessions", "list"]);
    assert!(listed.ok().starts_with(&fork) && listed.ok().lines().count() == 1, "{listed:#?}");
}

fn leave_pending(sandbox: &Sandbox, session: &str) -> String {
    sandbox.run(&["run", "pay", "--session", session]).fails(0, "approv");
    let pending = sandbox.run(&["approvals", "--json"]).json();
    let call = item(&pending, "tool", "pay");
    assert_eq!(call["args"], json!({ "to": "grocer" }));
    call["id"].as_str().unwrap().to_owned()
}

#[test]
fn a_pending_call_is_answered_by_another_process() {
    let model = Model::calling(&[vec![("pay", json!({ "to": "grocer" }))]]);
    let sandbox = model.sandbox("ledger");
    let denied = leave_pending(&sandbox, "a");
    assert!(sandbox.run(&["approvals"]).ok().contains("Pay grocer"));
    sandbox.run(&["deny", &denied]).ok();
    assert_ne!(sandbox.run(&["approve", &denied]).status, Some(0));
    assert!(sandbox.ledger().is_empty());
    let approved = leave_pending(&sandbox, "b");
    assert_eq!(sandbox.run(&["approve", &approved]).ok(), "paid grocer");
    sandbox.run(&["run", "and?", "--session", "b"]).ok();
    assert!(model.bodies().last().unwrap().to_string().contains("paid grocer"));
}

#[test]
fn processes_that_approve_one_call_at_once_run_it_once() {
    let model = Model::calling(&[vec![("pay", json!({ "to": "grocer" }))]]);
    let sandbox = model.sandbox("ledger");
    for round in 1..=10 {
        let id = leave_pending(&sandbox, &format!("s{round}"));
        let rivals = [(); 3].map(|()| sandbox.start(&["approve", &id]));
        let ended = rivals.map(|rival| rival.finish());
        assert_eq!(ended.iter().filter(|ended| ended.status == Some(0)).count(), 1, "{ended:#?}");
        assert_eq!(sandbox.ledger().len(), round);
    }
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_answers_its_call_and_ends_its_events() {
    let model = Model::calling(&[vec![("linger", json!({}))]]);
    let sandbox = model.sandbox("ledger");
    let mut running = sandbox.start(&["run", "wait", "--json", "--session", "s"]);
    assert!(crate::process::eventually(|| sandbox.ledger() == ["lingering"]));
    sandbox.run(&["run", "me too", "--session", "s"]).fails(1, "`s`");
    running.signal(nix::sys::signal::Signal::SIGINT);
    let ended = running.finish();
    let events = json!(ended.json_lines());
    assert_eq!((ended.status, &item(&events, "type", "call_end")["failure"]), (Some(130), &json!("cancelled")));
    assert!(item(&events, "type", "run_end")["error"].is_string());
}

#[cfg(unix)]
#[test]
fn what_is_piped_in_is_left_unread_and_pointed_out() {
    use std::io::Seek;

    let model = Model::calling(&[]);
    let sandbox = model.sandbox("ledger");
    sandbox.write("lib.rs", "fn piped() {}");
    let mut input = std::fs::File::open(sandbox.working_dir().join("lib.rs")).unwrap();
    let ended =
        crate::process::Running::of(sandbox.command(&["run", "explain"]).stdin(input.try_clone().unwrap())).finish();
    ended.fails(0, "`--attach -`");
    assert_eq!(input.stream_position().unwrap(), 0);
    assert_eq!(sandbox.run_with_input(&["run", "explain", "--attach", "-"], "fn piped() {}").stderr, "");
}
