//! What the five APIs' questions about a model have in common.

use helve::catalog::{Model, Prices};
use reqwest::Response;
use serde_json::Value;

use crate::client::start_of_body;
use crate::lessons::Lesson;

/// OpenRouter's list of all its models has about a tenth of this.
const MOST_BYTES: usize = 16 << 20;

const CAPABILITIES: [&str; 5] = ["tools", "images", "documents", "thinking", "structured_output"];

/// What a provider tells of a model.
#[derive(Default)]
pub(crate) struct Told {
    pub(crate) window: Option<u64>,
    pub(crate) output_limit: Option<u64>,
    pub(crate) prices: Option<Prices>,
    /// It is taken to have any capability that it isn't said to lack.
    lacks: Vec<&'static str>,
    pub(crate) lessons: Vec<Lesson>,
}

impl Told {
    /// Notes what the provider says of a capability, if it says anything.
    pub(crate) fn capability(&mut self, name: &'static str, has_it: Option<bool>) {
        if has_it == Some(false) {
            self.lacks.push(name);
        }
    }

    pub(crate) fn output_limit(&self) -> Option<u32> {
        self.output_limit.and_then(|limit| u32::try_from(limit).ok()).filter(|limit| *limit > 0)
    }

    /// `None` if nothing was told.
    pub(crate) fn model(&self, name: &str) -> Option<Model> {
        let mut model = Model::new(name);
        if let Some(window) = self.window.filter(|window| *window > 0) {
            model = model.with_context_window(window);
        }
        if let Some(limit) = self.output_limit() {
            model = model.with_output_limit(limit);
        }
        if let Some(prices) = self.prices {
            model = model.with_prices(prices);
        }
        if !self.lacks.is_empty() {
            model = model.with_capabilities(CAPABILITIES.into_iter().filter(|name| !self.lacks.contains(name)));
        }
        Some(model).filter(|model| *model != Model::new(name))
    }
}

/// Null unless the server answered with JSON and no error.
pub(crate) async fn answer(mut response: Response) -> Value {
    let body = start_of_body(&mut response, MOST_BYTES).await;
    serde_json::from_slice(&body).ok().filter(|_| response.status().is_success()).unwrap_or_default()
}

/// Whether a list of words has this one. `None` if it is no list.
pub(crate) fn names(words: &Value, wanted: &str) -> Option<bool> {
    Some(words.as_array()?.iter().any(|word| word == wanted))
}
