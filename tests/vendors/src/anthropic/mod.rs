//! Anthropic's Messages API.
//!
//! The sources that the rules name:
//! - `docs/…` is a page below <https://platform.claude.com/docs/en/>.
//! - `sdk/…` is a file of the Python package `anthropic` 2.25.0.
//! - "Probed" rests on a public log of live calls of 2026-10-12, "Anthropic Messages API: live basics", and on its
//!   sibling "Anthropic Messages API: live thinking, replay, tools, caching".
//! - "Reported" rests on error texts that public repositories quote.

mod cache;
mod conversation;
mod errors;
mod headers;
mod ledger;
mod media;
mod models;
mod reply;
mod schema;
mod settings;
mod shape;
mod stream;
mod tools;

use serde_json::json;

use self::conversation::Conversation;
use self::errors::{Checked, invalid, refusal};
use self::headers::Headers;
use self::ledger::Ledger;
use self::models::{PROFILES, Profile};
use self::reply::Reply;
use self::settings::Thinking;
use crate::api::{Api, MEDIA_TOKENS, Model, Refusal, RefusalKind, Script, tokens_of};
use crate::http::{HttpRequest, HttpResponse};
use crate::script::{Seen, ToolChoice};

pub(crate) struct Messages {
    window: u64,
    requests: u64,
    ledger: Ledger,
}

impl Messages {
    pub(crate) fn new(window: u64) -> Self {
        Self { window, requests: 0, ledger: Ledger::default() }
    }

    fn output_limit(&self) -> u64 {
        (self.window / 2).min(8192)
    }

    fn route(&mut self, request: &HttpRequest, script: &mut Script) -> Checked<HttpResponse> {
        match (request.method.as_str(), request.path.strip_prefix("/v1/models/")) {
            ("GET", Some(name)) => {
                Headers::read(request)?;
                Ok(HttpResponse::json(200, &Profile::named(name)?.description(self.window, self.output_limit())))
            }
            ("POST", None) if request.path == "/v1/messages" => self.create(request, script),
            _ => Err(refusal(RefusalKind::NoRoute, "no-route", 404, "Not found")),
        }
    }

    fn create(&mut self, request: &HttpRequest, script: &mut Script) -> Checked<HttpResponse> {
        let (headers, body) = (Headers::read(request)?, &request.body);
        shape::check_request(body)?;
        let profile = Profile::named(body["model"].as_str().unwrap_or_default())?;
        let thinking = settings::check(body, profile, &headers, self.output_limit())?;
        let mut seen = Seen { model: profile.name.into(), ..Seen::default() };
        tools::read(body, profile, thinking, &mut seen)?;
        let conversation = Conversation::read(body);
        cache::check(body, &conversation)?;
        conversation.check(profile)?;
        media::read(&conversation, profile, &headers, &mut seen)?;
        let review = self.ledger.review(body, &conversation, profile)?;

        (seen.system, seen.texts) = (conversation.system_text(), conversation.texts());
        // Probed: a forced call and a prefill both come without thinking.
        let is_forced = matches!(seen.tool_choice, ToolChoice::Required | ToolChoice::Tool(_));
        let is_skipped = is_forced || (thinking == Thinking::Budget && review.turn_lacks_thinking);
        seen.thinks = thinking != Thinking::Off && !is_skipped && !conversation.is_prefilled();
        seen.tokens = tokens_of(&seen.system)
            + body.get("tools").map_or(0, |tools| tokens_of(&tools.to_string()))
            + seen.texts.iter().map(|text| tokens_of(text)).sum::<u64>()
            + (seen.images + seen.documents) as u64 * MEDIA_TOKENS;
        // Probed: `max_tokens` doesn't count towards this.
        if seen.tokens > self.window {
            let message = format!("prompt is too long: {} tokens > {} maximum", seen.tokens, self.window);
            return Err(invalid(RefusalKind::Overflow, "overflow", &message));
        }

        let reply = Reply::write(&script(&seen), &seen, settings::display(body, profile), &mut self.ledger);
        self.ledger.record(&reply.blocks, profile, &review);
        let usage = cache::usage(body, &conversation, seen.tokens);
        let mut message = reply.into_message(self.requests, profile, usage);
        if headers.has_beta(headers::BINDING_CONTROLS) {
            message["input_transformations"] = json!(review.dropped);
        }
        let mut response = match body["stream"].as_bool() {
            Some(true) => HttpResponse::events(&stream::events(&message)),
            _ => HttpResponse::json(200, &message),
        };
        response.harm = (thinking != Thinking::Off && review.lost_thinking).then_some("missing-thinking");
        Ok(response)
    }
}

impl Api for Messages {
    fn models(&self) -> Vec<Model> {
        PROFILES.iter().map(Profile::model).collect()
    }

    fn answer(&mut self, request: &HttpRequest, script: &mut Script) -> Result<HttpResponse, Box<Refusal>> {
        self.requests += 1;
        self.route(request, script).map_err(|mut refusal| {
            // Probed: a 413 comes from in front of the API and has no id.
            if refusal.status != 413 {
                refusal.body["request_id"] = json!(format!("req_01{:022}", self.requests));
            }
            refusal
        })
    }
}
