//! Ollama's `/api/chat`, which refuses little and does much harm in silence.
//!
//! A path in a comment is a file of <https://github.com/ollama/ollama> at v0.33.0-rc2. "Reported" rests on error texts
//! that public repositories quote.

mod errors;
mod harm;
mod models;
mod prompt;
mod reply;
mod shape;

use serde_json::{Value, json};

use self::errors::{Checked, refusal};
use self::models::{PROFILES, Profile};
use self::reply::{Ledger, Reply};
use self::shape::items;
use crate::api::{Api, Model, Refusal, RefusalKind, Script};
use crate::http::{HttpRequest, HttpResponse};
use crate::script::{Seen, Step};

pub(crate) struct Ollama {
    window: u64,
    ledger: Ledger,
}

impl Ollama {
    pub(crate) fn new(window: u64) -> Self {
        Self { window, ledger: Ledger::default() }
    }

    /// server/routes.go, `ChatHandler`
    fn chat(&mut self, body: &Value, script: &mut Script) -> Checked<HttpResponse> {
        let has_unknown_field = shape::check_request(body)?;
        let profile = Profile::named(&body["model"])?;
        let mut seen = Seen { model: profile.name.into(), thinks: profile.thinks(body)?, ..Seen::default() };
        if items(&body["messages"]).is_empty() {
            return Ok(HttpResponse::json(200, &reply::loaded(&body["model"])));
        }
        for function in items(&body["tools"]).iter().map(|tool| &tool["function"]) {
            let name = function["name"].as_str().unwrap_or_default();
            seen.tools.push((name.to_owned(), function["parameters"].clone()));
        }
        seen.output_schema = body.get("format").filter(|format| format.is_object()).cloned();
        let truncation = prompt::read(body, profile, self.window, &mut seen)?;
        let mut harm = truncation.or(has_unknown_field.then_some("ignored-field")).or(harm::in_request(
            body,
            profile,
            &self.ledger,
        ));

        let mut turn = script(&seen);
        // The format's grammar holds from the first token unless the model thinks, and it has no room for a call.
        let is_call = |step: &Step| matches!(step, Step::Call { .. });
        let has_format = seen.output_schema.is_some() || body["format"] == "json";
        if has_format && !seen.thinks && turn.steps.iter().any(is_call) {
            turn.steps.retain(|step| !is_call(step));
            harm = harm.or(Some("format-blocks-calls"));
        }
        let reply = Reply::write(&turn, &seen, &body["model"], &mut self.ledger);
        let mut response = match body["stream"].as_bool() {
            Some(false) => HttpResponse::json(200, &reply.whole()),
            _ => HttpResponse::lines(&reply.lines()),
        };
        response.harm = harm;
        Ok(response)
    }
}

impl Api for Ollama {
    fn models(&self) -> Vec<Model> {
        PROFILES.iter().map(Profile::model).collect()
    }

    fn answer(&mut self, request: &HttpRequest, script: &mut Script) -> Result<HttpResponse, Box<Refusal>> {
        let body = &request.body;
        match (request.method.as_str(), request.path.as_str()) {
            ("POST", "/api/chat") => self.chat(body, script),
            ("POST", "/api/show") => {
                let profile = Profile::named(body.get("model").unwrap_or(&body["name"]))?;
                Ok(HttpResponse::json(200, &profile.description(self.window)))
            }
            _ => {
                let mut refusal = refusal(RefusalKind::NoRoute, "no-route", 404, "");
                // The router answers with these words and no object.
                refusal.body = json!("404 page not found");
                Err(refusal)
            }
        }
    }
}
