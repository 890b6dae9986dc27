//! What the tasks refuse before they build or change anything.

use std::process::Command;

fn refusal(arguments: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_xtask")).args(arguments).output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{arguments:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn new_refuses_an_invalid_name() {
    for name in ["", "Notes", "two words", "../up", "3d", "a--b", "a-", "é", &"x".repeat(41)] {
        assert!(refusal(&["new", name]).contains("can't name an extension"), "{name}");
    }
    assert!(refusal(&["new", "helve-files"]).contains("built-in"));
}

#[test]
fn new_refuses_a_taken_name() {
    assert!(refusal(&["new", "notes"]).contains("ext-examples/notes already exists"));
}

#[test]
fn interop_lists_its_suites_after_an_unknown_one() {
    assert!(refusal(&["interop", "nothing"]).contains("the suites are"));
}
