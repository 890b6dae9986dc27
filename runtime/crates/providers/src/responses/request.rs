use helve::model::{Part, Thinking, ToolCall, ToolChoice};
use serde_json::{Value, json};

use super::stream::Stream;
use crate::conversation::{Content, Said, Turn, marked};
use crate::json::{arguments_text, list, non_empty, object, set, take, text};
use crate::lessons::{Quirk, effort};
use crate::media::Medium;
use crate::names::{cache_key, id_within, tool_name};
use crate::outgoing::{Outgoing, Written};

const LONGEST_ID: usize = 64;
const LEAST_OUTPUT_TOKENS: u32 = 16;

pub(crate) fn write(outgoing: &Outgoing<'_>) -> Written {
    let mut body = json!({"model": outgoing.request.model(), "stream": true, "store": false});
    if !outgoing.has(Quirk::NoEncryptedReasoning) {
        body["include"] = json!(["reasoning.encrypted_content"]);
    }
    if !outgoing.has(Quirk::NoCacheKey) {
        body["prompt_cache_key"] = cache_key(outgoing.request.system()).into();
    }
    if let Some(level) = outgoing.level() {
        body["reasoning"] = json!({"effort": effort(level)});
        if level != Thinking::Off && !outgoing.has(Quirk::NoSummary) {
            body["reasoning"]["summary"] = "auto".into();
        }
    }
    if let Some(output) = outgoing.output_schema() {
        let (schema, strict) = (output.schema(), output.is_strict());
        body["text"] = json!({"format": {"type": "json_schema", "name": "answer", "schema": schema, "strict": strict}});
    }
    set(&mut body, "temperature", outgoing.temperature());
    set(&mut body, "max_output_tokens", outgoing.max_tokens().map(|most| most.max(LEAST_OUTPUT_TOKENS)));
    set(&mut body, "tool_choice", tool_choice(outgoing.tool_choice()));
    // Unless told not to, the API makes a tool strict by itself, and optional fields required.
    let tools = outgoing.tools().map(|tool| {
        let (name, description, strict) = (tool_name(tool.name()), tool.description(), tool.is_strict());
        json!({"type": "function", "name": name, "description": description, "parameters": tool.schema(), "strict": strict})
    });
    set(&mut body, "tools", non_empty(tools.collect()));
    body["input"] = input(outgoing).into();
    Written { endpoint: "responses".into(), body, reader: Box::<Stream>::default() }
}

fn tool_choice(choice: &ToolChoice) -> Option<Value> {
    match choice {
        ToolChoice::None => Some("none".into()),
        ToolChoice::Required => Some("required".into()),
        ToolChoice::Tool(name) => Some(json!({"type": "function", "name": tool_name(name)})),
        _ => None,
    }
}

fn input(outgoing: &Outgoing<'_>) -> Vec<Value> {
    // Newer models put `instructions` after the conversation, where it isn't cached.
    let mut items = Vec::from_iter(outgoing.system().map(|system| json!({"role": "system", "content": system})));
    for turn in &outgoing.turns {
        match turn {
            Turn::User(contents) => {
                items.push(object([("role", "user".into()), ("content", contents.iter().map(user_part).collect())]));
            }
            Turn::Results(results) => items.extend(results.iter().map(|result| {
                let id = id_within(result.id(), LONGEST_ID);
                json!({"type": "function_call_output", "call_id": id, "output": marked(result)})
            })),
            Turn::Model(said) if said.is_empty() => {}
            Turn::Model(said) => {
                let mut own = said.payload.map_or_else(|| rebuilt(said, outgoing), |payload| replayed(payload, said));
                // A reasoning item is refused without the item that it led to.
                while own.pop_if(|last| last["type"] == "reasoning").is_some() {}
                items.append(&mut own);
            }
        }
    }
    items
}

fn replayed(payload: &Value, said: &Said<'_>) -> Vec<Value> {
    let mut items = list(&payload["output"]).to_vec();
    // The server keeps nothing, so reasoning that it didn't hand over is lost. So are the ids that depend on that.
    let is_lost = |item: &Value| {
        item["type"] == "reasoning" && text(&item["encrypted_content"]).is_empty() && list(&item["content"]).is_empty()
    };
    if items.iter().any(is_lost) {
        items.retain(|item| item["type"] == "message" || item["type"] == "function_call");
        for item in &mut items {
            take(item, "id");
        }
    }
    for (item, call) in items.iter_mut().filter(|item| item["type"] == "function_call").zip(said.message.calls()) {
        write_call(item, call);
    }
    items
}

fn rebuilt(said: &Said<'_>, outgoing: &Outgoing<'_>) -> Vec<Value> {
    // Newer models do worse in a conversation whose messages have no phase.
    let phase = if said.message.calls().next().is_some() { "commentary" } else { "final_answer" };
    let reasoning = said.reasoning().filter_map(|reasoning| reasoning.opaque().filter(|it| it["type"] == "reasoning"));
    let mut items: Vec<Value> = reasoning.cloned().collect();
    items.extend(said.message.parts().iter().filter_map(|part| match part {
        Part::Text(text) if !text.trim().is_empty() => {
            let mut item = json!({"role": "assistant", "content": text});
            set(&mut item, "phase", Some(phase).filter(|_| !outgoing.has(Quirk::NoVendorFields)));
            Some(item)
        }
        Part::Call(call) => {
            let mut item = json!({"type": "function_call"});
            write_call(&mut item, call);
            Some(item)
        }
        _ => None,
    }));
    items
}

fn write_call(item: &mut Value, call: &ToolCall) {
    item["call_id"] = id_within(call.id(), LONGEST_ID).into();
    item["name"] = tool_name(call.name()).into();
    item["arguments"] = arguments_text(call.arguments()).into();
}

fn user_part(content: &Content<'_>) -> Value {
    match content {
        Content::Text(text) => json!({"type": "input_text", "text": text}),
        Content::Media(media) if media.medium == Medium::Picture => {
            object([("type", "input_image".into()), ("detail", "auto".into()), ("image_url", media.data_url().into())])
        }
        Content::Media(media) => object([
            ("type", "input_file".into()),
            ("filename", media.name.into()),
            ("file_data", media.data_url().into()),
        ]),
    }
}
