use std::collections::HashMap;

use helve::model::{Part, ProviderError, Reasoning, ToolCall, Usage};
use serde_json::Value;

use crate::json::{append, count, object, set, take, take_list, text, written};
use crate::reading::{Flow, Read, Reader, SeenCalls, require_room};
use crate::shown::Shown;

pub(super) struct Stream {
    /// The tools that were sent under another name, by that name.
    renamed: HashMap<String, String>,
    parts: Vec<Value>,
    read: Read,
}

impl Stream {
    pub(super) fn new(renamed: HashMap<String, String>) -> Self {
        Self { renamed, parts: Vec::new(), read: Read::default() }
    }

    /// Pieces of plain text are joined, as they would be in a reply that came whole. A signed part is not added to.
    fn add(&mut self, mut part: Value, shown: &mut Shown<'_>) -> Result<(), ProviderError> {
        let piece = text(&part["text"]);
        if part["thought"] == true {
            shown.thinking(piece)
        } else {
            shown.text(piece)
        }
        let last = self.parts.last_mut().filter(|last| is_plain(last) && last["thought"] == part["thought"]);
        match last {
            _ if is_plain(&part) && piece.is_empty() => {}
            Some(last) if is_plain(&part) => append(last, "text", piece),
            // The signature of a text comes on an empty piece at its end.
            Some(last) if part["text"] == "" && part["thoughtSignature"].is_string() => {
                set(last, "thoughtSignature", Some(take(&mut part, "thoughtSignature")));
            }
            _ if part.as_object().is_some_and(|fields| !fields.is_empty()) => {
                require_room(self.parts.len())?;
                self.parts.push(part);
            }
            _ => {}
        }
        Ok(())
    }
}

fn is_plain(part: &Value) -> bool {
    let mut names = part.as_object().into_iter().flat_map(|fields| fields.keys());
    part["text"].is_string() && names.all(|name| name == "text" || name == "thought")
}

impl Reader for Stream {
    fn frame(&mut self, mut chunk: Value, shown: &mut Shown<'_>) -> Result<Flow, ProviderError> {
        if chunk["usageMetadata"]["promptTokenCount"].is_u64() {
            self.read.usage = usage(&chunk["usageMetadata"]);
        }
        if let Some(reason) = chunk["promptFeedback"]["blockReason"].as_str() {
            self.read.reason = Some("safety".into());
            self.read.detail = Some(format!("the prompt was blocked as {reason}"));
        }
        let Some(candidate) = chunk.pointer_mut("/candidates/0") else { return Ok(Flow::GoesOn) };
        if let Some(reason) = candidate["finishReason"].as_str().filter(|reason| !reason.is_empty()) {
            self.read.reason = Some(reason.to_owned());
            self.read.detail = candidate["finishMessage"].as_str().map(String::from);
        }
        for part in take_list(&mut take(candidate, "content"), "parts") {
            self.add(part, shown)?;
        }
        Ok(Flow::GoesOn)
    }

    fn finish(self: Box<Self>, _: &mut Shown<'_>) -> Read {
        let (mut read, mut seen, mut kept) = (self.read, SeenCalls::default(), Vec::new());
        for part in self.parts {
            let signature = part["thoughtSignature"].as_str();
            if let Some(function) = part.get("functionCall") {
                let name = text(&function["name"]);
                let name = self.renamed.get(name).map_or(name, String::as_str);
                let call = ToolCall::new(text(&function["id"]), name, written(&function["args"]));
                if !seen.is_new(&call) {
                    continue;
                }
                read.parts.push(Part::Call(signature.into_iter().fold(call, ToolCall::with_signature)));
            } else if part["thought"] == true {
                read.add_thinking(text(&part["text"]));
            } else if let Some(said) = part["text"].as_str() {
                read.parts.extend(signature.map(|it| Part::Reasoning(Reasoning::default().with_signature(it))));
                read.add_text(said);
                if said.trim().is_empty() && is_plain(&part) {
                    continue;
                }
            }
            kept.push(part);
        }
        read.payload = object([("parts", kept.into())]);
        read
    }
}

fn usage(counts: &Value) -> Usage {
    Usage::default()
        .with_input(count(&counts["promptTokenCount"]))
        .with_output(count(&counts["candidatesTokenCount"]).saturating_add(count(&counts["thoughtsTokenCount"])))
        .with_cache_read(count(&counts["cachedContentTokenCount"]))
}
