use helve::model::{OfferedTool, Thinking, ToolChoice};
use serde_json::{Value, json};

use super::model::USUAL_WINDOW;
use super::stream::Stream;
use crate::chat;
use crate::conversation::{Content, Said, Turn, joined, marked};
use crate::json::{arguments_object, non_empty, object, set, take, take_list};
use crate::outgoing::{Outgoing, Written};
use crate::subschemas::each_schema;

pub(crate) fn write(outgoing: &Outgoing<'_>) -> Written {
    // Without these, it forgets the start of a long conversation and says nothing.
    let mut body = json!({"model": outgoing.request.model(), "stream": true, "truncate": false, "shift": false});
    let mut options = json!({"num_ctx": outgoing.request.context_window().unwrap_or(USUAL_WINDOW)});
    set(&mut options, "temperature", outgoing.temperature());
    set(&mut options, "num_predict", outgoing.max_tokens());
    set(&mut options, "stop", outgoing.stop_sequences());
    body["options"] = options;
    set(&mut body, "think", outgoing.level().map(think));
    set(&mut body, "format", outgoing.output_schema().map(|output| output.schema().clone()));
    // It has no choice of tools, so it is offered only those that it may call.
    let offered = outgoing.tools().filter(|tool| match outgoing.request.tool_choice() {
        ToolChoice::None => false,
        ToolChoice::Tool(name) => name == tool.name(),
        _ => true,
    });
    set(&mut body, "tools", non_empty(offered.map(tool).collect()));
    body["messages"] = messages(outgoing).into();
    Written { endpoint: "api/chat".into(), body, reader: Box::<Stream>::default() }
}

/// Ollama keeps only some keywords of a parameter, and drops the others in silence.
fn tool(offered: &OfferedTool) -> Value {
    let mut tool = chat::tool(offered);
    each_schema(&mut tool["function"]["parameters"], &mut |schema| {
        let (branches, only) = (take_list(schema, "oneOf"), take(schema, "const"));
        set(schema, "anyOf", non_empty(branches));
        set(schema, "enum", (!only.is_null()).then(|| vec![only]));
    });
    tool
}

fn think(level: Thinking) -> Value {
    match level {
        Thinking::Off => false.into(),
        Thinking::Minimal => "low".into(),
        Thinking::XHigh => "high".into(),
        level => level.name().into(),
    }
}

fn messages(outgoing: &Outgoing<'_>) -> Vec<Value> {
    let mut messages = Vec::from_iter(outgoing.system().map(|system| json!({"role": "system", "content": system})));
    for turn in &outgoing.turns {
        match turn {
            Turn::User(contents) => {
                let pictures = contents.iter().filter_map(|content| match content {
                    Content::Media(media) => Some(Value::from(media.base64)),
                    Content::Text(_) => None,
                });
                let mut message = object([("role", "user".into()), ("content", joined(contents).into())]);
                set(&mut message, "images", non_empty(pictures.collect()));
                messages.push(message);
            }
            // Some models' templates use the name, and others the id.
            Turn::Results(results) => messages.extend(results.iter().map(|result| {
                json!({"role": "tool", "content": marked(result), "tool_name": result.name(), "tool_call_id": result.id()})
            })),
            Turn::Model(said) if said.is_empty() => {}
            Turn::Model(said) => messages.push(reply(said)),
        }
    }
    messages
}

fn reply(said: &Said<'_>) -> Value {
    let mut message = said.payload.filter(|payload| payload.is_object()).cloned().unwrap_or_else(|| {
        let mut message = json!({"role": "assistant", "content": said.text().unwrap_or_default()});
        set(&mut message, "thinking", said.reasoning().find_map(|reasoning| reasoning.text()));
        message
    });
    let mut as_they_came = take_list(&mut message, "tool_calls").into_iter();
    let calls = said.message.calls().map(|call| {
        let as_it_came = as_they_came.next().filter(|it| it["function"].is_object());
        let mut sent = as_it_came.unwrap_or_else(|| json!({"function": {"name": call.name()}}));
        sent["id"] = call.id().into();
        sent["function"]["arguments"] = arguments_object(call.arguments());
        sent
    });
    let calls = calls.collect();
    set(&mut message, "tool_calls", non_empty(calls));
    message
}
