//! A tool's parameters, and `#[arg]`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::{GenericArgument, LitStr, PathArguments, Token, Type};

use super::signature::{LocalNames, TypedParameter, bare, last_name, referent};
use super::suitability::{DoubtfulKey, doubtful_keys};
use super::values;
use crate::errors::Errors;
use crate::parse::{Entry, Key, Keys, Parameter, WrongForm, description};

const KEYS: Keys = Keys {
    attribute: "#[arg]",
    known: &[
        Key::new("default", &["default = 20"]),
        Key::new("min", &["min = 1"]),
        Key::new("max", &["max = 100"]),
        Key::new("min_len", &["min_len = 1"]),
        Key::new("max_len", &["max_len = 100"]),
        Key::new("pattern", &["pattern = \"^[a-z]+$\""]),
        Key::new("rename", &["rename = \"maxResults\""]),
        Key::flag("flatten"),
        Key::new("complete", &["complete = method"]),
    ],
    inner: &[],
};

/// Types that an author may hope the runtime supplies. Their spelling only chooses the advice, if one is refused.
const STATE: &[&str] = &["Context", "Handle", "Live", "Session", "Identity", "Ui", "Arc", "Rc", "Mutex", "RwLock"];

pub struct Argument {
    /// `None` for `_`.
    pub name: Option<String>,
    /// The name that its pattern binds, which `rename` doesn't change.
    binding: Option<String>,
    /// As written, where a mistake about the parameter as a whole is shown.
    pub(super) pattern: TokenStream,
    pub description: Option<TokenStream>,
    /// The type that is decoded.
    pub ty: TokenStream,
    /// The function takes a reference to that type.
    pub is_lent: bool,
    /// `Option<&[u8]>` could also be borrowed from a string, so the SDK must be told.
    pub is_optional_slice: bool,
    pub looks_like_state: bool,
    /// Then a resource's address needs no variable for it.
    pub(super) is_spelt_as_call: bool,
    pub completion: Option<Completion>,
    pub flatten: bool,
    pub default: Option<DefaultValue>,
    pub rules: Vec<Rule>,
    pub doubtful_keys: Vec<DoubtfulKey>,
}

/// `complete = function`.
pub struct Completion {
    pub(super) key: Ident,
    pub function: TokenStream,
}

/// A bound or a pattern that the argument must meet.
pub struct Rule {
    /// As `#[arg]` spells it.
    pub key: String,
    pub span: Span,
    pub value: TokenStream,
}

pub enum DefaultValue {
    OfType,
    Given(TokenStream),
}

pub(super) fn check_all(
    parameters: &[TypedParameter<'_>],
    names: &LocalNames<'_>,
    errors: &mut Errors,
) -> Vec<Argument> {
    let mut arguments: Vec<Argument> = Vec::new();
    for TypedParameter { written: parameter, ty } in parameters {
        let mut argument = Argument::of_type(ty, names, errors);
        argument.pattern = parameter.pattern.clone();
        argument.description = description(&parameter.attributes);
        let renamed = argument.read_options(parameter, names, errors);
        let bound = binding(&parameter.pattern);
        argument.binding = bound.as_ref().map(LitStr::value);
        let name = renamed.or(bound);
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
        let default = match &argument.default {
            Some(DefaultValue::Given(value)) => Some(value),
            _ => None,
        };
        let rules: Vec<_> = argument.rules.iter().map(|rule| (rule.key.as_str(), rule.span)).collect();
        argument.doubtful_keys = doubtful_keys(default, &rules, ty);
        arguments.push(argument);
    }
    arguments
}

/// The name that a plain pattern binds. A leading `_` only says that the function doesn't use it.
pub(super) fn binding(pattern: &TokenStream) -> Option<LitStr> {
    let plain = |input: ParseStream| {
        input.parse::<Option<Token![ref]>>()?;
        input.parse::<Option<Token![mut]>>()?;
        input.parse::<Ident>()
    };
    let name = values::published(&plain.parse2(pattern.clone()).ok()?);
    Some(name.value().strip_prefix('_').map_or_else(|| name.clone(), |rest| LitStr::new(rest, name.span())))
}

impl Argument {
    /// What a filter or a preview calls it.
    pub(super) fn name_in_rust(&self) -> Option<&str> {
        self.binding.as_deref().or(self.name.as_deref())
    }

    fn of_type(written: &Type, names: &LocalNames<'_>, errors: &mut Errors) -> Self {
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
        let tokens = written.to_token_stream();
        let looks_like_state = tokens.to_string().split(is_between_words).any(|word| STATE.contains(&word));
        Self {
            name: None,
            binding: None,
            pattern: TokenStream::new(),
            description: None,
            is_lent: list.is_some(),
            is_optional_slice: inside_option(written).and_then(slice).is_some(),
            ty: names.export(list.unwrap_or(tokens)),
            looks_like_state,
            is_spelt_as_call: last_name(referent(written).unwrap_or(written)).is_some_and(|name| name == "Call"),
            completion: None,
            flatten: false,
            default: None,
            rules: Vec::new(),
            doubtful_keys: Vec::new(),
        }
    }

    /// Returns the name that `rename` gives.
    fn read_options(&mut self, parameter: &Parameter, names: &LocalNames<'_>, errors: &mut Errors) -> Option<LitStr> {
        let lists = parameter.options.iter().filter(|list| !list.is_empty()).map(without_last_comma);
        let mut renamed = None;
        let mut other_key = None;
        KEYS.read(quote!(#(#lists),*), errors, &mut |entry, _| {
            let rule = |value| Rule { key: entry.name.clone(), span: entry.key.span(), value: names.export(value) };
            match entry.name.as_str() {
                "flatten" => self.flatten = entry.flag()?,
                "rename" if entry.literal()?.value().is_empty() => return Err(WrongForm),
                "rename" => renamed = Some(entry.literal()?),
                "default" if entry.is_bare() => self.default = Some(DefaultValue::OfType),
                "default" => self.default = Some(DefaultValue::Given(names.export(entry.expression()?))),
                "complete" => {
                    let function = names.function(&entry.path()?);
                    self.completion = Some(Completion { key: entry.key.clone(), function });
                }
                "pattern" => self.rules.push(rule(entry.text()?)),
                "min" | "max" | "min_len" | "max_len" => self.rules.push(rule(bound(entry)?)),
                _ => return Err(WrongForm),
            }
            if entry.name != "flatten" && other_key.is_none() {
                other_key = Some(entry.key.clone());
            }
            Ok(())
        });
        if self.flatten
            && let Some(key) = other_key
        {
            errors.at(&key, format!("`{key}` doesn't apply beside `flatten`; say it on the type's own fields"));
        }
        renamed
    }

    fn check_bounds(&self, errors: &mut Errors) {
        let rule = |key: &str| self.rules.iter().find(|rule| rule.key == key);
        let number = |key: &str| values::number(&rule(key)?.value);
        for (low, high) in [("min", "max"), ("min_len", "max_len")] {
            if let Some(lower) = rule(low)
                && let Some(most) = number(high)
                && number(low).is_some_and(|least| least > most)
            {
                errors
                    .at(&lower.value, format!("`{low}` is above `{high}` ({most}), so nothing would pass; swap them"));
                return;
            }
        }
        if let Some(DefaultValue::Given(tokens)) = &self.default
            && let Some(value) = values::number(tokens)
            && (number("min").is_some_and(|min| value < min) || number("max").is_some_and(|max| value > max))
        {
            errors.at(tokens, "the default is outside of `min` and `max`; change it, or widen them");
        }
    }
}

/// A constant, or a literal that makes sense as this bound.
fn bound(entry: &Entry) -> Result<TokenStream, WrongForm> {
    let value = entry.expression()?;
    let fits = match syn::parse2(value.clone()) {
        Ok(syn::Lit::Int(whole)) => !(entry.name.ends_with("_len") && whole.base10_digits().starts_with('-')),
        Ok(syn::Lit::Float(_)) => !entry.name.ends_with("_len"),
        Ok(_) => false,
        Err(_) => true,
    };
    if fits { Ok(value) } else { Err(WrongForm) }
}

fn is_between_words(letter: char) -> bool {
    !letter.is_alphanumeric() && letter != '_'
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
