//! Says why an attempt failed, and whether another could succeed.

use std::time::{Duration, SystemTime};

use helve::Secret;
use helve::model::ProviderError;
use reqwest::header::HeaderMap;
use serde_json::Value;
use url::Url;

/// Parts of the types and codes of errors that would come again.
const LASTING: [&str; 7] =
    ["invalid", "authentication", "permission", "not_found", "too_large", "context_length", "insufficient_quota"];

pub(super) fn of_transport(error: &genai::Error, base: &Url, key: Option<&Secret>) -> ProviderError {
    // Only the origin is named, as the rest of a URL may hold a credential.
    let origin = base.origin().ascii_serialization();
    match error {
        genai::Error::HttpError { status, body, headers, .. } => of_status(status.as_u16(), body, headers, key),
        genai::Error::WebStream { error, .. } => match (error.downcast_ref(), error.downcast_ref::<reqwest::Error>()) {
            (Some(inner), _) => of_transport(inner, base, key),
            (_, Some(http)) if http.is_builder() => ProviderError::fatal(
                "the key or a header has a character that HTTP doesn't allow, such as a line break",
            ),
            (_, Some(http)) if http.is_connect() => {
                ProviderError::transient(format!("{origin} could not be reached: {}", root_cause(http)))
            }
            _ => ProviderError::transient(format!("the connection to {origin} broke: {}", root_cause(&**error))),
        },
        genai::Error::StreamParse { .. } | genai::Error::ChatResponse { .. } | genai::Error::JsonValueExt(_) => {
            ProviderError::transient(format!("{origin} sent something that is not a reply in this API's format"))
        }
        other => ProviderError::fatal(tidy(&other.to_string())),
    }
}

/// An error that came inside a stream whose status was 200.
pub(super) fn in_stream(error: &Value) -> ProviderError {
    let message = format!("the provider broke off its reply: {}", said(error));
    let status =
        error["code"].as_u64().and_then(|code| u16::try_from(code).ok()).filter(|code| (400..600).contains(code));
    let lasts = status.map_or_else(|| LASTING.iter().any(|part| is_kind(error, part)), |status| !passes(status));
    if lasts { ProviderError::fatal(message) } else { ProviderError::transient(message) }
}

fn of_status(status: u16, body: &str, headers: &HeaderMap, key: Option<&Secret>) -> ProviderError {
    let parsed = serde_json::from_str(body).unwrap_or_else(|_| Value::from(body));
    let parsed = parsed.get(0).unwrap_or(&parsed);
    let error = parsed.get("error").unwrap_or(parsed);
    let advice = match status {
        401 | 403 if key.is_some() => " (check the provider's key)",
        401 | 403 => " (no key is set for this provider)",
        404 | 405 => " (check the model's name and the base URL)",
        300..=399 => " (redirects aren't followed; give the final base URL)",
        _ => "",
    };
    let message = format!("the provider answered with HTTP {status}: {}{advice}", said(error));
    if !passes(status) || is_kind(error, "insufficient_quota") {
        return ProviderError::fatal(message);
    }
    match retry_after(headers, error) {
        Some(wait) => ProviderError::transient(message).with_retry_after(wait),
        None => ProviderError::transient(message),
    }
}

fn passes(status: u16) -> bool {
    matches!(status, 408 | 409 | 425 | 429 | 500 | 502..=504 | 520..)
}

fn is_kind(error: &Value, part: &str) -> bool {
    ["type", "code"].iter().any(|key| error[key].as_str().is_some_and(|kind| kind.contains(part)))
}

fn retry_after(headers: &HeaderMap, error: &Value) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
    let until =
        |date: &str| Some(httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    // Gemini says it in the body.
    let detail = || error["details"].as_array()?.iter().find_map(|one| one["retryDelay"].as_str()?.strip_suffix('s'));
    (header("retry-after-ms").and_then(seconds).map(|wait| wait / 1000))
        .or_else(|| header("retry-after").and_then(|wait| seconds(wait).or_else(|| until(wait))))
        .or_else(|| detail().and_then(seconds))
}

fn said(error: &Value) -> String {
    let message = error.as_str().or(error["message"].as_str()).map_or_else(|| error.to_string(), str::to_owned);
    match (tidy(&message), error["type"].as_str().filter(|kind| *kind != "error")) {
        (message, _) if message.is_empty() => "no reason was given".into(),
        (message, Some(kind)) => format!("{message} [{}]", tidy(kind)),
        (message, None) => message,
    }
}

/// A server's words as one short line.
fn tidy(text: &str) -> String {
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
pub(super) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source())
        .last()
        .map(|root| tidy(&root.to_string()))
        .unwrap_or_default()
}
