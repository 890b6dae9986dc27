use std::collections::HashMap;

use helve::model::{Thinking, ToolChoice, ToolResult};
use serde_json::{Value, json};

use super::model::path_of;
use super::stream::Stream;
use crate::conversation::{Content, Said, Turn, marked};
use crate::json::{arguments_object, list, non_empty, object, set};
use crate::names::tool_name;
use crate::outgoing::{Outgoing, Written};

/// What Google has clients send for a call that its model didn't make. Newer models refuse one with no signature.
pub(crate) const UNSIGNED: &str = "skip_thought_signature_validator";

pub(crate) fn write(outgoing: &Outgoing<'_>) -> Written {
    let mut body = object([("contents", contents(outgoing).into())]);
    set(&mut body, "systemInstruction", outgoing.system().map(|text| json!({"parts": [{"text": text}]})));
    let declarations = outgoing.tools().map(|tool| {
        json!({"name": function_name(tool.name()), "description": tool.description(), "parametersJsonSchema": tool.schema()})
    });
    let tools = non_empty(declarations.collect()).map(|all| vec![object([("functionDeclarations", all.into())])]);
    set(&mut body, "tools", tools);
    set(&mut body, "toolConfig", tool_choice(outgoing.tool_choice()).map(|it| json!({"functionCallingConfig": it})));
    set(&mut body, "generationConfig", Some(generation_config(outgoing)).filter(|config| *config != object([])));

    let renamed = outgoing.tools().map(|tool| (function_name(tool.name()), tool.name().to_owned()));
    let reader = Stream::new(renamed.filter(|(sent, own)| sent != own).collect());
    let endpoint = format!("{}:streamGenerateContent?alt=sse", path_of(outgoing.request.model()));
    Written { endpoint, body, reader: Box::new(reader) }
}

/// It has to start with a letter or `_`.
fn function_name(name: &str) -> String {
    let name = tool_name(name);
    if name.starts_with(|c: char| c.is_ascii_digit() || c == '-') { format!("_{name}") } else { name }
}

fn tool_choice(choice: &ToolChoice) -> Option<Value> {
    match choice {
        ToolChoice::None => Some(json!({"mode": "NONE"})),
        ToolChoice::Required => Some(json!({"mode": "ANY"})),
        ToolChoice::Tool(name) => Some(json!({"mode": "ANY", "allowedFunctionNames": [function_name(name)]})),
        _ => None,
    }
}

fn generation_config(outgoing: &Outgoing<'_>) -> Value {
    let mut config = object([]);
    set(&mut config, "temperature", outgoing.temperature());
    set(&mut config, "maxOutputTokens", outgoing.max_tokens());
    set(&mut config, "stopSequences", outgoing.stop_sequences());
    if let Some(output) = outgoing.output_schema() {
        config["responseMimeType"] = "application/json".into();
        config["responseJsonSchema"] = output.schema().clone();
    }
    // Every model that thinks takes a budget, and only some take a level.
    if let Some(level) = outgoing.level() {
        config["thinkingConfig"] = json!({"thinkingBudget": budget(level)});
        set(&mut config["thinkingConfig"], "includeThoughts", (level != Thinking::Off).then_some(true));
    }
    config
}

fn budget(level: Thinking) -> u32 {
    match level {
        Thinking::Off => 0,
        Thinking::Minimal => 512,
        Thinking::Low => 1000,
        Thinking::Medium => 8000,
        Thinking::High => 24_000,
        Thinking::XHigh => 28_000,
        _ => 32_768,
    }
}

fn contents(outgoing: &Outgoing<'_>) -> Vec<Value> {
    let mut contents = Vec::new();
    // The last reply's calls as they were sent. A result repeats its call's name, and its id only if that had one.
    let mut calls: HashMap<&str, (Value, Value)> = HashMap::new();
    for turn in &outgoing.turns {
        let (role, parts): (&str, Vec<Value>) = match turn {
            Turn::User(contents) => ("user", contents.iter().map(user_part).collect()),
            Turn::Results(results) => {
                ("user", results.iter().map(|it| result_part(it, calls.remove(it.id()))).collect())
            }
            Turn::Model(said) if said.is_empty() => continue,
            Turn::Model(said) => {
                let parts = said.payload.map_or_else(|| rebuilt(said), |payload| list(&payload["parts"]).to_vec());
                let sent = parts.iter().filter_map(|part| part.get("functionCall"));
                let sent = sent.map(|call| (call["name"].clone(), call["id"].clone()));
                calls = said.message.calls().map(|call| call.id()).zip(sent).collect();
                ("model", parts)
            }
        };
        contents.push(object([("role", role.into()), ("parts", parts.into())]));
    }
    contents
}

fn rebuilt(said: &Said<'_>) -> Vec<Value> {
    let mut parts = Vec::new();
    if let Some(text) = said.text() {
        let mut part = object([("text", text.into())]);
        set(&mut part, "thoughtSignature", said.reasoning().find_map(|reasoning| reasoning.signature()));
        parts.push(part);
    }
    for (place, call) in said.message.calls().enumerate() {
        let name = function_name(call.name());
        let mut function = object([("name", name.into()), ("args", arguments_object(call.arguments()))]);
        // An id that the session made up stands for a call that came without one.
        set(&mut function, "id", Some(call.id()).filter(|id| !id.starts_with("helve_")));
        let mut part = object([("functionCall", function)]);
        set(&mut part, "thoughtSignature", said.signature_of(call).or((place == 0).then_some(UNSIGNED)));
        parts.push(part);
    }
    parts
}

/// The result is text, as a key `$ref` anywhere in an object would be taken for a reference.
fn result_part(result: &ToolResult, call: Option<(Value, Value)>) -> Value {
    let (name, id) = call.unwrap_or_else(|| (function_name(result.name()).into(), Value::Null));
    let mut response = object([("name", name), ("response", object([("content", marked(result).into())]))]);
    set(&mut response, "id", id.as_str());
    object([("functionResponse", response)])
}

fn user_part(content: &Content<'_>) -> Value {
    match content {
        Content::Text(text) => json!({"text": text}),
        Content::Media(media) => json!({"inlineData": {"mimeType": media.mime, "data": media.base64}}),
    }
}
