//! Whose tokens the server takes, and for which address.

use helve_core::{Error, ErrorKind};
use reqwest::Url;

use super::keys;

/// Both are compared with a token's claims exactly as they are written.
#[derive(Clone)]
pub(in crate::http) struct ProtectedResource {
    pub(in crate::http) issuer: String,
    /// The address at which clients reach the endpoint.
    pub(in crate::http) audience: String,
}

impl ProtectedResource {
    pub(in crate::http) fn check(&self) -> Result<(), Error> {
        let Self { issuer, audience } = self;
        let fault = if !Url::parse(issuer).is_ok_and(|url| keys::is_safe(&url)) {
            format!("the issuer `{issuer}` must be an https:// address, or an http:// one of this machine")
        } else if !Url::parse(audience).is_ok_and(|url| url.scheme().starts_with("http") && url.fragment().is_none()) {
            format!("the audience `{audience}` must be the address that clients use, like `https://tools.example/mcp`")
        } else {
            return Ok(());
        };
        Err(ErrorKind::Configuration.because(fault))
    }
}
