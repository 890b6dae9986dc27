//! Reads a base URL in the forms that people copy from vendors' pages.

use helve::catalog::Wire;
use helve::model::ProviderError;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::{Host, Url};

/// The URL to which an API's own paths are appended. Its path ends in a slash, and it keeps its query.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Base(Url);

impl Base {
    pub(crate) fn new(wire: Wire, given: Option<&str>) -> Result<Self, ProviderError> {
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
        Ok(Self(url))
    }

    /// The address of an endpoint, which may have a query of its own.
    pub(crate) fn join(&self, endpoint: &str) -> Url {
        let (path, query) = endpoint.split_once('?').map_or((endpoint, None), |(path, query)| (path, Some(query)));
        let mut url = self.0.clone();
        url.set_path(&format!("{}{path}", self.0.path()));
        if let Some(query) = query {
            url.set_query(Some(&self.0.query().map_or(query.to_owned(), |own| format!("{own}&{query}"))));
        }
        url
    }

    /// All that a message may name, as the rest of a URL may hold a credential.
    pub(crate) fn origin(&self) -> String {
        self.0.origin().ascii_serialization()
    }

    /// Whether it names this machine.
    pub(crate) fn is_local(&self) -> bool {
        match self.0.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        }
    }

    pub(crate) fn is_encrypted(&self) -> bool {
        self.0.scheme() == "https"
    }
}

/// Text as one segment of a path.
pub(crate) fn segment(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'@');
    utf8_percent_encode(text, RESERVED).to_string()
}
