//! What each vendor refuses, and what it does wrong in silence.

mod deepseek;
mod gemini;
pub(super) mod groq;
mod mistral;
mod openai;
mod openrouter;
mod self_hosted;
mod xai;

use super::Flavour;
use super::request::Request;
use crate::responses::problem::{Checked, Harm};

pub(super) fn check(request: &Request) -> Checked<Harm> {
    match request.flavour {
        Flavour::OpenAi => openai::check(request),
        Flavour::Gemini => gemini::check(request),
        Flavour::OpenRouter => openrouter::check(request),
        Flavour::Groq => groq::check(request),
        Flavour::DeepSeek => deepseek::check(request),
        Flavour::Mistral => mistral::check(request),
        Flavour::Xai => xai::check(request),
        Flavour::LlamaCpp => self_hosted::check_llama_cpp(request),
        Flavour::Vllm => self_hosted::check_vllm(request),
    }
}
