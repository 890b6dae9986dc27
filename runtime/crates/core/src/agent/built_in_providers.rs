//! The providers that every agent lists. They list no models, because any list would soon be wrong.

use std::net::Ipv6Addr;

use helve::Args;
use helve::catalog::{Credential, Entry, Origin, ProviderDefinition, Wire};
use helve::model::Dialect;
use serde_json::Value;

use super::linked::Linked;

/// One for each API, and one for llama.cpp.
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

/// The same, at the addresses that the vendors' own variables give.
pub(super) fn as_the_environment_has_them(linked: &Linked) -> impl Iterator<Item = ProviderDefinition> {
    built_in().into_iter().map(|provider| {
        let address = match provider.key() {
            "anthropic" => linked.env("ANTHROPIC_BASE_URL"),
            "openai" | "openai-compatible" => linked.env("OPENAI_BASE_URL"),
            "ollama" => linked.env("OLLAMA_HOST").map(|host| ollama_address(&host)),
            _ => None,
        };
        match address {
            Some(address) => provider.with_base_url(address.trim()),
            None => provider,
        }
    })
}

/// Ollama reads this variable too, as where to listen. So it often has no scheme or port, or names every address.
fn ollama_address(written: &str) -> String {
    let written = written.trim().trim_matches(['"', '\'']);
    if written.contains("://") {
        return written.replacen("://0.0.0.0", "://127.0.0.1", 1);
    }
    let (authority, path) = written.split_at(written.find('/').unwrap_or(written.len()));
    let (host, port) = match authority.rsplit_once(':') {
        _ if authority.parse::<Ipv6Addr>().is_ok() => (format!("[{authority}]"), "11434"),
        Some((host, port)) if !port.ends_with(']') => (host.to_owned(), port),
        _ if authority == "ollama.com" => return format!("https://{written}"),
        _ => (authority.to_owned(), "11434"),
    };
    let host = match host.as_str() {
        "" | "0.0.0.0" => "127.0.0.1",
        "[::]" => "[::1]",
        host => host,
    };
    format!("http://{host}:{port}{path}")
}

/// Services that speak Chat Completions: each one's key, title, address and variable. Other programs use their keys too,
/// so those stay in the environment.
const GATEWAYS: [[&str; 4]; 5] = [
    ["openrouter", "OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"],
    ["groq", "Groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY"],
    ["deepseek", "DeepSeek", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"],
    ["mistral", "Mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY"],
    ["xai", "xAI", "https://api.x.ai/v1", "XAI_API_KEY"],
];

pub(super) fn gateways() -> impl Iterator<Item = ProviderDefinition> {
    GATEWAYS.into_iter().map(|[key, title, url, variable]| {
        let row = ProviderDefinition::new(key, Wire::OpenAiCompatible)
            .with_description(title)
            .with_base_url(url)
            .with_credential(Credential::Env(variable.into()));
        match key {
            "openrouter" => row.with_cache_marks(true),
            "mistral" => row.with_body(Args::from_iter([("stream_options".to_owned(), Value::Null)])),
            _ => row,
        }
    })
}

/// Whether this is a gateway's row that nobody has set up. Its key is no secret of ours until it is used.
pub(super) fn is_idle_gateway(entry: &Entry<ProviderDefinition>) -> bool {
    *entry.origin() == Origin::BuiltIn && GATEWAYS.iter().any(|[key, ..]| *key == entry.item().key())
}

/// Whether this is a built-in provider that was pointed at another server, which may well need no key.
pub fn is_redirected(provider: &ProviderDefinition) -> bool {
    provider.base_url().is_some() && provider.key() == provider.wire().name()
}
