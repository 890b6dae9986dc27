//! What comes of looking at a request's credentials.

use std::time::Duration;

use helve::Identity;
use http::header::{HeaderValue, WWW_AUTHENTICATE};
use http::{Response, StatusCode};

use super::body::{self, HttpBody};

/// Where RFC 9728 has a server say whose tokens it takes.
pub(super) const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

pub(super) type Refusal = Box<Response<HttpBody>>;

pub(super) struct Identified {
    pub(super) identity: Identity,
    /// How long its token is still good.
    pub(super) lasts: Option<Duration>,
}

pub(super) fn challenge(status: StatusCode, challenge: &str, reason: &str) -> Refusal {
    let mut response = body::text(status, reason.to_owned());
    let challenge = HeaderValue::from_str(challenge).unwrap_or(HeaderValue::from_static("Bearer"));
    response.headers_mut().insert(WWW_AUTHENTICATE, challenge);
    Box::new(response)
}
