use helve::model::{Part, ProviderError, Reasoning, ToolCall, Usage};
use serde_json::{Value, json};

use crate::json::{count, list, object, take, take_list, text, written};
use crate::reading::{Flow, Read, Reader, SeenCalls, require_room};
use crate::shown::Shown;

#[derive(Default)]
pub(super) struct Stream {
    items: Vec<Item>,
    reason: Option<String>,
    usage: Usage,
}

#[derive(Default)]
struct Item {
    index: Option<u64>,
    /// As it was last sent whole. Null if only pieces have come.
    whole: Value,
    is_done: bool,
    /// The pieces of its text, thinking or arguments.
    pieces: String,
}

impl Stream {
    /// The item at an index, which is opened as one of this type if it is new.
    fn item(&mut self, index: Option<u64>, kind: &str) -> Result<&mut Item, ProviderError> {
        let is_meant =
            |item: &Item| item.whole["type"] == kind && item.index == index && !(index.is_none() && item.is_done);
        let place = match self.items.iter().rposition(is_meant) {
            Some(place) => place,
            None => {
                require_room(self.items.len())?;
                self.items.push(Item { index, whole: json!({"type": kind}), ..Item::default() });
                self.items.len() - 1
            }
        };
        Ok(&mut self.items[place])
    }

    fn add_piece(&mut self, event: &Value, kind: &str, shown: &mut Shown<'_>) -> Result<(), ProviderError> {
        let (item, piece) = (self.item(event["output_index"].as_u64(), kind)?, text(&event["delta"]));
        item.pieces += piece;
        item.show(piece, shown);
        Ok(())
    }

    fn add_whole(&mut self, index: Option<u64>, whole: Value, shown: &mut Shown<'_>) -> Result<(), ProviderError> {
        let item = self.item(index, text(&whole["type"]))?;
        let is_unseen = item.pieces.is_empty() && !item.is_done;
        (item.whole, item.is_done) = (whole, true);
        if is_unseen {
            item.show(&item.text(), shown);
        }
        Ok(())
    }

    fn end(&mut self, kind: &str, mut response: Value, shown: &mut Shown<'_>) -> Result<(), ProviderError> {
        for (index, whole) in (0..).zip(take_list(&mut response, "output")) {
            let same = |item: &Item| item.whole["type"] == whole["type"] && item.whole["id"] == whole["id"];
            match self.items.iter_mut().find(|item| item.is_done && same(item)) {
                // Azure sends the encrypted reasoning only here.
                Some(item) if text(&item.whole["encrypted_content"]).is_empty() && whole["type"] == "reasoning" => {
                    item.whole = whole;
                }
                Some(_) if whole["id"].is_string() => {}
                _ => self.add_whole(Some(index), whole, shown)?,
            }
        }
        let reason = response["incomplete_details"]["reason"].as_str();
        self.reason = Some(reason.filter(|reason| *reason == "content_filter").unwrap_or(kind).to_owned());
        self.usage = usage(&response["usage"]);
        Ok(())
    }
}

impl Item {
    /// What a model says between its calls is no part of its answer.
    fn is_commentary(&self) -> bool {
        self.whole["phase"] == "commentary"
    }

    fn show(&self, piece: &str, shown: &mut Shown<'_>) {
        match text(&self.whole["type"]) {
            "message" if !self.is_commentary() => shown.text(piece),
            "message" | "reasoning" => shown.thinking(piece),
            _ => {}
        }
    }

    /// Its text, thinking or arguments.
    fn text(&self) -> String {
        let texts = |field: &str| {
            let parts = list(&self.whole[field]).iter();
            parts.filter_map(|part| part["text"].as_str().or(part["refusal"].as_str())).collect::<Vec<_>>()
        };
        let whole = match text(&self.whole["type"]) {
            "function_call" => written(&self.whole["arguments"]),
            "reasoning" => [texts("summary"), texts("content")].concat().join("\n\n"),
            _ => texts("content").concat(),
        };
        if (self.is_done && !whole.is_empty()) || self.pieces.is_empty() { whole } else { self.pieces.clone() }
    }
}

impl Reader for Stream {
    fn frame(&mut self, mut event: Value, shown: &mut Shown<'_>) -> Result<Flow, ProviderError> {
        let (name, index) = (take(&mut event, "type"), event["output_index"].as_u64());
        match text(&name).trim_start_matches("response.") {
            "output_item.added" if event["item"].is_object() => {
                let whole = take(&mut event, "item");
                let item = self.item(index, text(&whole["type"]))?;
                item.whole = whole;
            }
            "output_item.done" if event["item"].is_object() => {
                self.add_whole(index, take(&mut event, "item"), shown)?
            }
            "output_text.delta" | "refusal.delta" => self.add_piece(&event, "message", shown)?,
            "reasoning_summary_text.delta" | "reasoning_text.delta" => self.add_piece(&event, "reasoning", shown)?,
            "reasoning_summary_part.added" if count(&event["summary_index"]) > 0 => shown.thinking("\n\n"),
            "function_call_arguments.delta" => self.add_piece(&event, "function_call", shown)?,
            kind @ ("completed" | "incomplete" | "failed") => {
                self.end(kind, take(&mut event, "response"), shown)?;
                return Ok(Flow::Over);
            }
            _ => {}
        }
        Ok(Flow::GoesOn)
    }

    fn frames_of_whole(&self, response: Value) -> Vec<Value> {
        let name = format!("response.{}", text(&response["status"]));
        vec![object([("type", name.into()), ("response", response)])]
    }

    fn finish(self: Box<Self>, shown: &mut Shown<'_>) -> Read {
        let mut read = Read { reason: self.reason, usage: self.usage, ..Read::default() };
        let (mut seen, mut output) = (SeenCalls::default(), Vec::new());
        let goes_on = |item: &Item| {
            item.whole["type"] == "function_call" || (item.whole["type"] == "message" && !item.is_commentary())
        };
        let has_only_commentary = !self.items.iter().any(goes_on);
        for mut item in self.items {
            let said = item.text();
            match text(&item.whole["type"]) {
                "message" => {
                    if !item.is_commentary() {
                        read.add_text(&said);
                    } else if has_only_commentary {
                        shown.text(&said);
                        read.add_text(&said);
                    } else {
                        read.add_thinking(&said);
                    }
                    if list(&item.whole["content"]).is_empty() || !item.is_done {
                        if said.trim().is_empty() {
                            continue;
                        }
                        complete_message(&mut item.whole, &said);
                    }
                }
                "reasoning" => read.parts.push(Part::Reasoning(reasoning(&mut item, &said))),
                "function_call" => {
                    let call = ToolCall::new(text(&item.whole["call_id"]), text(&item.whole["name"]), said);
                    if !seen.is_new(&call) {
                        continue;
                    }
                    read.parts.push(Part::Call(call));
                }
                _ => {}
            }
            output.push(item.whole);
        }
        read.payload = object([("output", output.into())]);
        read
    }
}

/// For a server that sent only the pieces.
fn complete_message(message: &mut Value, said: &str) {
    message["role"] = "assistant".into();
    message["content"] = if message["id"].is_string() {
        json!([{"type": "output_text", "text": said, "annotations": []}])
    } else {
        said.into()
    };
}

/// Makes the item fit to go back, and gives what is left of it should the reply be edited.
fn reasoning(item: &mut Item, said: &str) -> Reasoning {
    if let Value::Object(fields) = &mut item.whole {
        // What an unfinished item has of its encrypted form can't be read.
        let is_refused = |name: &str| name == "status" || (name == "encrypted_content" && !item.is_done);
        fields.retain(|name, value| !is_refused(name) && !value.is_null());
    }
    let reasoning = if said.is_empty() { Reasoning::default() } else { Reasoning::default().with_text(said) };
    if text(&item.whole["encrypted_content"]).is_empty() {
        return reasoning;
    }
    // With its id, it would have to be followed by the very item that it led to.
    let mut alone = item.whole.clone();
    take(&mut alone, "id");
    reasoning.with_opaque(alone)
}

fn usage(counts: &Value) -> Usage {
    let usage = Usage::default()
        .with_input(count(&counts["input_tokens"]))
        .with_output(count(&counts["output_tokens"]))
        .with_cache_read(count(&counts["input_tokens_details"]["cached_tokens"]))
        .with_cache_write(count(&counts["input_tokens_details"]["cache_write_tokens"]));
    counts["cost"].as_f64().map_or(usage, |cost| usage.with_cost(cost))
}
