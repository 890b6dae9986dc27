//! Why a page can't be given, in words for the model and the operator.

use std::net::IpAddr;

use reqwest::StatusCode;
use url::Url;

/// An address that is never requested. None quotes a text that may hold a password.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the address is not a URL ({0}); write it like https://example.org/page")]
    NotAUrl(url::ParseError),
    #[error("the address must start with https:// or http://")]
    Scheme,
    #[error("the address holds a user or a password, and none is ever sent; leave it out")]
    Credentials,
    #[error("{0} is blocked by the setting `blocked_domains`")]
    Blocked(String),
    #[error("{0} is not in the setting `allowed_domains`; only the operator can add it")]
    Unlisted(String),
    #[error(
        "{0} is a private, loopback or reserved address; only the operator can allow it, \
         with `allowed_private_addresses` in config/ext/web/config.json"
    )]
    Private(IpAddr),
}

#[derive(Debug, thiserror::Error)]
#[error("can't fetch {url}: {fault}")]
pub struct FetchError {
    pub url: Url,
    pub fault: Fault,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("it redirects, and {0}")]
    Redirected(Box<Fault>),
    #[error("it redirects more than {0} times")]
    TooManyRedirects(usize),
    #[error("the name can't be resolved: {0}")]
    Unresolved(String),
    #[error("no connection could be made (proxies aren't used): {0}")]
    Unreachable(String),
    #[error("the answer can't be read: {0}")]
    Unreadable(String),
    #[error("the server answered {0}")]
    Status(StatusCode),
    #[error("it is larger than the setting `max_bytes` ({0})")]
    TooLarge(usize),
    #[error("it took longer than the setting `timeout_seconds`")]
    TimedOut,
    #[error("it is compressed as `{0}`, which was not asked for")]
    Compressed(String),
    #[error("it is not text but {0}; only HTML, plain text, JSON and the like can be read")]
    NotText(String),
    #[error("it has more than {0} tags")]
    TooManyTags(usize),
    #[error("its elements are nested too deeply")]
    TooDeep,
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        let mut cause: &dyn std::error::Error = &error;
        while let Some(deeper) = cause.source() {
            if let Some(refusal) = deeper.downcast_ref::<Refusal>() {
                return Self::Refused(refusal.clone());
            }
            cause = deeper;
        }
        if error.is_dns() {
            Self::Unresolved(cause.to_string())
        } else if error.is_connect() || error.is_builder() {
            Self::Unreachable(cause.to_string())
        } else {
            Self::Unreadable(cause.to_string())
        }
    }
}
