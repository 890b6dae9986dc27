//! Which parts of a message are text. Ids, tools' names and pictures are not.

use helve::model::{Message, Part, Reasoning, ToolCall};
use serde_json::Value;

use super::redactor::{Redact, Redactor};

impl Redact for Message {
    fn redact(&mut self, redactor: &Redactor) {
        let mut parts: Vec<Part> = Vec::with_capacity(self.parts().len());
        for neighbours in self.parts().chunk_by(|this, next| text_of(this).is_some() && text_of(next).is_some()) {
            // Neighbouring texts are read as one, so a secret may lie across them.
            let joined: String = neighbours.iter().filter_map(text_of).collect();
            if neighbours.len() > 1 && redactor.finds(&joined) {
                parts.push(Part::Text(joined));
            } else {
                parts.extend_from_slice(neighbours);
            }
        }
        parts.redact(redactor);
        // The raw form says the same in its provider's own terms, so it can't be kept beside a changed part.
        if parts != self.parts() || self.raw().is_some_and(|raw| holds_secret(raw, redactor)) {
            *self = Self::new(self.role(), parts);
        }
    }
}

fn text_of(part: &Part) -> Option<&str> {
    match part {
        Part::Text(text) => Some(text),
        _ => None,
    }
}

impl Redact for Part {
    fn redact(&mut self, redactor: &Redactor) {
        match self {
            Self::Text(text) | Self::Document { name: text, .. } => text.redact(redactor),
            Self::Reasoning(reasoning) => reasoning.redact(redactor),
            Self::Call(call) => call.redact(redactor),
            Self::Result(result) if redactor.finds(result.text()) => {
                *result = result.clone().with_text(redactor.text(result.text()));
            }
            _ => {}
        }
    }
}

impl Redact for Reasoning {
    /// A signature would no longer fit the text, and the opaque form may hold the secret too.
    fn redact(&mut self, redactor: &Redactor) {
        let is_in_text = self.text().is_some_and(|text| redactor.finds(text));
        if is_in_text || self.opaque().is_some_and(|opaque| holds_secret(opaque, redactor)) {
            *self = match self.text() {
                Some(text) => Self::default().with_text(redactor.text(text)),
                None => Self::default(),
            };
        }
    }
}

/// Looks at texts alone, as the keys are the provider's own.
fn holds_secret(opaque: &Value, redactor: &Redactor) -> bool {
    match opaque {
        Value::String(text) => redactor.finds(text),
        Value::Array(items) => items.iter().any(|item| holds_secret(item, redactor)),
        Value::Object(fields) => fields.values().any(|field| holds_secret(field, redactor)),
        _ => false,
    }
}

impl Redact for ToolCall {
    /// The signature stays: it is that of the thinking before the call, and providers refuse a call that has lost it.
    fn redact(&mut self, redactor: &Redactor) {
        let Some(arguments) = redacted_arguments(self.arguments(), redactor) else { return };
        let call = Self::new(self.id(), self.name(), arguments);
        *self = match self.signature() {
            Some(signature) => call.with_signature(signature),
            None => call,
        };
    }
}

/// `None` if they hold no secret, so that they stay as the model wrote them. Valid JSON stays valid.
fn redacted_arguments(arguments: &str, redactor: &Redactor) -> Option<String> {
    // The text can hold more than its value does: of a key that is given twice, the value has only the last.
    let is_in_text = redactor.finds(arguments);
    match serde_json::from_str::<Value>(arguments) {
        Ok(value) => {
            let clean = redactor.redact(value.clone());
            (is_in_text || *clean != value).then(|| clean.to_string())
        }
        Err(_) => is_in_text.then(|| redactor.text(arguments).into_owned()),
    }
}
