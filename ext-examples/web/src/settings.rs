//! What the operator sets.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct Config {
    /// If there are any, only these domains and their subdomains are fetched.
    pub allowed_domains: Vec<String>,
    /// These domains and their subdomains are never fetched.
    pub blocked_domains: Vec<String>,
    /// The private or loopback addresses that may be reached, such as `127.0.0.1` or `10.1.0.0/16`.
    pub allowed_private_addresses: Vec<String>,
    /// Which fetches need approval.
    pub ask: Ask,
    /// The size of the largest page, after decompression.
    #[schemars(range(min = 1, max = 100_000_000))]
    pub max_bytes: usize,
    /// The most time for one page, with its redirects.
    #[schemars(range(min = 1, max = 100))]
    pub timeout_seconds: u64,
    /// The most characters of a page in one result.
    #[schemars(range(min = 100))]
    pub part_chars: usize,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            allowed_domains: Vec::new(),
            blocked_domains: Vec::new(),
            allowed_private_addresses: Vec::new(),
            ask: Ask::Unlisted,
            max_bytes: 5 << 20,
            timeout_seconds: 30,
            // At three bytes each, this many still fit in what a model sees of a result at once.
            part_chars: 16_000,
        }
    }
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Ask {
    /// Every fetch.
    Always,
    /// Every fetch while `allowed_domains` is empty.
    Unlisted,
    /// None.
    Never,
}
