//! Reading requests whose shape isn't known yet, and building replies.

use serde_json::Value;

use crate::http::HttpRequest;
use crate::media;
use crate::mock::KEY;

/// Empty unless it is a string.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Empty unless it is an array.
pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}

/// Empty unless it is an object.
pub(crate) fn keys(value: &Value) -> impl Iterator<Item = &str> {
    value.as_object().into_iter().flat_map(|object| object.keys()).map(String::as_str)
}

/// Whether a name is one of those in a list that spaces separate.
pub(crate) fn is_among(name: &str, names: &str) -> bool {
    names.split_whitespace().any(|other| other == name)
}

/// The text of a content that is a string or a list of parts.
pub(crate) fn text_of(content: &Value) -> String {
    match content.as_str() {
        Some(whole) => whole.to_owned(),
        None => list(content).iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n"),
    }
}

/// An object with the fields of another added, or put in place of its own.
pub(crate) fn merged(object: &Value, changes: &Value) -> Value {
    let entries = [object, changes].into_iter().filter_map(Value::as_object).flatten();
    Value::Object(entries.map(|(key, value)| (key.clone(), value.clone())).collect())
}

pub(crate) fn halves(whole: &str) -> [&str; 2] {
    let middle = whole.char_indices().nth(whole.chars().count() / 2).map_or(0, |(at, _)| at);
    [&whole[..middle], &whole[middle..]]
}

pub(crate) fn has_key(http: &HttpRequest) -> bool {
    http.header("authorization").and_then(|value| value.strip_prefix("Bearer ")) == Some(KEY)
}

/// A picture on the web passes, as no mock fetches it.
pub(crate) fn is_picture_url(url: &str) -> bool {
    let data = url.strip_prefix("data:image/").and_then(|rest| rest.split_once(";base64,"));
    url.starts_with("http") || data.is_some_and(|(_, base64)| media::picture(base64).is_some())
}

pub(crate) fn is_pdf_url(url: &str) -> bool {
    url.strip_prefix("data:application/pdf;base64,").is_some_and(media::is_pdf)
}
