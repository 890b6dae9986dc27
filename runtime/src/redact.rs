use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use helve::Output;
use parking_lot::RwLock;
use serde_json::Value;

/// What stands where a secret was.
pub(crate) const MARKER: &str = "[helve:redacted]";

/// Anything shorter occurs by chance, and replacing it would garble text and give the secret away.
const SHORTEST: usize = 4;

/// Removes the values of known secrets from text. Clones share what they know.
#[derive(Clone, Default)]
pub(crate) struct Redactor(Arc<Known>);

#[derive(Default)]
struct Known {
    any: AtomicBool,
    /// Longest first, so that a secret which contains another goes whole.
    values: RwLock<Vec<String>>,
}

impl Redactor {
    /// Adds a secret, also as JSON and URLs spell it. It stays known, as old results may still hold it.
    pub(crate) fn add(&self, secret: &str) {
        let secret = secret.trim();
        if secret.len() < SHORTEST || self.0.values.read().iter().any(|known| known == secret) {
            return;
        }
        let quoted = Value::from(secret).to_string();
        let in_url: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        let mut values = self.0.values.write();
        for form in [secret, &quoted[1..quoted.len() - 1], &in_url] {
            if !values.iter().any(|known| known == form) {
                values.push(form.to_owned());
            }
        }
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        self.0.any.store(true, Ordering::Release);
    }

    fn is_empty(&self) -> bool {
        !self.0.any.load(Ordering::Acquire)
    }

    /// Whether the text holds a secret.
    pub(crate) fn finds(&self, text: &str) -> bool {
        !self.is_empty() && self.0.values.read().iter().any(|secret| text.contains(secret))
    }

    pub(crate) fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if !self.finds(text) {
            return text.into();
        }
        // A control character holds the place, so that no later secret can match inside a marker.
        let hidden = self.0.values.read().iter().fold(text.to_owned(), |text, secret| text.replace(secret, "\u{1a}"));
        hidden.replace('\u{1a}', MARKER).into()
    }

    pub(crate) fn string(&self, text: &mut String) {
        if let Cow::Owned(clean) = self.text(text) {
            *text = clean;
        }
    }

    pub(crate) fn json(&self, value: &mut Value) {
        match value {
            _ if self.is_empty() => {}
            Value::String(text) => self.string(text),
            Value::Number(number) if self.finds(&number.to_string()) => *value = MARKER.into(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(fields) => {
                if fields.keys().any(|key| self.finds(key)) {
                    let renamed = std::mem::take(fields).into_iter().map(|(key, item)| (self.text(&key).into(), item));
                    *fields = renamed.collect();
                }
                fields.values_mut().for_each(|item| self.json(item));
            }
            _ => {}
        }
    }

    pub(crate) fn output(&self, output: &mut Output) {
        if !self.is_empty() {
            helve::__private::edit_output(output, |text| self.string(text), |value| self.json(value));
        }
    }
}
