//! Puts a reply together from genai's events and what the frames showed.

use genai::chat::{ChatStreamEvent, ContentPart, StreamEnd};
use helve::catalog::Wire;
use helve::model::{Delta, Part, Reasoning, Reply, ToolCall, Usage};

use super::frames::Seen;
use super::names::Names;

/// The opaque value of thinking that a Chat Completions server wants back. Session logs hold it.
pub(super) const ECHOED: &str = "reasoning_content";

pub(super) struct Draft {
    wire: Wire,
    text: String,
    thinking: String,
    end: StreamEnd,
}

impl Draft {
    pub(super) fn new(wire: Wire) -> Self {
        Self { wire, text: String::new(), thinking: String::new(), end: StreamEnd::default() }
    }

    pub(super) fn add(&mut self, event: ChatStreamEvent, show: &(dyn Fn(Delta<'_>) + Sync)) {
        match event {
            ChatStreamEvent::Chunk(chunk) if !chunk.content.is_empty() => {
                show(Delta::Text(&chunk.content));
                self.text += &chunk.content;
            }
            ChatStreamEvent::ReasoningChunk(chunk) if !chunk.content.is_empty() => {
                show(Delta::Thinking(&chunk.content));
                self.thinking += &chunk.content;
            }
            ChatStreamEvent::End(end) => self.end = end,
            _ => {}
        }
    }

    pub(super) fn finish(self, seen: Seen, names: &Names) -> Reply {
        let mut parts: Vec<Part> = self.reasoning(&seen).into_iter().map(Part::Reasoning).collect();
        let usage = self.end.captured_usage.as_ref().map(usage).unwrap_or_default();
        parts.extend(Some(self.text + &seen.refusal).filter(|text| !text.is_empty()).map(Part::Text));
        for call in seen.calls {
            let made = ToolCall::new(call.id, names.inward(&call.name), call.arguments);
            parts.push(Part::Call(call.signature.into_iter().fold(made, ToolCall::with_signature)));
        }
        Reply::new(parts).with_stop(seen.stop).with_usage(usage)
    }

    fn reasoning(&self, seen: &Seen) -> Vec<Reasoning> {
        let is_on_a_call = |signature| seen.calls.iter().any(|call| call.signature.as_ref() == Some(signature));
        let mut blocks: Vec<Reasoning> =
            seen.items.iter().map(|item| Reasoning::default().with_opaque(item.clone())).collect();
        for part in self.end.captured_content.iter().filter(|_| self.wire != Wire::OpenAi).flat_map(|all| all.parts()) {
            match part {
                ContentPart::ThoughtSignature(signature) if !is_on_a_call(signature) => {
                    blocks.push(Reasoning::default().with_signature(signature));
                }
                // A signed block's text follows its signature.
                ContentPart::ReasoningContent(text) => {
                    let signed = blocks.pop().unwrap_or_default();
                    blocks.push(signed.with_text(text));
                }
                ContentPart::Custom(block) => blocks.push(Reasoning::default().with_opaque(block.data.clone())),
                _ => {}
            }
        }
        if !self.thinking.is_empty() && blocks.iter().all(|block| block.text().is_none()) {
            let shown = Reasoning::default().with_text(&self.thinking);
            blocks.insert(0, if seen.echoes_thinking { shown.with_opaque(ECHOED) } else { shown });
        }
        blocks
    }
}

fn usage(counted: &genai::chat::Usage) -> Usage {
    let tokens = |count: Option<i32>| count.and_then(|count| u64::try_from(count).ok()).unwrap_or(0);
    let input = counted.prompt_tokens_details.as_ref();
    Usage::default()
        .with_input(tokens(counted.prompt_tokens))
        .with_output(tokens(counted.completion_tokens))
        .with_cache_read(tokens(input.and_then(|input| input.cached_tokens)))
        .with_cache_write(tokens(input.and_then(|input| input.cache_creation_tokens)))
}
