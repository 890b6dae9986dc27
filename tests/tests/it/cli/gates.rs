//! What `--yes` and `--mode` do to approvals, and what holds from one process to the next.

use crate::process::Sandbox;

#[test]
fn yes_answers_an_approval_that_a_hook_demands() {
    let sandbox = Sandbox::new("ledger,wary");
    sandbox.run(&["call", "enter", "--entry", "unasked"]).fails(1, "approv");
    sandbox.run(&["call", "enter", "--entry", "agreed", "--yes"]).ok();
    assert_eq!(sandbox.ledger(), ["agreed"]);
}
