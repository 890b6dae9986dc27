//! Kills `run` at seeded points, and resumes its session.

use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::time::Duration;

use serde_json::{Value, json};

use super::model::Model;
use crate::process::Sandbox;

const TURNS: [&[&str]; 3] = [&["a", "b", "c"], &["d"], &["e", "f"]];
const RUN: [&str; 5] = ["run", "go on", "--json", "--session", "s"];

#[test]
fn a_killed_run_loses_no_entry_repeats_no_call_and_leaves_none_unanswered() {
    let points = std::env::var("KILL_POINTS").map_or(200, |points| points.parse().unwrap());
    let cut_short: usize = std::thread::scope(|scope| {
        let share = |first| scope.spawn(move || (first..points).step_by(2).filter(|seed| survive(*seed)).count());
        [0, 1].map(share).into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    println!("{cut_short} of {points} kills left a call open");
    assert!(cut_short > 0, "no kill fell inside a call, so the test showed nothing");
}

/// Says whether the kill left a call open.
fn survive(seed: u64) -> bool {
    let enter = |entry: &&str| ("enter", json!({ "entry": entry }));
    let turns: [Vec<_>; 3] = TURNS.map(|entries| entries.iter().map(enter).collect());
    let before = Model::calling(&turns);
    let sandbox = before.sandbox("ledger");
    kill(&sandbox, &mut fastrand::Rng::with_seed(seed));

    let path = sandbox.agent_dir().join("sessions/s.jsonl");
    let mut recorded = std::fs::read(&path).unwrap_or_default();
    recorded.truncate(recorded.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1));
    // Like a real model, this one makes only the calls that it doesn't find in the history.
    let history = sandbox.run(&["sessions", "show", "s"]).stdout;
    let made = TURNS.iter().filter(|entries| history.contains(&enter(&entries[0]).1.to_string())).count();
    let after = Model::calling(&turns[made..]);
    sandbox.configure("agent.json", after.settings());
    let resumed = sandbox.run(&RUN);
    assert_eq!(resumed.status, Some(0), "seed {seed}: {resumed:#?}");
    assert!(std::fs::read(&path).unwrap().starts_with(&recorded), "seed {seed}: an entry was lost");

    let ledger = sandbox.ledger();
    assert_eq!(ledger.iter().collect::<HashSet<_>>().len(), ledger.len(), "seed {seed}: {ledger:?}");
    let histories: Vec<_> = [before.bodies(), after.bodies()].iter().flatten().map(results).collect();
    let last = histories.last().unwrap();
    assert!(histories.iter().all(|seen| last.starts_with(seen)), "seed {seed}: a result changed: {histories:#?}");
    assert_eq!(last.iter().map(|(entry, _)| entry).collect::<Vec<_>>(), TURNS.concat(), "seed {seed}");
    for (entry, result) in last {
        let is_done = *result == format!("entered {entry}") && ledger.contains(entry);
        assert!(is_done || result.contains("interrupted, effects unknown"), "seed {seed}: {entry}: {result}");
    }
    last.iter().any(|(_, result)| result.contains("interrupted"))
}

/// The point is a number of events, and a moment after the last of them.
fn kill(sandbox: &Sandbox, random: &mut fastrand::Rng) {
    let mut running = sandbox.start(&RUN);
    let mut events = BufReader::new(running.child().stdout.take().unwrap()).lines();
    let count = random.usize(0..22);
    for event in events.by_ref().take(count) {
        event.unwrap();
    }
    std::thread::sleep(Duration::from_micros(random.u64(0..if count == 0 { 30_000 } else { 1_500 })));
    drop(running);
}

/// Each call's entry with its result, after checking that the results follow their calls in order.
fn results(body: &Value) -> Vec<(String, String)> {
    let messages = body["messages"].as_array().unwrap();
    let mut pairs = Vec::new();
    for (position, message) in messages.iter().enumerate() {
        for (offset, call) in message["tool_calls"].as_array().into_iter().flatten().enumerate() {
            let result = &body["messages"][position + 1 + offset];
            assert_eq!(result["tool_call_id"], call["id"], "a call has no result: {body:#}");
            let arguments: Value = serde_json::from_str(call["function"]["arguments"].as_str().unwrap()).unwrap();
            pairs.push((arguments["entry"].as_str().unwrap().into(), result["content"].as_str().unwrap().into()));
        }
    }
    assert_eq!(messages.iter().filter(|message| message["role"] == "tool").count(), pairs.len());
    pairs
}
