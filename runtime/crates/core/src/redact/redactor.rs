//! The secrets that a host knows, and the proof that a value holds none of them.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use helve::Output;
use parking_lot::{Mutex, RwLock};
use serde_json::Value;

use super::credentials;
use super::finder::{Extent, Finder, Found, MARKER};

/// Removes the values of known secrets from text. Clones share what they know.
///
/// Redacting twice changes nothing, so a text may pass any number of sinks.
#[derive(Clone, Default)]
pub struct Redactor(Arc<Known>);

#[derive(Default)]
struct Known {
    /// Spares the lock to a program that has no secrets.
    any: AtomicBool,
    finder: RwLock<Finder>,
    /// The variables and headers that are named like credentials, but hold a plain word.
    left_alone: Mutex<BTreeSet<String>>,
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

impl Redactor {
    pub fn redact<T: Redact>(&self, mut value: T) -> Redacted<T> {
        if !self.is_empty() {
            value.redact(self);
        }
        Redacted(value)
    }

    /// Adds a value that was declared to be secret. It stays known, as old results may still hold it.
    pub fn add(&self, secret: &str) {
        for piece in credentials::pieces(secret) {
            // Keys are added anew for each request, and writing would wait for whoever is redacting a long text.
            if !self.0.finder.read().knows(piece) {
                self.0.finder.write().add(piece);
            }
            self.0.any.store(true, Ordering::Release);
        }
    }

    /// Adds a value that only the name of its variable or header marks as secret, unless it is a short plain word.
    pub fn add_guessed(&self, name: &str, value: &str) {
        if credentials::is_plain_word(value.trim()) {
            self.0.left_alone.lock().insert(name.to_owned());
        } else {
            self.add(value);
        }
    }

    /// Adds the values of those headers or variables whose names say that they are credentials.
    pub fn add_credentials<'a>(&self, pairs: impl IntoIterator<Item = &'a (String, String)>) {
        for (name, value) in pairs {
            for credential in credentials::guessed(name, value) {
                self.add_guessed(name, credential);
            }
        }
    }

    /// The names of the variables and headers whose values aren't redacted, as they are plain words.
    pub fn left_alone(&self) -> Vec<String> {
        self.0.left_alone.lock().iter().cloned().collect()
    }

    /// Whether a child process must not inherit this variable. A key is withheld even if it is a plain word.
    pub fn withholds(&self, name: &str, value: &str) -> bool {
        self.finds(value) || self.0.left_alone.lock().contains(name)
    }

    pub(super) fn is_empty(&self) -> bool {
        !self.0.any.load(Ordering::Acquire)
    }

    /// Whether the text holds a secret.
    pub fn finds(&self, text: &str) -> bool {
        !self.is_empty() && matches!(self.0.finder.read().first_in(text, Extent::Whole), Found::Secret(_))
    }

    /// Adds the redacted text to `clean`, and gives back the end that can't be decided yet.
    pub(super) fn replace<'a>(&self, text: &'a str, extent: Extent, clean: &mut String) -> &'a str {
        self.0.finder.read().replace(text, extent, clean)
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if !self.finds(text) {
            return text.into();
        }
        let mut clean = String::with_capacity(text.len());
        self.replace(text, Extent::Whole, &mut clean);
        clean.into()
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
            Value::Array(items) => {
                for item in items {
                    self.json(item);
                }
            }
            Value::Object(fields) => {
                // A map's keys are data as often as they are names.
                if fields.keys().any(|key| self.finds(key)) {
                    let renamed = std::mem::take(fields).into_iter().map(|(key, item)| (self.text(&key).into(), item));
                    *fields = renamed.collect();
                }
                for item in fields.values_mut() {
                    self.json(item);
                }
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
