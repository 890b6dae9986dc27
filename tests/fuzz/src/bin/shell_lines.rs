//! The shell example reads any line to its end, and runs none that it was not allowed to.
#![no_main]

use std::sync::LazyLock;

use helve::Failure;
use helve_fuzz::block_on;
use helve_runtime::{Agent, Answer, Host, Purpose};
use serde_json::json;

static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    // No rule or grant allows anything, so every line is asked about, and refused.
    let host = Host::builder().extension::<helve_ext_shell::Shell>().approver(Answer::No).build().unwrap();
    let agent = host.agent().purpose(Purpose::Single).config("shell", json!({ "active": true }));
    block_on(agent.open()).unwrap()
});

/// The parser panics at some numbers, which the example catches. libFuzzer would take those for findings.
fn overlook_the_parsers_panics() {
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|at| at.file().contains("brush-parser")) {
            abort(panic);
        }
    }));
}

libfuzzer_sys::fuzz_target!(init: overlook_the_parsers_panics(), |line: &str| {
    let call = AGENT.call("shell", json!({ "command": line }));
    let output = block_on(call.into_future());
    let is_refused = output.failure() == Some(if line.is_empty() { Failure::BadArguments } else { Failure::Refused });
    assert!(is_refused && !output.to_text().contains("panic"), "{}", output.to_text());
});
