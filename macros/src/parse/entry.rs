//! The `key`, `key = value` and `key(…)` entries inside an attribute.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{LitStr, Token, token};

use super::tokens::{Syntax, tokens_until};
use crate::errors::error;

pub struct Entry {
    pub key: Ident,
    pub name: String,
    pub form: Form,
}

/// What follows an entry's key.
pub enum Form {
    Nothing,
    /// `= value`
    Value(TokenStream),
    /// `(…)`
    Nested(TokenStream),
}

/// An entry isn't written as its key's example is. The error that reports it shows that example.
pub struct WrongForm;

pub fn entries(input: ParseStream) -> syn::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    while !input.is_empty() {
        let key = input.call(Ident::parse_any).map_err(|_| input.error("expected `key` or `key = value`"))?;
        let form = form(input)?;
        if !input.is_empty() && input.parse::<Option<Token![,]>>()?.is_none() {
            return Err(error(&key, format!("expected `,` or `=` after `{key}`")));
        }
        entries.push(Entry { name: key.to_string(), key, form });
    }
    Ok(entries)
}

fn form(input: ParseStream) -> syn::Result<Form> {
    if input.parse::<Option<Token![=]>>()?.is_some() {
        if input.peek(LitStr) && input.peek2(syn::Ident) {
            return Err(error(&input.parse::<LitStr>()?, "expected `,` after this value"));
        }
        Ok(Form::Value(tokens_until(input, Syntax::Expression, |input| input.peek(Token![,]))?))
    } else if input.peek(token::Paren) {
        Ok(Form::Nested(input.parse::<Group>()?.stream()))
    } else {
        Ok(Form::Nothing)
    }
}

impl Entry {
    pub fn is_bare(&self) -> bool {
        matches!(self.form, Form::Nothing)
    }

    /// A key that stands alone, and so turns something on.
    pub fn flag(&self) -> Result<bool, WrongForm> {
        if self.is_bare() { Ok(true) } else { Err(WrongForm) }
    }

    /// A key that stands alone, or is set to `true` or `false`.
    pub fn switch(&self) -> Result<bool, WrongForm> {
        if self.is_bare() {
            return Ok(true);
        }
        syn::parse2::<syn::LitBool>(self.value()?).map(|literal| literal.value).map_err(|_| WrongForm)
    }

    /// The entries in its brackets.
    pub fn nested(&self) -> Result<TokenStream, WrongForm> {
        match &self.form {
            Form::Nested(tokens) => Ok(tokens.clone()),
            _ => Err(WrongForm),
        }
    }

    pub fn expression(&self) -> Result<TokenStream, WrongForm> {
        let value = self.value()?;
        let is_expression = syn::parse2::<syn::Expr>(value.clone()).is_ok() || is_closed(&value);
        if is_expression { Ok(value) } else { Err(WrongForm) }
    }

    /// A string that the macro itself reads.
    pub fn literal(&self) -> Result<LitStr, WrongForm> {
        syn::parse2(self.value()?).map_err(|_| WrongForm)
    }

    /// A string that is only passed on, so that a constant or `include_str!` will do.
    pub fn text(&self) -> Result<TokenStream, WrongForm> {
        let value = self.expression()?;
        match syn::parse2(value.clone()) {
            Ok(syn::Lit::Str(_)) | Err(_) => Ok(value),
            Ok(_) => Err(WrongForm),
        }
    }

    pub fn literals(&self) -> Result<Vec<LitStr>, WrongForm> {
        let list = |input: ParseStream| {
            let inside;
            syn::bracketed!(inside in input);
            inside.parse_terminated(|input| input.parse::<LitStr>(), Token![,])
        };
        let literals = list.parse2(self.value()?).map_err(|_| WrongForm)?;
        Ok(literals.into_iter().collect())
    }

    pub fn path(&self) -> Result<syn::Path, WrongForm> {
        syn::parse2(self.value()?).map_err(|_| WrongForm)
    }

    pub fn value(&self) -> Result<TokenStream, WrongForm> {
        match &self.form {
            Form::Value(tokens) => Ok(tokens.clone()),
            _ => Err(WrongForm),
        }
    }
}

/// Whether tokens that syn reads only with its `full` feature, such as `[1, 2]`, could be one
/// expression. A forgotten comma leaves a `=` or a trailing key among them.
fn is_closed(value: &TokenStream) -> bool {
    let tokens: Vec<TokenTree> = value.clone().into_iter().collect();
    let assigns = tokens.iter().any(|token| matches!(token, TokenTree::Punct(punct) if punct.as_char() == '='));
    !assigns && matches!(tokens.last(), Some(TokenTree::Group(_)))
}
