//! Takes secrets out of text, and proves by a type that it has.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use aho_corasick::{AhoCorasick, MatchKind};
use helve::{Output, Progress};
use parking_lot::RwLock;
use serde_json::Value;

/// What stands where a secret was.
pub const MARKER: &str = "[helve:redacted]";

/// Anything shorter occurs by chance, and replacing it would garble text and give the secret away.
const SHORTEST: usize = 4;

/// Removes the values of known secrets from text. Clones share what they know.
#[derive(Clone, Default)]
pub struct Redactor(Arc<Known>);

#[derive(Default)]
struct Known {
    any: AtomicBool,
    /// The values, and what finds them.
    values: RwLock<(Vec<String>, Option<AhoCorasick>)>,
}

/// A value that holds text. It knows which of its parts are text, and which are names or markup and must stay.
pub trait Redact {
    fn redact(&mut self, redactor: &Redactor);
}

/// A value with no known secret in it. Only a [`Redactor`] makes one, and whatever emits, logs or stores takes one.
#[derive(Clone, Debug)]
pub struct Redacted<T>(T);

impl<T> Redacted<T> {
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<T> Deref for Redacted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl Redact for String {
    fn redact(&mut self, redactor: &Redactor) {
        redactor.string(self);
    }
}

impl Redact for Value {
    fn redact(&mut self, redactor: &Redactor) {
        redactor.json(self);
    }
}

impl Redact for Output {
    fn redact(&mut self, redactor: &Redactor) {
        redactor.output(self);
    }
}

impl Redact for Progress {
    fn redact(&mut self, redactor: &Redactor) {
        if let Some(message) = self.message() {
            *self = self.clone().with_message(redactor.text(message));
        }
    }
}

impl<T: Redact> Redact for Option<T> {
    fn redact(&mut self, redactor: &Redactor) {
        if let Some(value) = self {
            value.redact(redactor);
        }
    }
}

impl Redactor {
    pub fn redact<T: Redact>(&self, mut value: T) -> Redacted<T> {
        if !self.is_empty() {
            value.redact(self);
        }
        Redacted(value)
    }

    /// Adds a secret, also as JSON and URLs spell it. It stays known, as old results may still hold it.
    pub fn add(&self, secret: &str) {
        let secret = secret.trim();
        if secret.len() < SHORTEST || self.0.values.read().0.iter().any(|known| known == secret) {
            return;
        }
        let quoted = Value::from(secret).to_string();
        let in_url: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        let (values, finder) = &mut *self.0.values.write();
        for form in [secret, &quoted[1..quoted.len() - 1], &in_url] {
            if !values.iter().any(|known| known == form) {
                values.push(form.to_owned());
            }
        }
        // The longest match, so that a secret which contains another goes whole.
        let built = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(values);
        *finder = Some(built.expect("secrets come from files of limited size, far below the automaton's 2 GiB"));
        self.0.any.store(true, Ordering::Release);
    }

    /// Adds the values of those headers or variables whose names say that they are credentials.
    pub fn add_credentials<'a>(&self, pairs: impl IntoIterator<Item = &'a (String, String)>) {
        for (name, value) in pairs {
            let name = name.to_lowercase();
            if ["authorization", "key", "token", "secret", "password"].iter().any(|word| name.ends_with(word)) {
                self.add(value.strip_prefix("Bearer ").unwrap_or(value));
            }
        }
    }

    fn is_empty(&self) -> bool {
        !self.0.any.load(Ordering::Acquire)
    }

    /// Whether the text holds a secret.
    pub fn finds(&self, text: &str) -> bool {
        !self.is_empty() && self.0.values.read().1.as_ref().is_some_and(|finder| finder.is_match(text))
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if !self.finds(text) {
            return text.into();
        }
        let (values, finder) = &*self.0.values.read();
        finder.as_ref().map_or(text.into(), |finder| finder.replace_all(text, &vec![MARKER; values.len()]).into())
    }

    pub fn string(&self, text: &mut String) {
        if let Cow::Owned(clean) = self.text(text) {
            *text = clean;
        }
    }

    pub fn json(&self, value: &mut Value) {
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

    pub fn output(&self, output: &mut Output) {
        if !self.is_empty() {
            helve::__private::edit_output(output, |text| self.string(text), |value| self.json(value));
        }
    }
}
