//! Reads a base URL in the forms that people copy from vendors' pages.

use helve::catalog::Wire;
use helve::model::ProviderError;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::{Host, Url};

/// The URL to which an API's own path is appended. It ends in a slash.
pub(super) fn base(wire: Wire, given: Option<&str>) -> Result<Url, ProviderError> {
    let usual = match wire {
        Wire::Anthropic => "https://api.anthropic.com",
        Wire::Gemini => "https://generativelanguage.googleapis.com",
        Wire::Ollama => "http://127.0.0.1:11434",
        _ => "https://api.openai.com",
    };
    let url = Url::parse(given.unwrap_or(usual).trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    // It isn't quoted, as it may hold a password.
    let advice = "the provider's base URL is not an HTTP address; write it like `http://127.0.0.1:8080/v1`";
    let mut url = url.ok_or_else(|| ProviderError::fatal(advice))?;
    let path = url.path().trim_end_matches('/');
    let path = ["/chat/completions", "/responses", "/messages", "/api/chat"]
        .into_iter()
        .find_map(|endpoint| path.strip_suffix(endpoint))
        .unwrap_or(path);
    let has_version = path.split('/').any(|segment| segment.starts_with("v1"));
    let path = match wire {
        Wire::Anthropic if !has_version => format!("{path}/v1/"),
        Wire::Gemini if !has_version => format!("{path}/v1beta/"),
        Wire::Ollama => format!("{}/", path.strip_suffix("/api").or(path.strip_suffix("/v1")).unwrap_or(path)),
        _ if url.path() == "/" => "/v1/".into(),
        _ => format!("{path}/"),
    };
    url.set_path(&path);
    url.set_fragment(None);
    Ok(url)
}

/// Text as one segment of a path.
pub(super) fn segment(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    utf8_percent_encode(text, RESERVED).to_string()
}

/// Whether an address names this machine.
pub(super) fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}
