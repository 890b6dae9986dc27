use helve::model::{OfferedTool, ToolChoice};
use serde_json::{Value, json};

use super::messages;
use super::stream::Stream;
use crate::json::{non_empty, object, set};
use crate::lessons::{Quirk, effort};
use crate::names::tool_name;
use crate::outgoing::{Outgoing, Written};

pub(crate) fn write(outgoing: &Outgoing<'_>) -> Written {
    let mut body = json!({"model": outgoing.request.model(), "stream": true});
    if !outgoing.has(Quirk::NoStreamOptions) {
        body["stream_options"] = json!({"include_usage": true});
    }
    // A server that lacks the older name refuses it. One that lacks the newer may ignore it, and write on.
    let limit = if outgoing.has(Quirk::MaxCompletionTokens) { "max_completion_tokens" } else { "max_tokens" };
    set(&mut body, limit, outgoing.max_tokens());
    set(&mut body, "reasoning_effort", outgoing.level().map(effort));
    set(&mut body, "temperature", outgoing.temperature());
    set(&mut body, "stop", outgoing.stop_sequences());
    if let Some(output) = outgoing.output_schema() {
        let format = json!({"name": "answer", "schema": output.schema(), "strict": output.is_strict()});
        body["response_format"] = object([("type", "json_schema".into()), ("json_schema", format)]);
    }
    set(&mut body, "tool_choice", tool_choice(outgoing.tool_choice()));
    set(&mut body, "tools", non_empty(outgoing.tools().map(tool).collect()));

    let mut messages = messages::of(outgoing);
    let is_wanted = outgoing.request.__has_cache_marks().unwrap_or(outgoing.has(Quirk::CacheMarks));
    if is_wanted && !outgoing.has(Quirk::NoCacheMarks) {
        // Two marks: the prompt that sessions share, and the conversation so far.
        let last = messages.len().saturating_sub(1);
        for (place, message) in messages.iter_mut().enumerate() {
            if message["role"] == "system" || place == last {
                mark(&mut message["content"]);
            }
        }
    }
    body["messages"] = messages.into();
    Written { endpoint: "chat/completions".into(), body, reader: Box::<Stream>::default() }
}

pub(crate) fn tool(tool: &OfferedTool) -> Value {
    let (name, description) = (tool_name(tool.name()).into(), tool.description().into());
    let mut function = object([("name", name), ("description", description), ("parameters", tool.schema().clone())]);
    set(&mut function, "strict", tool.is_strict().then_some(true));
    object([("type", "function".into()), ("function", function)])
}

fn tool_choice(choice: &ToolChoice) -> Option<Value> {
    match choice {
        ToolChoice::None => Some("none".into()),
        ToolChoice::Required => Some("required".into()),
        ToolChoice::Tool(name) => Some(json!({"type": "function", "function": {"name": tool_name(name)}})),
        _ => None,
    }
}

/// Only a part that is text can have a mark.
fn mark(content: &mut Value) {
    if content.is_string() {
        *content = vec![object([("type", "text".into()), ("text", content.take())])].into();
    }
    if let Some(last) = content.as_array_mut().and_then(|parts| parts.iter_mut().rfind(|it| it["type"] == "text")) {
        last["cache_control"] = json!({"type": "ephemeral"});
    }
}
