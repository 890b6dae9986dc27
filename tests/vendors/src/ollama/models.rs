//! What each model takes (docs/capabilities/thinking.mdx; server/routes.go).

use serde_json::{Value, json};

use super::errors::{Checked, fault, refusal};
use crate::api::{Model, RefusalKind};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Thinking {
    Never,
    OnOrOff,
    /// Such a model ignores `false`.
    Levels,
}

pub(super) struct Profile {
    pub(super) name: &'static str,
    stands_for: &'static str,
    /// As meaningless as the name. It begins the keys of `model_info`.
    architecture: &'static str,
    thinking: Thinking,
    pub(super) has_vision: bool,
}

pub(super) static PROFILES: [Profile; 4] = [
    Profile {
        name: "alder",
        stands_for: "Qwen 3",
        architecture: "alnus",
        thinking: Thinking::OnOrOff,
        has_vision: false,
    },
    Profile {
        name: "birch",
        stands_for: "gpt-oss",
        architecture: "betula",
        thinking: Thinking::Levels,
        has_vision: false,
    },
    Profile {
        name: "cedar",
        stands_for: "Gemma 4",
        architecture: "cedrus",
        thinking: Thinking::OnOrOff,
        has_vision: true,
    },
    Profile {
        name: "dogwood",
        stands_for: "Llama 3.1",
        architecture: "cornus",
        thinking: Thinking::Never,
        has_vision: false,
    },
];

impl Profile {
    pub(super) fn named(name: &Value) -> Checked<&'static Self> {
        let Some(name) = name.as_str().filter(|name| !name.is_empty()) else {
            return fault("missing-field", 400, "model is required");
        };
        let found = PROFILES.iter().find(|profile| profile.name == name.trim_end_matches(":latest"));
        found.ok_or_else(|| refusal(RefusalKind::Fault, "unknown-model", 404, &format!("model '{name}' not found")))
    }

    pub(super) fn model(&self) -> Model {
        Model { name: self.name, stands_for: self.stands_for, takes_images: self.has_vision, takes_documents: false }
    }

    pub(super) fn thinks(&self, body: &Value) -> Checked<bool> {
        match (self.thinking, &body["think"]) {
            (Thinking::Never, Value::Null | Value::Bool(false)) | (Thinking::OnOrOff, Value::Bool(false)) => Ok(false),
            (Thinking::Never, _) => {
                let message = format!("{} does not support thinking", body["model"]);
                Err(refusal(RefusalKind::Unsupported, "no-thinking", 400, &message))
            }
            _ => Ok(true),
        }
    }

    /// api/types.go, `ShowResponse`
    pub(super) fn description(&self, window: u64) -> Value {
        let mut capabilities = vec!["completion", "tools"];
        capabilities.extend(self.has_vision.then_some("vision"));
        capabilities.extend((self.thinking != Thinking::Never).then_some("thinking"));
        let architecture = self.architecture;
        let mut description = json!({
            "parameters": "temperature                    0.6",
            "template": "{{ .Prompt }}",
            "details": {
                "parent_model": "",
                "format": "gguf",
                "family": architecture,
                "families": [architecture],
                "parameter_size": "8.0B",
                "quantization_level": "Q4_K_M",
            },
            "model_info": {
                "general.architecture": architecture,
                format!("{architecture}.block_count"): 32,
                format!("{architecture}.context_length"): window,
                format!("{architecture}.embedding_length"): 4096,
            },
            "capabilities": capabilities,
            "modified_at": "2026-01-01T00:00:00Z",
        });
        // Later versions add this for some models, by a translation of their docs:
        // https://www.w3cschool.cn/ollamadocs/ollamadocs-capabilities-thinking.html
        if self.thinking == Thinking::Levels {
            description["thinking"] = json!({"values": ["low", "medium", "high"], "default": "medium"});
        }
        description
    }
}
