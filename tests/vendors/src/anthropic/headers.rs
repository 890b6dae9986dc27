//! The key, the version and the betas. Every rule and text here was probed.

use super::errors::{Checked, fault, refusal};
use crate::api::RefusalKind;
use crate::http::HttpRequest;
use crate::mock::KEY;

pub(super) const BINDING_CONTROLS: &str = "thinking-binding-controls-2026-08-01";
pub(super) const CONTEXT_MANAGEMENT: &str = "context-management-2025-06-27";
pub(super) const INTERLEAVED_THINKING: &str = "interleaved-thinking-2025-05-14";

/// Those of sdk/types/anthropic_beta_param.py that bear on a plain conversation, and older ones that clients send.
const BETAS: [&str; 14] = [
    BINDING_CONTROLS,
    CONTEXT_MANAGEMENT,
    INTERLEAVED_THINKING,
    "context-1m-2025-08-07",
    "fast-mode-2026-02-01",
    "files-api-2025-04-14",
    "fine-grained-tool-streaming-2025-05-14",
    "model-context-window-exceeded-2025-08-26",
    "oauth-2025-04-20",
    "output-128k-2025-02-19",
    "output-300k-2026-03-24",
    "prompt-caching-2024-07-31",
    "structured-outputs-2025-11-13",
    "thinking-token-count-2026-05-13",
];

/// docs/api/versioning
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Version {
    June2023,
    October2026,
}

pub(super) struct Headers<'a> {
    pub(super) version: Version,
    betas: Vec<&'a str>,
}

impl<'a> Headers<'a> {
    pub(super) fn read(request: &'a HttpRequest) -> Checked<Self> {
        if request.bytes > 32 << 20 {
            let message = "Request exceeds the maximum allowed size of 32 MB";
            return Err(refusal(RefusalKind::Overflow, "request-size", 413, message));
        }
        let bearer = request.header("authorization").and_then(|value| value.strip_prefix("Bearer "));
        match request.header("x-api-key").or(bearer) {
            Some(KEY) => {}
            Some(_) => return Err(refusal(RefusalKind::Fault, "key", 401, "invalid x-api-key")),
            None => return Err(refusal(RefusalKind::Fault, "key", 401, "x-api-key header is required")),
        }
        let version = match request.header("anthropic-version") {
            Some("2023-06-01") => Version::June2023,
            Some("2026-10-21") => Version::October2026,
            Some(other) => return fault("version", &format!("anthropic-version: {other:?} is not a valid version")),
            None => return fault("version", "anthropic-version: header is required"),
        };
        let lists = request.headers.iter().filter(|(name, _)| name == "anthropic-beta");
        let names = lists.flat_map(|(_, list)| list.split(',')).map(str::trim);
        let betas: Vec<&str> = names.filter(|name| !name.is_empty()).collect();
        if let Some(unknown) = betas.iter().find(|beta| !BETAS.contains(beta)) {
            let message = format!(
                "Unexpected value(s) `{unknown}` for the `anthropic-beta` header. Please consult our documentation \
                 at platform.claude.com/docs or try again without the header."
            );
            return fault("unknown-beta", &message);
        }
        Ok(Self { version, betas })
    }

    pub(super) fn has_beta(&self, beta: &str) -> bool {
        self.betas.contains(&beta)
    }
}
