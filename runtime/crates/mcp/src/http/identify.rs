//! Whom a request is from, or the response that turns it away.

use helve::Identity;
use helve_core::guard::{self, TimeLimit};
use helve_core::ids;
use http::header::AUTHORIZATION;
use http::request::Parts;
use http::{HeaderMap, StatusCode};
use subtle::ConstantTimeEq;

use super::access::Authenticate;
use super::body;
#[cfg(feature = "jwt")]
use super::jwt::ResourceServer;
use super::verdict::{Identified, Refusal, challenge};
use crate::state::ServerState;

/// Whom calls are made for where clients aren't told apart. Holding the token doesn't make one the agent's owner.
const SHARED_PARTICIPANT: &str = "mcp";

/// What a server that has a port of its own adds to its description.
#[derive(Default)]
pub(super) struct OwnPort {
    pub(super) token: Option<String>,
    pub(super) hosts: Vec<String>,
    pub(super) origins: Vec<String>,
}

pub(super) struct Identifier {
    shared: Identity,
    /// A digest, so that comparing gives away no length.
    token_digest: Option<String>,
    authenticate: Option<Authenticate>,
    #[cfg(feature = "jwt")]
    pub(super) oauth: Option<ResourceServer>,
}

impl Identifier {
    pub(super) fn new(state: &ServerState, port: Option<&OwnPort>) -> Self {
        Self {
            shared: Identity::new(SHARED_PARTICIPANT),
            token_digest: port.and_then(|port| port.token.as_ref()).map(ids::sha256_hex),
            authenticate: state.access.authenticate.clone(),
            #[cfg(feature = "jwt")]
            oauth: state.access.oauth.clone().map(|resource| ResourceServer::new(resource, port.is_some())),
        }
    }

    pub(super) fn shared(&self) -> Identity {
        self.shared.clone()
    }

    pub(super) async fn identify(&self, state: &ServerState, request: &Parts) -> Result<Identified, Refusal> {
        if let Some(expected) = &self.token_digest {
            let given = ids::sha256_hex(bearer(&request.headers).unwrap_or_default());
            if !bool::from(expected.as_bytes().ct_eq(given.as_bytes())) {
                let reason = "send the server's token as `Authorization: Bearer TOKEN`";
                return Err(challenge(StatusCode::UNAUTHORIZED, "Bearer", reason));
            }
        }
        let verified = self.verified(state, request).await?;
        let Some(authenticate) = &self.authenticate else {
            return Ok(verified.unwrap_or_else(|| Identified { identity: self.shared(), lasts: None }));
        };
        let mut request = request.clone();
        if let Some(verified) = &verified {
            request.extensions.insert(verified.identity.clone());
        }
        let limit = TimeLimit::of_hooks(state.agent.limits().hook_time);
        match limit.hold(guard::catch_future(async { authenticate(request).await })).await {
            Ok(Some(identity)) => Ok(Identified { identity, lasts: verified.and_then(|verified| verified.lasts) }),
            Ok(None) => Err(self.unknown(state)),
            Err(error) => {
                tracing::error!("`authenticate` failed: {}", state.agent.redactor().text(&error.to_string()));
                Err(Box::new(body::text(StatusCode::INTERNAL_SERVER_ERROR, "the server couldn't tell who you are")))
            }
        }
    }

    #[cfg(feature = "jwt")]
    async fn verified(&self, state: &ServerState, request: &Parts) -> Result<Option<Identified>, Refusal> {
        let Some(oauth) = &self.oauth else { return Ok(None) };
        oauth.identify(state, bearer(&request.headers)).await.map(Some)
    }

    #[cfg(not(feature = "jwt"))]
    async fn verified(&self, _: &ServerState, _: &Parts) -> Result<Option<Identified>, Refusal> {
        Ok(None)
    }

    #[cfg_attr(not(feature = "jwt"), expect(unused_variables, reason = "only OAuth's challenge names scopes"))]
    fn unknown(&self, state: &ServerState) -> Refusal {
        let reason = "the server doesn't know who you are";
        #[cfg(feature = "jwt")]
        if let Some(oauth) = &self.oauth {
            return oauth.invalid_token(state, reason);
        }
        challenge(StatusCode::UNAUTHORIZED, "Bearer", reason)
    }
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
