//! OpenAI's Responses API. Chat Completions borrows the modules that are visible to the crate.
//!
//! In both, a comment names a rule's source in one of these ways:
//! - `openai`, `groq`, `mistralai`, `mistral_common`, `openrouter`, `pydantic_ai` and `litellm` paths are in the
//!   Python packages of those names, as of December 2026.
//! - "rig" is a recording below `tests/cassettes` in github.com/0xPlaygrounds/rig, and "pydantic-ai" is one below
//!   `tests` in github.com/pydantic/pydantic-ai. "rig-core" paths are in the source of rig's main crate.
//! - "Reported" is a rule that rests on public reports only. Search for its message to find them.

pub(crate) mod cache;
mod conversation;
pub(crate) mod json;
pub(crate) mod limits;
mod memory;
mod models;
mod output;
pub(crate) mod problem;
mod request;
pub(crate) mod schema;
mod settings;
pub(crate) mod shape;
mod stream;
mod structure;

use serde_json::{Value, json};

use crate::api::{Api, Model, Refusal, RefusalKind, Script};
use crate::http::{HttpRequest, HttpResponse};
use cache::PromptCache;
use json::text;
use memory::Memory;
use models::{MODELS, Spec};
use problem::{Checked, Problem};
use request::Request;

/// The time that every reply and every model is said to be from.
pub(crate) const CREATED: u64 = 1_790_000_000;

pub(crate) struct Responses {
    window: u64,
    memory: Memory,
    cache: PromptCache,
}

impl Responses {
    pub(crate) fn new(window: u64) -> Self {
        Self { window, memory: Memory::default(), cache: PromptCache::default() }
    }

    fn route(&mut self, http: &HttpRequest, script: &mut Script) -> Checked<HttpResponse> {
        if !json::has_key(http) {
            return Err(Problem::wrong_key());
        }
        match (http.method.as_str(), http.path.as_str(), http.path.strip_prefix("/v1/models/")) {
            ("POST", "/v1/responses", _) => self.respond(&http.body, script),
            ("GET", "/v1/models", _) => {
                let data: Vec<Value> = MODELS.iter().map(|spec| description(spec.model.name)).collect();
                Ok(HttpResponse::json(200, &json!({"object": "list", "data": data})))
            }
            ("GET", _, Some(name)) => match Spec::named(name) {
                Some(_) => Ok(HttpResponse::json(200, &description(name))),
                None => Err(Problem::unknown_model(name)),
            },
            _ => Err(Problem::no_route(http)),
        }
    }

    fn respond(&mut self, body: &Value, script: &mut Script) -> Checked<HttpResponse> {
        structure::check(body)?;
        let name = text(&body["model"]);
        let Some(spec) = Spec::named(name) else {
            // rig: openai/error_envelope. Unlike Chat Completions, this is a 400.
            let message = format!("The requested model '{name}' does not exist.");
            return Err(Problem::fault("unknown-model", message).at("model").code("model_not_found"));
        };
        let request = Request { body, spec, items: self.memory.resolve(body)? };
        settings::check(&request)?;
        conversation::check(&request, &self.memory)?;
        let seen = request.seen();
        if seen.tokens > self.window {
            // Reported. A streamed request gets this error as an `error` event after status 200.
            let message =
                "Your input exceeds the context window of this model. Please adjust your input and try again.";
            let problem = Problem::new(RefusalKind::Overflow, "overflow", message);
            return Err(problem.at("input").code("context_length_exceeded"));
        }
        let removals = self.memory.removals(&request);
        let harm = conversation::harm(&request, &self.memory, &removals).or(settings::harm(&request, &self.memory));
        let items = output::items(&request, &script(&seen), &mut self.memory);
        let input = self.cache.read_and_write(&seen);
        let response = output::response(&request, items, &removals, input, &mut self.memory);
        self.memory.remember(&request, &response);
        let mut served = if body["stream"] == true {
            HttpResponse::events(&stream::events(&response))
        } else {
            HttpResponse::json(200, &response)
        };
        served.harm = harm;
        Ok(served)
    }
}

impl Api for Responses {
    fn models(&self) -> Vec<Model> {
        MODELS.iter().map(|spec| spec.model.clone()).collect()
    }

    fn answer(&mut self, request: &HttpRequest, script: &mut Script) -> Result<HttpResponse, Box<Refusal>> {
        self.route(request, script).map_err(|problem| problem.refusal(problem.as_openai_writes_it()))
    }
}

/// All that OpenAI tells of a model (openai/types/model.py).
pub(crate) fn description(name: &str) -> Value {
    json!({"id": name, "object": "model", "created": CREATED, "owned_by": "system", "shutdown_date": null})
}
