//! The providers that every agent lists.

use helve::catalog::{Credential, ProviderDefinition, Wire};
use helve::model::Dialect;

/// They list no models, because any list would soon be wrong. A person may name any model.
pub fn built_in() -> Vec<ProviderDefinition> {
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
pub(super) fn is_redirected(provider: &ProviderDefinition) -> bool {
    provider.base_url().is_some() && provider.key() == provider.wire().name()
}
