use helve::model::{Part, ProviderError, ToolCall, Usage};
use serde_json::{Value, json};

use crate::json::{append, count, non_empty, set, take, take_list, text, written};
use crate::reading::{Flow, Read, Reader, SeenCalls, require_room};
use crate::shown::Shown;
use crate::think_tags::ThinkTags;

pub(super) struct Stream {
    /// All of the message but its calls.
    message: Value,
    calls: Vec<Value>,
    content: ThinkTags,
    read: Read,
}

impl Default for Stream {
    fn default() -> Self {
        let message = json!({"role": "assistant", "content": ""});
        Self { message, calls: Vec::new(), content: ThinkTags::default(), read: Read::default() }
    }
}

impl Reader for Stream {
    fn frame(&mut self, mut line: Value, shown: &mut Shown<'_>) -> Result<Flow, ProviderError> {
        let mut piece = take(&mut line, "message");
        shown.thinking(text(&piece["thinking"]));
        self.content.push(text(&piece["content"]), shown);
        for call in take_list(&mut piece, "tool_calls") {
            require_room(self.calls.len())?;
            self.calls.push(call);
        }
        for (name, value) in piece.as_object().into_iter().flatten() {
            match name.as_str() {
                "content" | "thinking" => append(&mut self.message, name, text(value)),
                _ => {
                    set(&mut self.message, name, Some(value.clone()).filter(|value| name != "role" && !value.is_null()))
                }
            }
        }
        if line["done"] != true {
            return Ok(Flow::GoesOn);
        }
        self.read.reason =
            Some(line["done_reason"].as_str().filter(|why| !why.is_empty()).unwrap_or("stop").to_owned());
        self.read.usage = Usage::default()
            .with_input(count(&line["prompt_eval_count"]))
            .with_cache_read(count(&line["prompt_eval_cached_count"]))
            .with_output(count(&line["eval_count"]));
        Ok(Flow::Over)
    }

    fn finish(mut self: Box<Self>, shown: &mut Shown<'_>) -> Read {
        self.content.finish(shown);
        let (mut read, mut seen, mut kept) = (self.read, SeenCalls::default(), Vec::new());
        read.add_thinking(text(&self.message["thinking"]));
        read.add_thinking(&self.content.thinking);
        read.add_text(&self.content.text);
        for as_it_came in self.calls {
            let function = &as_it_came["function"];
            let call = ToolCall::new(text(&as_it_came["id"]), text(&function["name"]), written(&function["arguments"]));
            if seen.is_new(&call) {
                read.parts.push(Part::Call(call));
                kept.push(as_it_came);
            }
        }
        set(&mut self.message, "tool_calls", non_empty(kept));
        read.payload = self.message;
        read
    }
}
