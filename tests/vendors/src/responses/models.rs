//! The models that the mock serves. Their efforts are those in pydantic_ai/profiles/openai.py.

use crate::api::Model;

pub(super) struct Spec {
    pub(super) model: Model,
    /// Empty if it doesn't reason. Every model here that does has `medium` as its default.
    pub(super) efforts: &'static [&'static str],
    pub(super) refuses_summary: bool,
    pub(super) generation: Generation,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Generation {
    /// It reads reasoning of the current turn only.
    Early,
    /// Its messages have phases, it reads all reasoning, and its usage has cache writes.
    Phased,
    /// Its reasoning is bound to what came before it, and it reads `instructions` last.
    PrefixBound,
}

const fn model(name: &'static str, stands_for: &'static str) -> Model {
    Model { name, stands_for, takes_images: true, takes_documents: true }
}

pub(super) static MODELS: [Spec; 4] = [
    Spec { model: model("alder", "GPT-4.1"), efforts: &[], refuses_summary: false, generation: Generation::Early },
    Spec {
        model: model("birch", "o3, for an organisation that isn't verified"),
        efforts: &["low", "medium", "high"],
        refuses_summary: true,
        generation: Generation::Early,
    },
    Spec {
        model: model("cedar", "GPT-5.6, GPT-6 Sol"),
        efforts: &["none", "low", "medium", "high", "xhigh", "max"],
        refuses_summary: false,
        generation: Generation::Phased,
    },
    Spec {
        model: model("dogwood", "GPT-6.2, GPT-6.3"),
        efforts: &["low", "medium", "high", "xhigh", "max"],
        refuses_summary: false,
        generation: Generation::PrefixBound,
    },
];

impl Spec {
    pub(super) fn named(name: &str) -> Option<&'static Self> {
        MODELS.iter().find(|spec| spec.model.name == name)
    }
}
