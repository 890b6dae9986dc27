//! How large a request is, and how much of it a vendor has in its cache.

use serde_json::Value;

use crate::api::{MEDIA_TOKENS, tokens_of};
use crate::script::Seen;

pub(crate) fn size_of_request(seen: &Seen, tools: &[Value]) -> u64 {
    let tools: u64 = tools.iter().map(|tool| tokens_of(&tool.to_string())).sum();
    let texts: u64 = seen.texts.iter().map(|text| tokens_of(text)).sum();
    tokens_of(&seen.system) + tools + texts + (seen.images + seen.documents) as u64 * MEDIA_TOKENS
}

#[derive(Clone, Copy)]
pub(crate) struct InputTokens {
    pub(crate) all: u64,
    /// Those of `all` that came from the cache.
    pub(crate) cached: u64,
}

/// Holds the last request, which is a hit for one that only adds to it.
#[derive(Default)]
pub(crate) struct PromptCache {
    last: Seen,
}

impl PromptCache {
    pub(crate) fn read_and_write(&mut self, seen: &Seen) -> InputTokens {
        let last = std::mem::replace(&mut self.last, seen.clone());
        let has_same_start = last.model == seen.model && last.system == seen.system && last.tools == seen.tools;
        let is_hit = has_same_start && seen.texts.starts_with(&last.texts) && last.tokens < seen.tokens;
        InputTokens { all: seen.tokens, cached: if is_hit { last.tokens } else { 0 } }
    }
}
