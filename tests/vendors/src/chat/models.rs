//! The models of each vendor. Efforts are those in pydantic_ai/profiles, pydantic_ai/providers and the vendors' SDKs.

use super::{Flavour, errors};
use crate::api::Model;
use crate::responses::problem::Checked;

pub(super) struct Spec {
    pub(super) model: Model,
    /// Empty if it doesn't reason.
    pub(super) efforts: &'static [&'static str],
    /// `none` if it doesn't reason unless it is asked to.
    pub(super) default_effort: &'static str,
    pub(super) family: Family,
}

/// Rules that set a model apart from others of its vendor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    Usual,
    /// OpenAI's models from GPT-5.4 on, which take no tools while they reason.
    ToolsOrReasoning,
    Claude,
    Gemini,
    /// Mistral's models with a tokenizer from before version 13.
    OldMistral,
}

impl Spec {
    const fn new(name: &'static str, stands_for: &'static str) -> Self {
        let model = Model { name, stands_for, takes_images: false, takes_documents: false };
        Self { model, efforts: &[], default_effort: "none", family: Family::Usual }
    }

    const fn images(mut self) -> Self {
        self.model.takes_images = true;
        self
    }

    const fn documents(mut self) -> Self {
        self.model.takes_documents = true;
        self
    }

    const fn reasons(self, efforts: &'static [&'static str], default_effort: &'static str) -> Self {
        Self { efforts, default_effort, ..self }
    }

    const fn family(self, family: Family) -> Self {
        Self { family, ..self }
    }

    pub(super) fn named(flavour: Flavour, name: &str) -> Checked<&'static Self> {
        let wanted = match flavour {
            // rig: llamacpp/error_matrix/unknown_model_is_ignored.
            Flavour::LlamaCpp => return Ok(&LLAMA_CPP[0]),
            Flavour::Gemini => name.strip_prefix("models/").unwrap_or(name),
            _ => name,
        };
        of(flavour).iter().find(|spec| spec.model.name == wanted).ok_or_else(|| errors::unknown_model(flavour, name))
    }

    pub(super) fn can_reason(&self) -> bool {
        !self.efforts.is_empty()
    }
}

pub(super) const ALL_EFFORTS: &[&str] = &["none", "minimal", "low", "medium", "high", "xhigh", "max"];
const LOW_TO_HIGH: &[&str] = &["low", "medium", "high"];

static OPENAI: [Spec; 3] = [
    Spec::new("alder", "GPT-4o, GPT-4.1").images().documents(),
    Spec::new("birch", "o3, o4-mini").images().documents().reasons(LOW_TO_HIGH, "medium"),
    Spec::new("cedar", "GPT-5.6, GPT-6 Sol")
        .images()
        .documents()
        .reasons(&["none", "low", "medium", "high", "xhigh"], "medium")
        .family(Family::ToolsOrReasoning),
];
// It reads a PDF file only as an `image_url`, which no client of the common API sends.
static GEMINI: [Spec; 1] =
    [Spec::new("alder", "Gemini 3").images().reasons(LOW_TO_HIGH, "high").family(Family::Gemini)];
static OPENROUTER: [Spec; 3] = [
    Spec::new("maker/alder", "Claude Sonnet").images().documents().reasons(ALL_EFFORTS, "none").family(Family::Claude),
    Spec::new("maker/birch", "Gemini 3").images().documents().reasons(LOW_TO_HIGH, "high").family(Family::Gemini),
    Spec::new("maker/cedar", "open models of text that don't reason"),
];
static GROQ: [Spec; 2] =
    [Spec::new("alder", "gpt-oss").reasons(LOW_TO_HIGH, "medium"), Spec::new("birch", "Llama 4 Scout").images()];
static DEEPSEEK: [Spec; 2] = [
    Spec::new("alder", "DeepSeek V4 Pro").reasons(ALL_EFFORTS, "high"),
    Spec::new("birch", "DeepSeek V4.1 Flash").images().reasons(ALL_EFFORTS, "high"),
];
// The first reads a PDF file only as a `document_url`, which no client of the common API sends.
static MISTRAL: [Spec; 2] = [
    Spec::new("alder", "Mistral Medium 3.5").images().reasons(&["high", "none"], "none"),
    Spec::new("birch", "Mistral Large 2, and self-hosted models of its time").family(Family::OldMistral),
];
static XAI: [Spec; 2] = [
    Spec::new("alder", "Grok 4.7").images().reasons(&["low", "medium", "high", "xhigh"], "high"),
    Spec::new("birch", "Grok 4.20 without reasoning").images(),
];
static LLAMA_CPP: [Spec; 1] = [Spec::new("alder", "Qwen3.5 without a projector").reasons(ALL_EFFORTS, "medium")];
static VLLM: [Spec; 2] = [
    Spec::new("alder", "Qwen3.5 served for text only").reasons(ALL_EFFORTS, "medium"),
    Spec::new("birch", "Qwen3-VL Instruct").images(),
];

pub(super) fn of(flavour: Flavour) -> &'static [Spec] {
    match flavour {
        Flavour::OpenAi => &OPENAI,
        Flavour::Gemini => &GEMINI,
        Flavour::OpenRouter => &OPENROUTER,
        Flavour::Groq => &GROQ,
        Flavour::DeepSeek => &DEEPSEEK,
        Flavour::Mistral => &MISTRAL,
        Flavour::Xai => &XAI,
        Flavour::LlamaCpp => &LLAMA_CPP,
        Flavour::Vllm => &VLLM,
    }
}

/// The most tokens that a model with this window writes.
pub(super) fn output_limit(window: u64) -> u64 {
    (window / 2).min(8192)
}
