//! What a well-formed request asks for.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::cache::size_of_request;
use super::json::{is_among, list, text, text_of};
use super::models::Spec;
use crate::script::{Seen, ToolChoice};

pub(super) struct Request<'a> {
    pub(super) body: &'a Value,
    pub(super) spec: &'static Spec,
    /// The input, with what it takes from stored responses.
    pub(super) items: Vec<Value>,
}

impl Request<'_> {
    pub(super) fn is_stored(&self) -> bool {
        self.body["store"] != false
    }

    /// A setting's last value: `configuration_update` items override the request's own.
    fn setting(&self, group: &str, name: &str) -> &Value {
        let updates = self.items.iter().rev().filter(|item| item["type"] == "configuration_update");
        updates.map(|item| &item[group][name]).find(|value| !value.is_null()).unwrap_or(&self.body[group][name])
    }

    pub(super) fn effort(&self) -> Option<&str> {
        self.setting("reasoning", "effort").as_str()
    }

    pub(super) fn thinks(&self) -> bool {
        !self.spec.efforts.is_empty() && self.effort() != Some("none")
    }

    pub(super) fn tools(&self) -> Vec<Value> {
        let added = self.items.iter().filter(|item| item["type"] == "additional_tools");
        list(&self.body["tools"]).iter().chain(added.flat_map(|item| list(&item["tools"]))).cloned().collect()
    }

    /// The index of the first item after the last user message.
    pub(super) fn turn_start(&self) -> usize {
        self.items.iter().rposition(|item| item["role"] == "user").map_or(0, |index| index + 1)
    }

    /// A hash of all that the model reads up to the end of `items`, apart from reasoning.
    ///
    /// developers.openai.com/api/docs/guides/keep-prefix-unchanged names the settings that are part of it.
    pub(super) fn prefix(&self, items: &[Value]) -> u64 {
        let mut hasher = DefaultHasher::new();
        let body = self.body;
        (list(&body["tools"]), &body["text"]["format"], &body["reasoning"]["effort"]).hash(&mut hasher);
        for item in items.iter().filter(|item| item["type"] != "reasoning") {
            let media: Vec<_> = parts(item).iter().filter(|part| part["text"].is_null()).collect();
            (&item["role"], &item["call_id"], readable(item), media).hash(&mut hasher);
        }
        hasher.finish()
    }

    pub(super) fn seen(&self) -> Seen {
        let leading = self.items.iter().take_while(|item| is_among(text(&item["role"]), "system developer")).count();
        let instructions = self.body["instructions"].as_str().map(str::to_owned);
        let system: Vec<String> =
            instructions.into_iter().chain(self.items[..leading].iter().flat_map(readable)).collect();
        let count = |kind: &str| self.items.iter().flat_map(parts).filter(|part| part["type"] == kind).count();
        let tools = self.tools();
        let functions = tools.iter().filter(|tool| tool["type"] == "function");
        let mut seen = Seen {
            model: self.spec.model.name.into(),
            system: system.join("\n\n"),
            texts: self.items[leading..].iter().flat_map(readable).collect(),
            images: count("input_image"),
            documents: count("input_file"),
            tools: functions.map(|tool| (text(&tool["name"]).into(), tool["parameters"].clone())).collect(),
            tool_choice: self.tool_choice(),
            output_schema: self.setting("text", "format").get("schema").cloned(),
            thinks: self.thinks(),
            tokens: 0,
        };
        seen.tokens = size_of_request(&seen, &tools);
        seen
    }

    pub(super) fn tool_choice(&self) -> ToolChoice {
        let choice = &self.body["tool_choice"];
        match (choice.as_str().or(choice["mode"].as_str()), choice["name"].as_str()) {
            (Some("none"), _) => ToolChoice::None,
            (Some("required"), _) => ToolChoice::Required,
            (_, Some(name)) => ToolChoice::Tool(name.into()),
            _ => ToolChoice::Auto,
        }
    }
}

pub(super) fn type_of(item: &Value) -> &str {
    item["type"].as_str().unwrap_or("message")
}

fn parts(item: &Value) -> &[Value] {
    list(item.get("output").unwrap_or(&item["content"]))
}

pub(super) fn readable(item: &Value) -> Option<String> {
    match type_of(item) {
        "message" => Some(text_of(&item["content"])),
        "function_call" => Some(format!("{} {}", text(&item["name"]), text(&item["arguments"]))),
        "function_call_output" => Some(text_of(&item["output"])),
        _ => None,
    }
}
