//! Google's Gemini API: `generateContent`.
//!
//! The sources that the rules name:
//! - `docs/…` is a page below <https://ai.google.dev/gemini-api/docs/>, read in public copies.
//! - `sdk` is `types.py` of the Python package `google-genai` 3.12.0.
//! - `pydantic_ai/…` is a file of `pydantic-ai-slim` 2.84.0, whose comments record live checks.
//! - "Reported" rests on error texts that public repositories quote.

mod contents;
mod errors;
mod ledger;
mod models;
mod reply;
mod settings;
mod shape;
mod tools;

use serde_json::{Value, json};

use self::errors::{Checked, refusal};
use self::ledger::Ledger;
use self::models::{PROFILES, Profile};
use self::reply::Reply;
use crate::api::{Api, MEDIA_TOKENS, Model, Refusal, RefusalKind, Script, tokens_of};
use crate::http::{HttpRequest, HttpResponse};
use crate::mock::KEY;
use crate::script::Seen;

pub(crate) struct Gemini {
    window: u64,
    ledger: Ledger,
}

enum Method {
    Describe,
    Generate,
    Stream,
}

impl Gemini {
    pub(crate) fn new(window: u64) -> Self {
        Self { window, ledger: Ledger::default() }
    }

    fn output_limit(&self) -> u64 {
        (self.window / 2).min(8192)
    }

    fn read(&self, body: &Value, profile: &Profile) -> Checked<Seen> {
        let mut seen = Seen { model: profile.name.into(), ..Seen::default() };
        tools::read(body, &mut seen)?;
        settings::read(&body["generationConfig"], profile, self.output_limit(), &mut seen)?;
        contents::read(body, profile, &mut seen)?;
        seen.tokens = tokens_of(&seen.system)
            + body.get("tools").map_or(0, |tools| tokens_of(&tools.to_string()))
            + seen.texts.iter().map(|text| tokens_of(text)).sum::<u64>()
            + (seen.images + seen.documents) as u64 * MEDIA_TOKENS;
        // Reported in both forms. The output has a limit of its own and doesn't count.
        if seen.tokens > self.window {
            let (tokens, window) = (seen.tokens, self.window);
            let message = if profile.has_levels() {
                format!("The input token count exceeds the maximum number of tokens allowed {window}.")
            } else {
                format!("The input token count ({tokens}) exceeds the maximum number of tokens allowed ({window}).")
            };
            return Err(refusal(RefusalKind::Overflow, "overflow", 400, &message));
        }
        Ok(seen)
    }
}

impl Api for Gemini {
    fn models(&self) -> Vec<Model> {
        PROFILES.iter().map(Profile::model).collect()
    }

    fn answer(&mut self, request: &HttpRequest, script: &mut Script) -> Result<HttpResponse, Box<Refusal>> {
        let Some((name, method)) = route(request) else {
            return Err(refusal(RefusalKind::NoRoute, "no-route", 404, "Requested entity was not found."));
        };
        check_key(request)?;
        let profile = Profile::named(name)?;
        if matches!(method, Method::Describe) {
            return Ok(HttpResponse::json(200, &profile.description(self.window, self.output_limit())));
        }
        let body = shape::read_request(&request.body)?;
        let seen = self.read(&body, profile)?;
        let harm = self.ledger.review(&body, profile)?.or(contents::mismatch(&body, profile));
        let reply = Reply::write(&script(&seen), &seen, &body, profile, &mut self.ledger);
        let mut response = match method {
            Method::Stream if parameter(request, "alt") == Some("sse") => HttpResponse::events(&reply.chunks()),
            Method::Stream => HttpResponse::json(200, &json!(reply.chunks())),
            _ => HttpResponse::json(200, &reply.whole()),
        };
        response.harm = harm;
        Ok(response)
    }
}

/// The model's name, and what is asked of it.
fn route(request: &HttpRequest) -> Option<(&str, Method)> {
    let target = request.path.strip_prefix("/v1beta/models/").or(request.path.strip_prefix("/v1/models/"))?;
    match (request.method.as_str(), target.split_once(':')) {
        ("GET", None) => Some((target, Method::Describe)),
        ("POST", Some((name, "generateContent"))) => Some((name, Method::Generate)),
        ("POST", Some((name, "streamGenerateContent"))) => Some((name, Method::Stream)),
        _ => None,
    }
}

fn parameter<'a>(request: &'a HttpRequest, name: &str) -> Option<&'a str> {
    request.query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
}

fn check_key(request: &HttpRequest) -> Checked {
    match request.header("x-goog-api-key").or(parameter(request, "key")) {
        Some(KEY) => Ok(()),
        // docs/generate-content/api-errors
        Some(_) => {
            let mut refusal =
                refusal(RefusalKind::Fault, "key", 400, "API key not valid. Please pass a valid API key.");
            refusal.body["error"]["details"] = json!([{
                "@type": "type.googleapis.com/google.rpc.ErrorInfo",
                "reason": "API_KEY_INVALID",
                "domain": "googleapis.com",
            }]);
            Err(refusal)
        }
        // Reported.
        None => {
            let message = "Method doesn't allow unregistered callers (callers without established identity). Please \
                           use API Key or other form of API consumer identity to call this API.";
            Err(refusal(RefusalKind::Fault, "key", 403, message))
        }
    }
}
