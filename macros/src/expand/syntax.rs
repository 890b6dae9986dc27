//! Small expressions that every descriptor uses.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

pub fn location(span: Span) -> TokenStream {
    let line = line(span);
    quote!(helve::__private::Location { package: ::core::env!("CARGO_PKG_NAME"),
        version: ::core::env!("CARGO_PKG_VERSION"), file: ::core::file!(), line: #line })
}

pub fn line(span: Span) -> TokenStream {
    quote_spanned!(span=> ::core::line!())
}

pub fn option(value: Option<TokenStream>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}

pub fn text_or_empty(text: Option<&TokenStream>) -> TokenStream {
    text.map_or_else(|| "".to_token_stream(), Clone::clone)
}
