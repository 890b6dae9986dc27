//! The macros of Helve. Depend on `helve`, which re-exports and documents them.
//!
//! Each attribute goes through `parse`, `validate` and `expand`. The author's item is always emitted,
//! whatever was wrong, so that one mistake is one error and editors keep working.
#![allow(missing_docs, reason = "rustdoc would append these to the docs on the re-exports")]

mod embed;
mod errors;
mod expand;
mod parse;
mod validate;

use proc_macro::TokenStream;
use proc_macro2::TokenStream as Tokens;
use quote::quote;

use errors::Errors;
use parse::{Function, Item, Kind};

macro_rules! members {
    ($($name:ident = $kind:ident,)*) => {$(
        #[proc_macro_attribute]
        pub fn $name(options: TokenStream, item: TokenStream) -> TokenStream {
            free_function(Kind::$kind, options.into(), item.into()).into()
        }
    )*};
}

members! {
    tool = Tool,
    resource = Resource,
    template = Template,
    create = Create,
    prompt = Prompt,
    hook = Hook,
    command = Command,
    transform = Transform,
    contribute = Contribute,
    start = Start,
    stop = Stop,
    connect = Connect,
}

#[proc_macro_attribute]
pub fn extension(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let expanded = match Item::parse(item.clone().into()) {
        Ok(Item::Type(declared)) => {
            let extension = validate::extension(&declared, options.into(), &mut errors);
            let added = extension.as_ref().map(expand::extension);
            let kept = Tokens::from(item);
            quote!(#kept #added)
        }
        Ok(Item::Impl(block)) => {
            let added = expand::block(&validate::impl_block(&block, options.into(), &mut errors));
            let kept = block.kept;
            quote!(#kept #added)
        }
        Err(error) => {
            errors.push(error);
            item.into()
        }
    };
    quote!(#expanded #errors).into()
}

#[proc_macro]
pub fn manual(input: TokenStream) -> TokenStream {
    embed::manual(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

#[proc_macro]
pub fn plugin(input: TokenStream) -> TokenStream {
    embed::plugin(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

fn free_function(kind: Kind, options: Tokens, item: Tokens) -> Tokens {
    let mut errors = Errors::default();
    let Some(function) = errors.check(Function::parse_free(kind, options, item.clone())) else {
        return quote!(#item #errors);
    };
    let added = expand::block(&validate::free_function(&function, &mut errors));
    let kept = function.kept;
    quote!(#kept #added #errors)
}
