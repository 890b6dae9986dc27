//! What can go wrong with a server.

use std::error::Error;
use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use rmcp::service::ClientInitializeError;
#[cfg(feature = "http")]
use rmcp::transport::streamable_http_client::StreamableHttpError;
use rmcp::{ErrorData, ServiceError};

use super::unreadable;

/// Each message is a phrase that follows the server's name.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ServerError {
    #[error("couldn't be started as `{program}` in {}: {source}", dir.display())]
    NotStarted { program: String, dir: PathBuf, source: io::Error },
    #[error("has no standard streams")]
    NoStreams,
    #[cfg(not(feature = "http"))]
    #[error("needs HTTP, and this program was built without the `http` feature")]
    NoHttp,
    #[cfg(feature = "http")]
    #[error("needs an http:// or https:// `url`")]
    WrongUrl,
    #[cfg(feature = "http")]
    #[error("has a header `{name}` whose name or value HTTP doesn't allow")]
    WrongHeader { name: String },
    #[cfg(feature = "http")]
    #[error("answered with HTTP {status}{}{}", doubt(*status), quoting(body))]
    Status { status: http::StatusCode, body: String },
    #[error("refused: {}", .0.message)]
    Refused(#[source] ErrorData),
    #[error("wants authorisation (HTTP 401)")]
    Unauthorised { challenge: Option<String> },
    #[cfg(feature = "http")]
    #[error("wants a token with more scopes (HTTP 403){}", quoting(scopes))]
    NeedsScopes { scopes: String },
    #[cfg(feature = "http")]
    #[error("has a login that can't be used: {0}")]
    LoginFile(#[source] io::Error),
    #[cfg(feature = "http")]
    #[error("has a login whose token can't be renewed now{}", causes(&**.0))]
    NotRenewed(#[source] Box<dyn Error + Send + Sync>),
    #[error("failed the handshake: {0}")]
    Handshake(#[source] Box<ClientInitializeError>),
    #[error("can't be reached{}", causes(&**.0))]
    Unreachable(#[source] Box<dyn Error + Send + Sync>),
    #[error("didn't answer within {}; its `timeout` sets that limit", humantime::format_duration(*.0))]
    TooSlow(Duration),
    #[error("didn't answer")]
    Silent,
    #[error("ended ({status}){}", saying(last_words))]
    Ended { status: ExitStatus, last_words: Vec<String> },
    #[error("closed the connection")]
    Closed,
    #[error("no longer takes the session's requests; the next call starts a new one")]
    SessionLost,
    #[error("went away before it answered, so the effects are unknown; the next call connects again")]
    WentAway,
    #[error("answered with an error: {}", .0.message)]
    Answered(#[source] ErrorData),
    #[error("sent more than {limit} bytes; `limits.message_bytes` in agent.json sets that limit")]
    TooLarge { limit: usize },
    #[error("sent no list of tools")]
    NoList,
    #[error("sent something other than a tool's result")]
    NoResult,
    #[error("sent an answer with no `{0}`")]
    Lacking(&'static str),
    #[error("sent an answer that can't be read, so the effects are unknown: {}", .0.message)]
    Unreadable(#[source] ErrorData),
    #[error("asked for sampling or roots, which this client doesn't offer")]
    NotOffered,
    #[error("still wanted input after {rounds} rounds")]
    EndlessQuestions { rounds: u32 },
    #[error("failed: {0}")]
    Other(#[source] Box<ServiceError>),
}

impl ServerError {
    /// Why a message couldn't be sent, or got no answer.
    pub(super) fn of_transport(error: Box<dyn Error + Send + Sync>) -> Self {
        #[cfg(feature = "http")]
        let error = match error.downcast::<StreamableHttpError<Self>>().map(|error| *error) {
            Ok(StreamableHttpError::Client(ours)) => return ours,
            Ok(StreamableHttpError::SessionRecoveryTimeout) => return Self::WentAway,
            Ok(other) => other.into(),
            Err(other) => other,
        };
        Self::Unreachable(error)
    }

    /// Whether a person could mend it by logging in.
    pub(super) fn wants_login(&self) -> bool {
        match self {
            Self::Unauthorised { .. } => true,
            #[cfg(feature = "http")]
            Self::NeedsScopes { .. } => true,
            _ => false,
        }
    }

    /// Whether it lies in the server's entry, so that no other way of greeting it could help.
    pub(super) fn is_in_entry(&self) -> bool {
        match self {
            Self::NotStarted { .. } | Self::NoStreams => true,
            #[cfg(not(feature = "http"))]
            Self::NoHttp => true,
            #[cfg(feature = "http")]
            Self::WrongUrl | Self::WrongHeader { .. } | Self::LoginFile(_) | Self::NotRenewed(_) => true,
            _ => false,
        }
    }
}

impl From<ServiceError> for ServerError {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) if unreadable::is_stand_in(&error) => Self::Unreadable(error),
            ServiceError::McpError(error) => Self::Answered(error),
            ServiceError::TransportClosed => Self::WentAway,
            ServiceError::TransportSend(error) => Self::of_transport(error.error),
            ServiceError::ResponseTooLarge { max_line_length } => Self::TooLarge { limit: max_line_length },
            other => Self::Other(Box::new(other)),
        }
    }
}

/// An error and its sources, each after a colon. Those that an earlier one quotes are left out.
fn causes(error: &(dyn Error + 'static)) -> String {
    let mut all = String::new();
    for cause in std::iter::successors(Some(error), |&error| error.source()) {
        let cause = cause.to_string();
        if !all.contains(&cause) {
            all += &format!(": {cause}");
        }
    }
    all
}

/// A server, or a gateway before it, may fail after the call has run.
#[cfg(feature = "http")]
fn doubt(status: http::StatusCode) -> &'static str {
    if status.is_server_error() { ", so the effects are unknown" } else { "" }
}

#[cfg(feature = "http")]
fn quoting(body: &str) -> String {
    if body.is_empty() { String::new() } else { format!(": {body}") }
}

fn saying(last_words: &[String]) -> String {
    if last_words.is_empty() { String::new() } else { format!(", saying: {}", last_words.join(" / ")) }
}
