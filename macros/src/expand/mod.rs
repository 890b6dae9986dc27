//! Writes the static descriptors.
//!
//! Paths start with a relative `helve`, which the prelude also exports, so that a renamed dependency
//! works. Whatever a trait judges is written with the author's own tokens, where errors then point.

mod call;
mod member;
mod tool;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

use crate::validate::{Block, Extension, Role};

pub fn extension(extension: &Extension) -> TokenStream {
    let Extension { ty, name, description, provides, requires, required, is_unit } = extension;
    let description = text(description.as_ref());
    let location = location(ty.span());
    let create = if *is_unit {
        quote!({
            use helve::__private::Absent as _;
            helve::__private::Known::<#ty>::CREATE
        })
    } else {
        quote_spanned!(ty.span()=> <#ty as helve::__private::Create>::CREATE)
    };
    let unit = option(is_unit.then(|| quote!(|| helve::__private::share(#ty {}))));
    quote! {
        #[allow(deprecated, unused_imports)]
        const _: () = {
            const __HELVE_SPEC: &helve::__private::ExtensionSpec = &helve::__private::ExtensionSpec {
                id: ::core::any::TypeId::of::<#ty>(),
                name: #name,
                description: #description,
                provides: &[#(#provides),*],
                requires: &[#(#requires),*],
                required: #required,
                location: #location,
                create: #create,
                unit: #unit,
            };
            impl helve::Extension for #ty {
                const SPEC: &'static helve::__private::ExtensionSpec = __HELVE_SPEC;
            }
            impl helve::__private::HasMembers for #ty {}
            helve::__private::inventory::submit! { helve::__private::ExtensionLink(__HELVE_SPEC) }
        };
    }
}

pub fn block(block: &Block) -> TokenStream {
    // A refused method stands where no constant may, so even an empty one would be a second error.
    if block.owner.is_none() && block.members.is_empty() {
        return TokenStream::new();
    }
    let (mut members, mut constructors) = (Vec::new(), Vec::new());
    for member in &block.members {
        let (conditions, descriptor) = (&member.conditions, member::descriptor(member));
        match member.role {
            Role::Create(_) => constructors.push((conditions.clone(), Some(descriptor))),
            _ => members.push(quote!(#conditions #descriptor)),
        }
    }
    if block.has_faulty_create && constructors.is_empty() {
        constructors.push((TokenStream::new(), None));
    }
    let constructors = block.owner.iter().flat_map(|owner| {
        constructors.iter().map(move |(conditions, constructor)| {
            let constructor = option(constructor.clone());
            quote! {
                #conditions
                impl helve::__private::Create for #owner {
                    const CREATE: ::core::option::Option<helve::__private::Constructor> = #constructor;
                }
            }
        })
    });
    let registration = (!block.members.is_empty()).then(|| register(block, &members));
    let imports = imports(block);
    quote! {
        #[allow(deprecated, unused_imports, unused_qualifications)]
        const _: () = {
            use helve::__private::Absent as _;
            #imports
            #(#constructors)*
            #registration
        };
    }
}

/// The members are a constant of their own because `submit!` copies its tokens several times.
fn register(block: &Block, members: &[TokenStream]) -> TokenStream {
    let owner = option(block.owner.as_ref().map(|owner| quote!(<#owner as helve::__private::HasMembers>::ID)));
    let location = location(block.span);
    quote! {
        const __HELVE_MEMBERS: &[helve::__private::Member] = &[#(#members),*];
        helve::__private::inventory::submit! {
            helve::__private::Block { owner: #owner, location: #location, members: __HELVE_MEMBERS }
        }
    }
}

fn imports(block: &Block) -> TokenStream {
    let mut seen = std::collections::BTreeSet::new();
    let imports = block.imports.iter().map(|(conditions, path)| quote!(#conditions use #path as _;));
    imports.filter(|import| seen.insert(import.to_string())).collect()
}

fn location(span: Span) -> TokenStream {
    let line = line(span);
    quote!(helve::__private::Location { package: ::core::env!("CARGO_PKG_NAME"),
        version: ::core::env!("CARGO_PKG_VERSION"), file: ::core::file!(), line: #line })
}

fn line(span: Span) -> TokenStream {
    quote_spanned!(span=> ::core::line!())
}

fn option(value: Option<TokenStream>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}

fn text(text: Option<&TokenStream>) -> TokenStream {
    text.map_or_else(|| "".to_token_stream(), Clone::clone)
}
