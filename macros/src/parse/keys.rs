//! The keys that an attribute takes, and the errors for entries that don't fit them.

use proc_macro2::TokenStream;
use syn::parse::Parser;

use super::entry::{Entry, WrongForm, entries};
use crate::errors::{Errors, suggest};

pub struct Key {
    name: &'static str,
    /// The ways to write it. A flag has none but its name.
    examples: &'static [&'static str],
    may_repeat: bool,
}

impl Key {
    pub const fn new(name: &'static str, examples: &'static [&'static str]) -> Self {
        Self { name, examples, may_repeat: false }
    }

    pub const fn flag(name: &'static str) -> Self {
        Self::new(name, &[])
    }

    pub const fn repeatable(self) -> Self {
        Self { may_repeat: true, ..self }
    }

    fn report_wrong_form(&self, entry: &Entry, errors: &mut Errors) {
        let message = match self.examples {
            [] => format!("write `{}` alone, with no value", self.name),
            examples => format!("write `{}` as `{}`", self.name, examples.join("` or `")),
        };
        match entry.value() {
            Ok(value) if !value.is_empty() => errors.at(&value, message),
            _ => errors.at(&entry.key, message),
        }
    }
}

/// The keys of one attribute, or of one key that has keys of its own.
pub struct Keys {
    pub attribute: &'static str,
    pub known: &'static [Key],
    /// The keys of those that have their own.
    pub inner: &'static [&'static Keys],
}

/// Takes in one entry whose key is known.
type ReadEntry<'a> = dyn FnMut(&Entry, &mut Errors) -> Result<(), WrongForm> + 'a;

impl Keys {
    /// Calls `read_entry` for every known entry, and reports the rest.
    pub fn read(&self, tokens: TokenStream, errors: &mut Errors, read_entry: &mut ReadEntry<'_>) {
        let mut seen: Vec<&str> = Vec::new();
        for entry in errors.check(entries.parse2(tokens)).unwrap_or_default() {
            let Some(key) = self.find(&entry.name) else {
                self.report_unknown(&entry, errors);
                continue;
            };
            if seen.contains(&key.name) && !key.may_repeat {
                errors.at(&entry.key, format!("`{}` is given twice; remove one", key.name));
            } else if let Err(WrongForm) = read_entry(&entry, errors) {
                key.report_wrong_form(&entry, errors);
            }
            seen.push(key.name);
        }
    }

    fn find(&self, name: &str) -> Option<&Key> {
        self.known.iter().find(|key| key.name == name)
    }

    fn report_unknown(&self, entry: &Entry, errors: &mut Errors) {
        let name = &entry.name;
        let advice = match self.inner.iter().find(|inner| inner.find(name).is_some()) {
            Some(inner) => format!("write `{}({name} = …)`", inner.attribute),
            None => suggest(name, &self.known.iter().map(|key| key.name).collect::<Vec<_>>()),
        };
        errors.at(&entry.key, format!("`{}` has no key `{name}`; {advice}", self.attribute));
    }
}
