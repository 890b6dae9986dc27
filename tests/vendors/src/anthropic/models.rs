//! What each generation of models takes (docs/build-with-claude/thinking-troubleshooting; probed).

use serde_json::{Value, json};

use super::errors::{Checked, refusal};
use crate::api::{Model, RefusalKind};

/// In order of release. A model reads the thinking of its own generation and of earlier ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Generation {
    Haiku45,
    Opus46,
    Haiku55,
    Sonnet55,
    Opus56,
}

pub(super) struct Profile {
    pub(super) name: &'static str,
    stands_for: &'static str,
    pub(super) generation: Generation,
    pub(super) thinking_types: &'static [&'static str],
    pub(super) efforts: &'static [&'static str],
}

const EVERY_EFFORT: &[&str] = &["high", "low", "max", "medium", "xhigh"];

pub(super) static PROFILES: [Profile; 5] = [
    Profile {
        name: "alder",
        stands_for: "Claude Haiku 4.5",
        generation: Generation::Haiku45,
        thinking_types: &["enabled", "disabled"],
        efforts: &[],
    },
    Profile {
        name: "birch",
        stands_for: "Claude Opus 4.6 and Sonnet 4.6",
        generation: Generation::Opus46,
        thinking_types: &["adaptive", "enabled", "disabled"],
        efforts: &["high", "low", "max", "medium"],
    },
    Profile {
        name: "cedar",
        stands_for: "Claude Haiku 5.5",
        generation: Generation::Haiku55,
        thinking_types: &["adaptive", "disabled"],
        efforts: EVERY_EFFORT,
    },
    Profile {
        name: "dogwood",
        stands_for: "Claude Sonnet 5.5",
        generation: Generation::Sonnet55,
        thinking_types: &["adaptive", "between_tools"],
        efforts: EVERY_EFFORT,
    },
    Profile {
        name: "elm",
        stands_for: "Claude Opus 5.5 and 5.6, Fable 5.1 and 5.2",
        generation: Generation::Opus56,
        thinking_types: &["adaptive"],
        efforts: EVERY_EFFORT,
    },
];

impl Profile {
    pub(super) fn named(name: &str) -> Checked<&'static Self> {
        let found = PROFILES.iter().find(|profile| profile.name == name);
        found.ok_or_else(|| refusal(RefusalKind::Fault, "unknown-model", 404, &format!("model: {name}")))
    }

    pub(super) fn model(&self) -> Model {
        Model { name: self.name, stands_for: self.stands_for, takes_images: true, takes_documents: true }
    }

    /// Such a model also leaves the text of its thinking out unless it is asked for it.
    pub(super) fn thinks_by_default(&self) -> bool {
        self.generation >= Generation::Haiku55
    }

    pub(super) fn binds_thinking(&self) -> bool {
        self.generation >= Generation::Haiku55
    }

    pub(super) fn takes_sampling(&self) -> bool {
        self.generation <= Generation::Opus46
    }

    pub(super) fn takes_system_messages(&self) -> bool {
        self.generation >= Generation::Haiku55
    }

    pub(super) fn takes_prefill(&self) -> bool {
        self.generation == Generation::Haiku45
    }

    pub(super) fn takes_forced_tools(&self) -> bool {
        self.generation <= Generation::Haiku55
    }

    /// docs/build-with-claude/vision
    pub(super) fn media_limit(&self) -> usize {
        if self.generation == Generation::Haiku45 { 100 } else { 600 }
    }

    /// sdk/types/model_info.py and model_capabilities.py
    pub(super) fn description(&self, window: u64, output_limit: u64) -> Value {
        let (yes, no) = (json!({"supported": true}), json!({"supported": false}));
        let effort = |level: &str| json!({"supported": self.efforts.contains(&level)});
        let thinking = |name: &str| json!({"supported": self.thinking_types.contains(&name)});
        json!({
            "type": "model",
            "id": self.name,
            "display_name": self.name,
            "created_at": "2026-01-01T00:00:00Z",
            "line": null,
            "lifecycle": "active",
            "deprecated_at": null,
            "retires_at": null,
            "max_input_tokens": window,
            "max_tokens": output_limit,
            "capabilities": {
                "async_tools": no,
                "batch": yes,
                "citations": yes,
                "code_execution": no,
                "context_management": yes,
                "effort": {
                    "supported": !self.efforts.is_empty(),
                    "low": effort("low"),
                    "medium": effort("medium"),
                    "high": effort("high"),
                    "xhigh": effort("xhigh"),
                    "max": effort("max"),
                },
                "image_input": yes,
                "pdf_input": yes,
                "server_tools": {"supported": true, "web_search": yes, "code_execution": no},
                "structured_outputs": yes,
                "thinking": {
                    "supported": true,
                    "types": {
                        "adaptive": thinking("adaptive"),
                        "between_tools": thinking("between_tools"),
                        "disabled": thinking("disabled"),
                        "enabled": thinking("enabled"),
                    },
                },
            },
        })
    }
}
