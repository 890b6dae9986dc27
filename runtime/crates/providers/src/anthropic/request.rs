use helve::model::{Thinking, ToolChoice};
use serde_json::{Value, json};

use super::messages::{Messages, Opening};
use super::schemas::{self, Aliases};
use super::stream::Stream;
use crate::json::{non_empty, object, set};
use crate::lessons::Quirk;
use crate::names::tool_name;
use crate::outgoing::{Outgoing, Written};

/// The API needs a limit. Every model that it serves takes this one.
const USUAL_MAX_TOKENS: u32 = 32_000;
const LEAST_BUDGET: u32 = 1024;

pub(crate) fn write(outgoing: &Outgoing<'_>) -> Written {
    let aliases = Aliases::of(outgoing.request.tools());
    let tools = outgoing.tools().map(|tool| {
        let schema = aliases.schema_of(tool);
        object([
            ("name", tool_name(tool.name()).into()),
            ("description", tool.description().into()),
            ("input_schema", schema),
        ])
    });
    let tools: Vec<Value> = tools.collect();
    let messages = Messages::of(outgoing, &tools, &aliases);
    // Other servers of this API count the limit as a part of the window.
    let fifth = outgoing.request.context_window().and_then(|window| u32::try_from(window / 5).ok());
    let usual = USUAL_MAX_TOKENS.min(fifth.unwrap_or(u32::MAX)).max(1);
    let max_tokens = outgoing.max_tokens().or(outgoing.lessons.output_limit).unwrap_or(usual);

    let mut body = json!({"model": outgoing.request.model(), "max_tokens": max_tokens, "stream": true});
    add_thinking(&mut body, outgoing, max_tokens, messages.opening);
    let thinks = matches!(body["thinking"]["type"].as_str(), Some("enabled" | "adaptive"));
    set(&mut body, "temperature", outgoing.temperature().filter(|_| !thinks).map(|it| it.clamp(0.0, 1.0)));
    set(&mut body, "stop_sequences", outgoing.stop_sequences());
    set(&mut body, "tool_choice", tool_choice(outgoing.tool_choice()));
    if let Some(output) = outgoing.output_schema() {
        body["output_config"]["format"] =
            json!({"type": "json_schema", "schema": schemas::for_output(output.schema())});
    }

    let mut system = outgoing.system().map(|text| vec![json!({"type": "text", "text": text})]);
    let mut sent = messages.sent;
    if !outgoing.has(Quirk::NoCacheMarks) {
        // Two marks: the tools and prompt that sessions share, and the conversation so far.
        let last_user = sent.iter_mut().rfind(|message| message["role"] == "user");
        for blocks in [system.as_mut(), last_user.and_then(|message| message["content"].as_array_mut())] {
            if let Some(last) = blocks.and_then(|blocks| blocks.last_mut()) {
                last["cache_control"] = json!({"type": "ephemeral"});
            }
        }
    }
    set(&mut body, "system", system);
    set(&mut body, "tools", non_empty(tools));
    set(&mut body, "messages", Some(sent));
    Written { endpoint: "messages".into(), body, reader: Box::new(Stream::new(aliases, messages.prefix, thinks)) }
}

fn add_thinking(body: &mut Value, outgoing: &Outgoing<'_>, max_tokens: u32, opening: Opening) {
    let Some(level) = outgoing.level() else { return };
    if level == Thinking::Off {
        let off = if outgoing.has(Quirk::ThinkingBetweenTools) { "between_tools" } else { "disabled" };
        body["thinking"] = json!({"type": off});
    } else if outgoing.has(Quirk::AdaptiveThinking) {
        body["thinking"] = json!({"type": "adaptive", "display": "summarized"});
        let effort = if level == Thinking::Minimal { Thinking::Low } else { level };
        body["output_config"] = json!({"effort": effort.name()});
    } else {
        // The budget is a part of `max_tokens`, and the answer needs some of that too.
        let budget = budget(level).min(max_tokens / 4 * 3);
        let is_forced = matches!(outgoing.tool_choice(), ToolChoice::Required | ToolChoice::Tool(_));
        if budget >= LEAST_BUDGET && !is_forced && opening == Opening::AllowsThinking {
            body["thinking"] = json!({"type": "enabled", "budget_tokens": budget});
        }
    }
}

fn budget(level: Thinking) -> u32 {
    match level {
        Thinking::Minimal => LEAST_BUDGET,
        Thinking::Low => 2000,
        Thinking::Medium => 8000,
        Thinking::High => 24_000,
        Thinking::XHigh => 32_000,
        _ => 64_000,
    }
}

fn tool_choice(choice: &ToolChoice) -> Option<Value> {
    match choice {
        ToolChoice::None => Some(json!({"type": "none"})),
        ToolChoice::Required => Some(json!({"type": "any"})),
        ToolChoice::Tool(name) => Some(json!({"type": "tool", "name": tool_name(name)})),
        _ => None,
    }
}
