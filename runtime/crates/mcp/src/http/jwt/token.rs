//! Verifies one token.

use std::time::Duration;

use helve::{Args, Identity};
use helve_core::ids;
use jsonwebtoken::crypto::{CryptoProvider, aws_lc};
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, Validation};
use serde_json::Value;

use super::keys::Keys;
use super::resource::ProtectedResource;
use crate::http::verdict::Identified;

/// None has a shared secret, so no published key can be used to sign.
const ALGORITHMS: [Algorithm; 9] = [
    Algorithm::RS256,
    Algorithm::RS384,
    Algorithm::RS512,
    Algorithm::PS256,
    Algorithm::PS384,
    Algorithm::PS512,
    Algorithm::ES256,
    Algorithm::ES384,
    Algorithm::EdDSA,
];
/// Seconds by which the issuer's clock may be ahead of ours.
const CLOCK_SKEW: u64 = 30;

/// The claims of a caller's verified token. A tool or a hook gets them with `call.data::<Claims>()`.
///
/// ```
/// use helve::prelude::*;
///
/// /// Gives the caller's mail address.
/// #[tool(read_only)]
/// fn my_mail(call: &Call) -> Option<String> {
///     call.data::<helve_mcp::Claims>()?.get("email")?.as_str().map(String::from)
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Claims(Args);

impl Claims {
    /// The claim of this name.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    /// Some issuers write `scp`, and some a list.
    fn scopes(&self) -> Vec<&str> {
        match self.get("scope").or(self.get("scp")) {
            Some(Value::String(text)) => text.split_whitespace().collect(),
            Some(Value::Array(list)) => list.iter().filter_map(Value::as_str).collect(),
            _ => Vec::new(),
        }
    }
}

/// The client is told, in a header, so no message has a quotation mark or anything of the token.
#[derive(Debug, thiserror::Error)]
pub(super) enum Rejection {
    #[error("the token is not a signed JWT")]
    Malformed,
    #[error("the token's algorithm is not allowed")]
    Algorithm,
    #[error("the token is not signed by a key of the issuer")]
    Signature,
    #[error("the token has expired")]
    Expired,
    #[error("the token is not valid yet")]
    Early,
    #[error("the token is from another issuer")]
    Issuer,
    #[error("the token is for another audience")]
    Audience,
    #[error("the token needs the claims iss, aud, sub and exp")]
    MissingClaim,
    #[error("the server can't fetch the issuer's keys")]
    NoKeys,
}

pub(super) async fn verify(token: &str, resource: &ProtectedResource, keys: &Keys) -> Result<Identified, Rejection> {
    let header = jsonwebtoken::decode_header(token).map_err(|_| Rejection::Malformed)?;
    if !ALGORITHMS.contains(&header.alg) {
        return Err(Rejection::Algorithm);
    }
    let mut validation = Validation::new(header.alg);
    validation.set_issuer(&[&resource.issuer]);
    validation.set_audience(&[&resource.audience]);
    validation.set_required_spec_claims(&["iss", "aud", "sub", "exp"]);
    (validation.validate_nbf, validation.leeway) = (true, CLOCK_SKEW);
    // A program that enables both of the library's back ends has none until one is chosen.
    if CryptoProvider::try_get_default().is_none() {
        let _ = aws_lc::DEFAULT_PROVIDER.install_default();
    }
    for key in keys.for_token(&header).await.ok_or(Rejection::NoKeys)? {
        match jsonwebtoken::decode(token, &key, &validation).map_err(jsonwebtoken::errors::Error::into_kind) {
            Ok(verified) => return identified(Claims(verified.claims)),
            Err(ErrorKind::ExpiredSignature) => return Err(Rejection::Expired),
            Err(ErrorKind::ImmatureSignature) => return Err(Rejection::Early),
            Err(ErrorKind::InvalidIssuer) => return Err(Rejection::Issuer),
            Err(ErrorKind::InvalidAudience) => return Err(Rejection::Audience),
            Err(ErrorKind::MissingRequiredClaim(_) | ErrorKind::InvalidClaimFormat(_)) => {
                return Err(Rejection::MissingClaim);
            }
            Err(_) => {}
        }
    }
    Err(Rejection::Signature)
}

fn identified(claims: Claims) -> Result<Identified, Rejection> {
    let subject = claims.get("sub").and_then(Value::as_str).filter(|subject| !subject.is_empty());
    let expires = claims.get("exp").and_then(Value::as_f64);
    let (subject, expires) = subject.zip(expires).ok_or(Rejection::MissingClaim)?;
    // The allowance for clocks is for a token's start alone.
    let seconds_left =
        (expires as u64).checked_sub(ids::now_in_seconds()).filter(|left| *left > 0).ok_or(Rejection::Expired)?;
    let identity = Identity::new(subject).with_scopes(claims.scopes());
    Ok(Identified { identity: identity.with_data(claims), lasts: Some(Duration::from_secs(seconds_left)) })
}
