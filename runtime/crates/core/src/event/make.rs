//! Makes events for Helve's other crates, which can't name the fields of a variant that may gain more.

use helve::Output;
use helve::model::Usage;
use serde_json::Value;

use super::kinds::Event;

pub fn turn_start(turn: u32) -> Event {
    Event::TurnStart { turn }
}

pub fn text(text: String) -> Event {
    Event::Text { text }
}

pub fn thinking(text: String) -> Event {
    Event::Thinking { text }
}

pub fn retry(attempt: u32, reason: String, wait_ms: u64) -> Event {
    Event::Retry { attempt, reason, wait_ms }
}

pub fn call_start(id: String, tool: String, label: String, args: Value) -> Event {
    Event::CallStart { id, tool, label, args }
}

pub fn call_end(id: String, tool: String, output: &Output) -> Event {
    let (details, diffs) = (output.details().cloned(), output.diffs().to_vec());
    Event::CallEnd { id, tool, text: output.to_text(), failure: output.failure(), details, diffs }
}

pub fn turn_end(usage: Usage) -> Event {
    Event::TurnEnd { usage }
}

pub fn message(from: String, text: String) -> Event {
    Event::Message { from, text }
}

pub fn notice(text: String) -> Event {
    Event::Notice { text }
}

pub fn run_end(reply: String, error: Option<String>, usage: Usage) -> Event {
    Event::RunEnd { reply, error, usage }
}

pub fn approval_answered(id: String, approved: Option<bool>, text: String) -> Event {
    Event::ApprovalAnswered { id, approved, text }
}

pub fn sub_agent(call: Option<String>, agent: Option<String>, event: Event) -> Event {
    Event::SubAgent { call, agent, event: Box::new(event) }
}
