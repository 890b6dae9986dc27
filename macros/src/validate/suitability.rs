//! The keys of `#[arg]` that may not suit their parameter's type. The SDK, which knows the type, decides.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use syn::{Lit, Type};

use super::signature::{last_name, referent};

pub struct DoubtfulKey {
    pub key: ArgKey,
    /// Where the warning goes.
    pub span: Span,
}

/// The SDK's type of this name.
#[derive(Clone, Copy)]
pub enum ArgKey {
    BooleanDefault,
    IntegerDefault(i128),
    FractionDefault,
    TextDefault,
    ListDefault,
    Bound,
    Length,
    Pattern,
}

/// Each rule is its key and its place.
pub(super) fn doubtful_keys(default: Option<&TokenStream>, rules: &[(&str, Span)], written: &Type) -> Vec<DoubtfulKey> {
    let mut keys = Vec::from_iter(default.and_then(literal_default));
    for &(key, span) in rules {
        let key = match key {
            "min" | "max" => ArgKey::Bound,
            "pattern" => ArgKey::Pattern,
            _ => ArgKey::Length,
        };
        keys.push(DoubtfulKey { key, span });
    }
    let spelt = || last_name(referent(written).unwrap_or(written)).unwrap_or_default();
    keys.retain(|doubtful| !is_usual(doubtful.key, &spelt()));
    keys
}

/// Spares the most common parameters the time that asking takes to compile.
fn is_usual(key: ArgKey, spelt: &str) -> bool {
    match spelt {
        "bool" => matches!(key, ArgKey::BooleanDefault),
        "str" | "String" => matches!(key, ArgKey::TextDefault | ArgKey::Length | ArgKey::Pattern),
        "Vec" => matches!(key, ArgKey::ListDefault | ArgKey::Length),
        "f32" | "f64" => matches!(key, ArgKey::IntegerDefault(_) | ArgKey::FractionDefault | ArgKey::Bound),
        "i32" | "i64" | "u32" | "u64" | "usize" => {
            matches!(key, ArgKey::IntegerDefault(0..=0x7fff_ffff) | ArgKey::Bound)
        }
        _ => false,
    }
}

/// Only a literal's JSON is known here.
fn literal_default(value: &TokenStream) -> Option<DoubtfulKey> {
    let last = value.clone().into_iter().last()?;
    let key = match syn::parse2(value.clone()) {
        Ok(Lit::Bool(_)) => ArgKey::BooleanDefault,
        Ok(Lit::Int(whole)) if whole.suffix().starts_with('f') => ArgKey::FractionDefault,
        Ok(Lit::Int(whole)) => ArgKey::IntegerDefault(whole.base10_parse().ok()?),
        Ok(Lit::Float(_)) => ArgKey::FractionDefault,
        Ok(Lit::Str(_) | Lit::Char(_)) => ArgKey::TextDefault,
        _ if is_list(value) => ArgKey::ListDefault,
        _ => return None,
    };
    Some(DoubtfulKey { key, span: last.span() })
}

fn is_list(value: &TokenStream) -> bool {
    let mut tokens: Vec<TokenTree> = value.clone().into_iter().collect();
    let has_brackets = matches!(tokens.pop(), Some(TokenTree::Group(items)) if items.delimiter() == Delimiter::Bracket);
    let before: String = tokens.iter().map(ToString::to_string).collect();
    has_brackets && ["", "&", "vec!"].contains(&before.as_str())
}
