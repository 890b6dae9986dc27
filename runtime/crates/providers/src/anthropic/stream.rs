use helve::model::{Part, ProviderError, Reasoning, ToolCall, Usage};
use serde_json::{Value, json};

use super::schemas::Aliases;
use crate::json::{append, arguments_object, count, object, set, take, take_list, text, written};
use crate::reading::{Flow, Read, Reader, SeenCalls, require_room};
use crate::shown::Shown;

pub(super) struct Stream {
    aliases: Aliases,
    prefix: String,
    /// Whether the request asked for thinking.
    thinks: bool,
    blocks: Vec<Block>,
    usage: Value,
    ending: Value,
}

struct Block {
    index: Option<u64>,
    content: Value,
    /// The pieces of a call's input.
    input: String,
}

impl Stream {
    pub(super) fn new(aliases: Aliases, prefix: String, thinks: bool) -> Self {
        Self { aliases, prefix, thinks, blocks: Vec::new(), usage: object([]), ending: Value::Null }
    }

    /// Later counts replace earlier ones, and null means no news.
    fn add_usage(&mut self, usage: &Value) {
        for (name, tokens) in usage.as_object().into_iter().flatten() {
            set(&mut self.usage, name, tokens.as_u64());
        }
    }

    fn add_delta(&mut self, index: Option<u64>, mut delta: Value, shown: &mut Shown<'_>) {
        let Some(block) = self.blocks.iter_mut().rfind(|block| index.is_none() || block.index == index) else { return };
        match text(&delta["type"]) {
            "input_json_delta" => block.input += text(&delta["partial_json"]),
            "citations_delta" => {
                let mut citations = take_list(&mut block.content, "citations");
                citations.push(take(&mut delta, "citation"));
                block.content["citations"] = citations.into();
            }
            // Every other kind, known or not, has the next pieces of the fields that it names.
            _ => {
                shown.text(text(&delta["text"]));
                shown.thinking(text(&delta["thinking"]));
                for (name, piece) in delta.as_object().into_iter().flatten().filter(|(name, _)| *name != "type") {
                    match piece {
                        Value::String(piece) => append(&mut block.content, name, piece),
                        whole => set(&mut block.content, name, Some(whole.clone())),
                    }
                }
            }
        }
    }
}

impl Reader for Stream {
    fn frame(&mut self, mut event: Value, shown: &mut Shown<'_>) -> Result<Flow, ProviderError> {
        let index = event["index"].as_u64();
        match text(&take(&mut event, "type")) {
            "message_start" => self.add_usage(&event["message"]["usage"]),
            "content_block_start" if event["content_block"].is_object() => {
                require_room(self.blocks.len())?;
                let content = take(&mut event, "content_block");
                shown.text(text(&content["text"]));
                shown.thinking(text(&content["thinking"]));
                self.blocks.push(Block { index, content, input: String::new() });
            }
            "content_block_delta" => self.add_delta(index, take(&mut event, "delta"), shown),
            "message_delta" => {
                self.add_usage(&event["usage"]);
                if event["delta"]["stop_reason"].is_string() {
                    self.ending = take(&mut event, "delta");
                }
            }
            "message_stop" => return Ok(Flow::Over),
            _ => {}
        }
        Ok(Flow::GoesOn)
    }

    fn frames_of_whole(&self, mut message: Value) -> Vec<Value> {
        let start = |block| object([("type", "content_block_start".into()), ("content_block", block)]);
        let mut frames: Vec<Value> = take_list(&mut message, "content").into_iter().map(start).collect();
        frames.push(json!({"type": "message_delta", "usage": message["usage"], "delta": message}));
        frames
    }

    fn finish(self: Box<Self>, _: &mut Shown<'_>) -> Read {
        let (mut read, mut seen, mut content) = (Read::default(), SeenCalls::default(), Vec::new());
        for Block { content: mut block, mut input, .. } in self.blocks {
            if input.is_empty() {
                input = written(&block["input"]);
            } else {
                block["input"] = arguments_object(&input);
            }
            match text(&block["type"]) {
                "text" => read.add_text(text(&block["text"])),
                "thinking" => {
                    let reasoning = Reasoning::default().with_text(text(&block["thinking"]));
                    read.parts.push(Part::Reasoning(match text(&block["signature"]) {
                        "" => reasoning,
                        signature => reasoning.with_signature(signature),
                    }));
                    // Thinking that was cut off has no signature, and is refused without one.
                    if text(&block["signature"]).is_empty() && self.ending["stop_reason"] == "max_tokens" {
                        continue;
                    }
                }
                "redacted_thinking" => {
                    read.parts.push(Part::Reasoning(Reasoning::default().with_opaque(block.clone())))
                }
                "tool_use" => {
                    let name = text(&block["name"]);
                    let call = ToolCall::new(text(&block["id"]), name, self.aliases.for_the_tool(name, input));
                    if !seen.is_new(&call) {
                        continue;
                    }
                    read.parts.push(Part::Call(call));
                    if !block["input"].is_object() {
                        block["input"] = object([]);
                    }
                }
                _ => {}
            }
            content.push(block);
        }
        let details = [&self.ending["stop_details"]["category"], &self.ending["stop_details"]["explanation"]];
        read.detail = Some(details.into_iter().filter_map(Value::as_str).collect::<Vec<_>>().join(": "));
        read.reason = self.ending["stop_reason"].as_str().map(String::from);
        read.usage = usage(&self.usage);
        read.payload =
            object([("content", content.into()), ("prefix", self.prefix.into()), ("thinks", self.thinks.into())]);
        read
    }
}

fn usage(counts: &Value) -> Usage {
    let (read, written) = (count(&counts["cache_read_input_tokens"]), count(&counts["cache_creation_input_tokens"]));
    Usage::default()
        .with_input(count(&counts["input_tokens"]).saturating_add(read).saturating_add(written))
        .with_output(count(&counts["output_tokens"]))
        .with_cache_read(read)
        .with_cache_write(written)
}
