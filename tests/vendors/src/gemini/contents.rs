//! The conversation: its roles, its parts, and how results pair with calls.

use serde_json::Value;

use super::errors::{Checked, fault, field_fault, unsupported};
use super::models::Profile;
use super::shape::items;
use crate::media::{is_pdf, picture};
use crate::script::Seen;

/// A part has exactly one of these (sdk, `Part`).
const DATA_FIELDS: [&str; 9] = [
    "text",
    "inlineData",
    "fileData",
    "functionCall",
    "functionResponse",
    "toolCall",
    "toolResponse",
    "executableCode",
    "codeExecutionResult",
];

/// One content of the user's, or neighbouring ones of the model's, which Google's clients send a chunk to each.
pub(super) struct Entry<'a> {
    pub(super) is_models: bool,
    /// Where it begins in `contents`.
    pub(super) index: usize,
    pub(super) parts: Vec<&'a Value>,
}

impl<'a> Entry<'a> {
    fn all(&self, field: &str) -> Vec<&'a Value> {
        self.parts.iter().filter_map(|part| part.get(field)).collect()
    }

    /// docs/generate-content/thought-signatures
    pub(super) fn begins_a_turn(&self) -> bool {
        !self.is_models && self.parts.iter().any(|part| part.get("functionResponse").is_none())
    }
}

pub(super) fn entries(body: &Value) -> Vec<Entry<'_>> {
    let mut entries: Vec<Entry> = Vec::new();
    for (index, content) in items(&body["contents"]).iter().enumerate() {
        let (is_models, parts) = (content["role"] == "model", items(&content["parts"]));
        match entries.last_mut() {
            Some(last) if last.is_models && is_models => last.parts.extend(parts),
            _ => entries.push(Entry { is_models, index, parts: parts.iter().collect() }),
        }
    }
    entries
}

pub(super) fn read(body: &Value, profile: &Profile, seen: &mut Seen) -> Checked {
    let instructions = items(&body["systemInstruction"]["parts"]);
    for (index, part) in instructions.iter().enumerate() {
        check_data(part, &format!("system_instruction.parts[{index}]"))?;
    }
    seen.system = instructions.iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n");
    // pydantic_ai/models/google.py
    if items(&body["contents"]).is_empty() {
        return field_fault("no-messages", "contents", "contents is not specified");
    }
    for (index, content) in items(&body["contents"]).iter().enumerate() {
        // Both reported.
        if !matches!(content["role"].as_str(), None | Some("" | "user" | "model")) {
            return fault("role", "Please use a valid role: user, model.");
        }
        let path = format!("contents[{index}].parts");
        if items(&content["parts"]).is_empty() {
            return field_fault("empty-message", &path, "contents.parts must not be empty.");
        }
        for (index, part) in items(&content["parts"]).iter().enumerate() {
            read_part(part, &format!("{path}[{index}]"), profile, seen)?;
        }
    }
    check_order(&entries(body), profile)
}

/// Reported. An empty text is data, and pydantic_ai/models/google.py sends one.
fn check_data(part: &Value, path: &str) -> Checked {
    if DATA_FIELDS.iter().filter(|field| part.get(field).is_some()).count() == 1 {
        return Ok(());
    }
    field_fault("part-data", &format!("{path}.data"), "required oneof field 'data' must have one initialized field")
}

fn read_part(part: &Value, path: &str, profile: &Profile, seen: &mut Seen) -> Checked {
    check_data(part, path)?;
    if let Some(text) = part["text"].as_str().filter(|text| !text.is_empty() && part["thought"] != true) {
        seen.texts.push(text.to_owned());
    }
    if let Some(call) = part.get("functionCall") {
        let name = read_name(call, &format!("{path}.function_call"))?;
        seen.texts.push(format!("{name} {}", call.get("args").map_or("{}".to_owned(), Value::to_string)));
    }
    if let Some(result) = part.get("functionResponse") {
        read_name(result, &format!("{path}.function_response"))?;
        read_result(result, profile, seen)?;
    }
    read_media(part, seen)
}

/// Reported.
fn read_name<'a>(owner: &'a Value, path: &str) -> Checked<&'a str> {
    match owner["name"].as_str() {
        None | Some("") => field_fault("empty-name", &format!("{path}.name"), "Name cannot be empty."),
        Some(name) => Ok(name),
    }
}

/// Both rules are in pydantic_ai/models/google.py, and their texts are reported.
fn read_result(result: &Value, profile: &Profile, seen: &mut Seen) -> Checked {
    let (response, parts) = (&result["response"], items(&result["parts"]));
    if !parts.is_empty() && !profile.has_levels() {
        return unsupported("media-in-result", "Multimodal function responses are not supported for this model.");
    }
    let is_attached = |name: &&str| parts.iter().any(|part| part["inlineData"]["displayName"] == *name);
    if let Some(name) = references(response).into_iter().find(|name| !is_attached(name))
        && profile.has_levels()
    {
        let message = format!(
            "The referenced name `{name}` in function_response.response does not match to a display_name in the \
             function_response.parts."
        );
        return fault("reference-in-result", &message);
    }
    let values: Vec<&Value> = response.as_object().into_iter().flatten().map(|(_, value)| value).collect();
    seen.texts.push(match values.as_slice() {
        [Value::String(text)] => text.clone(),
        _ => response.to_string(),
    });
    for part in parts {
        read_media(part, seen)?;
    }
    Ok(())
}

fn references(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(values) => values.iter().flat_map(references).collect(),
        Value::Object(fields) => {
            value["$ref"].as_str().into_iter().chain(fields.values().flat_map(references)).collect()
        }
        _ => Vec::new(),
    }
}

/// The types are from pydantic_ai/profiles/google.py, and the texts for unreadable files are reported.
/// The text for another type has no source.
fn read_media(part: &Value, seen: &mut Seen) -> Checked {
    let Some(blob) = part.get("inlineData") else { return Ok(()) };
    let data = blob["data"].as_str().unwrap_or_default();
    match blob["mimeType"].as_str().unwrap_or_default() {
        "image/png" | "image/jpeg" | "image/webp" | "image/gif" if picture(data).is_none() => {
            let message = "Unable to process input image. Please retry or report in \
                           https://developers.generativeai.google/guide/troubleshooting";
            return fault("unreadable-image", message);
        }
        "image/png" | "image/jpeg" | "image/webp" | "image/gif" | "image/heic" | "image/heif" | "image/avif"
        | "image/bmp" => seen.images += 1,
        "application/pdf" if is_pdf(data) => seen.documents += 1,
        "application/pdf" => return fault("unreadable-document", "The document has no pages."),
        mime if ["text/", "audio/", "video/"].iter().any(|family| mime.starts_with(family)) => {}
        mime => return fault("media-type", &format!("Unsupported MIME type: {mime}")),
    }
    Ok(())
}

fn check_order(entries: &[Entry], profile: &Profile) -> Checked {
    // docs/whats-new-gemini-3.6; the text is reported.
    if entries.last().is_some_and(|last| last.is_models) && !profile.takes_prefill() {
        return unsupported("prefill", "Requests ending with a model turn are not supported.");
    }
    for (position, entry) in entries.iter().enumerate() {
        let calls_before = entries[..position].last().map_or(0, |before| before.all("functionCall").len());
        // https://github.com/google-gemini/gemini-cli/pull/26691
        if !entry.all("functionResponse").is_empty() && calls_before == 0 {
            let message = "Please ensure that function response turn comes immediately after a function call turn.";
            return fault("unpaired-result", message);
        }
        let calls = entry.all("functionCall").len();
        // pydantic_ai/models/google.py; https://github.com/google-gemini/gemini-cli/issues/26956
        if calls > 0 && position == 0 {
            let message = "Please ensure that function call turn comes immediately after a user turn or after a \
                           function response turn.";
            return fault("call-first", message);
        }
        // https://github.com/google-gemini/gemini-cli/issues/17208
        if calls > 0 && entries.get(position + 1).map(|next| next.all("functionResponse").len()) != Some(calls) {
            let message = "Please ensure that the number of function response parts is equal to the number of \
                           function call parts of the function call turn.";
            return fault("unpaired-call", message);
        }
    }
    Ok(())
}

/// A result that doesn't match its call is no error, but mostly gets an empty reply (docs/whats-new-gemini-3.5).
/// Without ids, only their order pairs them.
pub(super) fn mismatch(body: &Value, profile: &Profile) -> Option<&'static str> {
    for pair in entries(body).windows(2) {
        let results = pair[1].all("functionResponse");
        for (position, call) in pair[0].all("functionCall").into_iter().enumerate() {
            let result = match call.get("id") {
                Some(id) if profile.has_levels() => results.iter().find(|result| result["id"] == *id),
                _ => results.get(position),
            };
            if result.is_none_or(|result| result["name"] != call["name"]) {
                return Some("mismatched-result");
            }
        }
    }
    None
}
