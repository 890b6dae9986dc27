//! What each generation of models takes (docs/thinking; pydantic_ai/profiles/google.py).

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::errors::{Checked, refusal};
use crate::api::{Model, RefusalKind};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Generation {
    Two,
    TwoAndAHalf,
    Three,
    Four,
}

pub(super) struct Profile {
    pub(super) name: &'static str,
    stands_for: &'static str,
    generation: Generation,
    pub(super) levels: &'static [&'static str],
    /// Besides -1, which leaves the budget to the model.
    pub(super) budgets: RangeInclusive<i64>,
}

pub(super) static PROFILES: [Profile; 5] = [
    Profile {
        name: "alder",
        stands_for: "Gemini 2.5 Flash",
        generation: Generation::TwoAndAHalf,
        levels: &[],
        budgets: 0..=24_576,
    },
    Profile {
        name: "birch",
        stands_for: "Gemini 3 Flash",
        generation: Generation::Three,
        levels: &["MINIMAL", "LOW", "MEDIUM", "HIGH"],
        budgets: 0..=65_535,
    },
    Profile {
        name: "cedar",
        stands_for: "Gemini 3.1 Pro",
        generation: Generation::Three,
        levels: &["LOW", "MEDIUM", "HIGH"],
        budgets: 1..=65_535,
    },
    Profile {
        name: "dogwood",
        stands_for: "Gemini 4 Neon and Hydrogen",
        generation: Generation::Four,
        levels: &["LOW", "MEDIUM", "HIGH", "XHIGH"],
        budgets: 0..=65_535,
    },
    Profile { name: "elm", stands_for: "Gemini 2.0 Flash", generation: Generation::Two, levels: &[], budgets: 0..=0 },
];

impl Profile {
    pub(super) fn named(name: &str) -> Checked<&'static Self> {
        PROFILES.iter().find(|profile| profile.name == name).ok_or_else(|| {
            // A recording in pydantic/pydantic-ai, tests/models/cassettes.
            let message = format!(
                "models/{name} is not found for API version v1beta, or is not supported for generateContent. Call \
                 ModelService.ListModels to see the list of available models and their supported methods."
            );
            refusal(RefusalKind::Fault, "unknown-model", 404, &message)
        })
    }

    pub(super) fn model(&self) -> Model {
        Model { name: self.name, stands_for: self.stands_for, takes_images: true, takes_documents: true }
    }

    pub(super) fn can_think(&self) -> bool {
        self.generation > Generation::Two
    }

    /// Levels came with call ids, required signatures, media in results, and JSON output beside tools.
    pub(super) fn has_levels(&self) -> bool {
        self.generation >= Generation::Three
    }

    /// The newest models map a budget to the nearest level, so none turns thinking off.
    pub(super) fn obeys_budgets(&self) -> bool {
        self.generation < Generation::Four
    }

    /// docs/whats-new-gemini-3.6
    pub(super) fn takes_prefill(&self) -> bool {
        self.generation < Generation::Four
    }

    /// sdk, `Model`
    pub(super) fn description(&self, window: u64, output_limit: u64) -> Value {
        let mut description = json!({
            "name": format!("models/{}", self.name),
            "version": "001",
            "displayName": self.name,
            "description": self.name,
            "inputTokenLimit": window,
            "outputTokenLimit": output_limit,
            "supportedGenerationMethods": ["generateContent", "countTokens"],
            "temperature": 1,
            "topP": 0.95,
            "topK": 64,
            "maxTemperature": 2,
        });
        // Protobuf leaves out a flag that is false.
        if self.can_think() {
            description["thinking"] = json!(true);
        }
        description
    }
}
