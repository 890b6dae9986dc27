//! The limits on a dropped-in extension's process.

use helve::catalog::Instruction;
use helve_runtime::testing::json;

use super::{MIB, capped};
use crate::disk::assert_says;
use crate::dropped_in::{act, with_puppet, with_tool};

#[tokio::test]
async fn the_length_of_a_line() {
    if !capped() {
        return;
    }
    let (agent, _folder) = with_puppet(&with_tool("act")).await;
    act(&agent, json!({"act": "long_line", "bytes": 64 * MIB})).await;
    let refused = agent.call("act", json!({"act": "long_line", "bytes": 64 * MIB + 1})).await;
    assert_says(&refused.to_text(), &["`puppet` stopped", "64 MiB"]);
}

#[tokio::test]
async fn the_lines_that_are_no_message() {
    if !capped() {
        return;
    }
    let (agent, _folder) = with_puppet(&with_tool("act")).await;
    act(&agent, json!({"act": "junk", "lines": 1000})).await;
    assert_says(&agent.call("act", json!({"act": "junk", "lines": 1})).await.to_text(), &["flooded"]);
}

#[tokio::test]
async fn the_things_that_it_registers() {
    if !capped() {
        return;
    }
    let (agent, _folder) = with_puppet(&with_tool("act")).await;
    // The pause keeps it under the limit on messages in a second, however fast the machine is.
    act(&agent, json!({"act": "register", "first": 0, "end": 90_000})).await;
    std::thread::sleep(std::time::Duration::from_secs(1));
    act(&agent, json!({"act": "register", "first": 90_000, "end": 100_001})).await;
    let instructions = agent.catalog::<Instruction>();
    assert!(instructions.get("99999").is_some() && instructions.get("100000").is_none());
}
