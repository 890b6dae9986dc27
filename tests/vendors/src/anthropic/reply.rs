//! A script's turn as a message (sdk/types/message.py).

use serde_json::{Value, json};

use super::ledger::Ledger;
use super::models::Profile;
use super::settings::Display;
use crate::api::tokens_of;
use crate::script::{Seen, Step, Turn};

pub(super) struct Reply {
    pub(super) blocks: Vec<Value>,
    stop_reason: &'static str,
    thinking_tokens: u64,
    visible_tokens: u64,
}

impl Reply {
    pub(super) fn write(turn: &Turn, seen: &Seen, display: Display, ledger: &mut Ledger) -> Self {
        let mut reply = Self { blocks: Vec::new(), stop_reason: "end_turn", thinking_tokens: 0, visible_tokens: 0 };
        for step in &turn.steps {
            match step {
                Step::Think(text) if seen.thinks => reply.think(text, display, ledger),
                Step::Think(_) => {}
                Step::Comment(text) | Step::Say(text) => {
                    reply.visible_tokens += tokens_of(text);
                    reply.blocks.push(json!({"type": "text", "text": text}));
                }
                Step::Call { name, arguments } => reply.call(name, arguments, ledger),
                Step::Search => reply.search(ledger),
            }
        }
        if turn.is_cut {
            reply.stop_reason = "max_tokens";
        }
        reply
    }

    fn think(&mut self, text: &str, display: Display, ledger: &mut Ledger) {
        self.thinking_tokens += tokens_of(text);
        let shown = if display == Display::Summarized { text } else { "" };
        self.blocks.push(json!({"type": "thinking", "thinking": shown, "signature": ledger.new_seal()}));
        if ledger.redacts_next_thought() {
            self.blocks.push(json!({"type": "redacted_thinking", "data": ledger.new_seal()}));
        }
    }

    fn call(&mut self, name: &str, arguments: &Value, ledger: &mut Ledger) {
        self.visible_tokens += tokens_of(&arguments.to_string());
        self.stop_reason = "tool_use";
        let (id, caller) = (ledger.new_id("toolu"), json!({"type": "direct"}));
        self.blocks.push(json!({"type": "tool_use", "id": id, "name": name, "input": arguments, "caller": caller}));
    }

    fn search(&mut self, ledger: &mut Ledger) {
        let (id, input) = (ledger.new_id("srvtoolu"), json!({"query": "trees of the north"}));
        let page = json!({
            "type": "web_search_result",
            "title": "Trees",
            "url": "https://example.com/trees",
            "encrypted_content": ledger.new_seal(),
            "page_age": null,
        });
        let caller = json!({"type": "direct"});
        self.blocks.extend([
            json!({"type": "server_tool_use", "id": id, "name": "web_search", "input": input}),
            json!({"type": "web_search_tool_result", "tool_use_id": id, "content": [page], "caller": caller}),
        ]);
    }

    pub(super) fn into_message(self, number: u64, profile: &Profile, mut usage: Value) -> Value {
        usage["output_tokens"] = json!((self.thinking_tokens + self.visible_tokens).max(1));
        usage["output_tokens_details"] = json!({"thinking_tokens": self.thinking_tokens});
        json!({
            "model": profile.name,
            "id": format!("msg_01{number:022}"),
            "type": "message",
            "role": "assistant",
            "content": self.blocks,
            "container": null,
            "stop_reason": self.stop_reason,
            "stop_sequence": null,
            "stop_details": null,
            "usage": usage,
            "diagnostics": null,
        })
    }
}
