//! The limits on single values that both of OpenAI's APIs have. Each is reported unless it names a source.

use serde_json::Value;

use super::json::{is_pdf_url, list, text};
use super::problem::{Checked, Problem};
use super::shape;

pub(crate) fn length(rule: &'static str, value: &Value, path: &str, most: usize) -> Checked {
    let length = text(value).chars().count();
    if length <= most {
        return Ok(());
    }
    let message = format!(
        "Invalid '{path}': string too long. Expected a string with maximum length {most}, but got a string with \
         length {length} instead."
    );
    Err(Problem::fault(rule, message).at(path).code("string_above_max_length"))
}

pub(crate) fn count(rule: &'static str, value: &Value, path: &str, most: usize) -> Checked {
    let count = list(value).len();
    if count <= most {
        return Ok(());
    }
    let message = format!(
        "Invalid '{path}': array too long. Expected an array with maximum length {most}, but got an array with \
         length {count} instead."
    );
    Err(Problem::fault(rule, message).at(path).code("array_above_max_length"))
}

pub(crate) fn not_empty(rule: &'static str, value: &Value, path: &str) -> Checked {
    if !value.as_array().is_some_and(Vec::is_empty) {
        return Ok(());
    }
    let message = format!(
        "Invalid '{path}': empty array. Expected an array with minimum length 1, but got an empty array instead."
    );
    Err(Problem::fault(rule, message).at(path).code("empty_array"))
}

pub(crate) fn is_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter))
}

pub(crate) fn name(rule: &'static str, value: &Value, path: &str, most: usize) -> Checked {
    if is_name(text(value)) {
        return length(rule, value, path, most);
    }
    let message = format!(
        "Invalid '{path}': string does not match pattern. Expected a string that matches the pattern \
         '^[a-zA-Z0-9_-]+$'."
    );
    Err(Problem::fault(rule, message).at(path).code("invalid_value"))
}

/// rig: openai/error_identity_edge; pydantic-ai: test_openai_responses_model_http_error.
pub(crate) fn temperature(body: &Value) -> Checked {
    let (bound, code) = match body["temperature"].as_f64() {
        Some(..0.0) => ("below minimum value. Expected a value >= 0", "decimal_below_min_value"),
        Some(value) if value > 2.0 => ("above maximum value. Expected a value <= 2", "decimal_above_max_value"),
        _ => return Ok(()),
    };
    let message = format!("Invalid 'temperature': decimal {bound}, but got {} instead.", body["temperature"]);
    Err(Problem::fault("temperature-range", message).at("temperature").code(code))
}

/// pydantic-ai: test_multimodal_tool_returns. A file that isn't what its URL says gets the same error here.
pub(crate) fn pdf(file: &Value, path: &str) -> Checked {
    if file["file_data"].is_null() {
        return Ok(());
    }
    // Reported only by the authors of compatible servers, which copy it.
    if file["filename"].is_null() {
        return Err(shape::missing(&format!("{path}.filename")));
    }
    if is_pdf_url(text(&file["file_data"])) {
        return Ok(());
    }
    let message = format!(
        "Invalid file data: '{path}.file_data'. Expected a base64-encoded data URL with a valid file MIME type \
         (e.g. 'data:text/plain;base64,SGVsbG8sIFdvcmxkIQ==')."
    );
    Err(Problem::fault("bad-document", message).at(format!("{path}.file_data")).code("invalid_value"))
}
