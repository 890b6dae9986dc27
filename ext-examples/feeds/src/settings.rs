//! What the operator sets.

use helve::Secret;
use helve::settings::Choice;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct Config {
    /// The addresses that may be fetched. Without any the extension is inactive.
    pub feeds: Vec<String>,
    /// Those of the feeds that are sent the token.
    pub token_feeds: Vec<Choice>,
    /// The time between looks at the subscribed feeds.
    #[schemars(range(min = 1, max = 604_800))]
    pub interval_seconds: u64,
    /// The most time for one request.
    #[schemars(range(min = 1, max = 100))]
    pub timeout_seconds: u64,
    /// The size of the largest feed.
    #[schemars(range(min = 1))]
    pub max_bytes: usize,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            feeds: Vec::new(),
            token_feeds: Vec::new(),
            interval_seconds: 900,
            timeout_seconds: 20,
            max_bytes: 2 << 20,
        }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Secrets {
    /// A bearer token for the feeds in `token_feeds`.
    pub token: Option<Secret>,
}
