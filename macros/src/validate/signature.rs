//! What every member's signature must be like, and how its types are named outside of it.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{GenericParam, Type};

use crate::errors::Errors;
use crate::parse::{Function, Kind, Parameter};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Receiver {
    None,
    Reference,
    Arc,
    ArcReference,
}

/// The function that generated code calls.
pub struct Callee {
    pub name: Ident,
    pub owner: Option<TokenStream>,
    pub receiver: Receiver,
    pub is_async: bool,
    /// The return type, if it can be written in an expression. `impl Trait` can't.
    pub returns: Option<TokenStream>,
    /// Where mistakes in the return type are shown.
    pub returns_span: proc_macro2::Span,
}

/// The names that mean something only inside the function: `Self` and its lifetimes.
pub struct Scope<'a> {
    pub owner: Option<&'a TokenStream>,
    lifetimes: Vec<&'a Ident>,
}

impl<'a> Scope<'a> {
    pub(super) fn of(function: &'a Function, owner: Option<&'a TokenStream>) -> Self {
        Self { owner, lifetimes: function.generics.lifetimes().map(|declared| &declared.lifetime.ident).collect() }
    }

    /// The same tokens, valid outside of the function.
    pub(super) fn export(&self, tokens: TokenStream) -> TokenStream {
        let mut exported = Vec::new();
        for token in tokens {
            let is_lifetime = matches!(exported.last(), Some(TokenTree::Punct(tick)) if tick.as_char() == '\'');
            match (token, self.owner) {
                (TokenTree::Ident(name), _) if is_lifetime && self.lifetimes.contains(&&name) => {
                    exported.push(Ident::new("_", name.span()).into());
                }
                (TokenTree::Ident(name), Some(owner)) if name == "Self" => {
                    exported.extend(owner.clone().into_iter().map(|mut token| {
                        token.set_span(name.span());
                        token
                    }));
                }
                (TokenTree::Group(written), _) => {
                    let mut group = Group::new(written.delimiter(), self.export(written.stream()));
                    group.set_span(written.span());
                    exported.push(group.into());
                }
                (token, _) => exported.push(token),
            }
        }
        exported.into_iter().collect()
    }
}

/// Returns the function to call, and its parameters after the receiver.
pub(super) fn check<'a>(
    function: &'a Function,
    kind: Kind,
    scope: &Scope<'_>,
    errors: &mut Errors,
) -> (Callee, Vec<(&'a Parameter, &'a Type)>) {
    let attribute = kind.name();
    let generic = format!("a `#[{attribute}]` can't be generic, as nothing would choose the type; name a concrete one");
    if let Some(first) = function.generics.params.iter().find(|it| !matches!(it, GenericParam::Lifetime(_))) {
        errors.at(first, &generic);
    }
    if let Some(keyword) = &function.unsafety {
        errors.at(keyword, format!("a `#[{attribute}]` can't be `unsafe`; put an `unsafe` block inside it"));
    }
    let mut receiver = Receiver::None;
    let mut parameters = Vec::new();
    for parameter in &function.parameters {
        if let Some(condition) = parameter.attributes.iter().find(|attribute| attribute.path().is_ident("cfg")) {
            errors.at(condition, "a parameter can't have a `#[cfg]`; put it on the whole function");
        }
        match &parameter.ty {
            _ if mentions(&parameter.pattern, "self") => receiver = check_receiver(parameter, kind, scope, errors),
            Some(ty) if mentions(&ty.to_token_stream(), "impl") => errors.at(ty, &generic),
            Some(ty) => parameters.push((parameter, ty)),
            None => errors.at(&parameter.pattern, "give this parameter a type"),
        }
    }
    let returns = function.returns.clone();
    let first = returns.iter().flat_map(|tokens| tokens.clone()).next();
    let callee = Callee {
        name: function.name.clone(),
        owner: scope.owner.cloned(),
        receiver,
        is_async: function.asyncness.is_some(),
        returns_span: first.map_or(function.name.span(), |token| token.span()),
        returns: match returns {
            Some(written) if mentions(&written, "impl") => None,
            Some(written) => Some(scope.export(written)),
            None => Some(quote::quote_spanned!(function.name.span()=> ())),
        },
    };
    (callee, parameters)
}

fn check_receiver(parameter: &Parameter, kind: Kind, scope: &Scope<'_>, errors: &mut Errors) -> Receiver {
    let Parameter { pattern, ty, .. } = parameter;
    let written = quote!(#pattern #ty);
    let shape = ty.as_ref().map_or_else(|| pattern.clone(), ToTokens::to_token_stream);
    let is_reference = shape.to_string().starts_with('&');
    let attribute = kind.name();
    let problem = match (is_reference, mentions(&shape, "Arc")) {
        _ if scope.owner.is_none() => format!("a `#[{attribute}]` method needs `#[extension]` on its `impl` block"),
        _ if matches!(kind, Kind::Create | Kind::Connect) => {
            format!("`#[{attribute}]` runs without an instance; remove `self`, and take a `Context` for the settings")
        }
        (true, _) if mentions(&shape, "mut") => {
            "calls share the extension, so take `&self`, and keep what changes in a `Mutex` or an atomic".to_owned()
        }
        (true, false) => return Receiver::Reference,
        (true, true) => return Receiver::ArcReference,
        (false, true) => return Receiver::Arc,
        (false, false) => "calls share the extension, so take `&self` or `self: Arc<Self>`".to_owned(),
    };
    errors.at(&written, problem);
    Receiver::None
}

fn mentions(tokens: &TokenStream, word: &str) -> bool {
    tokens.clone().into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == word,
        TokenTree::Group(group) => mentions(&group.stream(), word),
        _ => false,
    })
}

/// A type without the brackets that `macro_rules!` or the author put around it.
pub(super) fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}
