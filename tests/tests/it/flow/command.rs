use super::*;
use crate::process::Sandbox;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new("ledger");
    let nodes = json!([
        { "id": "word", "input": "text" },
        { "id": "times", "input": "number", "default": 2 },
        { "id": "many", "tool": "repeat" },
    ]);
    sandbox.write("many.json", file(nodes, &[("word", "many.text"), ("times", "many.times")]));
    let nodes = json!([{ "id": "bill", "tool": "pay", "args": { "to": "shop" } }, { "id": "log", "tool": "enter" }]);
    sandbox.write("pay.json", file(nodes, &[("bill", "log.entry")]));
    sandbox
}

#[test]
fn the_result_goes_to_stdout_and_progress_to_stderr() {
    let sandbox = sandbox();
    let ended = sandbox.run(&["flow", "many.json", "--input", "word=007", "--input", "times=3"]);
    assert_eq!(ended.ok().trim_end(), "007007007");
    assert_says(&ended.stderr, &["[3/3] many: done"]);
    sandbox.write("word.txt", "\u{feff}é");
    assert_eq!(sandbox.run(&["flow", "many.json", r#"{"times":1}"#, "--read", "word=word.txt"]).ok().trim_end(), "é");
    assert_eq!(sandbox.run_with_input(&["flow", "many.json", "--read", "word=-"], "a").ok().trim_end(), "aa");
    assert_eq!(sandbox.run_with_input(&["flow", "many.json", "-"], r#"{"word":"b"}"#).ok().trim_end(), "bb");
}

#[test]
fn check_and_graph_run_nothing() {
    let sandbox = sandbox();
    assert_says(sandbox.run(&["flow", "pay.json", "--check", "--yes"]).ok(), &["ready"]);
    assert!(sandbox.run(&["flow", "pay.json", "--graph", "--yes"]).ok().starts_with("flowchart LR"));
    assert!(sandbox.ledger().is_empty());
}

#[test]
fn a_saved_workflow_is_found_by_its_name() {
    let sandbox = sandbox();
    sandbox.configure("workflows/twice.json", crate::disk::text_of(sandbox.working_dir(), "many.json"));
    assert_eq!(sandbox.run(&["flow", "twice", "--input", "word=a"]).ok(), "aa");
    assert!(sandbox.run(&["flow", "twice", "--graph"]).ok().starts_with("flowchart LR"));
}

#[test]
fn a_gated_node_needs_a_yes() {
    let sandbox = sandbox();
    sandbox.run(&["flow", "pay.json"]).fails(1, "skipped: `log`");
    assert!(sandbox.ledger().is_empty());
    sandbox.run(&["flow", "pay.json", "--yes"]).ok();
    assert_eq!(sandbox.ledger().len(), 2);
}

#[test]
fn wrong_usage_has_status_2() {
    let sandbox = sandbox();
    sandbox.write("bad.json", file(json!([{ "id": "log", "tool": "enter" }]), &[]));
    sandbox.run(&["flow", "bad.json", "--check"]).fails(2, "node `log`, port `entry`");
    sandbox.run(&["flow", "none.json"]).fails(2, "none.json");
    sandbox.run(&["flow", "many.json"]).fails(2, "word");
    sandbox.run(&["flow", "many.json", "--read", "word=none.txt"]).fails(2, "none.txt");
    sandbox.run(&["flow", "many.json", "--input", "word=a", "--input", "word=b"]).fails(2, "twice");
    sandbox.run(&["flow", "many.json", "-", "--read", "word=-"]).fails(2, "stdin");
}

#[test]
fn approve_goes_on_with_a_workflow_that_waits() {
    let sandbox = sandbox();
    sandbox.run(&["flow", "pay.json"]).fails(1, "waits at node `bill`");
    let pending = sandbox.run(&["approvals", "--json"]).json();
    assert_eq!((&pending[0]["workflow"], &pending[0]["node"]), (&json!("job"), &json!("bill")));
    sandbox.run(&["approve", pending[0]["id"].as_str().unwrap()]).ok();
    assert_eq!(sandbox.ledger().len(), 2);
}
