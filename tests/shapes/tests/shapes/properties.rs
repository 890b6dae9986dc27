//! Generated arguments, right and wrong, by text and over MCP.

use fastrand::Rng;
use helve::Output;
use helve_runtime::testing::TestAgent;
use helve_shapes::{SHAPES, Usage};
use serde_json::Value;

use crate::generator::{Generator, text_of};
use crate::oracle::{Answer, Oracle, assert_faultless};
use crate::server::Server;

pub async fn agent_of(shape: &str) -> TestAgent {
    TestAgent::builder().extension_named(shape).start().await
}

pub fn answer(output: &Output) -> Answer {
    if output.is_error() { Err(output.to_text()) } else { Ok(output.to_text()) }
}

/// For each round, made-up arguments, the same as serde writes them, and the same with a mistake.
fn arguments(usage: &Usage, seed: u64, rounds: usize) -> Vec<Value> {
    let (root, mut rng) = ((usage.schema)(), Rng::with_seed(seed));
    let mut generator = Generator { root: &root, rng: &mut rng };
    let mut all = Vec::new();
    for _ in 0..rounds {
        let mut args = generator.value();
        all.push(args.clone());
        let written = (usage.read)(&text_of(&args)).map(|read| read.written);
        // Parsing would round a wide integer.
        let parsed = written.as_ref().and_then(|text| serde_json::from_str::<Value>(text).ok());
        all.extend(parsed.filter(|parsed| Some(parsed.to_string()) == written));
        generator.spoil(&mut args);
        all.push(args);
    }
    all
}

/// `SHAPES_SEED` tries other arguments than those of every run.
pub fn seed(own: u64) -> u64 {
    own + std::env::var("SHAPES_SEED").map_or(0, |seed| seed.parse::<u64>().unwrap() * 10)
}

#[tokio::test]
async fn by_text_a_tool_gets_what_serde_reads_or_is_told_what_is_wrong() {
    let mut oracles = Vec::new();
    for shape in SHAPES {
        let agent = agent_of(shape.name).await;
        for usage in shape.usages {
            let mut oracle = Oracle::new(shape, usage);
            for args in arguments(usage, seed(1), 40) {
                oracle.judge(&args, &answer(&agent.call(usage.tool, text_of(&args)).await));
            }
            oracles.push(oracle);
        }
    }
    assert_faultless(&oracles);
    assert!(SHAPES.len() >= 60 && oracles.iter().all(|oracle| oracle.refused > 0));
}

#[test]
fn over_mcp_a_tool_gets_what_serde_reads_or_is_told_what_is_wrong() {
    let mut oracles = Vec::new();
    for shape in SHAPES {
        let mut server = Server::of(shape.name);
        for usage in shape.usages {
            let mut oracle = Oracle::new(shape, usage);
            for args in arguments(usage, seed(2), 20) {
                oracle.judge(&args, &server.call(usage.tool, &text_of(&args)));
            }
            oracles.push(oracle);
        }
    }
    assert_faultless(&oracles);
}
