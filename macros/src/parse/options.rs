//! The `key`, `key = value` and `key(…)` entries inside an attribute.

use proc_macro2::{Group, Ident, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{LitStr, Result, Token, token};

use super::tokens_until;
use crate::errors::{Errors, error, suggest};

pub struct Entry {
    pub key: Ident,
    pub name: String,
    pub value: Option<TokenStream>,
    pub nested: Option<TokenStream>,
}

/// The keys that one attribute takes, each with an example of its use.
pub struct Options {
    pub attribute: &'static str,
    pub examples: &'static [&'static str],
    pub may_repeat: bool,
    /// The keys that take keys of their own.
    pub inner: &'static [&'static Options],
}

impl Options {
    fn keys(&self) -> Vec<&str> {
        self.examples.iter().map(|example| key_of(example)).collect()
    }

    /// Calls `each` for every known entry, and reports the rest.
    pub fn read(&self, tokens: TokenStream, errors: &mut Errors, each: &mut Visit<'_>) {
        let mut seen: Vec<String> = Vec::new();
        for entry in errors.check(entries.parse2(tokens)).unwrap_or_default() {
            let Entry { key, name, .. } = &entry;
            let Some(example) = self.examples.iter().find(|example| key_of(example) == name) else {
                let advice = match self.inner.iter().find(|inner| inner.keys().contains(&name.as_str())) {
                    Some(inner) => format!("write `{}({name} = …)`", inner.attribute),
                    None => suggest(name, &self.keys()),
                };
                errors.at(key, format!("`{}` has no key `{name}`; {advice}", self.attribute));
                continue;
            };
            if seen.contains(name) && !self.may_repeat {
                errors.at(key, format!("`{name}` is given twice; remove one"));
            } else if each(&entry, errors).is_none() {
                let given = entry.value.as_ref().filter(|value| !value.is_empty());
                let advice = if example == name { "alone, with no value".into() } else { format!("as `{example}`") };
                errors.at(given.map_or(key, |value| value), format!("write `{name}` {advice}"));
            }
            seen.push(entry.name);
        }
    }
}

/// Reads one entry, and returns `None` if it hasn't the form of its example.
type Visit<'a> = dyn FnMut(&Entry, &mut Errors) -> Option<()> + 'a;

fn key_of(example: &str) -> &str {
    example.split([' ', '(', '`']).next().unwrap_or(example)
}

fn entries(input: ParseStream) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    while !input.is_empty() {
        let key = input.call(Ident::parse_any).map_err(|_| input.error("expected `key` or `key = value`"))?;
        let mut entry = Entry { name: key.to_string(), key, value: None, nested: None };
        if input.parse::<Option<Token![=]>>()?.is_some() {
            if input.peek(LitStr) && input.peek2(syn::Ident) {
                return Err(error(&input.parse::<LitStr>()?, "expected `,` after this value"));
            }
            entry.value = Some(tokens_until(input, true, |input| input.peek(Token![,]))?);
        } else if input.peek(token::Paren) {
            entry.nested = Some(input.parse::<Group>()?.stream());
        }
        if !input.is_empty() && input.parse::<Option<Token![,]>>()?.is_none() {
            return Err(error(&entry.key, format!("expected `,` or `=` after `{}`", entry.name)));
        }
        entries.push(entry);
    }
    Ok(entries)
}

impl Entry {
    pub fn flag(&self) -> Option<()> {
        (self.value.is_none() && self.nested.is_none()).then_some(())
    }

    pub fn expression(&self) -> Option<TokenStream> {
        let value = self.value.clone()?;
        syn::parse2::<syn::Expr>(value.clone()).map_or_else(|_| is_closed(&value), |_| true).then_some(value)
    }

    /// A string that the macro itself reads.
    pub fn literal(&self) -> Option<LitStr> {
        syn::parse2(self.value.clone()?).ok()
    }

    /// A string that is only passed on, so that a constant or `include_str!` will do.
    pub fn text(&self) -> Option<TokenStream> {
        let value = self.expression()?;
        matches!(syn::parse2(value.clone()), Ok(syn::Lit::Str(_)) | Err(_)).then_some(value)
    }

    pub fn literals(&self) -> Option<Vec<LitStr>> {
        let list = |input: ParseStream| {
            let inside;
            syn::bracketed!(inside in input);
            inside.parse_terminated(|input| input.parse::<LitStr>(), Token![,])
        };
        Some(list.parse2(self.value.clone()?).ok()?.into_iter().collect())
    }

    pub fn path(&self) -> Option<syn::Path> {
        syn::parse2(self.value.clone()?).ok()
    }
}

/// Whether tokens that syn reads only with its `full` feature, such as `[1, 2]`, could be one
/// expression. A forgotten comma leaves a `=` or a trailing key among them.
fn is_closed(value: &TokenStream) -> bool {
    use proc_macro2::TokenTree;
    let tokens: Vec<TokenTree> = value.clone().into_iter().collect();
    let assigns = tokens.iter().any(|token| matches!(token, TokenTree::Punct(punct) if punct.as_char() == '='));
    !assigns && matches!(tokens.last(), Some(TokenTree::Group(_)))
}
