//! Doc comments, as descriptions.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, Expr, ExprLit, Lit, Meta};

enum Line<'a> {
    Text(String),
    /// Such as `include_str!(…)`.
    Computed(&'a Expr),
}

/// An expression for the text of the doc comments, unless there is none.
pub fn description(attributes: &[Attribute]) -> Option<TokenStream> {
    let lines = lines(attributes);
    let indents = lines.iter().filter_map(|line| match line {
        Line::Text(text) => text.find(|letter| letter != ' ' && letter != '\t'),
        Line::Computed(_) => None,
    });
    let indent = indents.min().unwrap_or_default();
    let mut pieces = Vec::new();
    let mut text = String::new();
    for line in &lines {
        match line {
            Line::Text(line) => text += line.get(indent..).unwrap_or_default().trim_end(),
            Line::Computed(expression) => {
                let before = std::mem::take(&mut text);
                pieces.push(quote!(#before, #expression,));
            }
        }
        text.push('\n');
    }
    if pieces.is_empty() {
        return Some(text.trim()).filter(|text| !text.is_empty()).map(|text| text.to_token_stream());
    }
    let last = text.trim_end();
    Some(quote!(::core::concat!(#(#pieces)* #last)))
}

fn lines(attributes: &[Attribute]) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("doc")) {
        let Meta::NameValue(doc) = &attribute.meta else { continue };
        let Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) = &doc.value else {
            lines.push(Line::Computed(&doc.value));
            continue;
        };
        let text = text.value();
        // The usual way to write `/** … */` puts a star before every line after the first.
        let mut later = text.split('\n').skip(1).map(str::trim).filter(|line| !line.is_empty());
        let has_stars = later.all(|line| line.starts_with('*'));
        for (number, line) in text.split('\n').enumerate() {
            let unstarred = line.trim_start().strip_prefix('*').filter(|_| has_stars && number > 0);
            lines.push(Line::Text(unstarred.unwrap_or(line).to_owned()));
        }
    }
    lines
}
