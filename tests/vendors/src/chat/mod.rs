//! Chat Completions, as each of nine vendors serves it. Sources are named as [`crate::responses`] explains.

mod errors;
mod listing;
mod models;
mod pairing;
mod reply;
mod request;
mod rules;
mod stream;
mod structure;
mod usage;

use serde_json::Value;

use crate::api::{Api, Model, Refusal, Script};
use crate::http::{HttpRequest, HttpResponse};
use crate::responses::cache::{InputTokens, PromptCache};
use crate::responses::json::{has_key, text};
use crate::responses::problem::{Checked, Problem};
use models::Spec;
use reply::Reply;
use request::Request;

/// Whose Chat Completions it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flavour {
    OpenAi,
    Gemini,
    OpenRouter,
    Groq,
    DeepSeek,
    Mistral,
    Xai,
    LlamaCpp,
    Vllm,
}

pub(crate) struct Chat {
    flavour: Flavour,
    window: u64,
    replies: Vec<Reply>,
    cache: PromptCache,
}

impl Chat {
    pub(crate) fn new(flavour: Flavour, window: u64) -> Self {
        Self { flavour, window, replies: Vec::new(), cache: PromptCache::default() }
    }

    fn route(&mut self, http: &HttpRequest, script: &mut Script) -> Checked<HttpResponse> {
        let needs_key = match self.flavour {
            Flavour::LlamaCpp | Flavour::Vllm => false,
            // rig: openrouter/models.
            Flavour::OpenRouter => http.method != "GET",
            _ => true,
        };
        if needs_key && !has_key(http) {
            return Err(errors::wrong_key(self.flavour));
        }
        match (http.method.as_str(), http.path.as_str()) {
            ("POST", "/v1/chat/completions") => self.complete(&http.body, script),
            ("GET", _) => Ok(HttpResponse::json(200, &listing::answer(self.flavour, self.window, http)?)),
            _ => Err(Problem::no_route(http)),
        }
    }

    fn complete(&mut self, body: &Value, script: &mut Script) -> Checked<HttpResponse> {
        let flavour = self.flavour;
        structure::check(flavour, body)?;
        let spec = Spec::named(flavour, text(&body["model"]))?;
        let request = Request { body, flavour, spec, window: self.window, replies: &self.replies };
        let harm = rules::check(&request)?;
        let seen = request.seen();
        errors::check_window(&request, seen.tokens)?;
        let input = if usage::is_cached(&request) {
            self.cache.read_and_write(&seen)
        } else {
            InputTokens { all: seen.tokens, cached: 0 }
        };
        let reply = Reply::new(&request, &script(&seen));
        let mut served = stream::respond(&request, &reply, &usage::of(&request, &reply, input));
        served.harm = harm;
        self.replies.push(reply);
        Ok(served)
    }
}

impl Api for Chat {
    fn models(&self) -> Vec<Model> {
        models::of(self.flavour).iter().map(|spec| spec.model.clone()).collect()
    }

    fn answer(&mut self, request: &HttpRequest, script: &mut Script) -> Result<HttpResponse, Box<Refusal>> {
        self.route(request, script).map_err(|problem| problem.refusal(errors::body(self.flavour, &problem)))
    }
}
