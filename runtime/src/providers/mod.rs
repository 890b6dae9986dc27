//! The built-in model providers.

#[cfg(feature = "providers")]
mod http;

use std::sync::Arc;

use helve::catalog::{Credential, ProviderDefinition, Wire};
use helve::model::{Dialect, Provider};

/// A provider for one wire format. The address, key and headers come with each request.
#[cfg(feature = "providers")]
pub(crate) fn speak(wire: Wire) -> helve::Result<Arc<dyn Provider>> {
    Ok(Arc::new(http::Http::new(wire)))
}

#[cfg(not(feature = "providers"))]
pub(crate) fn speak(wire: Wire) -> helve::Result<Arc<dyn Provider>> {
    Err(format!("this program can't speak `{wire}`; build it with the `providers` feature of helve-runtime").into())
}

/// They list no models, because any list would soon be wrong. A person may name any model.
pub(crate) fn built_in() -> Vec<ProviderDefinition> {
    let provider = |wire: Wire, description| ProviderDefinition::new(wire.name(), wire).with_description(description);
    let key = |variable: &str| Credential::Env(variable.into());
    vec![
        provider(Wire::Anthropic, "Anthropic's Messages API").with_credential(key("ANTHROPIC_API_KEY")),
        provider(Wire::OpenAi, "OpenAI's Responses API").with_credential(key("OPENAI_API_KEY")),
        provider(Wire::Gemini, "Google's Gemini API").with_credential(key("GEMINI_API_KEY")),
        provider(Wire::OpenAiCompatible, "Any server that speaks Chat Completions")
            .with_credential(key("OPENAI_API_KEY")),
        provider(Wire::Ollama, "An Ollama server"),
        ProviderDefinition::new("llama-cpp", Wire::OpenAiCompatible)
            .with_description("A llama.cpp server")
            .with_base_url("http://127.0.0.1:8080/v1")
            .with_dialect(Dialect::LlamaCpp),
    ]
}

/// Whether this is a built-in provider that was pointed at another server, which may well need no key.
pub(crate) fn is_redirected(provider: &ProviderDefinition) -> bool {
    provider.base_url().is_some() && provider.key() == provider.wire().name()
}

/// The dialect in which this provider gets schemas.
pub(crate) fn dialect(provider: &ProviderDefinition) -> Dialect {
    provider.dialect().unwrap_or(match provider.wire() {
        Wire::Anthropic => Dialect::Anthropic,
        Wire::Gemini => Dialect::Gemini,
        _ => Dialect::OpenAi,
    })
}

/// The most tools that this provider takes in one request.
pub(crate) fn max_tools(provider: &ProviderDefinition) -> Option<usize> {
    provider.max_tools().or(match provider.wire() {
        Wire::OpenAi | Wire::OpenAiCompatible => Some(128),
        Wire::Gemini => Some(512),
        _ => None,
    })
}
