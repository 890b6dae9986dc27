//! Collects mistakes, so that all independent ones are reported at once.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::ToTokens;

#[derive(Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    pub fn push(&mut self, error: syn::Error) {
        self.0.push(error);
    }

    /// Reports a mistake on the author's own tokens.
    pub fn at(&mut self, tokens: &dyn ToTokens, message: impl Display) {
        self.push(error(tokens, message));
    }

    pub fn check<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                self.push(error);
                None
            }
        }
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

impl ToTokens for Errors {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.iter().map(syn::Error::to_compile_error));
    }
}

pub fn error(tokens: &dyn ToTokens, message: impl Display) -> syn::Error {
    syn::Error::new_spanned(tokens, message)
}

/// Suggests the known name that was probably meant, or else lists them all.
pub fn suggest(given: &str, known: &[&str]) -> String {
    let nearest = known.iter().map(|name| (distance(given, name), name)).min();
    match nearest {
        Some((edits, name)) if edits <= 1 + given.len() / 4 => format!("did you mean `{name}`?"),
        Some(_) => format!("expected one of `{}`", known.join("`, `")),
        None => "there are none, so remove it".to_owned(),
    }
}

/// Levenshtein distance. A crate for it would be one more in every extension's build.
fn distance(from: &str, to: &str) -> usize {
    let mut row: Vec<usize> = (0..=to.len()).collect();
    for (done, ours) in from.bytes().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], done + 1);
        for (at, theirs) in to.bytes().enumerate() {
            let best = (diagonal + usize::from(ours != theirs)).min(row[at] + 1).min(row[at + 1] + 1);
            diagonal = std::mem::replace(&mut row[at + 1], best);
        }
    }
    row[to.len()]
}
