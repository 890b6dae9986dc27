//! The built-in providers, and what differs between their APIs.

use std::sync::Arc;

use helve::catalog::{ProviderDefinition, Wire};
use helve::model::{Dialect, Part, Provider};

#[derive(Default)]
pub(super) struct BuiltIn {
    #[cfg(feature = "providers")]
    adapters: helve_providers::Adapters,
}

impl BuiltIn {
    /// A provider for one wire format. The address, key and headers come with each request.
    #[cfg(feature = "providers")]
    pub(super) fn speak(&self, wire: Wire) -> helve::Result<Arc<dyn Provider>> {
        Ok(self.adapters.speak(wire))
    }

    #[cfg(not(feature = "providers"))]
    pub(super) fn speak(&self, wire: Wire) -> helve::Result<Arc<dyn Provider>> {
        Err(format!("this program can't speak `{wire}`; build it with the `providers` feature of helve-runtime").into())
    }
}

/// The place of a picture or a file that this provider's API doesn't take, and why. A user's own judges for itself.
#[cfg(feature = "providers")]
pub(crate) fn unusable_media(provider: &ProviderDefinition, parts: &[Part]) -> Option<(usize, helve::Error)> {
    let found = helve_providers::check_media(provider.wire(), parts).err().filter(|_| provider.__own().is_none());
    found.map(|(place, why)| (place, why.into()))
}

#[cfg(not(feature = "providers"))]
pub(crate) fn unusable_media(_: &ProviderDefinition, _: &[Part]) -> Option<(usize, helve::Error)> {
    None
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
