//! What the mock has signed, and the rules for sending it back (docs/generate-content/thought-signatures).
//!
//! Nothing binds a signature to the conversation before it.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::contents::{Entry, entries};
use super::errors::{Checked, fault};
use super::models::Profile;
use super::shape::decode;

/// What stands for a signature on a call that no Gemini model made.
const PLACEHOLDERS: [&str; 2] = ["skip_thought_signature_validator", "context_engineering_is_the_way_to_go"];

#[derive(Default)]
pub(super) struct Ledger {
    serial: u64,
    /// By signature.
    signed: HashMap<String, SignedPart>,
}

struct SignedPart {
    author: &'static Profile,
    part: Value,
}

impl Ledger {
    pub(super) fn new_id(&mut self) -> String {
        self.serial += 1;
        format!("g{:07}", self.serial)
    }

    pub(super) fn sign(&mut self, part: &mut Value, author: &'static Profile) {
        let signature = STANDARD.encode(format!("signed by gemini as {}", self.new_id()));
        part["thoughtSignature"] = json!(signature);
        self.signed.insert(signature, SignedPart { author, part: part.clone() });
    }

    /// The harm that is done in silence, if any.
    pub(super) fn review(&self, body: &Value, reader: &Profile) -> Checked<Option<&'static str>> {
        let entries = entries(body);
        let mut harm = None;
        for part in entries.iter().flat_map(|entry| &entry.parts) {
            let Some(signature) = signature_of(part).filter(|signature| !is_placeholder(signature)) else { continue };
            // Reported; pydantic_ai/models/google.py found it of Vertex's signatures too.
            let Some(signed) = self.signed.get(signature) else {
                return fault("invalid-signature", "Corrupted thought signature.");
            };
            if !is_same_part(part, &signed.part) {
                harm = Some("moved-signature");
            }
        }
        let turn = entries.iter().rposition(Entry::begins_a_turn).unwrap_or_default();
        for step in entries[turn..].iter().filter(|entry| entry.is_models) {
            harm = harm.or(self.review_step(step, reader)?);
        }
        Ok(harm)
    }

    fn review_step(&self, step: &Entry, reader: &Profile) -> Checked<Option<&'static str>> {
        let mut signed = step.parts.iter().filter_map(|part| self.signed.get(signature_of(part)?));
        // This rests on one public report, of a change between 2.5 and 3 within a turn.
        if signed.any(|signed| signed.author.has_levels() != reader.has_levels()) {
            return fault("foreign-signature", "Corrupted thought signature.");
        }
        let first_call = step.parts.iter().find(|part| part.get("functionCall").is_some());
        let Some(part) = first_call.filter(|_| reader.has_levels()) else { return Ok(None) };
        let call = &part["functionCall"];
        let Some(signature) = signature_of(part) else {
            let message = format!(
                "Function call is missing a thought_signature in functionCall parts. This is required for tools to \
                 work correctly, and missing thought_signature may lead to degraded model performance. Additional \
                 data, function call `default_api:{}` , position {}.",
                call["name"].as_str().unwrap_or_default(),
                step.index + 1
            );
            return fault("missing-signature", &message);
        };
        // A placeholder is a last resort that makes the model worse, so it may not replace the model's own signature.
        let is_own = |signed: &SignedPart| signed.author.name == reader.name && signed.part["functionCall"] == *call;
        Ok((is_placeholder(signature) && self.signed.values().any(is_own)).then_some("discarded-signature"))
    }
}

fn signature_of(part: &Value) -> Option<&str> {
    part["thoughtSignature"].as_str().filter(|signature| !signature.is_empty())
}

/// The docs put the words where Base64 belongs, and Google's clients encode them. Both work.
fn is_placeholder(signature: &str) -> bool {
    let bytes = decode(signature);
    PLACEHOLDERS.iter().any(|words| bytes == decode(words) || bytes.as_deref() == Some(words.as_bytes()))
}

/// A signature belongs in its own part. Its text may differ, as clients commonly join the pieces of one.
fn is_same_part(sent: &Value, issued: &Value) -> bool {
    let (sent_call, issued_call) = (&sent["functionCall"], &issued["functionCall"]);
    let is_same_call = sent_call["name"] == issued_call["name"]
        && sent_call.get("args").unwrap_or(&json!({})) == issued_call.get("args").unwrap_or(&json!({}));
    is_same_call && sent["toolCall"] == issued["toolCall"] && sent["toolResponse"] == issued["toolResponse"]
}
