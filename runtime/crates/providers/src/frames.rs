//! Reads from a stream's raw frames what genai loses.
//!
//! It merges calls that share an index, drops pieces without one, parses arguments that we need as written,
//! passes over Ollama's errors, and ends a cut stream as if it were whole.

use helve::catalog::Wire;
use helve::model::{ProviderError, StopReason};
use serde_json::Value;

use super::failure;

/// Far above any model's output limit, and low enough that an endless stream can't use up the memory.
const MOST_BYTES: usize = 128 << 20;
const MOST_CALLS: usize = 4096;

pub(super) struct Frames {
    wire: Wire,
    bytes: usize,
    is_alive: bool,
    /// The reason that the provider gave for stopping.
    reason: Option<String>,
    failure: Option<ProviderError>,
    seen: Seen,
}

#[derive(Default)]
pub(super) struct Seen {
    pub(super) stop: StopReason,
    pub(super) calls: Vec<Call>,
    /// The reasoning items of the Responses API that can be sent back.
    pub(super) items: Vec<Value>,
    /// Whether thinking came as `reasoning_content`. Servers that write that field want it back.
    pub(super) echoes_thinking: bool,
    pub(super) refusal: String,
}

#[derive(Default)]
pub(super) struct Call {
    index: Option<u64>,
    pub(super) id: String,
    pub(super) name: String,
    pub(super) arguments: String,
    pub(super) signature: Option<String>,
}

impl Frames {
    pub(super) fn new(wire: Wire) -> Self {
        Self { wire, bytes: 0, is_alive: false, reason: None, failure: None, seen: Seen::default() }
    }

    /// Whether anything has arrived since the last look, and whether the reply has failed.
    pub(super) fn news(&mut self) -> (bool, bool) {
        (std::mem::take(&mut self.is_alive), self.failure.is_some())
    }

    pub(super) fn read(&mut self, data: &str) {
        self.is_alive = true;
        self.bytes += data.len();
        if self.bytes > MOST_BYTES || self.seen.calls.len() > MOST_CALLS {
            let message = format!("the reply is over {} MiB or {MOST_CALLS} calls long", MOST_BYTES >> 20);
            self.failure.get_or_insert(ProviderError::fatal(message));
        }
        let (Ok(frame), None) = (serde_json::from_str::<Value>(data), &self.failure) else { return };
        let errors = [&frame["error"], &frame["response"]["error"], &frame["choices"][0]["error"]];
        let error = errors.into_iter().find(|error| !error.is_null());
        if let Some(error) = error.or((frame["type"] == "error").then_some(&frame)) {
            self.failure = Some(failure::in_stream(error));
            return;
        }
        let reason = match self.wire {
            Wire::OpenAi => self.seen.responses(&frame),
            Wire::Anthropic => self.seen.anthropic(&frame),
            Wire::Gemini => self.seen.gemini(&frame),
            Wire::Ollama => self.seen.ollama(&frame),
            _ => self.seen.chat(&frame["choices"][0]),
        };
        if let Some(reason) = reason.filter(|reason| !reason.is_empty()) {
            self.reason = Some(reason.to_ascii_lowercase());
        }
    }

    /// Judges the stream once it is over. `broken` is what genai said, if it ended in an error.
    pub(super) fn finish(&mut self, broken: Option<ProviderError>) -> Result<Seen, ProviderError> {
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        let Some(reason) = self.reason.take() else {
            return Err(broken.unwrap_or_else(|| {
                let hint = if self.bytes == 0 { "; check that the base URL is that of this API" } else { "" };
                ProviderError::transient(format!("the stream ended before the reply was complete{hint}"))
            }));
        };
        let stop = match reason.as_str() {
            "length" | "max_tokens" | "max_output_tokens" | "model_context_window_exceeded" | "incomplete" => {
                StopReason::Length
            }
            "content_filter" | "refusal" | "safety" | "recitation" | "blocklist" | "prohibited_content" | "spii" => {
                StopReason::Filtered
            }
            "error"
            | "failed"
            | "malformed_function_call"
            | "unexpected_tool_call"
            | "insufficient_system_resource" => {
                return Err(ProviderError::transient(format!("the model stopped with `{reason}`")));
            }
            _ => StopReason::Done,
        };
        Ok(Seen { stop, ..std::mem::take(&mut self.seen) })
    }
}

/// Each of these reads one frame, and returns the reason for stopping if the frame has it.
impl Seen {
    fn chat<'f>(&mut self, choice: &'f Value) -> Option<&'f str> {
        let delta = &choice["delta"];
        self.echoes_thinking |= !text(&delta["reasoning_content"]).is_empty();
        self.refusal += text(&delta["refusal"]);
        for piece in list(&delta["tool_calls"]) {
            let (index, id, name) = (piece["index"].as_u64(), text(&piece["id"]), text(&piece["function"]["name"]));
            let more = written(&piece["function"]["arguments"]);
            let same_place = |call: &Call| index.is_none() || call.index == index;
            let same_id = |call: &Call| id.is_empty() || call.id.is_empty() || call.id == id;
            let by_id = self.calls.iter().rposition(|call| same_place(call) && same_id(call));
            // Some servers give each piece a new id, so only a name can open a second call in one place.
            let known = by_id.or_else(|| self.calls.iter().rposition(|call| name.is_empty() && same_place(call)));
            match known.map(|at| &mut self.calls[at]).filter(|call| !call.is_followed_by(name, &more)) {
                Some(call) => call.extend(id, name, &more),
                None => {
                    self.calls.push(Call { index, id: id.into(), name: name.into(), arguments: more, signature: None })
                }
            }
        }
        choice["finish_reason"].as_str()
    }

    fn responses<'f>(&mut self, event: &'f Value) -> Option<&'f str> {
        let (index, response) = (event["output_index"].as_u64(), &event["response"]);
        match text(&event["type"]) {
            "response.output_item.added" if event["item"]["type"] == "function_call" => {
                self.item(index, &event["item"])
            }
            "response.output_item.done" => self.item(index, &event["item"]),
            "response.function_call_arguments.delta" => self.append(index, text(&event["delta"])),
            "response.refusal.delta" => self.refusal += text(&event["delta"]),
            "response.failed" => return Some("failed"),
            "response.incomplete" => return response["incomplete_details"]["reason"].as_str().or(Some("incomplete")),
            "response.completed" => {
                if self.calls.is_empty() && self.items.is_empty() {
                    for (index, item) in (0..).zip(list(&response["output"])) {
                        self.item(Some(index), item);
                    }
                }
                return Some("completed");
            }
            _ => {}
        }
        None
    }

    fn item(&mut self, index: Option<u64>, item: &Value) {
        if item["type"] == "reasoning" && !text(&item["encrypted_content"]).is_empty() {
            let kept =
                item.as_object().into_iter().flatten().filter(|(key, value)| *key != "status" && !value.is_null());
            self.items.push(kept.map(|(key, value)| (key.clone(), value.clone())).collect());
        } else if item["type"] == "function_call" {
            let call = Call { index, ..Call::whole(&item["call_id"], &item["name"], &item["arguments"]) };
            match self.calls.iter_mut().rfind(|known| known.index == index && known.id == call.id) {
                Some(_) if call.arguments.is_empty() => {}
                Some(known) => *known = call,
                None => self.calls.push(call),
            }
        }
    }

    fn anthropic<'f>(&mut self, event: &'f Value) -> Option<&'f str> {
        let (index, block, delta) = (event["index"].as_u64(), &event["content_block"], &event["delta"]);
        if block["type"] == "tool_use" {
            // The block opens with `{}`, unless a server sends the input whole.
            let input = Some(&block["input"]).filter(|input| input.as_object().is_some_and(|input| !input.is_empty()));
            self.calls.push(Call { index, ..Call::whole(&block["id"], &block["name"], input.unwrap_or(&Value::Null)) });
        } else if delta["type"] == "input_json_delta" {
            self.append(index, text(&delta["partial_json"]));
        }
        delta["stop_reason"].as_str()
    }

    fn gemini<'f>(&mut self, chunk: &'f Value) -> Option<&'f str> {
        let candidate = &chunk["candidates"][0];
        for part in list(&candidate["content"]["parts"]) {
            if let Some(call) = part.get("functionCall") {
                let signature = part["thoughtSignature"].as_str().map(str::to_owned);
                self.calls.push(Call { signature, ..Call::whole(&call["id"], &call["name"], &call["args"]) });
            }
        }
        let blocked = chunk["promptFeedback"]["blockReason"].is_string().then_some("safety");
        candidate["finishReason"].as_str().or(blocked)
    }

    fn ollama<'f>(&mut self, line: &'f Value) -> Option<&'f str> {
        for call in list(&line["message"]["tool_calls"]) {
            self.calls.push(Call::whole(&call["id"], &call["function"]["name"], &call["function"]["arguments"]));
        }
        (line["done"] == true).then(|| line["done_reason"].as_str().filter(|why| !why.is_empty()).unwrap_or("stop"))
    }

    fn append(&mut self, index: Option<u64>, more: &str) {
        if let Some(call) = self.calls.iter_mut().rfind(|call| index.is_none() || call.index == index) {
            call.arguments += more;
        }
    }
}

impl Call {
    fn whole(id: &Value, name: &Value, arguments: &Value) -> Self {
        Self { id: text(id).into(), name: text(name).into(), arguments: written(arguments), ..Self::default() }
    }

    /// Whether a piece with this name opens the next call, where neither its index nor its id says so.
    fn is_followed_by(&self, name: &str, more: &str) -> bool {
        let is_whole =
            || self.arguments.trim_end().ends_with('}') && serde_json::from_str::<Value>(&self.arguments).is_ok();
        let reopens = || more.trim_start().starts_with('{') && is_whole();
        let renamed = !self.name.is_empty() && self.name != name;
        if name.is_empty() {
            false
        } else {
            renamed || reopens() || (more.is_empty() && self.id.is_empty() && is_whole())
        }
    }

    fn extend(&mut self, id: &str, name: &str, more: &str) {
        for (known, given) in [(&mut self.id, id), (&mut self.name, name)] {
            if known.is_empty() {
                given.clone_into(known);
            }
        }
        self.arguments += more;
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Arguments as text, whether they came as text or as JSON.
fn written(arguments: &Value) -> String {
    match arguments {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
