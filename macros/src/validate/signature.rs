//! What every member's signature must be like, and how its types are named outside of it.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{GenericParam, Type};

use crate::errors::Errors;
use crate::parse::{Function, ImplBlock, Kind, Parameter};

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
    pub returns_span: Span,
    /// The return type isn't plainly spelt as something other than a `Result`.
    pub may_fail: bool,
}

pub(super) struct Signature<'a> {
    pub callee: Callee,
    /// Those after the receiver.
    pub parameters: Vec<TypedParameter<'a>>,
}

pub(super) struct TypedParameter<'a> {
    pub written: &'a Parameter,
    pub ty: &'a Type,
}

/// The names that mean something only inside the function: `Self` and its lifetimes.
pub struct LocalNames<'a> {
    pub owner: Option<&'a TokenStream>,
    pub(super) block: Option<&'a ImplBlock>,
    lifetimes: Vec<&'a Ident>,
}

impl<'a> LocalNames<'a> {
    pub(super) fn of(function: &'a Function, block: Option<&'a ImplBlock>) -> Self {
        let lifetimes = function.generics.lifetimes().map(|declared| &declared.lifetime.ident).collect();
        Self { owner: block.map(|block| &block.owner), block, lifetimes }
    }

    /// The function that a key names, if it is in the same `impl` block.
    pub(super) fn sibling(&self, path: &syn::Path) -> Option<Function> {
        let block = self.block?;
        match path.segments.iter().collect::<Vec<_>>()[..] {
            [name] => block.function(&name.ident),
            [owner, name] if owner.ident == "Self" || owner.ident == block.owner.to_string() => {
                block.function(&name.ident)
            }
            _ => None,
        }
    }

    /// A function that a key names. In an `impl` block a bare name is a function of the type, from any of its blocks.
    pub(super) fn function(&self, path: &syn::Path) -> TokenStream {
        match path.get_ident() {
            Some(name) if self.owner.is_some() => self.export(quote_spanned!(name.span()=> Self::#name)),
            _ => self.export(path.to_token_stream()),
        }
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
                    for mut token in owner.clone() {
                        token.set_span(name.span());
                        exported.push(token);
                    }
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

pub(super) fn check<'a>(
    function: &'a Function,
    kind: Kind,
    names: &LocalNames<'_>,
    errors: &mut Errors,
) -> Signature<'a> {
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
            _ if mentions(&parameter.pattern, "self") => receiver = check_receiver(parameter, kind, names, errors),
            Some(ty) if mentions(&ty.to_token_stream(), "impl") => errors.at(ty, &generic),
            Some(ty) => parameters.push(TypedParameter { written: parameter, ty }),
            None => errors.at(&parameter.pattern, "give this parameter a type"),
        }
    }
    let returns = function.returns.clone();
    let first = returns.clone().and_then(|tokens| tokens.into_iter().next());
    let callee = Callee {
        name: function.name.clone(),
        owner: names.owner.cloned(),
        receiver,
        is_async: function.asyncness.is_some(),
        returns_span: first.map_or(function.name.span(), |token| token.span()),
        may_fail: returns.as_ref().is_some_and(may_be_result),
        returns: match returns {
            Some(written) if mentions(&written, "impl") => None,
            Some(written) => Some(names.export(written)),
            None => Some(quote_spanned!(function.name.span()=> ())),
        },
    };
    Signature { callee, parameters }
}

fn check_receiver(parameter: &Parameter, kind: Kind, names: &LocalNames<'_>, errors: &mut Errors) -> Receiver {
    let Parameter { pattern, ty, .. } = parameter;
    let written = quote!(#pattern #ty);
    let shape = ty.as_ref().map_or_else(|| pattern.clone(), ToTokens::to_token_stream);
    let is_reference = shape.to_string().starts_with('&');
    let attribute = kind.name();
    let is_arc = mentions(&shape, "Arc");
    let problem = if names.owner.is_none() {
        format!("a `#[{attribute}]` method needs `#[extension]` on its `impl` block")
    } else if matches!(kind, Kind::Create | Kind::Connect) {
        format!("`#[{attribute}]` runs without an instance; remove `self`, and take a `Context` for the settings")
    } else if is_reference && mentions(&shape, "mut") {
        "calls share the extension, so take `&self`, and keep what changes in a `Mutex` or an atomic".to_owned()
    } else if is_reference {
        return if is_arc { Receiver::ArcReference } else { Receiver::Reference };
    } else if is_arc {
        return Receiver::Arc;
    } else {
        "calls share the extension, so take `&self` or `self: Arc<Self>`".to_owned()
    };
    errors.at(&written, problem);
    Receiver::None
}

/// Spares the most common functions the time that looking for an error's causes takes to compile.
fn may_be_result(returns: &TokenStream) -> bool {
    const PLAIN: &[&str] = &[
        "bool",
        "f32",
        "f64",
        "i8",
        "i16",
        "i32",
        "i64",
        "isize",
        "u8",
        "u16",
        "u32",
        "u64",
        "usize",
        "String",
        "Vec",
        "Option",
        "Value",
        "Output",
        "Decision",
        "Contribution",
        "Connection",
        "Self",
    ];
    match returns.clone().into_iter().next() {
        Some(TokenTree::Ident(name)) => !PLAIN.contains(&name.to_string().as_str()),
        Some(TokenTree::Punct(punct)) => punct.as_char() != '&',
        Some(TokenTree::Group(tuple)) => !tuple.stream().is_empty(),
        _ => true,
    }
}

pub(super) fn mentions(tokens: &TokenStream, word: &str) -> bool {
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

/// What a shared reference points at.
pub(super) fn referent(ty: &Type) -> Option<&Type> {
    match bare(ty) {
        Type::Reference(reference) if reference.mutability.is_none() => Some(&reference.elem),
        _ => None,
    }
}

/// A type's name, without its path and its arguments.
pub(super) fn last_name(ty: &Type) -> Option<String> {
    let Type::Path(path) = bare(ty) else { return None };
    Some(path.path.segments.last()?.ident.to_string())
}
