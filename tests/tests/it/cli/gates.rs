//! What `--yes` and `--mode` do to approvals, and what holds from one process to the next.

use serde_json::json;

use super::model::Model;
use crate::process::Sandbox;

#[test]
fn yes_answers_an_approval_that_a_hook_demands() {
    let sandbox = Sandbox::new("ledger,wary");
    sandbox.run(&["call", "enter", "--entry", "unasked"]).fails(1, "approv");
    sandbox.run(&["call", "enter", "--entry", "agreed", "--yes"]).ok();
    assert_eq!(sandbox.ledger(), ["agreed"]);
}

#[test]
fn a_session_stays_in_plan_mode_until_it_is_changed() {
    let model = Model::calling(&[vec![("enter", json!({ "entry": "written" }))]]);
    let sandbox = model.sandbox("ledger");
    sandbox.run(&["run", "go", "--session", "s", "--mode", "plan"]).ok();
    sandbox.run(&["run", "go", "--session", "s"]).ok();
    assert!(sandbox.ledger().is_empty());
    sandbox.run(&["run", "go", "--session", "s", "--mode", "autonomous"]).ok();
    sandbox.run(&["run", "go", "--session", "s"]).ok();
    assert_eq!(sandbox.ledger(), ["written", "written"]);
}

fn pending_ids(sandbox: &Sandbox) -> Vec<String> {
    let pending = sandbox.run(&["approvals", "--json"]).json();
    pending.as_array().unwrap().iter().map(|call| call["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn approving_in_plan_mode_leaves_the_call_pending() {
    let model = Model::calling(&[vec![("pay", json!({ "to": "grocer" }))]]);
    let sandbox = model.sandbox("ledger");
    sandbox.run(&["run", "pay"]).ok();
    let pending = pending_ids(&sandbox);
    sandbox.run(&["--mode", "plan", "approve", &pending[0]]).fails(1, "plan");
    assert_eq!((pending_ids(&sandbox), sandbox.ledger()), (pending.clone(), Vec::new()));
    assert_eq!(sandbox.run(&["approve", &pending[0]]).ok(), "paid grocer");
}

/// A session has read `list.txt`, and its `edit` of it is pending.
fn pending_edit() -> Sandbox {
    let edit = json!({ "path": "list.txt", "old_text": "milk", "new_text": "oats" });
    let model = Model::calling(&[vec![("read", json!({ "path": "list.txt" }))], vec![("edit", edit)]]);
    let sandbox = model.sandbox("ledger");
    let mut settings = model.settings();
    settings["file_tools"] = json!(["read", "edit"]);
    sandbox.configure("agent.json", settings);
    sandbox.write("list.txt", "milk\n");
    sandbox.run(&["run", "change it"]).ok();
    sandbox
}

fn list(sandbox: &Sandbox) -> String {
    std::fs::read_to_string(sandbox.working_dir().join("list.txt")).unwrap()
}

#[test]
fn another_process_approves_an_edit_of_a_file_that_is_unchanged() {
    let sandbox = pending_edit();
    sandbox.run(&["approve", &pending_ids(&sandbox)[0]]).ok();
    assert_eq!(list(&sandbox), "oats\n");
}

#[test]
fn another_process_refuses_an_edit_of_a_file_that_has_changed() {
    let sandbox = pending_edit();
    sandbox.write("list.txt", "milk\neggs\n");
    sandbox.run(&["approve", &pending_ids(&sandbox)[0]]).fails(1, "changed");
    assert_eq!(list(&sandbox), "milk\neggs\n");
}
