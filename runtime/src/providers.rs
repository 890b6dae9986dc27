//! The built-in model providers.

use std::sync::Arc;

use helve::catalog::{ProviderDefinition, Wire};
use helve::model::{Dialect, Provider};

/// A provider for one wire format. The address, key and headers come with each request.
#[cfg(feature = "providers")]
pub(crate) fn speak(wire: Wire) -> helve::Result<Arc<dyn Provider>> {
    Ok(helve_providers::speak(wire))
}

#[cfg(not(feature = "providers"))]
pub(crate) fn speak(wire: Wire) -> helve::Result<Arc<dyn Provider>> {
    Err(format!("this program can't speak `{wire}`; build it with the `providers` feature of helve-runtime").into())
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
