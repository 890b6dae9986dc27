use helve::model::{Part, ProviderError, Reasoning, Usage};
use serde_json::{Map, Value, json};

use super::calls::Calls;
use super::fields;
use crate::json::{count, list, non_empty, set, take, take_list, text};
use crate::reading::{Flow, Read, Reader};
use crate::shown::Shown;
use crate::think_tags::ThinkTags;

/// The field of thinking that is wanted back even from an edited reply. Session logs hold it as an opaque value.
pub(super) const ECHOED: &str = "reasoning_content";

/// Where servers stream thinking. Some fill two of these with the same text.
const THINKING: [&str; 3] = [ECHOED, "reasoning", "reasoning_text"];

/// These belong to a piece and not to the message, or are refused when they come back.
const NOT_KEPT: [&str; 5] = ["role", "index", "channel", "token_id", "token_ids"];

#[derive(Default)]
pub(super) struct Stream {
    /// The content as typed chunks, to which plain pieces are added as text.
    chunks: Vec<Value>,
    /// The rest of the message, but for its calls.
    others: Map<String, Value>,
    calls: Calls,
    content: ThinkTags,
    thinking: String,
    reason: Option<String>,
    usage: Usage,
}

impl Stream {
    fn add_delta(&mut self, mut delta: Value, shown: &mut Shown<'_>) -> Result<(), ProviderError> {
        self.think(
            THINKING.iter().map(|field| text(&delta[field])).find(|it| !it.is_empty()).unwrap_or_default(),
            shown,
        );
        for content in [take(&mut delta, "content"), take(&mut delta, "refusal")] {
            match content {
                Value::String(piece) => self.say(&piece, shown),
                Value::Array(chunks) => self.add_chunks(chunks, shown),
                _ => {}
            }
        }
        for piece in take_list(&mut delta, "tool_calls") {
            self.calls.add(piece)?;
        }
        if let Value::Object(mut others) = delta {
            others.retain(|name, _| !NOT_KEPT.contains(&name.as_str()));
            fields::merge(&mut self.others, others);
        }
        Ok(())
    }

    fn think(&mut self, piece: &str, shown: &mut Shown<'_>) {
        shown.thinking(piece);
        self.thinking += piece;
    }

    fn say(&mut self, piece: &str, shown: &mut Shown<'_>) {
        if piece.is_empty() {
            return;
        }
        self.content.push(piece, shown);
        match self.chunks.last_mut().and_then(|last| last.get_mut("text")) {
            Some(Value::String(so_far)) => so_far.push_str(piece),
            _ => self.chunks.push(json!({"type": "text", "text": piece})),
        }
    }

    fn add_chunks(&mut self, chunks: Vec<Value>, shown: &mut Shown<'_>) {
        for chunk in chunks {
            if chunk["type"] == "text" {
                self.say(text(&chunk["text"]), shown);
                continue;
            }
            for thought in list(&chunk["thinking"]) {
                self.think(text(&thought["text"]), shown);
            }
            fields::extend(&mut self.chunks, vec![chunk]);
        }
    }
}

impl Reader for Stream {
    fn frame(&mut self, mut chunk: Value, shown: &mut Shown<'_>) -> Result<Flow, ProviderError> {
        // Some servers send running totals, so the last wins.
        if let Some(counts) = [&chunk["usage"], &chunk["x_groq"]["usage"]].into_iter().find(|it| it.is_object()) {
            self.usage = usage(counts);
        }
        let Some(choice) = chunk.pointer_mut("/choices/0") else { return Ok(Flow::GoesOn) };
        if let Some(reason) = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty()) {
            self.reason = Some(reason.to_owned());
        }
        self.add_delta(take(choice, "delta"), shown)?;
        Ok(Flow::GoesOn)
    }

    fn frames_of_whole(&self, mut completion: Value) -> Vec<Value> {
        if let Some(choice) = completion.pointer_mut("/choices/0").filter(|choice| choice["message"].is_object()) {
            let mut message = take(choice, "message");
            let calls = message.get_mut("tool_calls").and_then(Value::as_array_mut);
            for (index, call) in calls.into_iter().flatten().enumerate() {
                set(call, "index", Some(index));
            }
            choice["delta"] = message;
        }
        vec![completion]
    }

    fn finish(mut self: Box<Self>, shown: &mut Shown<'_>) -> Read {
        self.content.finish(shown);
        let mut read = Read { reason: self.reason, usage: self.usage, ..Read::default() };
        if self.others.get(ECHOED).is_some_and(|echoed| !text(echoed).is_empty()) {
            read.parts.push(Part::Reasoning(Reasoning::default().with_text(self.thinking).with_opaque(ECHOED)));
        } else {
            read.add_thinking(&self.thinking);
        }
        read.add_thinking(&self.content.thinking);
        read.add_text(&self.content.text);

        let content = match self.chunks.as_mut_slice() {
            [] => "".into(),
            [only] if only["type"] == "text" => take(only, "text"),
            _ => self.chunks.into(),
        };
        let mut message = Map::from_iter([("role".to_owned(), "assistant".into()), ("content".to_owned(), content)]);
        message
            .extend(self.others.into_iter().filter(|(name, value)| name != "annotations" || !list(value).is_empty()));
        read.payload = message.into();
        let (calls, as_they_came): (Vec<_>, Vec<_>) = self.calls.finish().unzip();
        read.parts.extend(calls.into_iter().map(Part::Call));
        set(&mut read.payload, "tool_calls", non_empty(as_they_came));
        read
    }
}

fn usage(counts: &Value) -> Usage {
    let (input, details) = (count(&counts["prompt_tokens"]), &counts["prompt_tokens_details"]);
    // xAI and Gemini count thinking only in the total.
    let output = count(&counts["completion_tokens"]).max(count(&counts["total_tokens"]).saturating_sub(input));
    let usage = Usage::default()
        .with_input(input)
        .with_output(output)
        .with_cache_read(count(&details["cached_tokens"]).max(count(&counts["prompt_cache_hit_tokens"])))
        .with_cache_write(count(&details["cache_write_tokens"]));
    // With a key of the user's own, OpenRouter's cost is only its fee.
    let upstream = counts["cost_details"]["upstream_inference_cost"].as_f64().filter(|_| counts["is_byok"] == true);
    let in_dollars = counts["cost"].as_f64().map(|cost| cost + upstream.unwrap_or(0.0));
    let cost = in_dollars.or_else(|| Some(counts["cost_in_usd_ticks"].as_f64()? / 1e10));
    cost.filter(|cost| cost.is_finite() && *cost >= 0.0).map_or(usage, |cost| usage.with_cost(cost))
}
