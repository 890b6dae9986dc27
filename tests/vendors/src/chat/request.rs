//! What a well-formed request asks for.

use serde_json::Value;

use super::Flavour;
use super::models::{Family, Spec, output_limit};
use super::reply::Reply;
use crate::responses::cache::size_of_request;
use crate::responses::json::{is_among, is_picture_url, list, text, text_of};
use crate::script::{Seen, ToolChoice};

pub(super) struct Request<'a> {
    pub(super) body: &'a Value,
    pub(super) flavour: Flavour,
    pub(super) spec: &'static Spec,
    pub(super) window: u64,
    /// All that the mock has said so far.
    pub(super) replies: &'a [Reply],
}

/// A part of a message's content.
pub(super) struct Part<'a> {
    /// The index of its message.
    pub(super) message: usize,
    pub(super) index: usize,
    pub(super) role: &'a str,
    pub(super) kind: &'a str,
    pub(super) value: &'a Value,
}

impl Part<'_> {
    pub(super) fn url(&self) -> &str {
        let picture = &self.value["image_url"];
        text(picture.get("url").unwrap_or(picture))
    }

    pub(super) fn is_bad_picture(&self) -> bool {
        self.kind == "image_url" && !is_picture_url(self.url())
    }

    pub(super) fn path(&self) -> String {
        format!("messages[{}].content[{}]", self.message, self.index)
    }
}

impl Request<'_> {
    pub(super) fn messages(&self) -> &[Value] {
        list(&self.body["messages"])
    }

    pub(super) fn tools(&self) -> &[Value] {
        list(&self.body["tools"])
    }

    pub(super) fn has(&self, key: &str) -> bool {
        !self.body[key].is_null()
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        self.messages().iter().enumerate().flat_map(|(message, whole)| {
            let role = text(&whole["role"]);
            let parts = list(&whole["content"]).iter().enumerate();
            parts.map(move |(index, value)| Part { message, index, role, kind: text(&value["type"]), value })
        })
    }

    pub(super) fn calls(&self) -> impl Iterator<Item = &Value> {
        self.messages().iter().flat_map(|message| list(&message["tool_calls"]))
    }

    /// The messages with calls since the last user message, with their indices.
    pub(super) fn steps_of_turn(&self) -> impl Iterator<Item = (usize, &Value)> {
        let start = self.messages().iter().rposition(|message| message["role"] == "user").unwrap_or(0);
        self.messages().iter().enumerate().skip(start).filter(|(_, message)| !list(&message["tool_calls"]).is_empty())
    }

    /// The reply of this model that a message with calls repeats.
    pub(super) fn original(&self, message: &Value) -> Option<&Reply> {
        let id = &message["tool_calls"][0]["id"];
        let mut own = self.replies.iter().filter(|reply| reply.model == self.spec.model.name);
        own.find(|reply| reply.calls.iter().any(|call| *id == call.id))
    }

    /// Whether a step of this turn lacks the thought that it was issued with.
    pub(super) fn has_lost_thought(&self, returned: impl Fn(&Value) -> String) -> bool {
        self.steps_of_turn().any(|(_, message)| {
            let thought = self.original(message).map(Reply::thought).unwrap_or_default();
            !thought.is_empty() && returned(message).trim() != thought.trim()
        })
    }

    /// The effort that it names.
    pub(super) fn effort(&self) -> Option<&str> {
        let nested = self.body["reasoning"]["effort"].as_str().filter(|_| self.flavour == Flavour::OpenRouter);
        nested.or(self.body["reasoning_effort"].as_str())
    }

    /// The effort that it names, if the model lacks it.
    pub(super) fn lacking_effort(&self) -> Option<&str> {
        self.effort().filter(|effort| !self.spec.efforts.contains(effort))
    }

    pub(super) fn thinks(&self) -> bool {
        let body = self.body;
        let switch = match self.flavour {
            // pydantic_ai/providers/openrouter.py: a forced call turns Claude's reasoning off.
            Flavour::OpenRouter if self.spec.family == Family::Claude && self.forces_call() => Some(false),
            Flavour::OpenRouter => {
                body["reasoning"]["enabled"].as_bool().or(body["reasoning"]["max_tokens"].as_u64().map(|_| true))
            }
            Flavour::DeepSeek => body["thinking"]["type"].as_str().map(|switch| switch != "disabled"),
            Flavour::LlamaCpp | Flavour::Vllm => body["chat_template_kwargs"]["enable_thinking"].as_bool(),
            _ => None,
        };
        self.spec.can_reason() && switch.unwrap_or(self.effort().unwrap_or(self.spec.default_effort) != "none")
    }

    /// The field that limits the output, and its value.
    pub(super) fn output_limit(&self) -> Option<(&'static str, u64)> {
        let keys = ["max_completion_tokens", "max_tokens"];
        let mut read = keys.into_iter().filter(|key| self.flavour != Flavour::DeepSeek || *key == "max_tokens");
        read.find_map(|key| Some((key, self.body[key].as_u64()?)))
    }

    /// The same, if it is more than the model can write.
    pub(super) fn excessive_output_limit(&self) -> Option<(&'static str, u64)> {
        self.output_limit().filter(|(_, limit)| *limit > output_limit(self.window))
    }

    pub(super) fn tool_choice(&self) -> ToolChoice {
        let choice = &self.body["tool_choice"];
        match (text(choice), choice["function"]["name"].as_str()) {
            ("none", _) => ToolChoice::None,
            ("required" | "any", _) => ToolChoice::Required,
            // llama.cpp reads the choice as a string, so it doesn't see a name.
            (_, Some(name)) if self.flavour != Flavour::LlamaCpp => ToolChoice::Tool(name.into()),
            _ => ToolChoice::Auto,
        }
    }

    pub(super) fn forces_call(&self) -> bool {
        matches!(self.tool_choice(), ToolChoice::Required | ToolChoice::Tool(_))
    }

    pub(super) fn offers(&self, name: &str) -> bool {
        self.tools().iter().any(|tool| tool["function"]["name"] == name)
    }

    pub(super) fn forces_missing_tool(&self) -> bool {
        matches!(self.tool_choice(), ToolChoice::Tool(name) if !self.offers(&name))
    }

    pub(super) fn wants_json(&self) -> bool {
        text(&self.body["response_format"]["type"]).starts_with("json")
    }

    /// The pictures that reach the model.
    fn pictures(&self) -> usize {
        let is_discarded = |part: &Part| self.flavour == Flavour::OpenAi && part.role == "tool";
        let pictures = self.parts().filter(|part| part.kind == "image_url" && !is_pdf(part) && !is_discarded(part));
        if self.spec.model.takes_images { pictures.count() } else { 0 }
    }

    pub(super) fn seen(&self) -> Seen {
        let leading = self.messages().iter().take_while(|message| is_system(message)).count();
        let (system, rest) = self.messages().split_at(leading);
        let functions = self.tools().iter().map(|tool| &tool["function"]);
        let mut seen = Seen {
            model: self.spec.model.name.into(),
            system: system.iter().flat_map(readable).collect::<Vec<_>>().join("\n\n"),
            texts: rest.iter().flat_map(readable).collect(),
            images: self.pictures(),
            documents: self.parts().filter(|part| is_among(part.kind, "file document_url") || is_pdf(part)).count(),
            tools: functions.map(|function| (text(&function["name"]).into(), function["parameters"].clone())).collect(),
            tool_choice: self.tool_choice(),
            output_schema: self.body["response_format"]["json_schema"].get("schema").cloned(),
            thinks: self.thinks(),
            tokens: 0,
        };
        seen.tokens = size_of_request(&seen, self.tools());
        seen
    }
}

fn is_pdf(part: &Part) -> bool {
    part.url().starts_with("data:application/pdf")
}

pub(super) fn is_system(message: &Value) -> bool {
    is_among(text(&message["role"]), "system developer")
}

/// Whether a message has neither text, nor parts, nor calls.
pub(super) fn is_empty(message: &Value) -> bool {
    let content = &message["content"];
    text(content).is_empty() && list(content).is_empty() && list(&message["tool_calls"]).is_empty()
}

fn readable(message: &Value) -> Vec<String> {
    let calls = list(&message["tool_calls"]).iter().map(|call| &call["function"]);
    let mut texts: Vec<String> =
        calls.map(|call| format!("{} {}", text(&call["name"]), text(&call["arguments"]))).collect();
    let words = text_of(&message["content"]);
    if texts.is_empty() || !words.is_empty() {
        texts.insert(0, words);
    }
    texts
}
