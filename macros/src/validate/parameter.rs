//! A tool's parameters, and `#[arg]`.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::{GenericArgument, LitStr, PathArguments, Token, Type};

use super::signature::bare;
use super::{Scope, values};
use crate::errors::Errors;
use crate::parse::{Entry, Options, Parameter, description};

const KEYS: Options = Options {
    attribute: "#[arg]",
    examples: &[
        "default = 20",
        "min = 1",
        "max = 100",
        "min_len = 1",
        "max_len = 100",
        "pattern = \"^[a-z]+$\"",
        "rename = \"maxResults\"",
        "flatten",
    ],
    may_repeat: false,
    inner: &[],
};

pub struct Argument {
    /// `None` for `_`.
    pub name: Option<String>,
    pub description: Option<TokenStream>,
    /// The type that is decoded.
    pub ty: TokenStream,
    /// The function takes a reference to that type.
    pub is_lent: bool,
    /// `Option<&[u8]>` could also be borrowed from a string, so the SDK must be told.
    pub is_optional_slice: bool,
    pub flatten: bool,
    pub default: Option<Default>,
    pub rules: Vec<(Ident, TokenStream)>,
}

pub enum Default {
    OfType,
    Value(TokenStream),
}

pub(super) fn check_all(parameters: &[(&Parameter, &Type)], scope: &Scope<'_>, errors: &mut Errors) -> Vec<Argument> {
    let mut arguments: Vec<Argument> = Vec::new();
    for (parameter, ty) in parameters {
        let mut argument = Argument::of_type(ty, scope, errors);
        argument.description = description(&parameter.attributes);
        let renamed = argument.read_options(parameter, scope, errors);
        let name = renamed.or_else(|| binding(&parameter.pattern));
        argument.name = name.as_ref().map(LitStr::value);
        let is_taken = arguments.iter().any(|other| !other.flatten && other.name == argument.name);
        match name {
            _ if argument.flatten => argument.name = argument.name.or(Some("arguments".to_owned())),
            Some(name) if is_taken => {
                let taken = name.value();
                errors.at(&name, format!("two parameters would be named `{taken}`; rename one"));
            }
            None if parameter.pattern.to_string() != "_" => {
                let advice = "name it with `#[arg(rename = \"…\")]`, or take its fields with `#[arg(flatten)]`";
                errors.at(&parameter.pattern, format!("a pattern gives the model no name to use; {advice}"));
            }
            _ => {}
        }
        argument.check_bounds(errors);
        arguments.push(argument);
    }
    arguments
}

/// The name that a plain pattern binds. A leading `_` only says that the function doesn't use it.
fn binding(pattern: &TokenStream) -> Option<LitStr> {
    let plain = |input: ParseStream| {
        input.parse::<Option<Token![ref]>>()?;
        input.parse::<Option<Token![mut]>>()?;
        input.parse::<Ident>()
    };
    let name = values::published(&plain.parse2(pattern.clone()).ok()?);
    Some(name.value().strip_prefix('_').map_or_else(|| name.clone(), |rest| LitStr::new(rest, name.span())))
}

impl Argument {
    fn of_type(written: &Type, scope: &Scope<'_>, errors: &mut Errors) -> Self {
        if let Type::Reference(reference) = bare(written)
            && let Some(lifetime) = reference.lifetime.as_ref().filter(|lifetime| lifetime.ident == "static")
        {
            errors.at(lifetime, "an argument lasts only as long as its call; remove `'static`, or take an owned type");
        }
        // Decoding a slice as a `Vec` lets its items be borrowed, as in `&[&str]`, or be paths.
        let list = slice(written).map(|slice| {
            let (item, span) = (&slice.elem, slice.bracket_token.span.join());
            quote_spanned!(span=> ::std::vec::Vec<#item>)
        });
        Self {
            name: None,
            description: None,
            is_lent: list.is_some(),
            is_optional_slice: inside_option(written).and_then(slice).is_some(),
            ty: scope.export(list.unwrap_or_else(|| written.to_token_stream())),
            flatten: false,
            default: None,
            rules: Vec::new(),
        }
    }

    /// Returns the name that `rename` gives.
    fn read_options(&mut self, parameter: &Parameter, scope: &Scope<'_>, errors: &mut Errors) -> Option<LitStr> {
        let lists = parameter.options.iter().filter(|list| !list.is_empty()).map(without_last_comma);
        let (mut renamed, mut other_key) = (None, None);
        KEYS.read(quote!(#(#lists),*), errors, &mut |entry: &Entry, _| {
            match entry.name.as_str() {
                "flatten" => return entry.flag().map(|()| self.flatten = true),
                "rename" => renamed = Some(entry.literal().filter(|name| !name.value().is_empty())?),
                "default" if entry.flag().is_some() => self.default = Some(Default::OfType),
                "default" => self.default = Some(Default::Value(scope.export(entry.expression()?))),
                "pattern" => self.rules.push((entry.key.clone(), scope.export(entry.text()?))),
                _ => self.rules.push((entry.key.clone(), scope.export(bound(entry)?))),
            }
            other_key.get_or_insert(entry.key.clone());
            Some(())
        });
        if let Some(key) = other_key.filter(|_| self.flatten) {
            errors.at(&key, format!("`{key}` doesn't apply beside `flatten`; say it on the type's own fields"));
        }
        renamed
    }

    fn check_bounds(&self, errors: &mut Errors) {
        let rule = |name: &str| {
            let (_, tokens) = self.rules.iter().find(|(key, _)| key == name)?;
            Some((values::number(tokens)?, tokens))
        };
        for (low, high) in [("min", "max"), ("min_len", "max_len")] {
            if let (Some((least, tokens)), Some((most, _))) = (rule(low), rule(high))
                && least > most
            {
                return errors
                    .at(tokens, format!("`{low}` is above `{high}` ({most}), so nothing would pass; swap them"));
            }
        }
        if let Some(Default::Value(tokens)) = &self.default
            && let Some(value) = values::number(tokens)
            && (rule("min").is_some_and(|(min, _)| value < min) || rule("max").is_some_and(|(max, _)| value > max))
        {
            errors.at(tokens, "the default is outside of `min` and `max`; change it, or widen them");
        }
    }
}

/// A constant, or a literal that makes sense as this bound.
fn bound(entry: &Entry) -> Option<TokenStream> {
    let value = entry.expression()?;
    let fits = match syn::parse2(value.clone()) {
        Ok(syn::Lit::Int(whole)) => !(entry.name.ends_with("_len") && whole.base10_digits().starts_with('-')),
        Ok(syn::Lit::Float(_)) => !entry.name.ends_with("_len"),
        Ok(_) => false,
        Err(_) => true,
    };
    fits.then_some(value)
}

fn without_last_comma(list: &TokenStream) -> TokenStream {
    let mut tokens: Vec<_> = list.clone().into_iter().collect();
    tokens.pop_if(|last| matches!(last, proc_macro2::TokenTree::Punct(comma) if comma.as_char() == ','));
    tokens.into_iter().collect()
}

fn slice(ty: &Type) -> Option<&syn::TypeSlice> {
    let Type::Reference(reference) = bare(ty) else { return None };
    let Type::Slice(slice) = bare(&reference.elem) else { return None };
    reference.mutability.is_none().then_some(slice)
}

fn inside_option(ty: &Type) -> Option<&Type> {
    let Type::Path(path) = bare(ty) else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == "Option")?;
    let PathArguments::AngleBracketed(inside) = &last.arguments else { return None };
    let GenericArgument::Type(inner) = inside.args.first()? else { return None };
    Some(inner)
}
