//! Says why an attempt failed, and whether another could succeed.

use std::time::Duration;

use helve::model::{ProviderError, ProviderErrorKind, Request};
use reqwest::Response;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::client::start_of_body;
use crate::json::{list, text};
use crate::{overflow, waits};

/// More of an error says nothing more.
const MOST_BYTES: usize = 64 << 10;
/// An error's body that is still coming after this is taken as it is.
const BODY_TIME: Duration = Duration::from_secs(10);

/// Parts of the types and codes of errors that would come again.
const LASTING: [&str; 6] = ["invalid", "authentication", "permission", "not_found", "too_large", "content_filter"];
/// The same for a 429 that waiting doesn't cure.
const NO_CREDIT: [&str; 3] = ["insufficient_quota", "billing", "spend_limit"];
const BUSY: [&str; 4] = ["overloaded", "rate_limit", "resource_exhausted", "unavailable"];
const REQUEST_IDS: [&str; 5] =
    ["request-id", "x-request-id", "apim-request-id", "x-amzn-requestid", "mistral-correlation-id"];

pub(crate) enum Failure {
    Refused(Box<Refusal>),
    Other(ProviderError),
}

impl From<ProviderError> for Failure {
    fn from(error: ProviderError) -> Self {
        Self::Other(error)
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(Box::new(refusal))
    }
}

/// An error that a server sent.
pub(crate) struct Refusal {
    /// `None` if it came inside a stream whose status was 200.
    http_status: Option<u16>,
    pub(crate) error: Value,
    /// The error of the model's own server, which a gateway passes on.
    upstream: Value,
    /// All that it says, in lower case, and nothing that it quotes of the request.
    pub(crate) words: String,
    pub(crate) headers: HeaderMap,
}

impl Refusal {
    pub(crate) async fn of_response(mut response: Response) -> Self {
        let body = tokio::time::timeout(BODY_TIME, start_of_body(&mut response, MOST_BYTES)).await.unwrap_or_default();
        let body = Value::from(String::from_utf8_lossy(&body));
        Self {
            http_status: Some(response.status().as_u16()),
            headers: response.headers().clone(),
            ..Self::in_stream(&body)
        }
    }

    pub(crate) fn in_stream(error: &Value) -> Self {
        let error = innermost(error.clone());
        let upstream = innermost(error["metadata"]["raw"].clone());
        let words = [&error, &upstream].map(|error| format!("{} {}", message_of(error), labels_of(error)));
        Self { http_status: None, error, upstream, words: words.join(" ").to_lowercase(), headers: HeaderMap::new() }
    }

    /// An error inside a stream may name the status that it would have had.
    pub(crate) fn status(&self) -> Option<u16> {
        let named = [&self.error["code"], &self.error["status_code"]].into_iter().find_map(Value::as_u64);
        let named = named.and_then(|code| u16::try_from(code).ok()).filter(|code| (400..600).contains(code));
        self.http_status.or(named)
    }

    pub(crate) fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.words.contains(phrase))
    }

    fn is_labelled(&self, parts: &[&str]) -> bool {
        let labels = labels_of(&self.error).to_lowercase();
        parts.iter().any(|part| labels.contains(part))
    }

    pub(crate) fn kind(&self) -> ProviderErrorKind {
        let status = self.status();
        let passes = status
            .map_or(!self.is_labelled(&LASTING), |it| matches!(it, 408 | 409 | 425 | 429 | 500 | 502..=504 | 520..));
        let should_retry = self.headers.get("x-should-retry").map(|value| value == "true");
        // First, as it quotes the model, which may have written anything.
        if self.is_labelled(&["tool_use_failed"]) || self.says(&["error parsing tool call"]) {
            ProviderErrorKind::BadCall
        } else if overflow::is_overflow(self) {
            ProviderErrorKind::Overflow
        } else if status == Some(401) || self.says(&["api key not valid", "incorrect api key"]) {
            ProviderErrorKind::Unauthorized
        } else if !should_retry.unwrap_or(passes && !self.is_labelled(&NO_CREDIT)) {
            ProviderErrorKind::Fatal
        } else if matches!(status, Some(429 | 503 | 529)) || self.is_labelled(&BUSY) {
            ProviderErrorKind::Busy
        } else {
            ProviderErrorKind::Transient
        }
    }

    pub(crate) fn to_error(&self, request: &Request) -> ProviderError {
        let mut message = match self.http_status {
            Some(status) => format!("the provider answered with HTTP {status}: {}", said(&self.error)),
            None => format!("the provider broke off its reply: {}", said(&self.error)),
        };
        if !self.upstream.is_null() {
            let name = self.error["metadata"]["provider_name"].as_str().unwrap_or("its provider");
            message += &format!("; {} said: {}", tidy(name), said(&self.upstream));
        }
        if let Some(written) = self.error["failed_generation"].as_str().filter(|written| !written.is_empty()) {
            message += &format!("; the model wrote: {}", tidy(written));
        }
        message += match self.http_status {
            Some(401 | 403) if request.api_key().is_some() || !request.headers().is_empty() => {
                " (check the provider's key)"
            }
            Some(401 | 403) => " (no key is set for this provider)",
            Some(404 | 405) => " (check the model's name and the base URL)",
            Some(300..=399) => " (redirects aren't followed; give the final base URL)",
            _ => "",
        };
        if let Some(id) = self.request_id() {
            message += &format!(" (request id {})", tidy(id));
        }
        let mut error = ProviderError::new(self.kind(), message);
        if let Some(wait) = waits::asked_for(self).filter(|_| error.is_transient()) {
            error = error.with_retry_after(wait);
        }
        if let Some(window) = overflow::window_in(self).filter(|_| error.kind() == ProviderErrorKind::Overflow) {
            error = error.with_context_window(window);
        }
        error
    }

    fn request_id(&self) -> Option<&str> {
        let in_header = REQUEST_IDS.iter().find_map(|name| self.headers.get(*name)?.to_str().ok());
        in_header.or(self.error["request_id"].as_str())
    }
}

/// Servers wrap an error in lists, in `error` fields and in JSON text, some of them several times.
fn innermost(mut error: Value) -> Value {
    let mut request_id = Value::Null;
    for _ in 0..8 {
        if let Some(id) = error.get("request_id") {
            request_id = id.clone();
        }
        error = match &mut error {
            Value::String(text) => match serde_json::from_str::<Value>(text) {
                Ok(inner) if inner.is_object() || inner.is_array() => inner,
                _ => break,
            },
            Value::Array(errors) if !errors.is_empty() => errors[0].take(),
            Value::Object(fields) if fields.get("error").is_some_and(|it| it.is_object() || it.is_string()) => {
                if fields.get("message").is_some_and(Value::is_string) && fields["error"].is_string() {
                    break;
                }
                fields["error"].take()
            }
            _ => break,
        };
    }
    crate::json::set(&mut error, "request_id", request_id.as_str());
    error
}

fn message_of(error: &Value) -> String {
    let detail = if error["detail"].is_null() { &error["message"]["detail"] } else { &error["detail"] };
    if let Some(message) = [error, &error["message"], detail].into_iter().find_map(Value::as_str) {
        return message.to_owned();
    }
    // A validator's list of faults. Each also quotes its input, which may be the whole conversation.
    let faults = list(detail).iter().map(|fault| {
        let place: Vec<String> = list(&fault["loc"]).iter().map(crate::json::written).collect();
        format!("{}: {}", place.join("."), text(&fault["msg"]))
    });
    match faults.collect::<Vec<_>>().join("; ") {
        faults if faults.is_empty() && !error.is_null() => error.to_string(),
        faults => faults,
    }
}

fn labels_of(error: &Value) -> String {
    let (metadata, details) = (&error["metadata"], &error["details"]);
    let labels = [
        &error["type"],
        &error["code"],
        &error["status"],
        &error["param"],
        &metadata["error_type"],
        &details["error_code"],
    ];
    labels.into_iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
}

fn said(error: &Value) -> String {
    match (tidy(&message_of(error)), error["type"].as_str().filter(|kind| *kind != "error")) {
        (message, _) if message.is_empty() => "no reason was given".into(),
        (message, Some(kind)) => format!("{message} [{}]", tidy(kind)),
        (message, None) => message,
    }
}

/// A server's words as one short line.
pub(crate) fn tidy(text: &str) -> String {
    let text = text.trim();
    let short = match text.char_indices().nth(1000) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    };
    let mut line = String::new();
    for c in short.split_whitespace().collect::<Vec<_>>().join(" ").chars() {
        // A terminal would obey these, or turn the text around.
        if c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    line
}

/// The innermost cause of an error. The outer ones only repeat the URL.
pub(crate) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source())
        .last()
        .map(|root| tidy(&root.to_string()))
        .unwrap_or_default()
}

pub(crate) fn of_transport(error: &reqwest::Error, origin: &str) -> ProviderError {
    if error.is_connect() {
        return ProviderError::transient(format!("{origin} could not be reached: {}", root_cause(error)));
    }
    broke(origin, &root_cause(error))
}

pub(crate) fn broke(origin: &str, cause: &str) -> ProviderError {
    ProviderError::transient(format!("the connection to {origin} broke: {cause}"))
}
