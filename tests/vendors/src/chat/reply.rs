//! A script's turn in the order that this API allows: thoughts, then text, then calls.

use serde_json::{Value, json};

use super::Flavour;
use super::models::Family;
use super::request::Request;
use crate::responses::json::halves;
use crate::script::{Step, Turn};

pub(super) struct Reply {
    /// Unique among a mock's replies.
    pub(super) number: usize,
    pub(super) model: &'static str,
    pub(super) was_thinking: bool,
    pub(super) thoughts: Vec<String>,
    pub(super) text: String,
    pub(super) calls: Vec<Call>,
    pub(super) is_cut: bool,
}

pub(super) struct Call {
    pub(super) id: String,
    pub(super) name: String,
    pub(super) arguments: String,
}

impl Reply {
    pub(super) fn new(request: &Request, turn: &Turn) -> Self {
        let (number, model) = (request.replies.len() + 1, request.spec.model.name);
        let mut reply = Self {
            number,
            model,
            was_thinking: request.thinks(),
            thoughts: Vec::new(),
            text: String::new(),
            calls: Vec::new(),
            is_cut: turn.is_cut,
        };
        let earlier_calls: usize = request.replies.iter().map(|earlier| earlier.calls.len()).sum();
        for step in &turn.steps {
            match step {
                Step::Think(thought) if request.thinks() => reply.thoughts.push(thought.clone()),
                Step::Comment(words) | Step::Say(words) => reply.text += words,
                Step::Call { name, arguments } => {
                    let id = call_id(request, earlier_calls + reply.calls.len() + 1);
                    reply.calls.push(Call { id, name: name.clone(), arguments: arguments.to_string() });
                }
                Step::Think(_) | Step::Search => {}
            }
        }
        // rig: the tool_truncation matrices. The vendors that are left out parse a call before they send it.
        let breaks_off = turn.is_cut && !matches!(request.flavour, Flavour::Gemini | Flavour::Groq | Flavour::Xai);
        if let Some(call) = reply.calls.last_mut().filter(|_| breaks_off) {
            call.arguments = halves(&call.arguments)[0].to_owned();
        }
        reply
    }

    pub(super) fn thought(&self) -> String {
        self.thoughts.concat()
    }

    /// Claude signs each thought. Gemini has one signature, the first, for the whole reply.
    pub(super) fn signature(&self, index: usize) -> String {
        format!("Et0BCkgI{:08}x{index:04}w==", self.number)
    }

    /// OpenRouter's `reasoning_details`, whole (openrouter/components/reasoningdetail*.py).
    pub(super) fn details(&self, family: Family) -> Vec<Value> {
        let texts = self.thoughts.iter().enumerate();
        if family == Family::Claude {
            let signed = texts.map(|(index, thought)| {
                json!({
                    "type": "reasoning.text", "text": thought, "signature": self.signature(index),
                    "format": "anthropic-claude-v1", "index": index,
                })
            });
            return signed.collect();
        }
        let mut details = Vec::new();
        if !self.thoughts.is_empty() {
            details
                .push(json!({"type": "reasoning.text", "text": self.thought(), "format": GEMINI_FORMAT, "index": 0}));
        }
        if let Some(call) = self.calls.first().filter(|_| family == Family::Gemini) {
            details.push(json!({
                "type": "reasoning.encrypted", "data": self.signature(0), "id": call.id,
                "format": GEMINI_FORMAT, "index": 0,
            }));
        }
        details
    }
}

pub(super) const GEMINI_FORMAT: &str = "google-gemini-v1";

/// In the form and of the length that the vendor's ids have.
fn call_id(request: &Request, serial: usize) -> String {
    match request.flavour {
        Flavour::OpenRouter if request.spec.family == Family::Claude => format!("toolu_01{serial:022}"),
        Flavour::OpenAi | Flavour::OpenRouter => format!("call_{serial:024}"),
        Flavour::Gemini => format!("function-call-{serial:019}"),
        Flavour::Groq => format!("fc_299e8414-9e94-4d9c-bd06-{serial:012}"),
        Flavour::DeepSeek => format!("call_00_{serial:024}"),
        Flavour::Mistral => format!("Mc{serial:07}"),
        Flavour::Xai => format!("call_{serial:08}"),
        Flavour::LlamaCpp => format!("Lc{serial:030}"),
        Flavour::Vllm => format!("chatcmpl-tool-{serial:032}"),
    }
}
