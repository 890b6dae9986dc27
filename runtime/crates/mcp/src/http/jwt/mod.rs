//! The server as an OAuth resource server: whose tokens it takes, and the challenges that send a client for one.

mod keys;
mod resource;
mod token;

use helve::Identity;
use http::request::Parts;
use http::{Method, Response, StatusCode};
use keys::Keys;
use reqwest::Url;
pub(super) use resource::ProtectedResource;
use serde_json::json;
pub use token::Claims;
use token::Rejection;

use super::body::{self, HttpBody};
use super::verdict::{Identified, METADATA_PATH, Refusal, challenge};
use crate::message::Outline;
use crate::state::ServerState;

pub(super) struct ResourceServer {
    resource: ProtectedResource,
    keys: Keys,
    metadata_url: String,
}

impl ResourceServer {
    /// A mounted service is sent only the paths below its own, so its challenges point there.
    pub(super) fn new(resource: ProtectedResource, has_own_port: bool) -> Self {
        let metadata_url = Url::parse(&resource.audience).map(|url| {
            let (origin, path) = (url.origin().ascii_serialization(), url.path().trim_end_matches('/'));
            if has_own_port {
                format!("{origin}{METADATA_PATH}{path}")
            } else {
                format!("{origin}{path}{METADATA_PATH}")
            }
        });
        Self { keys: Keys::of(&resource.issuer), metadata_url: metadata_url.unwrap_or_default(), resource }
    }

    pub(super) fn host(&self) -> Option<String> {
        Url::parse(&self.resource.audience).ok()?.host_str().map(String::from)
    }

    /// The document of RFC 9728, if that is what the request asks for.
    pub(super) fn metadata_for(&self, state: &ServerState, request: &Parts) -> Option<Response<HttpBody>> {
        if request.method != Method::GET || !request.uri.path().contains(METADATA_PATH) {
            return None;
        }
        let mut metadata = json!({
            "resource": self.resource.audience,
            "resource_name": state.implementation.title.as_ref().unwrap_or(&state.implementation.name),
            "authorization_servers": [self.resource.issuer],
            "bearer_methods_supported": ["header"],
        });
        let offers = state.offers();
        if !offers.scopes.is_empty() {
            metadata["scopes_supported"] = json!(offers.scopes);
        }
        Some(body::response(StatusCode::OK, "application/json", metadata.to_string()))
    }

    pub(super) async fn identify(&self, state: &ServerState, token: Option<&str>) -> Result<Identified, Refusal> {
        let Some(token) = token else {
            let reason = "log in, and send the token as `Authorization: Bearer TOKEN`";
            return Err(self.challenge(StatusCode::UNAUTHORIZED, None, reason, state.offers().scopes.iter()));
        };
        token::verify(token, &self.resource, &self.keys).await.map_err(|rejection| match rejection {
            Rejection::NoKeys => Box::new(body::busy(rejection.to_string())),
            invalid => self.invalid_token(state, &invalid.to_string()),
        })
    }

    pub(super) fn invalid_token(&self, state: &ServerState, reason: &str) -> Refusal {
        self.challenge(StatusCode::UNAUTHORIZED, Some("invalid_token"), reason, state.offers().scopes.iter())
    }

    /// The pipeline would refuse the request too. A challenge lets the client fetch a better token.
    pub(super) fn require_scopes(
        &self,
        state: &ServerState,
        identity: &Identity,
        asked: &Outline<'_>,
    ) -> Result<(), Refusal> {
        let offers = state.offers();
        if offers.scopes.iter().all(|scope| identity.has_scope(scope)) {
            return Ok(());
        }
        let needed = match &*asked.method {
            "tools/call" => offers.whole.callable.get(&asked.params.name).map(|tool| tool.scopes().to_vec()),
            "prompts/get" => offers.whole.templates.get(&asked.params.name).map(|template| template.scopes().to_vec()),
            "resources/read" => {
                offers.whole.reading(&asked.params.uri).map(|reading| reading.reader().scopes().to_vec())
            }
            _ => None,
        };
        let needed = needed.unwrap_or_default();
        if needed.iter().all(|scope| identity.has_scope(scope)) {
            return Ok(());
        }
        // With those that it has, which a new token would otherwise lose.
        let scopes = offers.scopes.iter().filter(|scope| needed.contains(scope) || identity.has_scope(scope));
        Err(self.challenge(StatusCode::FORBIDDEN, Some("insufficient_scope"), "the token lacks a scope", scopes))
    }

    /// As RFC 6750 has it. The reason is always words of our own.
    fn challenge<'a>(
        &self,
        status: StatusCode,
        error: Option<&str>,
        reason: &str,
        scopes: impl Iterator<Item = &'a String>,
    ) -> Refusal {
        let mut parameters = Vec::new();
        if let Some(error) = error {
            parameters.push(format!("error=\"{error}\", error_description=\"{reason}\""));
        }
        // One that was made at run time may have letters that no token could grant.
        let is_valid = |scope: &&str| scope.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte));
        let scopes: Vec<&str> = scopes.map(String::as_str).filter(is_valid).collect();
        if !scopes.is_empty() {
            parameters.push(format!("scope=\"{}\"", scopes.join(" ")));
        }
        parameters.push(format!("resource_metadata=\"{}\"", self.metadata_url));
        challenge(status, &format!("Bearer {}", parameters.join(", ")), reason)
    }
}
